"""Any corpus as a list of captions, one for each row of the source, so that sources can pair by line."""

import logging
import os
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

from ...errors import InputError
from ...text.cleaning import clean_text
from ...vision.names import PICTURE_SUFFIXES, without_caption_id
from .json_files import read_json
from .lines import MAX_LINE_CHARACTERS, read_lines
from .rows import Row
from .tables import is_header, read_table

if TYPE_CHECKING:
    from datasets import Dataset

logger = logging.getLogger(__name__)

Source = Union[str, Path, "Dataset"]

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_METADATA_FILES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


class Caption(NamedTuple):
    text: str
    image: str | None


def read_captions(source: Source, encoding: str = "utf-8", image_list: str | Path | None = None) -> list[Caption]:
    """Clean captions, with empty ones kept. `image_list` names a picture for each row, in place of the source's."""
    if isinstance(source, list):
        return [caption for part in source for caption in read_captions(part, encoding, image_list)]
    rows = _read_rows(source, encoding, image_list is None)
    if image_list is not None:
        rows = _with_pictures([text for text, _ in rows], source, Path(image_list), encoding)
    captions = []
    for number, (texts, image) in enumerate(rows, 1):
        try:
            name = without_caption_id(_as_text(image).strip()) or None
            captions += [Caption(clean_text(_as_text(t)), name) for t in (texts if type(texts) is list else [texts])]
        except ValueError as error:
            raise InputError(f"{describe(source)}, row {number}: {error}") from None
    return captions


def describe(source: Source) -> str:
    if isinstance(source, list):
        return " + ".join(map(describe, source))
    return str(source) if isinstance(source, str | os.PathLike) else "the data set"


def equal_lengths(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Whether two files pair by line. Blank lines at the end of the longer one do not count."""
    return not any(text.strip() for text in [*first[len(second) :], *second[len(first) :]])


def _read_rows(source: Source, encoding: str, look_for_list: bool = False) -> list[Row]:
    if not isinstance(source, str | os.PathLike):
        return _arrow().read_dataset(source, describe(source))
    if str(source).startswith("hf:"):
        return _arrow().read_hub(str(source).removeprefix("hf:"))
    path = Path(source).expanduser()
    if path.is_dir():
        return _read_folder(path, encoding)
    if not path.exists():
        raise InputError(f"{source}: no such file; check the path, or write hf:OWNER/NAME for a data set on the Hub")
    unzipped = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    match suffix := unzipped.suffix.lower():
        case ".parquet":
            return _arrow().read_parquet(path)
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(path, encoding)
        case ".xlsx" | ".xls" | ".ods" | ".docx" | ".pdf" | ".zip":
            raise InputError(f"{path}: {suffix} files cannot be read; save the captions as CSV or plain text")
    lines = list(read_lines(path, encoding))
    if lines and (suffix in _DELIMITERS or is_header(lines[0])):
        return read_table(path, lines, _DELIMITERS.get(suffix, ","))
    if lines and _starts_with_picture(lines[0]):  # Flickr8k's and Flickr30k's own form
        return [(text, name) for name, _, text in (line.partition("\t") for line in lines)]
    for image_list in (Path(f"{unzipped}.images"), unzipped.with_suffix(".images")):
        if look_for_list and image_list.is_file():
            logger.info(f"{path}: pictures named in {image_list}")
            return _with_pictures(lines, path, image_list, encoding)
    return [(line, None) for line in lines]


def _starts_with_picture(line: str) -> bool:
    name, tab, _ = line.partition("\t")
    return bool(tab) and without_caption_id(name).lower().endswith(PICTURE_SUFFIXES)


def _read_folder(folder: Path, encoding: str) -> list[Row]:
    if (folder / "state.json").exists() or (folder / "dataset_dict.json").exists():
        return _arrow().read_saved(folder)
    for metadata in (parent / name for parent in (folder, folder / "train") for name in _METADATA_FILES):
        if metadata.exists():
            parent = metadata.parent.resolve()
            rows = read_captions(metadata, encoding)
            return [(text, name and str(parent / name.replace("\\", "/"))) for text, name in rows]
    raise InputError(f"{folder}: a folder without {' or '.join(_METADATA_FILES)}; name the file of captions")


def _with_pictures(texts: list[Any], source: Source, image_list: Path, encoding: str) -> list[Row]:
    names = list(read_lines(image_list, encoding))
    if not equal_lengths([str(text or "") for text in texts], names):
        raise InputError(
            f"{describe(source)} has {len(texts):,} lines but {image_list} has {len(names):,}; "
            "give one name a line, and a blank line for no picture"
        )
    return list(zip_longest(texts, names[: len(texts)]))


def _as_text(value: Any) -> str:
    if not isinstance(value, str):
        if value is None or value != value:  # NaN is a data frame's empty cell.
            return ""
        if not isinstance(value, int | float):
            raise ValueError(f"holds a {type(value).__name__}; give each caption and picture name as a string")
        return str(value).removesuffix(".0")  # An id column with empty cells is one of floats.
    if len(value) > MAX_LINE_CHARACTERS:
        raise ValueError(f"longer than {MAX_LINE_CHARACTERS:,} characters; put one sentence or paragraph in each row")
    value.encode()  # JSON can spell half of a surrogate pair, which nothing later accepts.
    return value


def _arrow() -> Any:
    from . import arrow  # `datasets` takes seconds to import.

    return arrow
