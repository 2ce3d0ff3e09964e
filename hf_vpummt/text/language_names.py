"""What people call a language."""

import icu


def language_name(code: str, in_language: str = "en") -> str:
    """Such as "Uyghur". A language that Unicode has no name for keeps its code.

    Args:
        code: A language tag.
        in_language: The tag of the language to name it in.
    """
    name = icu.Locale.createCanonical(code).getDisplayName(icu.Locale.createCanonical(in_language))
    return code if name.partition(" ")[0] == code.partition("-")[0] else name
