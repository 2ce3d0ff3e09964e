"""Nothing in the output folder is lost, and unfinished runs go on."""

import json
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file
from transformers import EarlyStoppingCallback, TrainerCallback

from hf_vpummt import InputError, Translator, VPUMMTTokenizer, VPUMMTTrainer, VPUMMTTrainingArguments
from hf_vpummt.trainer import checkpoints, recipe
from hf_vpummt.trainer.recipe_files import named_recipes


class Crash(TrainerCallback):
    def on_save(self, args, state, control, **kwargs):
        raise SystemExit


class Steps(TrainerCallback):
    def __init__(self):
        self.taken = []

    def on_step_end(self, args, state, control, **kwargs):
        self.taken.append(state.global_step)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def crash(quick):
    """Leaves checkpoint-3 of six steps."""

    def run(**settings):
        with pytest.raises(SystemExit):
            quick(data={"callbacks": [Crash()]}, save_steps=3, **settings).train()

    return run


@pytest.fixture
def steps_taken(quick):
    def run(resume=None, **settings):
        steps = Steps()
        quick(data={"callbacks": [steps]}, **settings).train(resume)
        return steps.taken

    return run


@pytest.fixture
def changed_package(monkeypatch):
    """As after an upgrade: the default recipe has other settings, and a tokenizer would come out otherwise."""

    def change():
        changed = named_recipes() | {"default": named_recipes()["default"] | {"weight_decay": 0.9, "temperature": 2}}
        for module in recipe, checkpoints:
            monkeypatch.setattr(module, "named_recipes", lambda: changed)
        monkeypatch.setattr(VPUMMTTokenizer, "train", None)

    return change


@pytest.mark.parametrize("name", ["README.md", "tokenizer.json", "config.json", "training_log.json"])
def test_a_users_file_is_not_replaced(quick, write, out, name):
    own = write(f"out/{name}", ["mine"])
    with pytest.raises(InputError, match=name):
        quick()
    quick(1, overwrite=True).train()
    assert [path.read_text() for path in out.glob(f"{name}*")].count("mine\n") == 1
    assert (own.read_text() == "mine\n") == (name == "README.md")
    Translator.from_pretrained(out)


def test_files_that_arrive_during_a_run_are_kept(crash, steps_taken, write, out):
    crash()
    notes = write("out/README.md", ["my notes"])
    write("out/tokenizer.json", ["mine"])
    assert steps_taken() == [4, 5, 6]
    assert (notes.read_text(), (out / "tokenizer.json.1.bak").read_text()) == ("my notes\n", "mine\n")


def test_two_runs_cannot_share_a_folder(quick, out):
    class Rival(TrainerCallback):
        def on_step_end(self, args, state, control, **kwargs):
            with pytest.raises(InputError, match="another run is using it"):
                quick(overwrite=True).train()

    quick(1, {"callbacks": [Rival()]}).train()
    with FileLock(out / ".lock", blocking=False):
        assert (out / "config.json").is_file()


def test_a_bad_destination_is_found_before_the_corpora_are_read(quick, write, tmp_path, monkeypatch):
    unread = {"train_dataset": {"en": "absent", "qaa": "absent"}}
    with pytest.raises(InputError, match="cannot be written"):
        quick(data=unread, out=write("file", []) / "out")
    with pytest.raises(InputError, match="a/b/c"):
        quick(data=unread, push_to_hub=True, hub_model_id="a/b/c")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("repeats_the_flag", [True, False])
def test_an_interrupted_overwrite_resumes(quick, crash, steps_taken, out, repeats_the_flag):
    quick(1).train()
    finished = (out / "model.safetensors").read_bytes()
    crash(overwrite=True)
    assert (out / "model.safetensors").read_bytes() == finished
    assert steps_taken(overwrite=repeats_the_flag) == [4, 5, 6]
    assert not list(out.glob("*.bak"))


def test_overwrite_starts_again_after_any_other_run(crash, steps_taken):
    crash()
    assert steps_taken(overwrite=True, save_steps=3, save_total_limit=None)[0] == 1
    assert steps_taken(overwrite=True)[0] == 1
    crash(overwrite=True)
    assert steps_taken(overwrite=True, seed=1)[0] == 1


def test_not_resuming_leaves_the_checkpoints(crash, steps_taken, out):
    crash()
    state = (out / "checkpoint-3/training_state.pt").read_bytes()
    assert steps_taken(False, save_steps=2, seed=1)[0] == 1
    assert (out / "checkpoint-3/training_state.pt").read_bytes() == state


def test_a_named_checkpoint_is_resumed(quick, steps_taken, out, tmp_path):
    with pytest.raises(InputError, match="no checkpoint to resume"):
        quick().train(True)
    quick(save_steps=2, save_total_limit=None).train()
    assert steps_taken(out / "checkpoint-2", out=tmp_path / "path") == [3, 4, 5, 6]
    assert steps_taken(out=tmp_path / "last", resume_from_checkpoint=str(out / "checkpoint-6")) == []
    for other in "path", "last":
        torch.testing.assert_close(*(load_file(path / "model.safetensors") for path in (out, tmp_path / other)))


def test_callbacks_resume_with_their_state(quick):
    def train(*callbacks):
        data = {"callbacks": [EarlyStoppingCallback(4), *callbacks], "compute_metrics": lambda prediction: {"a": 0}}
        settings = {"eval_steps": 1, "save_steps": 3, "metric_for_best_model": "a"}
        return quick(50, data, restore_callback_states_from_checkpoint=True, **settings).train().global_step

    with pytest.raises(SystemExit):
        train(Crash())
    assert train() == 5


def test_a_truncated_checkpoint_is_named(quick, crash, out):
    crash()
    for name in "training_state.pt", "model.safetensors", "trainer_state.json", "tokenizer.json":
        path = out / "checkpoint-3" / name
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(InputError, match=rf"^\S*{name}: is cut short.*delete checkpoint-3[^\n]*$"):
            quick().train()
        path.write_bytes(whole)


def test_a_run_goes_on_with_the_recipe_and_tokenizer_that_it_recorded(quick, crash, changed_package, out, tmp_path):
    quick(out=tmp_path / "whole").train()
    crash()
    changed_package()
    with pytest.raises(InputError, match="other weight_decay;"):
        quick(weight_decay=0.9).train()
    crash()  # at step 6, so the record has been handed on
    quick().train()
    weights = (load_file(path / "model.safetensors") for path in (out, tmp_path / "whole"))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_run_of_format_1_resumes_and_finishes(format_1, changed_package, command, refusal):
    changed_package()
    run = format_1 / "run"
    stored = torch.load(run / "checkpoint-20/training_state.pt")
    tokens = json.loads((run / "checkpoint-20/tokenizer.json").read_bytes())["model"]["vocab"]
    options = [f"--mono={lang}={format_1 / lang}.jsonl" for lang in ("en", "qaa")]
    options += [f"--features={format_1 / 'features'}", f"--recipe={format_1 / 'recipe.yaml'}", "--max-steps=24"]
    assert "other batch_size;" in refusal("train", *options, "--out", run, "--batch-size=4")
    command("train", *options, "--out", run)

    summary = json.loads((run / "config.json").read_bytes())["training_summary"]
    assert (summary["steps"], summary["recipe"]["weight_decay"]) == (24, stored["identity"]["weight_decay"])
    assert json.loads((run / "tokenizer.json").read_bytes())["model"]["vocab"] == tokens
    losses = {row["step"]: row["loss"] for row in json.loads((run / "training_log.json").read_bytes()) if "loss" in row}
    assert list(losses) == [4, 8, 12, 16, 20, 21, 22, 23, 24]
    assert sum(losses[step] for step in range(21, 25)) / 4 == pytest.approx(losses[20], rel=0.15)


def test_format_1_keeps_its_optimisers_state_and_rate(format_1):
    stored = torch.load(format_1 / "run/checkpoint-20/training_state.pt")
    means = [own.get("momentum", own.get("exp_avg")) for own in stored["optimizer"]["state"].values()]

    class Check(TrainerCallback):
        def on_train_begin(self, args, state, control, optimizer, **kwargs):
            found = {weight: own.get("momentum", own.get("exp_avg")) for weight, own in optimizer.state.items()}
            assert all(weight.shape == mean.shape for weight, mean in found.items())
            assert sorted(mean.sum().item() for mean in found.values()) == sorted(mean.sum().item() for mean in means)
            assert optimizer.param_groups[0]["lr"] == pytest.approx(4e-3 * (4 / 24) / 0.6)
            assert torch.equal(trainer.run.curriculum.objectives["back_translation"].bias, stored["curriculum"]["bias"])
            raise SystemExit

    arguments = VPUMMTTrainingArguments(str(format_1 / "run"), recipe=format_1 / "recipe.yaml", max_steps=24)
    mono = {lang: Path(format_1, f"{lang}.jsonl") for lang in ("en", "qaa")}
    trainer = VPUMMTTrainer(args=arguments, train_dataset=mono, features=format_1 / "features", callbacks=[Check()])
    with pytest.raises(SystemExit):
        trainer.train()
