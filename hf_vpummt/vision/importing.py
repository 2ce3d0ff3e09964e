"""Features computed elsewhere, to a feature store."""

import math
import pickle
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..errors import InputError
from .features import FeatureSpec, Picture, grid_boxes, plain_rows
from .pictures import list_files
from .store import FeatureStore, file_stamp, write_store

ARRAY_SUFFIXES = (".npy", ".npz")
PICKLE_SUFFIXES = (".pkl", ".pickle")
REGIONS = 36
OPEN_IMAGES_LABELS = 602  # 601 classes, counted from 1

_DETECTION_KEYS = ("detection_features", "detection_boxes", "detection_classes", "detection_scores")


def import_array(path: str | Path, names: Sequence[str], out: str | Path, kind: str | None = None) -> FeatureStore:
    """Import a .npy or .npz file that has one entry for each of `names`, in order.

    Args:
        path: The file.
        names: The picture of each entry, or "" to leave it out.
        out: The store to create or add to.
        kind: "region", "grid" or "global". By default, it is judged by the shape.
    """
    path = Path(path)
    array = _load_array(path)
    if len(array) != len(names):
        raise InputError(f"{path}: has {len(array):,} pictures, but the list names {len(names):,}; use its own list")
    _, count, dim = _as_rows(array[:1]).shape
    side = math.isqrt(count)
    if kind is None:
        is_grid = array.ndim == 4 or (side**2 == count and count != REGIONS)
        several_rows = "grid" if is_grid else "region"
        kind = "global" if count == 1 else several_rows
    if (kind == "grid" and side**2 != count) or (kind == "global" and count != 1):
        raise InputError(f"{path}: {count} rows a picture cannot be {kind} features; use --kind region")
    boxes = grid_boxes(side) if kind == "grid" else grid_boxes(1).repeat(count, 1)
    rows = {name: row for row, name in enumerate(names) if name}
    source = file_stamp(path)
    with write_store(out, [FeatureSpec(kind, count, dim)]) as writer:
        for name, row in tqdm(rows.items(), desc="Features", unit="picture"):
            if not writer.is_current(name, stamp := f"{source}:{row}"):
                features = torch.from_numpy(np.array(_as_rows(array[row : row + 1])[0], np.float32))
                writer.add(name, stamp, plain_rows(features, boxes))
    return FeatureStore(out)


def import_detections(
    folder: str | Path, out: str | Path, regions: int = REGIONS, num_labels: int = OPEN_IMAGES_LABELS
) -> FeatureStore:
    """Import a folder with one pickle of TensorFlow detections for each picture, as VTLM and VP-UMMT keep them.

    Args:
        folder: The pickles, each named after its picture.
        out: The store to create or add to.
        regions: How many of the most confident detections to keep.
        num_labels: The detector's classes.
    """
    paths = {name.rpartition(".")[0]: Path(folder, name) for name in list_files(Path(folder), PICKLE_SUFFIXES)}
    if not paths:
        raise InputError(f"{folder}: holds no .pkl files; name the folder of the detector's output")
    dim = _read_detections(next(iter(paths.values())), regions, num_labels).features.shape[1]
    with write_store(out, [FeatureSpec("region", regions, dim, num_labels=num_labels)]) as writer:
        for name, path in tqdm(paths.items(), desc="Features", unit="picture"):
            if not writer.is_current(name, stamp := file_stamp(path)):
                picture = _read_detections(path, regions, num_labels)
                if (found := picture.features.shape[1]) != dim:
                    raise InputError(f"{path}: features of width {found} among ones of {dim}; import them separately")
                writer.add(name, stamp, picture)
    return FeatureStore(out)


def _load_array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(array, Mapping):
            with array as archive:  # type: ignore[attr-defined]
                keys = list(archive)
                array = archive[keys[0]] if len(keys) == 1 else archive["features"]
    except KeyError:
        raise InputError(f"{path}: holds {len(keys)} arrays; call the one to import `features`") from None
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: not a whole NumPy file of numbers; save the array again with numpy.save") from None
    if array.ndim not in (2, 3, 4) or not array.size or array.dtype.kind not in "fiu":
        raise InputError(f"{path}: {array.dtype} of shape {list(array.shape)}; expected [pictures, rows, dim] numbers")
    return array


def _as_rows(array: np.ndarray) -> np.ndarray:
    """[pictures, rows, dim], from vectors, rows, or maps with their channels first or last."""
    if array.ndim == 4 and array.shape[2] == array.shape[3]:
        array = array.transpose(0, 2, 3, 1)
    return array.reshape(len(array), -1, array.shape[-1])


def _read_detections(path: Path, regions: int, num_labels: int) -> Picture:
    try:
        with path.open("rb") as file:
            detections = _ArrayUnpickler(file, encoding="latin1").load()
        features, boxes, labels, scores = (torch.from_numpy(np.array(detections[k], "f")) for k in _DETECTION_KEYS)
        count = scores.numel()  # The reshaping drops a batch dimension of 1, and checks that the arrays agree.
        features = features.reshape(count, features.shape[-1])
        boxes = boxes.reshape(count, 4)
        labels = labels.reshape(count).long()
        scores = scores.reshape(count)
    except (pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError, RuntimeError) as error:
        wanted = ", ".join(_DETECTION_KEYS)
        raise InputError(f"{path}: cannot be imported ({error}); expected NumPy arrays named {wanted}") from None
    if not ((boxes >= -0.5) & (boxes <= 1.5)).all():
        raise InputError(f"{path}: boxes must run from 0 to 1; divide them by the picture's height and width")
    if ((labels < 0) | (labels >= num_labels)).any():
        raise InputError(f"{path}: has classes outside 0 to {num_labels - 1}; raise --num-labels")
    boxes = boxes[:, [1, 0, 3, 2]].clamp(0, 1)  # TensorFlow's order is top, left, bottom, right.
    best = scores.argsort(descending=True, stable=True)[:regions]
    picture = plain_rows(torch.zeros(regions, features.shape[1]), torch.zeros(regions, 4))
    picture.scores.zero_()
    for field, values in zip(picture, (features, boxes, labels, scores), strict=True):
        field[: len(best)] = values[best]
    return picture


class _ArrayUnpickler(pickle.Unpickler):
    """Builds NumPy arrays and plain containers, and calls nothing else that a file names."""

    _ALLOWED = {
        "_codecs.encode",
        "collections.OrderedDict",
        "numpy.dtype",
        "numpy.ndarray",
        "numpy._core.multiarray._reconstruct",
        "numpy._core.multiarray.scalar",
        "numpy._core.numeric._frombuffer",
    }

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")  # its name before NumPy 2
        if f"{module}.{name}" not in self._ALLOWED:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return super().find_class(module, name)
