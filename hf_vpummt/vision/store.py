"""Features on disk: `store.json` holds the specs, and each shard the rows of some pictures.

A shard is written once, atomically, and lists its own pictures. A later shard overrides an earlier one.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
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

FORMAT_VERSION = 2  # Format 1 differs only in that its specs have no revision.
MANIFEST = "store.json"
SKIPPED = "skipped.txt"
SHARD_PICTURES = 256


class _Entry(NamedTuple):
    shard: Path
    row: int
    stamp: str  # of the source file, to tell when it changes
    digest: str  # of the rows
    folder: str  # a digest of the source folder's path, if that was recorded


class FeatureStore:
    """Pictures' features by name. Holds no open file, so it can be pickled and shared with workers.

    Args:
        path: The store's folder.
    """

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
        (picture,) = self.read([name])
        if picture is None:
            raise KeyError(name)
        return picture

    def read(self, names: Iterable[str | None]) -> list[Picture | None]:
        """Several pictures. Opening a shard takes longer than reading a picture, so each is opened once.

        Args:
            names: For each place in the result, a picture's name, or None to leave it None.

        Raises:
            KeyError: The store lacks one.
        """
        pictures: list[Picture | None] = []
        wanted = defaultdict(list)  # by shard: each picture's place in the result, and its row
        for place, name in enumerate(names):
            pictures.append(None)
            if entry := self._find(name):
                wanted[entry.shard].append((place, entry.row))
            elif name:
                raise KeyError(name)
        for path, rows in wanted.items():
            # Mapped for this read only: the pages of a lasting map would count towards the process's memory.
            with safe_open(path, "numpy") as shard:
                fields = [shard.get_slice(field) for field in Picture._fields]
                for place, row in rows:
                    features, *others = (torch.from_numpy(field[row]) for field in fields)
                    pictures[place] = with_origin(Picture(features.float(), *others), self.specs, self.path)
        return pictures

    def fingerprint(self, names: Iterable[str | None] | None = None) -> str:
        """Changes when the features of any of these pictures change, appear or go. Their order is ignored.

        Args:
            names: The pictures. By default, all.
        """
        wanted = self.names if names is None else sorted({name for name in names if name})
        digests = [(name, entry.digest) for name in wanted if (entry := self._find(name))]
        return hashlib.sha256(json.dumps(digests).encode()).hexdigest()

    def stamps(self) -> dict[str, str]:
        """The `file_stamp` that each picture's source had when its features were made."""
        return {name: entry.stamp for name, entry in self._entries.items()}

    def clashes(self, folder: Path, files: Mapping[str, Path]) -> list[str]:
        """The names under which the store has another folder's pictures. A moved or copied folder has none.

        It is known by the sizes of most of its files.

        Args:
            folder: Pictures that are to be added.
            files: Their files, by name.
        """
        own = _folder_digest(folder)
        others = {name: entry.stamp for name, entry in self._entries.items() if entry.folder not in ("", own)}
        shared = [name for name, file in files.items() if name in others and file.exists()]
        differing = [name for name in shared if not others[name].startswith(f"{files[name].stat().st_size}:")]
        return differing if 2 * len(differing) > len(shared) else []

    def _find(self, name: object) -> _Entry | None:
        found = self._index.find(name) if isinstance(name, str) else None
        return None if found is None else self._entries[found]

    def _list_shard(self, path: Path) -> None:
        try:
            with safe_open(path, "numpy") as shard:
                metadata = shard.metadata()
            removed = json.loads(metadata["removed"])
            pictures = json.loads(metadata["pictures"])
        except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path}: damaged ({error}); delete it and run `vpummt extract` again") from None
        for name in removed:
            self._entries.pop(name, None)
        for row, (name, stamp, digest) in enumerate(pictures):
            self._entries[name] = _Entry(path, row, stamp, digest, metadata.get("folder", ""))


class StoreWriter:
    """Gathers pictures into shards. Get one from `write_store`.

    Args:
        path: The store's folder.
        folder: The one that the pictures are from, if any.
    """

    def __init__(self, path: Path, folder: Path | None) -> None:
        store = FeatureStore(path)
        self._folder = _folder_digest(folder) if folder else ""
        self.specs = store.specs
        self._path = path
        self._stamps = store.stamps()
        self._last_shard = max((int(shard.stem.removeprefix("shard-")) for shard in _shards(path)), default=0)
        self._added: list[tuple[str, str, Picture]] = []
        self._removed: list[str] = []

    def is_current(self, name: str, stamp: str) -> bool:
        """Whether the store has a picture's features from the source as it is now.

        Args:
            name: The picture.
            stamp: The `file_stamp` of its source.
        """
        return self._stamps.get(name) == stamp

    def add(self, name: str, stamp: str, picture: Picture) -> None:
        """Add a picture's features, or replace them.

        Args:
            name: What to keep them under.
            stamp: The `file_stamp` of their source.
            picture: The rows.
        """
        picture = picture._replace(features=picture.features.half())
        if not picture.features.isfinite().all():
            raise InputError(f"{name}: its features hold NaN or values beyond 65,504; repair or scale them")
        self._added.append((name, stamp, picture))
        if len(self._added) == SHARD_PICTURES:
            self.flush()

    def remove(self, name: str) -> None:
        """Drop a picture's features, if the store has them.

        Args:
            name: What they are kept under.
        """
        if name in self._stamps:
            self._removed.append(name)

    def flush(self) -> None:
        """Write what has been gathered as one shard."""
        added, self._added = self._added, []
        removed, self._removed = self._removed, []
        if not added and not removed:
            return
        columns = map(torch.stack, zip(*(picture for _, _, picture in added), strict=True))
        pictures = [(name, stamp, _digest(picture)) for name, stamp, picture in added]
        metadata = {"pictures": json.dumps(pictures), "removed": json.dumps(removed), "folder": self._folder}
        self._last_shard += 1
        shard = self._path / f"shard-{self._last_shard:06}.safetensors"
        write_atomically(shard, save(dict(zip(Picture._fields, columns, strict=False)), metadata))


@contextmanager
def write_store(path: str | Path, specs: Sequence[FeatureSpec], folder: Path | None = None) -> Iterator[StoreWriter]:
    """Create a store or add to one. Other writers wait, and what was added survives an interruption.

    Args:
        path: The store's folder.
        specs: The rows that it holds, or is to hold.
        folder: The one that the pictures are from, if any.
    """
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    with FileLock(path / ".lock"):
        if (path / MANIFEST).exists():
            check_specs(specs, _read_specs(path), path)
        elif taken := _shards(path) or list(path.glob(SKIPPED)):
            raise InputError(f"{taken[0]}: a new store would replace or misread this file; choose another folder")
        else:
            manifest = {"format_version": FORMAT_VERSION, "specs": [asdict(spec) for spec in specs]}
            write_atomically(path / MANIFEST, json.dumps(manifest, indent=2).encode())
        writer = StoreWriter(path, folder)
        try:
            yield writer
        finally:
            writer.flush()


def file_stamp(path: Path) -> str:
    """Changes when a file's size or modification time does.

    Args:
        path: The file.
    """
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _read_specs(folder: Path) -> list[FeatureSpec]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: not a feature store; make one with `vpummt extract`")
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
        if version in (1, FORMAT_VERSION):
            return [FeatureSpec(**spec) for spec in manifest["specs"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: not a feature store's manifest ({error}); extract to a new folder") from None
    raise InputError(f"{folder}: store format {version}, not {FORMAT_VERSION}; upgrade hf-vpummt or extract again")


def _shards(path: Path) -> list[Path]:
    return sorted(path.glob(f"shard-{'[0-9]' * 6}.safetensors"))


def _folder_digest(folder: Path) -> str:
    return hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]


def _digest(picture: Picture) -> str:
    return hashlib.sha256(b"".join(tensor.numpy().tobytes() for tensor in picture)).hexdigest()[:16]
