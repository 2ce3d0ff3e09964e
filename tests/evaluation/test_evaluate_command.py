import json
from pathlib import Path

import pytest
from PIL import Image

from hf_vpummt.errors import InputError

SHIPPED = Path(__file__).parents[2] / "model_cards" / "en-ug"


@pytest.fixture
def evaluate(write, tmp_path):
    """The words of a command that evaluates the shipped model into tmp_path/out."""
    files = {"en": write("test.en", ["A dog runs."]), "ug": write("test.ug", ["بىر ئىت يۈگۈرۈۋاتىدۇ."])}

    def words(source, target, model=SHIPPED):
        data = "--source", files[source], "--reference", files[target]
        return "evaluate", model, "--from", source, "--to", target, *data, "--resamples=0", "--out", tmp_path / "out"

    return words


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_both_directions_share_a_folder_and_only_overwrite_replaces_ones_own(evaluate, command, refusal, tmp_path):
    command(*evaluate("en", "ug"))
    first = contents(tmp_path / "out")
    assert first.keys() == {"results.json", "report.html", "en-ug.en-ug.txt"}
    command(*evaluate("ug", "en"))
    assert "results.json: exists already" in refusal(*evaluate("en", "ug"))
    assert "results.ug-en.json: exists already" in refusal(*evaluate("ug", "en"))
    command(*evaluate("ug", "en"), "--overwrite", "--beams=2")

    both = contents(tmp_path / "out")
    assert both.items() > first.items()
    assert both.keys() - first.keys() == {"results.ug-en.json", "report.ug-en.html", "en-ug.ug-en.txt"}
    assert json.loads(both["results.ug-en.json"])["models"]["en-ug"]["beams"] == 2


@pytest.mark.parametrize("name", ["results.json", "report.html", "en-ug.en-ug.txt"])
def test_a_file_that_is_not_ours_is_not_replaced(name, evaluate, refusal, write, tmp_path):
    write(f"out/{name}", ["[" * 5000])
    assert f"{name}: exists already" in refusal(*evaluate("en", "ug"))
    assert contents(tmp_path / "out").keys() == {name}


def test_compared_translations_are_not_replaced_even_with_overwrite(evaluate, refusal, write):
    earlier = write("out/en-ug.en-ug.txt", ["ئىت"])
    assert "reads that file" in refusal(*evaluate("en", "ug"), "--compare", earlier, "--overwrite")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_precision_and_the_device_are_recorded(dtype, evaluate, command, tmp_path):
    printed = command(*evaluate("en", "ug"), "--dtype", dtype, "--device", "cpu")
    settings = json.loads((tmp_path / "out/results.json").read_bytes())["models"]["en-ug"]
    assert (settings["dtype"], settings["device"]) == (dtype, "cpu")
    for text in printed, (tmp_path / "out/report.html").read_text(encoding="utf-8"):
        assert f"device cpu, dtype {dtype}" in text


def test_an_absent_device_or_a_damaged_log_is_one_line(evaluate, refusal, write, tmp_path):
    assert "device cuda:99 is not available" in refusal(*evaluate("en", "ug"), "--device", "cuda:99")
    log = write("model/training_log.json", ["[" * 100_000])
    assert "training_log.json is damaged" in refusal(*evaluate("en", "ug", log.parent))


def test_the_backbone_runs_on_the_named_device(evaluate, write, tmp_path, monkeypatch, refusal):
    def refuse(specs, device=None):
        raise InputError(f"the backbone would run on {device}")

    monkeypatch.setattr("hf_vpummt.vision.backbones.PictureEncoder", refuse)
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    pictures = "--images", tmp_path, "--image-list", write("list", ["a.png"])
    assert "would run on cpu" in refusal(*evaluate("en", "ug"), *pictures, "--device", "cpu")
