"""A folder of pictures to a feature store."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path

import torch
from tqdm import tqdm

from ..errors import InputError
from .backbones import PictureEncoder, Resized, feature_specs
from .features import FeatureSpec
from .pictures import PictureFolder
from .store import MANIFEST, FeatureStore, StoreWriter, file_stamp, write_store

logger = logging.getLogger(__name__)

_LISTED_PROBLEMS = 10


def extract_features(
    pictures_dir: str | Path | None,
    out: str | Path,
    specs: Sequence[FeatureSpec] | None = None,
    names: Iterable[str | None] | None = None,
    device: torch.device | str | None = None,
) -> FeatureStore:
    """Bring the store at `out` up to date with the named pictures, or with all in the folder.

    Only new and changed pictures are computed. Without `specs`, an existing store keeps its own and a new one gets
    the default. Names that are absolute paths need no folder.
    """
    paths, missing = _locate(PictureFolder(pictures_dir), names)
    if specs is None:
        specs = FeatureStore(out).specs if Path(out, MANIFEST).exists() else feature_specs()
    with write_store(out, specs) as writer:
        broken = _update(writer, PictureEncoder(specs, device), paths)
        _report(Path(out, "skipped.txt"), [f"{name}: not found" for name in missing] + broken)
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
        raise InputError(f"{place}: the text names no pictures; give it an `image` column or a picture list")
    if not any(found.values()):
        raise InputError(
            f"{place}: none of the {len(found):,} named pictures is found, such as {next(iter(found))}; "
            "name the folder that holds them"
        )
    paths = {folder.name_of(path): path for path in found.values() if path}
    return paths, [name for name, path in found.items() if not path]


def _update(writer: StoreWriter, encoder: PictureEncoder, paths: dict[str, Path]) -> list[str]:
    """Compute what is out of date, and return what is wrong with each file that cannot be read."""
    stamps = {name: file_stamp(path) if path.exists() else "" for name, path in paths.items()}  # links may dangle
    stale = {name: path for name, path in paths.items() if not writer.is_current(name, stamps[name])}
    broken = []
    done = len(paths) - len(stale)
    with tqdm(desc="Pictures", total=len(paths), initial=done, unit="picture", disable=not stale) as progress:
        for batch in _read_ahead(encoder, stale):
            readable = {}
            for name, reading in batch.items():
                try:
                    readable[name] = reading.result()
                except InputError as error:
                    broken.append(str(error))
                    writer.remove(name)
            pictures = encoder.encode(list(readable.values())) if readable else []
            for name, picture in zip(readable, pictures, strict=True):
                writer.add(name, stamps[name], picture)
            progress.update(len(batch))
    return broken


def _read_ahead(encoder: PictureEncoder, paths: dict[str, Path]) -> Iterator[dict[str, Future[Resized]]]:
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
        logger.warning("\n  ".join([heading, *problems[:_LISTED_PROBLEMS]]))
