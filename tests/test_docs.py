"""The Python examples of the manual run."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / name).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def test_the_api_page(trained, world, tmp_path, capsys):
    names = {"MODEL": str(trained), "SENTENCE": world.captions("en")[0], "PICTURE": world.pictures / "en-0.png"}
    names |= {"OUT": str(tmp_path), "MINUTES": 0.05, "CORPORA": world.mono, "FEATURES": world.features}
    for example in examples("docs/api.md"):
        exec(example, dict(names))
    assert world.captions("qaa")[0] in capsys.readouterr().out
    assert (tmp_path / "model.safetensors").is_file()


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("model_cards/**/*.md")]:
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_readme_prints_what_it_shows(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    (example,) = examples("README.md")
    exec(example, {})
    assert f"# {capsys.readouterr().out}" in example
