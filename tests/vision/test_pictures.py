import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from hf_vpummt.errors import InputError
from hf_vpummt.vision import pictures
from hf_vpummt.vision.names import NameIndex
from hf_vpummt.vision.pictures import PictureFolder, open_picture

GREY = np.repeat(np.array([[0, 102, 255]], np.uint8), 16, axis=1).repeat(16, axis=0)
RGB = np.stack([GREY] * 3, axis=-1)


def assert_shows(picture, expected):
    assert picture.mode == "RGB"
    np.testing.assert_allclose(np.asarray(picture, int), expected, atol=3)


@pytest.mark.parametrize("form", ["L.jpg", "CMYK.jpg", "P.png", "LA.png", "RGBA.png", "RGB.webp", "P.gif", "RGB.bmp"])
def test_every_mode_shows_the_same(tmp_path, form):
    Image.fromarray(RGB).convert(form.partition(".")[0]).save(tmp_path / form, lossless=True)
    assert_shows(open_picture(tmp_path / form), RGB)


@pytest.mark.parametrize("name, order", [("a.png", "<u2"), ("a.tiff", ">u2")])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, name, order):
    Image.fromarray((GREY.astype(int) * 257).astype(order)).save(tmp_path / name)
    assert_shows(open_picture(tmp_path / name), RGB)


def test_transparency_is_laid_on_white(tmp_path):
    Image.new("P", (2, 2)).save(tmp_path / "a.png", transparency=0)
    assert_shows(open_picture(tmp_path / "a.png"), 255)
    assert_shows(open_picture(Image.new("RGBA", (2, 2), (0, 0, 0, 128))), 127)


def test_exif_rotation_is_applied_once(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "a.jpg", exif=exif)
    for source in (tmp_path / "a.jpg", Image.open(tmp_path / "a.jpg"), open_picture(tmp_path / "a.jpg")):
        assert_shows(open_picture(source), RGB)


@pytest.mark.parametrize(
    "array", [RGB, GREY, GREY[..., None], RGB / 255, RGB.astype(int), torch.from_numpy(RGB).permute(2, 0, 1)]
)
def test_arrays(array):
    assert_shows(open_picture(array), RGB)


@pytest.mark.parametrize("array", [RGB - 128.0, np.zeros(5), np.zeros((9, 9, 9)), np.zeros((0, 0, 3)), None])
def test_arrays_that_are_no_picture(array):
    with pytest.raises(InputError, match="cannot be read"):
        open_picture(array)


def test_bad_files_are_named(draw, monkeypatch):
    path = draw("a.jpg")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"a\.jpg: cannot be read .*truncated"):
        open_picture(path)
    monkeypatch.setattr(pictures, "MAX_PICTURE_PIXELS", 100)
    with pytest.raises(InputError, match="more than 100 pixels"):  # before the damage is reached
        open_picture(path)


def test_a_phones_photo_is_found_and_read(tmp_path):
    path = PictureFolder(Path(__file__).parent).find("phone")
    assert open_picture(path).size == (64, 64)
    (tmp_path / "cut.heic").write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cut\.heic"):
        open_picture(tmp_path / "cut.heic")


@pytest.mark.parametrize("form", ["RGB.jpg", "RGBA.png", "P.png", "I.tiff"])
def test_a_large_picture_is_shrunk_as_it_is_read(tmp_path, monkeypatch, form):
    monkeypatch.setattr(pictures, "LARGE_PICTURE_PIXELS", 1000)
    monkeypatch.setattr(pictures, "_STRIP_PIXELS", 5000)
    mode = form.partition(".")[0]
    large = np.rot90(GREY).repeat(8, axis=0).repeat(8, axis=1)
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.fromarray(large.astype(np.int32) * 257) if mode == "I" else Image.fromarray(large).convert(mode)
    image.save(tmp_path / form, exif=exif)
    assert_shows(open_picture(tmp_path / form, least_side=16), RGB)
    assert open_picture(tmp_path / form).size == (384, 128)


def test_threads_decode_large_pictures_one_at_a_time(tmp_path, monkeypatch):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    monkeypatch.setattr(pictures, "_PIXELS_AT_ONCE", GREY.size)
    decoding = threading.Lock()

    def decode(image, factor):
        assert decoding.acquire(blocking=False)
        time.sleep(0.01)
        decoding.release()

    monkeypatch.setattr(pictures, "_as_shown", decode)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(open_picture, [tmp_path / "a.png"] * 4))


NAMES = ["007.jpg", "7.jpg", "000042.jpg", "5.jpg", "Dog.JPG", "cafe\u0301 1.png", "a/x.jpg", "b/x.jpg", "b/v1.2.webp"]


@pytest.mark.parametrize(
    "name, found",
    [
        ("007", "007.jpg"),
        ("7", "7.jpg"),
        ("42", "000042.jpg"),
        ("005.jpg", None),
        (" dog.jpg ", "Dog.JPG"),
        ("Dog.jpg#3", "Dog.JPG"),
        ("Dog#3", "Dog.JPG"),
        ("café 1.jpg", "cafe\u0301 1.png"),
        ("./a/x", "a/x.jpg"),
        ("C:\\photos\\b\\x.jpg", "b/x.jpg"),
        ("c/x.jpg", None),
        ("v1.2", "b/v1.2.webp"),
        ("", None),
    ],
)
def test_names_are_matched_forgivingly(name, found):
    assert NameIndex(NAMES).find(name) == found


def test_an_ambiguous_name_is_refused():
    with pytest.raises(InputError, match=r"could be a/x\.jpg or b/x\.jpg"):
        NameIndex(NAMES).find("x.jpg")


def test_a_folder_lists_pictures_through_links_and_skips_hidden_files(tmp_path, draw):
    path = draw("sub/ئىت.PNG")
    draw("._a.png"), draw(".cache/b.png")
    (path.parent / "loop").symlink_to(path.parent.parent)
    (path.parent / "notes.txt").touch()
    folder = PictureFolder(tmp_path / "pictures")
    assert folder.paths == {"sub/ئىت.PNG": path}
    assert folder.find("ئىت") == PictureFolder(None).find(str(path)) == path
