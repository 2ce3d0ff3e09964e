"""The models and batches that are timed. Weights are random and lengths are fixed, so all systems do the same work."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import torch
from transformers import MarianConfig, MarianMTModel

from hf_vpummt import VPUMMTConfig
from hf_vpummt.trainer.recipe import MODEL_SETTINGS, load_recipe

BATCH, WORDS, OUTPUT, VOCABULARY = 32, 14, 17, 10_000


def our_config(size: str) -> VPUMMTConfig:
    features = None if size == "paper" else [{"kind": "grid", "count": 10, "dim": 384}]
    return VPUMMTConfig(**load_recipe(size).model | {"vocab_size": VOCABULARY}, picture_features=features)


def source_length(config: VPUMMTConfig) -> int:
    """A text-only peer gets a token for each position that our encoder has."""
    return WORDS + config.feature_specs[0].count * config.use_concatenation


def marian(config: VPUMMTConfig) -> MarianMTModel:
    sizes = {name: getattr(config, name) for name in MODEL_SETTINGS if hasattr(MarianConfig, name)}
    ids = {"pad_token_id": VOCABULARY - 1, "decoder_start_token_id": VOCABULARY - 1, "forced_eos_token_id": None}
    return MarianMTModel(MarianConfig(**sizes, **ids)).eval()


def random_ids(*shape: int) -> torch.Tensor:
    return torch.randint(5, VOCABULARY - 1, shape)


def best_seconds(jobs: Mapping[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """The jobs take turns, so that a slow spell of the machine falls on all. The first round only warms up."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: min(seconds[1:]) for name, seconds in times.items()}
