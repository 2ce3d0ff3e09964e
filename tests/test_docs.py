"""The Python examples of the manual run."""

import re
from pathlib import Path

from datasets import Dataset

from hf_vpummt import VPUMMTForConditionalGeneration

ROOT = Path(__file__).parents[1]


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / name).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def test_the_api_page(trained, world, capsys):
    names = {"MODEL": str(trained), "SENTENCE": world.captions("en")[0], "PICTURE": world.pictures / "en-0.png"}
    for example in examples("docs/api.md"):
        exec(example, dict(names))
    assert world.captions("qaa")[0] in capsys.readouterr().out


def test_the_glossary_example(trained):
    exec(examples("docs/translating.md")[0], {"MODEL": str(trained)})


def test_the_fine_tuning_examples_learn_new_translations(trained, world, tmp_path):
    sources = world.captions("en")[:4]
    targets = world.captions("qaa")[4:8]  # wrong on purpose, so that the model cannot know them yet
    images = [str(world.pictures / "en-0.png"), None, None, None]
    names = {"MODEL": str(trained), "OUT": tmp_path, "STEPS": 150, "TARGET_LANGUAGE": "qaa"}
    names["PAIRS"] = Dataset.from_dict({"en": sources, "target": targets, "image": images})
    for example in examples("docs/finetuning.md")[:2]:
        exec(example, names)
    assert names["translations"] == targets
    processor = names["processor"]
    inputs = processor(sources, images, "en")
    for model in VPUMMTForConditionalGeneration.from_pretrained(tmp_path / "full"), names["adapted"], names["merged"]:
        assert processor.batch_decode(model.generate(**inputs), skip_special_tokens=True) == targets


def test_the_fusion_example_trains_saves_and_reloads(world, tmp_path):
    example = examples("docs/finetuning.md")[2]
    assert len(example.splitlines()) < 30
    names = {"RECIPE": "demo", "OUT": tmp_path, "STEPS": 4, "CORPORA": world.mono, "FEATURES": world.features}
    exec(example, names)
    fusion = names["reloaded"].encoder.gate
    assert isinstance(fusion, names["Film"])
    assert fusion.projection.bias.any()  # It starts as zeros.


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("model_cards/**/*.md")]:
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_readme_prints_what_it_shows(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    (example,) = examples("README.md")
    exec(example, {})
    assert f"# {capsys.readouterr().out}" in example
