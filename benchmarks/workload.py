"""The models and inputs that are timed. With random weights, lengths are fixed, so all systems do the same work."""

import random
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import MarianConfig, MarianMTModel

from hf_vpummt import VPUMMTConfig
from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.evaluation.scores import Scorer
from hf_vpummt.text.token_ids import FIRST_TEXT
from hf_vpummt.trainer.recipe import MODEL_SETTINGS, load_recipe

BATCH = 32
WORDS = 14  # in a source
OUTPUT = 17  # tokens
VOCABULARY = 10_000
PICTURE_SIZE = 500, 375  # the usual one in Flickr30k
SHIPPED_MODEL = Path(__file__).parents[1] / "model_cards" / "en-ug"
CAPTION_PARTS = [
    "A man|A woman|A little girl|A young boy|An old man|A worker|A cook",
    "| in a red shirt| in a blue jacket| with a black hat| wearing glasses and a white dress",
    " is sitting| is running| is playing a guitar| is riding a bike| is throwing a ball to a brown dog",
    "| on the street| in a park| on the beach| in front of a large building",
    ".| at night.| while people watch.",
]


def our_config(size: str) -> VPUMMTConfig:
    """A recipe's model, with a fixed vocabulary.

    Args:
        size: The recipe's name.
    """
    features = None if size == "paper" else [{"kind": "grid", "count": 10, "dim": 384}]
    return VPUMMTConfig(**load_recipe(size).model | {"vocab_size": VOCABULARY}, picture_features=features)


def source_length(config: VPUMMTConfig) -> int:
    """A text-only peer gets a token for each position that our encoder has.

    Args:
        config: Our model's settings.
    """
    return WORDS + config.feature_specs[0].count * config.use_concatenation


def marian(config: VPUMMTConfig) -> MarianMTModel:
    """The stock translator at the same size.

    Args:
        config: Our model's settings.
    """
    sizes = {name: getattr(config, name) for name in MODEL_SETTINGS if hasattr(MarianConfig, name)}
    ids = {"pad_token_id": VOCABULARY - 1, "decoder_start_token_id": VOCABULARY - 1, "forced_eos_token_id": None}
    return MarianMTModel(MarianConfig(**sizes, **ids)).eval()


def random_ids(*shape: int) -> torch.Tensor:
    """Ordinary tokens.

    Args:
        shape: The size of each dimension.
    """
    return torch.randint(FIRST_TEXT, VOCABULARY - 1, shape)


def best_seconds(jobs: Mapping[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """The jobs take turns, so that a slow spell of the machine falls on all. The first round only warms up.

    Args:
        jobs: By name.
        rounds: How often each is timed.
    """
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: min(seconds[1:]) for name, seconds in times.items()}


def bleu(outputs: list[str], references: list[str], lang: str) -> float:
    """Under the paper's protocol.

    Args:
        outputs: Translations.
        references: One for each.
        lang: Their language's code.
    """
    return Scorer(lang, ["bleu"], "paper", resamples=0).score({"ours": outputs}, references)["ours"]["bleu"].value


def write_pictures(folder: str, count: int) -> None:
    """JPEG files of smooth noise.

    Args:
        folder: Where to.
        count: How many.
    """
    for number, noise in enumerate(np.random.default_rng(0).integers(256, size=(count, 75, 100, 3), dtype="u1")):
        Image.fromarray(noise).resize(PICTURE_SIZE).save(Path(folder, f"{number}.jpg"), quality=90)


def english_captions(path: str | None = None) -> list[str]:
    """The lines of a file, or 1,000 made-up captions.

    Args:
        path: The file, or None.
    """
    if path:
        return list(read_lines(path))
    generator = random.Random(0)
    return ["".join(generator.choice(part.split("|")) for part in CAPTION_PARTS) for _ in range(1000)]
