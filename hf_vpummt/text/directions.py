"""From language codes to the model's language ids."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError

Codes = str | Sequence[str] | None


def direction_ids(languages: Sequence[str], src_lang: Codes, tgt_lang: Codes, rows: int) -> dict[str, list[int]]:
    """`src_lang_ids` and `tgt_lang_ids`. With neither side named there are none, and the model goes by the text.

    Args:
        languages: The model's codes.
        src_lang: One code, or one for each row.
        tgt_lang: Like `src_lang`. A side that is not named is the other language.
        rows: The number of sentences.
    """
    sources = language_indices(languages, src_lang, rows)
    targets = language_indices(languages, tgt_lang, rows)
    if not sources and not targets:
        return {}
    return {
        "src_lang_ids": sources or list(map(other_language, targets)),
        "tgt_lang_ids": targets or list(map(other_language, sources)),
    }


def other_language(language: Any) -> Any:
    """The second language for the first, and the first for any other.

    Args:
        language: An index into the model's languages, or a tensor of them.
    """
    return 1 * (language == 0)  # A tensor cannot branch.


def language_indices(languages: Sequence[str], codes: Codes, rows: int) -> list[int]:
    """Each row's index into `languages`.

    Args:
        languages: The model's codes.
        codes: One code, or one for each row. None gives no indices.
        rows: The number of sentences.
    """
    if codes is None:
        return []
    for code in [codes] if isinstance(codes, str) else codes:
        if code not in languages:
            raise InputError(f"This model does not know the language {code!r}. Choose from: {', '.join(languages)}.")
    if isinstance(codes, str):
        return [languages.index(codes)] * rows
    if len(codes) != rows:
        raise InputError(f"There are {rows} sentences but {len(codes)} languages. Give one, or one for each.")
    return [languages.index(code) for code in codes]
