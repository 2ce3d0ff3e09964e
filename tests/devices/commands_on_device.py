"""commands_on_device.py WORLD OUT: run every command that computes, on the pretend device."""

import json
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pretend
import torch
from transformers import TrainerCallback

from hf_vpummt import VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTTrainer, VPUMMTTrainingArguments
from hf_vpummt.cli import demo, main
from hf_vpummt.data.synthetic import LANGUAGES, SIZE, write_world
from hf_vpummt.trainer.recipe import load_recipe
from hf_vpummt.trainer.recipe_files import named_recipes

WORLD, OUT = map(Path, sys.argv[1:])
DEVICE = str(pretend.DEVICE)
MODEL = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
TINY = {"model": MODEL | {"max_position_embeddings": 16}, "batch_size": 4, "num_beams": 2}
MONO = {lang: WORLD / f"{lang}.jsonl" for lang in LANGUAGES}
PAIRED = {lang: WORLD / f"paired.{lang}.jsonl" for lang in LANGUAGES}


class Crash(TrainerCallback):
    def on_save(self, args, state, control, **kwargs):
        raise SystemExit


class SkipTheLastCheck(TrainerCallback):
    """The pretend device decodes slowly, and the recipes share two kinds of decoder."""

    def on_step_end(self, args, state, control, **kwargs):
        if state.global_step == state.max_steps:
            raise SystemExit


def command(module, *words):
    """`module` is one that must compute on the device."""
    pretend.operations.clear()
    assert main([*map(str, words), "--device", DEVICE]) == 0
    assert any(name.startswith(module) for name in pretend.operations), pretend.operations


def train(name, recipe, steps, **options):
    settings = {"recipe": {"base": recipe} | TINY, "max_steps": steps, "save_steps": 3, "disable_tqdm": True}
    arguments = VPUMMTTrainingArguments(output_dir=str(OUT / name), device_name=DEVICE, **settings)
    trainer = VPUMMTTrainer(args=arguments, train_dataset=MONO, features=OUT / "features", **options)
    with suppress(SystemExit):
        trainer.train()
    assert {weight.device for weight in trainer.model_wrapped.parameters()} == {pretend.DEVICE}
    assert trainer.state.global_step >= min(steps, 3)
    return {name: weight.cpu() for name, weight in trainer.model.state_dict().items()}


def extraction():
    backbone = f"{WORLD / 'backbone'}:global,grid=2,size={SIZE}"
    command("vision", "extract", WORLD / "pictures", "--out", OUT / "features", "--backbone", backbone)


def recipes():
    for recipe in named_recipes():
        callbacks = [] if recipe in ("default", "dad") else [SkipTheLastCheck()]
        steps = len(load_recipe(recipe).stages)
        train(recipe, recipe, steps, parallel=PAIRED, comparable=PAIRED, callbacks=callbacks)


def resuming():
    train("resumed", "default", 4, callbacks=[Crash()])
    assert (OUT / "resumed/checkpoint-3").is_dir()
    weights = (train(name, "default", 4, callbacks=[SkipTheLastCheck()]) for name in ("resumed", "unbroken"))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def training_from_pictures():
    (OUT / "recipe.yaml").write_text(json.dumps({"base": "default"} | TINY))
    options = [f"--mono={lang}={path}" for lang, path in MONO.items()] + [f"--recipe={OUT / 'recipe.yaml'}"]
    options += [f"--images={WORLD / 'pictures'}", f"--model={OUT / 'default'}", "--max-steps=1"]
    command("vision", "train", *options, "--out", OUT / "continued")


def translation():
    pictures = ["--images", WORLD / "pictures", "--image-list", WORLD / "test.images"]
    command("vision", "translate", OUT / "default", WORLD / "test.en", "--from=en", "--confidence", *pictures)


def few_stalls():
    """More rows add no wait for the device, and sixteen more tokens add two."""
    config = VPUMMTConfig(**MODEL, vocab_size=40, picture_features=[{"kind": "global", "count": 1, "dim": 4}])
    model = VPUMMTForConditionalGeneration(config).to(DEVICE)

    def count(rows, tokens, beams):
        inputs = torch.full((rows, 3), 7).to(DEVICE), torch.ones(rows, 1, 4).to(DEVICE)
        options = {"min_new_tokens": tokens, "max_new_tokens": tokens, "num_beams": beams, "prune_beams": True}
        pretend.stalls.clear()
        model.generate(inputs[0], pixel_features=inputs[1], src_lang="en", check_languages=False, **options)
        return pretend.stalls.total()

    for beams in 1, 2:
        assert 0 < count(5, 17, beams) <= count(1, 1, beams) + 2, pretend.stalls


def evaluation():
    texts = ["--source", WORLD / "test.en", "--reference", WORLD / "test.qaa", "--from=en", "--to=qaa"]
    pictures = ["--features", OUT / "features", "--image-list", WORLD / "test.images"]
    command("network", "evaluate", OUT / "default", *texts, *pictures, "--out", OUT / "report")


def short_demo():
    demo.write_world = partial(write_world, captions=80, tests=4)
    demo.VPUMMTTrainingArguments = lambda recipe, **settings: VPUMMTTrainingArguments(
        recipe={"base": recipe} | TINY, **settings | {"max_steps": 1}
    )
    command("trainer", "demo")


pretend.install()
with pretend.Pretending():
    for check in extraction, recipes, resuming, training_from_pictures, translation, few_stalls, evaluation, short_demo:
        check()
        print(f"{check.__name__} passes", flush=True)
