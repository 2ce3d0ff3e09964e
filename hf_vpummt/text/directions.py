"""From language codes to the model's language ids."""

from collections.abc import Sequence

from ..errors import InputError

Codes = str | Sequence[str] | None


def direction_ids(languages: Sequence[str], src_lang: Codes, tgt_lang: Codes, rows: int) -> dict[str, list[int]]:
    """Ids for each row. A side that is not named is the other language; with neither, first to second."""
    sources, targets = _ids(languages, src_lang, rows), _ids(languages, tgt_lang, rows)
    sources = sources or [int(target == 0) for target in targets or [1] * rows]
    return {"src_lang_ids": sources, "tgt_lang_ids": targets or [int(source == 0) for source in sources]}


def _ids(languages: Sequence[str], codes: Codes, rows: int) -> list[int] | None:
    if codes is None:
        return None
    for code in [codes] if isinstance(codes, str) else codes:
        if code not in languages:
            raise InputError(f"This model does not know the language {code!r}. Choose from: {', '.join(languages)}.")
    if isinstance(codes, str):
        return [languages.index(codes)] * rows
    if len(codes) != rows:
        raise InputError(f"There are {rows} sentences but {len(codes)} languages. Give one, or one for each.")
    return [languages.index(code) for code in codes]
