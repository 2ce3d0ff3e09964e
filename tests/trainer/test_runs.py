"""Runs that are interrupted, that fail, or that are spread over processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import TrainerCallback

from hf_vpummt import InputError
from hf_vpummt.trainer import checkpoints

ROOT = Path(__file__).parents[2]
STAGES = [
    {"name": "masking", "share": 1, "objectives": {"masked": 1}},
    {"name": "words", "share": 1, "objectives": {"word_by_word": 1}, "copy_encoder_to_decoder": True},
    {"name": "both", "share": 1, "objectives": {"back_translation": 1, "denoising": 1}},
]
RECIPE = {"base": "demo", "stages": STAGES, "steps_per_round": 2, "batch_size": 8}
RECIPE["model"] = {"use_concatenation": True, "dropout": 0.1}


class At(TrainerCallback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_step_begin(self, args, state, control, model, **kwargs):
        if state.global_step == self.step:
            self.action(model)


def crash(model):
    raise SystemExit


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def run(world):
    def train(out, *callbacks, data=(), **settings):
        settings = {"recipe": RECIPE, "save_steps": 2} | settings
        return world.trainer(out, 18, {"callbacks": list(callbacks), **dict(data)}, **settings).train()

    return train


@pytest.fixture(scope="module")
def unbroken(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run(folder)
    return folder


def test_crashes_in_every_stage_change_nothing(run, unbroken, tmp_path):
    for step in 3, 6, 9, 15:
        with pytest.raises(SystemExit):
            run(tmp_path, At(step, crash))
        assert [path.name for path in tmp_path.glob("[!.]*")] == [f"checkpoint-{step - step % 2}"]
    run(tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(unbroken), rtol=0, atol=0)


def test_ctrl_c_saves(run, unbroken, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, At(8, lambda model: signal.raise_signal(signal.SIGINT)), save_steps=100)
    assert (tmp_path / "checkpoint-9").is_dir()
    run(tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(unbroken), rtol=0, atol=0)


def test_a_full_disk_and_a_nan_leave_the_last_checkpoint_whole(run, unbroken, tmp_path, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match=r"No space left.*Earlier checkpoints are whole"):
        run(tmp_path, At(4, lambda model: monkeypatch.setattr(checkpoints.torch, "save", full)))
    monkeypatch.undo()
    with pytest.raises(InputError, match="not finite at step 8"):
        run(tmp_path, At(7, lambda model: model.decoder.norm.weight.data.fill_(torch.nan)))
    run(tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(unbroken), rtol=0, atol=0)


def test_other_settings_or_data_are_not_resumed(run, world, tmp_path):
    with pytest.raises(SystemExit):
        run(tmp_path, At(3, crash))
    with pytest.raises(InputError, match="other learning_rate, seed"):
        run(tmp_path, seed=1, learning_rate=0.1)
    with pytest.raises(InputError, match="other data"):
        run(tmp_path, data={"features": None})
    assert (tmp_path / "checkpoint-2").is_dir()


def test_a_finished_model_is_replaced_only_on_request(run, unbroken, tmp_path):
    shutil.copytree(unbroken, tmp_path, dirs_exist_ok=True)
    with pytest.raises(InputError, match="finished model"):
        run(tmp_path)
    run(tmp_path, overwrite=True, seed=1, report_to="tensorboard")
    assert json.loads((tmp_path / "config.json").read_text())["training_summary"]["seed"] == 1
    assert list(tmp_path.rglob("events.out.tfevents*"))
    assert not list(unbroken.rglob("events.out.tfevents*"))


def test_accumulation_equals_a_large_batch(world, tmp_path):
    recipe = {"base": "demo", "model": {"dropout": 0}, "picture_noise": 0, "softmax_samples": None, "noise": {}}
    gradients = []

    class Record(TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, model, **kwargs):
            gradients.append({name: w.grad.clone() for name, w in model.named_parameters() if w.grad is not None})
            raise SystemExit

    for parts in 1, 4:
        settings = {"gradient_accumulation_steps": parts, "per_device_train_batch_size": 32 // parts, "bf16": False}
        with pytest.raises(SystemExit):
            world.trainer(tmp_path, 9, {"callbacks": [Record()]}, recipe=recipe, **settings).train()
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-6)


def test_the_command_resumes_after_a_kill(command, world, write, tmp_path):
    options = [*world.options, "--recipe", write("r.yaml", [json.dumps(RECIPE)]), "--max-steps=60", "--save-steps=2"]
    with subprocess.Popen(
        [sys.executable, "-m", "hf_vpummt", "train", *options, "--out", tmp_path / "killed"]
    ) as child:
        while child.poll() is None and not (
            list(tmp_path.glob("killed/check*")) and (tmp_path / "killed/.partial").exists()
        ):
            time.sleep(0.001)
        child.kill()
    assert child.returncode == -signal.SIGKILL
    for out in "killed", "whole":
        command("train", *options, "--out", tmp_path / out)
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), rtol=0, atol=0)


RANK = """
import sys, time, torch
from hf_vpummt import VPUMMTTrainer
from hf_vpummt.cli import main

step, finish = VPUMMTTrainer.training_step, VPUMMTTrainer._finish

def uneven_step(self, *args):
    if self.args.process_index:  # slower, and with no picture
        time.sleep(0.02)
        self.run.curriculum.data[0].store = None
    return step(self, *args)

def record(self):
    state = self.args.world_size, self.state.global_step, self.model.state_dict()
    torch.save(state, f"{self.args.output_dir}.{self.args.process_index}")
    finish(self)

VPUMMTTrainer.training_step, VPUMMTTrainer._finish = uneven_step, record
sys.exit(main(["train", *sys.argv[1:]]))
"""


def test_two_ranks_stay_in_step_by_the_clock_when_only_one_has_pictures(world, write, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", f"--main_process_port={port}"]
    launch += ["--config_file", ROOT / "training/accelerate/several_gpus.yaml", "--main_process_ip=127.0.0.1"]
    options = [*world.options, "--recipe=demo", "--max-steps=100000", "--max-minutes=0.2", f"--out={tmp_path}/model"]
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([*launch, write("rank.py", [RANK]), *options], env=environment, check=True, timeout=200)
    first, second = (torch.load(tmp_path / f"model.{rank}") for rank in (0, 1))
    assert first[:2] == second[:2]
    assert first[0] == 2 and 3 <= first[1] < 100_000
    torch.testing.assert_close(first[2], second[2], rtol=0, atol=0)
    assert (tmp_path / "model/config.json").is_file()
