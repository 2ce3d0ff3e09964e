import json
import random
from pathlib import Path

import datasets
import pytest
import torch

from hf_vpummt import Translator, VPUMMTForConditionalGeneration
from hf_vpummt.data.synthetic import Scene
from hf_vpummt.trainer.health import find_faults
from hf_vpummt.trainer.recipe_files import RECIPES

TINY = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}


def accuracy(folder, world, source="en", target="qaa"):
    found = Translator.from_pretrained(folder).translate(world.captions(source), source, target)
    return sum(line.text == wanted for line, wanted in zip(found, world.captions(target), strict=True)) / 40


def paired(world, comparable=False):
    """Captions of the same 300 scenes. In half of the comparable pairs, the two see different colours."""
    generator = random.Random(1)
    scenes = [scene for _ in range(300) if (scene := Scene.at_random(generator)) not in world.scenes]
    others = [
        s._replace(colour=Scene.at_random(generator).colour) if comparable and generator.random() < 0.5 else s
        for s in scenes
    ]
    names = [f"en-{row}.png" for row in range(len(scenes))]
    return {
        lang: datasets.Dataset.from_dict({"text": [scene.caption(lang) for scene in side], "image": names})
        for lang, side in (("en", scenes), ("qaa", others))
    }


def test_a_pair_that_text_cannot_align_is_learned_with_pictures_and_not_without(trained, world, tmp_path):
    assert accuracy(trained, world) >= 0.9
    assert accuracy(trained, world, "qaa", "en") >= 0.9
    world.trainer(tmp_path, data={"features": None}).train()
    assert accuracy(tmp_path, world) <= 0.3


def test_the_model_records_how_it_was_chosen(trained):
    config = json.loads((trained / "config.json").read_text())
    assert "round-trip" in config["training_summary"]["criterion"]
    assert config["training_summary"]["warnings"] == []
    assert config["use_word_detectors"] and config["fills_masks"] and config["use_cache"]
    logged = {name for row in json.loads((trained / "training_log.json").read_text()) for name in row}
    assert {"loss/hidden_words", "loss/back_translation", "eval_qaa-en/copied", "eval_en-qaa/length_ratio"} <= logged


@pytest.mark.parametrize("kind", ["parallel", "comparable"])
def test_paired_captions_teach_without_any_picture(world, tmp_path, kind):
    data = {kind: paired(world, kind == "comparable"), "train_dataset": None, "features": None}
    world.trainer(tmp_path, -1, data | {"eval_dataset": paired(world)}).train()
    assert accuracy(tmp_path, world) >= 0.8
    assert "parallel validation" in (tmp_path / "README.md").read_text()


def test_training_goes_on_from_a_saved_model(trained, world, tmp_path):
    world.trainer(tmp_path, 6, {"model": trained}, learning_rate=1e-4).train()
    before, after = (VPUMMTForConditionalGeneration.from_pretrained(path) for path in (trained, tmp_path))
    assert not torch.equal(before.decoder.norm.weight, after.decoder.norm.weight)
    assert accuracy(tmp_path, world) >= 0.9


@pytest.mark.parametrize("recipe", sorted(path.stem for path in RECIPES.glob("*.yaml")))
def test_every_recipe_runs_each_of_its_stages(world, tmp_path, recipe):
    pairs = {"parallel": paired(world), "comparable": paired(world, comparable=True)}
    settings = {"base": recipe, "model": TINY, "batch_size": 8}
    trainer = world.trainer(tmp_path, 4, pairs, recipe=settings, logging_steps=1, bf16=recipe in ("default", "dad"))
    trainer.train()
    stages = [row["stage"] for row in trainer.state.log_history if "loss" in row]
    assert list(dict.fromkeys(stages)) == [stage.name for stage in trainer.recipe.stages]
    assert len(list(Translator.from_pretrained(tmp_path).translate(["A red ball."], num_beams=2))) == 1


def test_dropout_rises_with_the_passes_over_the_captions(world, tmp_path):
    settings = {"base": "demo", "model": TINY, "dropout_per_epoch": 1, "steps_per_round": 1}
    trainer = world.trainer(tmp_path, 8, recipe=settings)
    trainer.train()
    passes = 7 * 32 / len(trainer.corpora.main.train[0])  # before the last step
    assert 0.05 < passes < 0.3
    assert trainer.model.decoder.layers[0].dropout == pytest.approx(passes, rel=0.05)


def test_a_collapsed_run_says_so(world, tmp_path, caplog):
    world.trainer(tmp_path, 3, learning_rate=1e-6).train()
    assert "has collapsed" in caplog.text
    assert "has collapsed" in Path(tmp_path, "README.md").read_text()


def test_each_fault_is_found():
    outputs = [[5, 6], [7, 7, 6], [], [8, 9] * 4, [9, 8]]
    faults = find_faults([[5, 6]] * 5, outputs, is_foreign=[token < 8 for token in range(10)])
    rows = {name: [row for row, found in enumerate(flags) if found] for name, flags in faults.items()}
    assert rows == {"copied": [0], "wrong_language": [0, 1], "empty": [2], "repeated": [3], "generic": []}
