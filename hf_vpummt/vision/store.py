"""Features on disk: `store.json` holds the specs, and each shard the rows of some pictures.

A shard is written once, atomically, and lists its own pictures. A later shard overrides an earlier one.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ..errors import InputError
from ..runtime.atomic import write_atomically
from .features import FeatureSpec, Picture, check_specs, with_origin
from .names import NameIndex

FORMAT_VERSION = 1
MANIFEST = "store.json"
SHARD_PICTURES = 256


class _Entry(NamedTuple):
    shard: Path
    row: int
    stamp: str  # of the source file, to tell when it changes
    digest: str  # of the rows


class FeatureStore:
    """Pictures' features by name. Holds no open file, so it can be pickled and shared with workers."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self.specs = _read_specs(Path(path))
        self._entries: dict[str, _Entry] = {}
        for shard in _shards(self.path):
            self._list_shard(shard)
        self.names = sorted(self._entries)
        self._index = NameIndex(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> Picture:
        if (entry := self._find(name)) is None:
            raise KeyError(name)
        # Mapped for this read only: the pages of a lasting map would count towards the process's memory.
        with safe_open(entry.shard, "numpy") as shard:
            picture = Picture(*(torch.from_numpy(shard.get_slice(field)[entry.row]) for field in Picture._fields))
        return with_origin(picture._replace(features=picture.features.float()), self.specs, self.path)

    def fingerprint(self, names: Iterable[str | None] | None = None) -> str:
        """Changes when the features of any of these pictures change, appear or go. Their order is ignored."""
        wanted = self.names if names is None else sorted({name for name in names if name})
        digests = [(name, entry.digest) for name in wanted if (entry := self._find(name))]
        return hashlib.sha256(json.dumps(digests).encode()).hexdigest()

    def stamps(self) -> dict[str, str]:
        """The `file_stamp` that each picture's source had when its features were made."""
        return {name: entry.stamp for name, entry in self._entries.items()}

    def _find(self, name: object) -> _Entry | None:
        found = self._index.find(name) if isinstance(name, str) else None
        return None if found is None else self._entries[found]

    def _list_shard(self, path: Path) -> None:
        try:
            with safe_open(path, "numpy") as shard:
                metadata = shard.metadata()
        except SafetensorError as error:
            raise InputError(f"{path}: damaged ({error}); delete it and run `vpummt extract` again") from None
        for name in json.loads(metadata["removed"]):
            self._entries.pop(name, None)
        for row, (name, stamp, digest) in enumerate(json.loads(metadata["pictures"])):
            self._entries[name] = _Entry(path, row, stamp, digest)


class StoreWriter:
    """Gathers pictures into shards. Get one from `write_store`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamps = FeatureStore(path).stamps()
        self._last_shard = max((int(shard.stem.removeprefix("shard-")) for shard in _shards(path)), default=0)
        self._added: list[tuple[str, str, Picture]] = []
        self._removed: list[str] = []

    def is_current(self, name: str, stamp: str) -> bool:
        return self._stamps.get(name) == stamp

    def add(self, name: str, stamp: str, picture: Picture) -> None:
        picture = picture._replace(features=picture.features.half())
        if not picture.features.isfinite().all():
            raise InputError(f"{name}: its features hold NaN or values beyond 65,504; repair or scale them")
        self._added.append((name, stamp, picture))
        if len(self._added) == SHARD_PICTURES:
            self.flush()

    def remove(self, name: str) -> None:
        if name in self._stamps:
            self._removed.append(name)

    def flush(self) -> None:
        added, removed, self._added, self._removed = self._added, self._removed, [], []
        if not added and not removed:
            return
        columns = map(torch.stack, zip(*(picture for _, _, picture in added), strict=True))
        pictures = [(name, stamp, _digest(picture)) for name, stamp, picture in added]
        metadata = {"pictures": json.dumps(pictures), "removed": json.dumps(removed)}
        self._last_shard += 1
        shard = self._path / f"shard-{self._last_shard:06}.safetensors"
        write_atomically(shard, save(dict(zip(Picture._fields, columns, strict=False)), metadata))


@contextmanager
def write_store(path: str | Path, specs: Sequence[FeatureSpec]) -> Iterator[StoreWriter]:
    """Create a store or add to one. Other writers wait, and what was added survives an interruption."""
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    with FileLock(path / ".lock"):
        if (path / MANIFEST).exists():
            check_specs(specs, _read_specs(path), path)
        else:
            manifest = {"format_version": FORMAT_VERSION, "specs": [asdict(spec) for spec in specs]}
            write_atomically(path / MANIFEST, json.dumps(manifest, indent=2).encode())
        writer = StoreWriter(path)
        try:
            yield writer
        finally:
            writer.flush()


def file_stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _read_specs(path: Path) -> list[FeatureSpec]:
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        version = manifest["format_version"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError):
        raise InputError(f"{path}: not a feature store; make one with `vpummt extract`") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: store format {version}, not {FORMAT_VERSION}; upgrade hf-vpummt or extract again")
    return [FeatureSpec(**spec) for spec in manifest["specs"]]


def _shards(path: Path) -> list[Path]:
    return sorted(path.glob(f"shard-{'[0-9]' * 6}.safetensors"))


def _digest(picture: Picture) -> str:
    return hashlib.sha256(b"".join(tensor.numpy().tobytes() for tensor in picture)).hexdigest()[:16]
