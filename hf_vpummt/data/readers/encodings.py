"""Which encoding the user has named for which language's files."""

from collections.abc import Iterable, Mapping

from ...errors import InputError

# "cp1252" for every file, "de=cp1252" or {"de": "cp1252"} for one language's, or several with commas between them.
Encoding = str | Mapping[str, str]


def encoding_of(encoding: Encoding, language: str | None = None) -> str:
    """The encoding of one file: its language's, or else the one named for all files, or else UTF-8.

    Args:
        encoding: The value of `--encoding`.
        language: The file's language. None for a file of no one language, such as a picture list or a sheet.
    """
    named = _by_language(encoding)
    return named.get(language or "") or named.get("", "utf-8")


def check_encoding_languages(encoding: Encoding, languages: Iterable[str]) -> None:
    """Refuse an encoding that is named for a language that no file is in.

    Args:
        encoding: The value of `--encoding`.
        languages: The languages that are read.
    """
    languages = list(languages)
    for language in _by_language(encoding):
        if language and language not in languages:
            raise InputError(f"--encoding names {language}, but the text is in {' and '.join(languages)}; name that")


def _by_language(encoding: Encoding) -> Mapping[str, str]:
    if not isinstance(encoding, str):
        return encoding
    items = (item.rpartition("=") for item in encoding.split(","))
    return {language.strip(): name.strip() for language, _, name in items}
