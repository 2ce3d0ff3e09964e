"""Sources that `datasets` reads: Parquet, saved and Hub data sets, and `Dataset` objects."""

import hashlib
from pathlib import Path
from typing import Any

import datasets
import pyarrow
from huggingface_hub.constants import HF_HOME

from ...errors import InputError
from ...runtime.atomic import write_atomically
from .columns import PICTURE_HEADINGS
from .tables import Table, heading_key

# Pictures held inside a data set are written here once, named by their content.
PICTURE_CACHE = Path(HF_HOME, "vpummt", "pictures")


def read_parquet(path: Path) -> Table:
    """The rows of a Parquet file.

    Args:
        path: The file.
    """
    try:
        return read_dataset(datasets.IterableDataset.from_parquet(str(path)), path)
    except pyarrow.ArrowInvalid:
        raise InputError(f"{path}: not a whole Parquet file; copy or write it again") from None


def read_saved(path: Path) -> Table:
    """The rows of a data set, or of its `train` split.

    Args:
        path: A folder that `save_to_disk` wrote.
    """
    return read_dataset(datasets.load_from_disk(str(path)), path)


def read_hub(name: str) -> Table:
    """The rows of a data set on the Hub.

    Args:
        name: `OWNER/NAME[:CONFIG][@SPLIT]`. The split is `train` by default.
    """
    repository, _, split = name.partition("@")
    repository, _, config = repository.partition(":")
    try:
        dataset = datasets.load_dataset(repository, config or None, split=split or "train")
    except (OSError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"hf:{name}: cannot be loaded ({cause}); write hf:OWNER/NAME[:CONFIG][@SPLIT]") from None
    return read_dataset(dataset, f"hf:{name}")


def read_dataset(dataset: Any, source: object) -> Table:
    """The rows of a data set, without the columns that can hold no caption or picture.

    Args:
        dataset: A `Dataset` or `IterableDataset`, or a dictionary of them with a `train` split.
        source: What to call it in messages.
    """
    if isinstance(dataset, dict):
        if "train" not in dataset:
            raise InputError(f"{source}: has no `train` split, only {', '.join(dataset)}; pass one of them by itself")
        dataset = dataset["train"]
    columns: dict[str, list[Any]] = {}
    pictures = _picture_heading(dataset)
    for batch in dataset.with_format("arrow").iter(256):  # This format decodes no picture.
        for field in batch.schema:
            if field.name == pictures:
                columns.setdefault(PICTURE_HEADINGS[0], []).extend(map(_as_name, batch[field.name].to_pylist()))
            elif _may_be_text(field.type) and heading_key(field.name) != PICTURE_HEADINGS[0]:
                columns.setdefault(field.name, []).extend(batch[field.name].to_pylist())
    return Table(str(source), list(columns), list(zip(*columns.values(), strict=True)))


def _picture_heading(dataset: Any) -> str | None:
    names = {heading_key(name): name for name in dataset.column_names or next(iter(dataset), {})}
    known = [names[key] for key in PICTURE_HEADINGS if key in names]
    typed = [name for name, feature in (dataset.features or {}).items() if isinstance(feature, datasets.Image)]
    return next(iter([name for name in known if name in typed] + typed + known), None)


def _may_be_text(kind: pyarrow.DataType) -> bool:
    """Bytes and arrays of numbers, such as sound or features, would only fill the memory."""
    if pyarrow.types.is_struct(kind):
        return all(_may_be_text(field.type) for field in kind)
    if pyarrow.types.is_nested(kind):
        return kind.field(0).type in (pyarrow.string(), pyarrow.large_string(), pyarrow.null())
    return kind not in (pyarrow.binary(), pyarrow.large_binary()) and not isinstance(kind, pyarrow.ExtensionType)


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
