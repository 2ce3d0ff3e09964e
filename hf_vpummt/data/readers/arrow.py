"""Sources that `datasets` reads: Parquet, saved and Hub data sets, and `Dataset` objects."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import pyarrow
from huggingface_hub.constants import HF_HOME

from ...errors import InputError
from ...runtime.atomic import write_atomically
from .rows import Row, require_columns

# Pictures held inside a data set are written here once, named by their content.
PICTURE_CACHE = Path(HF_HOME, "vpummt", "pictures")


def read_parquet(path: Path) -> list[Row]:
    try:
        return read_dataset(datasets.IterableDataset.from_parquet(str(path)), path)
    except pyarrow.ArrowInvalid:
        raise InputError(f"{path}: not a whole Parquet file; copy or write it again") from None


def read_saved(path: Path) -> list[Row]:
    return read_dataset(datasets.load_from_disk(str(path)), path)


def read_hub(name: str) -> list[Row]:
    """`name` is `OWNER/NAME[:CONFIG][@SPLIT]`."""
    repository, _, split = name.partition("@")
    repository, _, config = repository.partition(":")
    try:
        dataset = datasets.load_dataset(repository, config or None, split=split or "train")
    except (OSError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"hf:{name}: cannot be loaded ({cause}); write hf:OWNER/NAME[:CONFIG][@SPLIT]") from None
    return read_dataset(dataset, f"hf:{name}")


def read_dataset(dataset: Any, source: object) -> list[Row]:
    if isinstance(dataset, dict):
        if "train" not in dataset:
            raise InputError(f"{source}: has no `train` split, only {', '.join(dataset)}; pass one of them by itself")
        dataset = dataset["train"]
    text, image = require_columns(dataset.column_names or next(iter(dataset), {}), source)
    columns = dataset.select_columns([text, image] if image else [text]).with_format("arrow")  # decodes no picture
    return [row for batch in columns.iter(256) for row in _rows(batch, text, image)]


def _rows(batch: pyarrow.Table, text: str, image: str | None) -> Iterator[Row]:
    pictures = map(_as_name, batch[image].to_pylist()) if image else [None] * len(batch)
    return zip(batch[text].to_pylist(), pictures, strict=True)


def _as_name(picture: Any) -> Any:
    """A picture that the data set holds or points to becomes an absolute path."""
    match picture:
        case {"bytes": bytes(content)} | bytes(content):
            return _cached(content)
        case {"path": str(path)}:
            return str(Path(path).absolute()) if Path(path).is_file() else path
    return picture


def _cached(content: bytes) -> str:
    path = PICTURE_CACHE / hashlib.sha256(content).hexdigest()[:32]
    if not path.exists():
        write_atomically(path, content)
    return str(path)
