"""Finding picture files, and opening them as a viewer shows them."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..errors import InputError
from .names import PICTURE_SUFFIXES, NameIndex

MAX_PICTURE_PIXELS = 80_000_000
# These decoders hold several copies of a picture, so it takes a lower limit to keep extraction under 1 GB.
MAX_PIXELS_BY_FORMAT = {"HEIF": 65_000_000, "AVIF": 26_000_000, "WEBP": 26_000_000}
LARGE_PICTURE_PIXELS = 4_000_000  # A picture with more may be shrunk as it is read.

_PIXELS_AT_ONCE = 24_000_000  # among all threads; a larger picture is decoded alone
_STRIP_PIXELS = 250_000

PictureInput = str | Path | Image.Image | np.ndarray

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# glibc gives blocks of this size back when they are freed. Pillow's usual ones stay with each thread that used them.
Image.core.set_block_size(max(Image.core.get_block_size(), 2**26))


def open_picture(picture: PictureInput, least_side: int | None = None) -> Image.Image:
    """An upright RGB picture of 8 bits a channel, with anything transparent laid on white.

    Args:
        picture: A path, a PIL image or an array.
        least_side: If given, a large picture is shrunk, to save memory, as far as leaves each side this many pixels.
    """
    name = picture if isinstance(picture, str | Path) else "picture"
    try:
        if isinstance(picture, str | Path):
            return _read_file(picture, least_side)
        image = picture if isinstance(picture, Image.Image) else _from_array(np.asarray(picture))
        _check_size(image, MAX_PICTURE_PIXELS)
        return _as_shown(image, _shrinking(image, least_side))
    except Image.DecompressionBombError:
        raise InputError(f"{name}: more than {MAX_PICTURE_PIXELS:,} pixels; shrink it") from None
    except FileNotFoundError:
        raise InputError(f"{name}: no such picture; give the path of a local file") from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not a picture that can be read; save it as JPEG, PNG or WebP") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # Each decoder has its own for damage.
        raise InputError(f"{name}: cannot be read ({' '.join(str(error).split())})") from None


class _PixelBudget:
    """Makes a thread wait while the others hold too many decoded pixels."""

    def __init__(self) -> None:
        self._held = 0
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, pixels: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._held + pixels <= _PIXELS_AT_ONCE)
            self._held += pixels
        try:
            yield
        finally:
            with self._changed:
                self._held -= pixels
                self._changed.notify_all()


_budget = _PixelBudget()


def _read_file(path: str | Path, least_side: int | None) -> Image.Image:
    with Image.open(path) as image:
        _check_size(image, MAX_PIXELS_BY_FORMAT.get(image.format or "", MAX_PICTURE_PIXELS))
        whole_pixels = image.width * image.height
        if least_side and whole_pixels > LARGE_PICTURE_PIXELS:
            image.draft(None, (least_side, least_side))  # JPEG can decode at a half, a quarter or an eighth.
        # A progressive JPEG holds all of its coefficients, whatever it is decoded at.
        with _budget.hold(whole_pixels if image.info.get("progressive") else image.width * image.height):
            try:
                return _as_shown(image, _shrinking(image, least_side))
            finally:
                image.close()  # Unlike leaving `with`, this frees the pixels.


def _check_size(image: Image.Image, limit: int) -> None:
    if image.width * image.height > limit:  # known from the header, before any decoding
        raise ValueError(f"more than {limit:,} pixels; shrink it")


def _shrinking(image: Image.Image, least_side: int | None) -> int:
    """The whole factor by which each side may shrink."""
    if least_side is None or image.width * image.height <= LARGE_PICTURE_PIXELS:
        return 1
    return max(1, min(image.size) // least_side)


def _as_shown(image: Image.Image, factor: int) -> Image.Image:
    """Converts and shrinks a strip at a time, so that no second copy of a large picture is made."""
    image.load()
    white = _white_level(image)
    shown = Image.new("RGB", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    rows = factor * math.ceil(_STRIP_PIXELS / (image.width * factor))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        shown.paste(_as_rgb(strip, white).reduce(factor), (0, top // factor))
    if orientation := image.getexif().get(ExifTags.Base.Orientation):
        shown.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(shown, in_place=True)
    return shown


def _white_level(image: Image.Image) -> int | None:
    """32-bit integers do not say how many of their bits are used, so the whole picture must tell."""
    if image.mode != "I":
        return None
    return 65535 if image.getextrema()[1] > 255 else 255  # type: ignore[operator]


def _as_rgb(image: Image.Image, white: int | None) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # `convert` would clip these, not scale them
        image = _from_array(np.asarray(image), white)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(pixels: np.ndarray, white: int | None = None) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] > 4 >= pixels.shape[0]:
        pixels = pixels.transpose(1, 2, 0)
    if not pixels.size or pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,) or pixels.dtype.kind not in "buif":
        raise ValueError(f"expected [height, width, channels] numbers, got {pixels.dtype} {list(pixels.shape)}")
    if pixels.dtype != np.uint8:
        if pixels.dtype.kind in "bf":
            white = 1
        elif white is None:
            white = 65535 if pixels.dtype.name == "uint16" or pixels.max() > 255 else 255
        if not 0 <= pixels.min() <= pixels.max() <= white:
            raise ValueError(f"{pixels.dtype} values must lie between 0 and {white}")
        pixels = np.rint(pixels * np.float32(255 / white)).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def list_files(folder: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """Relative paths at any depth, through links, without hidden files such as macOS's `._dog.jpg`.

    Args:
        folder: Where to look.
        suffixes: Those of the files wanted, in lower case.
    """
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
    """The pictures in a folder and its sub-folders. Without a folder, only absolute paths are found.

    Args:
        path: The folder, or None.
    """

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
        """The picture's file, or None.

        Args:
            name: As a corpus gives it.
        """
        if Path(name).is_absolute() and Path(name).is_file():
            return Path(name)
        found = self._index.find(name)
        return None if found is None else self.paths[found]

    def name_of(self, path: Path) -> str:
        """The name that a store keeps a picture under.

        Args:
            path: Its file.
        """
        return (path.relative_to(self.path) if self.path and path.is_relative_to(self.path) else path).as_posix()

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.paths)
