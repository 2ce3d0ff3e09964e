"""What Unicode knows of a language: its name, and its usual script."""

import icu
import langcodes

_SCRIPT_CODES = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani", "Kore": "Hang"}


def language_name(code: str, in_language: str = "en") -> str:
    """Such as "Uyghur". A language that Unicode has no name for keeps its code.

    Args:
        code: A language tag.
        in_language: The tag of the language to name it in.
    """
    name = icu.Locale.createCanonical(code).getDisplayName(icu.Locale.createCanonical(in_language))
    return code if name.partition(" ")[0] == code.partition("-")[0] else name


def usual_script(code: str) -> str | None:
    """Such as "Arabic". None for a language that Unicode has no name for.

    Args:
        code: A language tag.
    """
    if language_name(code) == code:
        return None
    script = str(langcodes.get(code).maximize().script)
    return icu.Script(icu.Script.getCode(_SCRIPT_CODES.get(script, script))[0]).getName().replace("_", " ")
