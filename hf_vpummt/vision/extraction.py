"""A folder of pictures to a feature store."""

import logging
import math
import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain, pairwise
from pathlib import Path

import torch
from tqdm import tqdm

from ..errors import InputError
from ..runtime.devices import choose_device
from ..runtime.workers import side_by_side
from .backbones import PictureEncoder, Resized, feature_specs
from .features import FeatureSpec
from .names import LISTED_NAMES, no_picture_found, no_picture_named
from .pictures import PictureFolder
from .store import MANIFEST, SKIPPED, FeatureStore, StoreWriter, file_stamp, write_store

logger = logging.getLogger(__name__)


def extract_features(
    pictures_dir: str | Path | None,
    out: str | Path,
    specs: Sequence[FeatureSpec] | None = None,
    names: Iterable[str | None] | None = None,
    device: torch.device | str | None = None,
    is_cache: bool = False,
) -> FeatureStore:
    """Bring a store up to date. Only new and changed pictures are computed.

    Args:
        pictures_dir: The folder of pictures. Names that are absolute paths need none.
        out: The store's folder, which is created if need be.
        specs: The rows to compute. By default, an existing store keeps its own and a new one gets the default's.
        names: The pictures wanted. By default, all in the folder.
        device: Where the backbones run. By default, the accelerator if there is one.
        is_cache: Whether the store is a run's own, in which another folder's pictures may be replaced.
    """
    device = choose_device(device)
    paths, missing = _locate(PictureFolder(pictures_dir), names)
    folder = Path(pictures_dir) if pictures_dir else None
    earlier = FeatureStore(out) if Path(out, MANIFEST).exists() else None
    if folder and earlier is not None and not is_cache and (clashes := earlier.clashes(folder, paths)):
        raise InputError(
            f"{paths[clashes[0]]}: {out} has another picture of this name, from another folder; "
            "extract a folder that holds both, or extract to a new store"
        )
    if specs is None:
        specs = feature_specs() if earlier is None else earlier.specs
    with write_store(out, specs, folder) as writer:
        broken = _update(writer, PictureEncoder(writer.specs, device), paths)
        _report(Path(out, SKIPPED), [f"{name}: not found" for name in missing] + broken)
    if len(broken) == len(paths):
        raise InputError(f"none of the {len(paths):,} pictures can be read: {broken[0]}")
    return FeatureStore(out)


def _locate(folder: PictureFolder, names: Iterable[str | None] | None) -> tuple[dict[str, Path], list[str]]:
    """The files by their names in the store, and the names that have no file."""
    place = folder.path or "no picture folder was given"
    if names is None:
        if not folder.paths:
            raise InputError(f"{place}: holds no pictures; name a folder of JPEG, PNG or WebP files")
        return folder.paths, []
    found = {name: folder.find(name) for name in dict.fromkeys(names) if name}
    if not found:
        raise no_picture_named(place)
    if not any(found.values()):
        raise no_picture_found(place, next(iter(found)))
    paths = {folder.name_of(path): path for path in found.values() if path}
    return paths, [name for name, path in found.items() if not path]


def _update(writer: StoreWriter, encoder: PictureEncoder, paths: dict[str, Path]) -> list[str]:
    """Compute what is out of date, and return what is wrong with each file that cannot be read."""
    stamps = {name: file_stamp(path) if path.exists() else "" for name, path in paths.items()}  # links may dangle
    stale = {name: path for name, path in paths.items() if not writer.is_current(name, stamps[name])}
    if not stale:
        return []
    encoder.load()
    broken: dict[str, str] = {}
    turn = threading.Lock()  # for the reader and the writer, which all workers share
    batches = _read_ahead(encoder, stale)

    def extract_next_batch(_: int) -> None:
        with turn:
            batch = next(batches)
        readable = {}
        for name, reading in batch.items():
            try:
                readable[name] = reading.result()
            except InputError as error:
                broken[name] = str(error)
        pictures = encoder.encode(list(readable.values())) if readable else []
        with turn:
            for name in batch.keys() - readable.keys():
                writer.remove(name)
            for name, picture in zip(readable, pictures, strict=True):
                writer.add(name, stamps[name], picture)
            progress.update(len(batch))

    done = len(paths) - len(stale)
    with closing(batches), tqdm(desc="Pictures", total=len(paths), initial=done, unit="picture") as progress:
        # Threads that share one batch wait for each other whenever another program takes a core.
        side_by_side(extract_next_batch, range(math.ceil(len(stale) / encoder.batch_size)), encoder.device)
    return [broken[name] for name in stale if name in broken]


def _read_ahead(encoder: PictureEncoder, paths: dict[str, Path]) -> Generator[dict[str, Future[Resized]], None, None]:
    """Threads decode the next batch while the backbone works on this one."""
    names = list(paths)
    with ThreadPoolExecutor() as pool:
        batches = (
            {name: pool.submit(encoder.resize, paths[name]) for name in names[start : start + encoder.batch_size]}
            for start in range(0, len(names), encoder.batch_size)
        )
        for batch, _ in pairwise(chain(batches, [{}])):
            yield batch


def _report(path: Path, problems: list[str]) -> None:
    path.unlink(missing_ok=True)
    if problems:
        path.write_text("".join(f"{problem}\n" for problem in problems), "utf-8", errors="backslashreplace")
        heading = f"Missing or broken pictures: {len(problems):,}, all listed in {path}"
        logger.warning("\n  ".join([heading, *problems[:LISTED_NAMES]]))
