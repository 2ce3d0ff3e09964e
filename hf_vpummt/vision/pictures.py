"""Finding picture files, and opening them as a viewer shows them."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import InputError
from .names import PICTURE_SUFFIXES, NameIndex

MAX_PICTURE_PIXELS = 80_000_000

PictureInput = str | Path | Image.Image | np.ndarray


def open_picture(picture: PictureInput) -> Image.Image:
    """An upright RGB picture of 8 bits a channel, with anything transparent laid on white."""
    name = picture if isinstance(picture, str | Path) else "picture"
    try:
        if isinstance(picture, str | Path):
            with Image.open(picture) as image:
                return _as_shown(image)
        return _as_shown(picture if isinstance(picture, Image.Image) else _from_array(np.asarray(picture)))
    except Image.DecompressionBombError:
        raise InputError(f"{name}: more than {MAX_PICTURE_PIXELS:,} pixels; shrink it") from None
    except FileNotFoundError:
        raise InputError(f"{name}: no such picture; give the path of a local file") from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not a picture that can be read; save it as JPEG, PNG or WebP") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for damaged files
        raise InputError(f"{name}: cannot be read ({error})") from None


def _as_shown(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PICTURE_PIXELS:  # known from the header, before any decoding
        raise Image.DecompressionBombError
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # `convert` would clip these, not scale them
        image = _from_array(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] > 4 >= pixels.shape[0]:
        pixels = pixels.transpose(1, 2, 0)
    if not pixels.size or pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,) or pixels.dtype.kind not in "buif":
        raise ValueError(f"expected [height, width, channels] numbers, got {pixels.dtype} {list(pixels.shape)}")
    if pixels.dtype != np.uint8:
        sixteen_bit = pixels.dtype.name == "uint16" or pixels.max() > 255
        white = 1 if pixels.dtype.kind in "bf" else 65535 if sixteen_bit else 255
        if not 0 <= pixels.min() <= pixels.max() <= white:
            raise ValueError(f"{pixels.dtype} values must lie between 0 and {white}")
        pixels = np.rint(pixels * np.float32(255 / white)).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def list_files(folder: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """Relative paths at any depth, through links, without hidden files such as macOS's `._dog.jpg`."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (prefix + name for name in sorted(files) if name.lower().endswith(suffixes) and name[0] != ".")


class PictureFolder:
    """The pictures in a folder and its sub-folders. Without a folder, only absolute paths are found."""

    def __init__(self, path: str | Path | None) -> None:
        self.path = None if path is None else Path(path).absolute()
        if self.path and not self.path.is_dir():
            raise InputError(f"{path}: not a folder; name the folder that holds the pictures")

    @cached_property
    def paths(self) -> dict[str, Path]:
        """Every picture, by its path within the folder."""
        return {name: self.path / name for name in list_files(self.path, PICTURE_SUFFIXES)} if self.path else {}

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) is not None

    def find(self, name: str) -> Path | None:
        if Path(name).is_absolute() and Path(name).is_file():
            return Path(name)
        found = self._index.find(name)
        return None if found is None else self.paths[found]

    def name_of(self, path: Path) -> str:
        return (path.relative_to(self.path) if self.path and path.is_relative_to(self.path) else path).as_posix()

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.paths)
