import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from hf_vpummt import Translator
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
    def refuse(specs, device, bundles):
        raise InputError(f"the backbone would run on {device}")

    monkeypatch.setattr("hf_vpummt.vision.backbones.PictureEncoder", refuse)
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    pictures = "--images", tmp_path, "--image-list", write("list", ["a.png"])
    assert "would run on cpu" in refusal(*evaluate("en", "ug"), *pictures, "--device", "cpu")


def test_the_report_says_what_was_evaluated_and_which_words_were_lost(evaluate, command, write, tmp_path):
    write("test.en", ["A dog runs.", "A red zebu floats."])
    write("test.ug", ["بىر ئىت يۈگۈرۈۋاتىدۇ.", "قىزىل كالا لەيلەۋاتىدۇ."])
    command(*evaluate("en", "ug"))
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<h1>English (en) into Uyghur (ug)</h1>" in page
    assert all(f"<bdi>{name}</bdi>" in page for name in ("en-ug", "test.en", "test.ug"))
    headings = re.findall("<h2>(.*?)<", page)
    assert headings.index("Worst sentences") < headings.index("Sentences") < headings.index("Training")
    assert re.search("Unknown</th>.*zebu", page[page.index("<details") : page.index("</details>")])
    sentences = json.loads((tmp_path / "out/results.json").read_bytes())["sentences"]["en-ug"]
    assert [row["unknown"] for row in sentences] == [[], ["zebu"]]


def test_the_terminal_the_json_and_the_report_give_one_verdict(trained, world, command, write, tmp_path):
    english = [json.loads(row)["text"] for row in world.mono["en"].read_text().splitlines()[:24]]
    invented = [found.text for found in Translator.from_pretrained(trained).translate(english)]
    data = ["--source", write("en", english), "--reference", write("qaa", invented), "--images", world.pictures]
    data += ["--image-list", write("list", [f"en-{row}.png" for row in range(24)])]
    printed = command("evaluate", trained, "--from=en", "--to=qaa", *data, "--metrics=bleu", "--out", tmp_path / "out")
    (model,) = json.loads((tmp_path / "out/results.json").read_bytes())["models"].values()
    share = model["probes"]["recovered"]["right"]["recovered"]["value"]
    sentence = model["picture"]["sentence"]
    assert re.fullmatch(rf"The picture .* sentences \(chrF .* masked words \(recovered {share:.0f}%; .*", sentence)
    assert printed.endswith(f"{sentence}\n")
    assert model["picture"]["effects"]["masked_words"] == "helped"
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert sentence in report
    framed = re.findall(r'<div style="inset:[^>]*><bdi>(.*?)<', report)
    assert framed
    assert set(framed) <= set(re.findall(r"\w+", " ".join(invented)))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_fits_a_phone(evaluate, command, write, tmp_path):
    other = write(f"{'long_name' * 9}.txt", [f"https://example.org/{'x' * 200}"])
    command(*evaluate("en", "ug"), "--compare", other, "--resamples=10")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 320, "height": 640})
        page.goto((tmp_path / "out/report.html").as_uri())
        edges = page.eval_on_selector_all("td, th, svg, h1", "all => all.map(one => one.getBoundingClientRect().right)")
        assert max(*edges, page.evaluate("document.documentElement.scrollWidth")) <= 320
        assert page.eval_on_selector_all("td", "all => all.every(cell => cell.scrollWidth <= cell.clientWidth)")
        assert page.locator("article td").first.bounding_box()["width"] > 250
