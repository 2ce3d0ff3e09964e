import pickle
from pathlib import Path

import numpy as np
import pytest

from hf_vpummt.cli import main
from hf_vpummt.vision.features import FeatureSpec
from hf_vpummt.vision.store import FeatureStore

DETECTIONS = {
    "detection_features": np.array([[1, 2, 3], [4, 5, 6]], np.float32),
    "detection_boxes": np.array([[0, 0, 1, 1], [0.125, 0.25, 0.5, 0.75]]),
    "detection_classes": np.array([7.0, 601.0]),
    "detection_scores": np.array([0.25, 0.5]),
    "num_detections": np.int64(2),
}


@pytest.fixture
def extract(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("names").write_text("a.jpg#1\r\nb.jpg\r\n\r\n")
    return lambda arguments: main(["extract", "--out=store", *arguments.split()])


@pytest.mark.parametrize("name, save", [("f.npy", np.save), ("f.npz", np.savez_compressed)])
@pytest.mark.parametrize(
    "shape, kind, rows",
    [
        ((5,), "global", lambda entry: entry[None]),
        ((36, 5), "region", lambda entry: entry),
        ((49, 5), "grid", lambda entry: entry),
        ((2, 2, 5), "grid", lambda entry: entry.reshape(4, 5)),
        ((5, 2, 2), "grid", lambda entry: entry.reshape(5, 4).T),
    ],
)
def test_arrays(extract, name, save, shape, kind, rows):
    array = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float16)
    save(name, array)
    assert extract(f"{name} --image-list names") == 0
    store = FeatureStore("store")
    assert store.names == ["a.jpg", "b.jpg"] and store.specs == [FeatureSpec(kind, len(rows(array[1])), 5)]
    np.testing.assert_array_equal(store["b"].features, rows(array[1]))


def test_a_corrected_list_is_imported_again(extract):
    np.save("f.npy", [[1.0], [2.0]])
    extract("f.npy --image-list names")
    Path("names").write_text("b.jpg\na.jpg\n")
    extract("f.npy --image-list names")
    assert FeatureStore("store")["a"].features.item() == 2


@pytest.mark.parametrize(
    "array, options, message",
    [
        (np.ones((3, 4)), "--image-list names", "has 3 pictures, but the list names 2"),
        (np.ones((2, 4)), "", "--image-list"),
        (np.ones(2), "--image-list names", "of shape [2]"),
        (np.ones((2, 3, 4)), "--image-list names --kind grid", "cannot be grid"),
        (np.full((2, 4), np.nan), "--image-list names", "NaN"),
        (np.array([{}, {}]), "--image-list names", "not a whole NumPy file of numbers"),
    ],
)
def test_bad_arrays(extract, capsys, array, options, message):
    np.save("f.npy", array)
    assert extract(f"f.npy {options}") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_detections_are_ranked_padded_and_given_our_box_order(extract, protocol):
    Path("12.jpg.pkl").write_bytes(pickle.dumps(DETECTIONS, protocol))
    assert extract(". --regions 3") == 0
    picture = FeatureStore("store")["12"]
    assert picture.features.tolist() == [[4, 5, 6], [1, 2, 3], [0, 0, 0]]
    assert picture.boxes[0].tolist() == [0.25, 0.125, 0.75, 0.5]
    assert picture.labels.tolist() == [601, 7, -100] and picture.scores.tolist() == [0.5, 0.25, 0]


class MakesAFile:
    def __reduce__(self):
        return open, ("made", "w")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"detection_scores": MakesAFile()}, "it would run"),
        ({"detection_scores": np.ones(3)}, "cannot be imported"),
        ({"detection_boxes": np.full((2, 4), 300)}, "boxes must run from 0 to 1"),
        ({"detection_classes": np.array([1, 1600])}, "--num-labels"),
    ],
)
def test_bad_detections(extract, capsys, change, message):
    Path("12.pkl").write_bytes(pickle.dumps(DETECTIONS | change))
    assert extract(".") == 1
    assert message in capsys.readouterr().err and not Path("made").exists()
