import runpy
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from hf_vpummt.trainer.recipe import load_recipe

TRAINING = Path(__file__).parents[1] / "training"
GRID = runpy.run_path(str(TRAINING / "grid.py"))


@pytest.mark.parametrize("path", sorted(TRAINING.glob("grids/*.yaml")), ids=lambda path: path.stem)
def test_every_row_is_a_different_valid_run(path):
    rows = GRID["read_grid"](path).values()
    assert all(load_recipe(row.recipe).stages for row in rows)
    assert len(set(map(repr, rows))) == len(rows)


def test_a_grid_prints_its_table_and_resumes(world, write, tmp_path, monkeypatch, capsys):
    for lang, corpus in world.mono.items():
        shutil.copy(corpus, tmp_path)
        write(f"val.{lang}", world.captions(lang))
        write(f"parallel/train.{lang}", world.captions(lang))
    shared = {"languages": ["en", "qaa"], "minutes": 1, "recipe": {"base": "demo", "epochs": 0.01, "min_steps": 3}}
    grid = write("grid.yaml", [yaml.dump({"all": shared, "rows": {"mixed": {"mono": 300, "parallel": 20}}})])
    options = [
        f"--{name}={path}" for name, path in (("data", tmp_path), ("out", tmp_path), ("features", world.features))
    ]
    monkeypatch.setattr(sys, "argv", ["grid.py", str(grid), *options])
    GRID["main"]()
    table, written = capsys.readouterr().out, (tmp_path / "grid/mixed/config.json").stat().st_mtime_ns
    assert [line.split()[:2] for line in table.splitlines()[1:]] == [["mixed", "en-qaa"], ["mixed", "qaa-en"]]
    GRID["main"]()
    assert capsys.readouterr().out == table
    assert (tmp_path / "grid/mixed/config.json").stat().st_mtime_ns == written
