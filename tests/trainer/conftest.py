import shutil
from pathlib import Path

import pytest

from hf_vpummt import VPUMMTTrainer, VPUMMTTrainingArguments

FORMAT_1 = Path(__file__).with_name("format_1")
SIZES = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}


@pytest.fixture
def small_corpus():
    """Ninety captions of each language of the drawn world, with their features."""
    mono = {lang: FORMAT_1 / f"{lang}.jsonl" for lang in ("en", "qaa")}
    return {"train_dataset": mono, "features": FORMAT_1 / "features"}


@pytest.fixture
def quick(small_corpus, tmp_path):
    """Builds a trainer whose run takes a moment: a tiny model that restores captions, unless `recipe` differs."""

    def build(steps=6, data=(), recipe=(), kind=VPUMMTTrainer, out=tmp_path / "out", **settings):
        tiny = {"base": "demo", "batch_size": 8, "steps_per_round": 4, "num_beams": 1}
        tiny["stages"] = [{"name": "restoring", "share": 1, "objectives": {"denoising": 1}}]
        tiny |= recipe
        tiny["model"] = SIZES | {"max_position_embeddings": 24} | tiny.get("model", {})
        settings = {"recipe": tiny, "max_steps": steps, "disable_tqdm": True, "bf16": False} | settings
        return kind(args=VPUMMTTrainingArguments(output_dir=str(out), **settings), **small_corpus | dict(data))

    return build


@pytest.fixture
def format_1(tmp_path):
    """A copy of a run of version 0.1.0, which stopped at step 20 of 24, with its corpus, features and recipe."""
    return Path(shutil.copytree(FORMAT_1, tmp_path / "format_1"))
