from pathlib import Path

import pytest
import torch

from hf_vpummt import VPUMMTForConditionalGeneration, VPUMMTProcessor


@pytest.fixture
def inputs():
    """Twelve padded rows in both directions, each with its own picture or with none."""
    generator = torch.Generator().manual_seed(1)
    ids = torch.randint(5, 40, (12, 9), generator=generator)
    ids[torch.arange(9) >= torch.randint(2, 10, (12, 1), generator=generator)] = 1
    pictures = torch.randn(12, 3, 8, generator=generator)
    pictures[::3] = 0
    langs = torch.arange(12) % 2
    return {"input_ids": ids, "pixel_features": pictures, "src_lang_ids": langs, "tgt_lang_ids": 1 - langs}


@pytest.fixture
def talker(random_model):
    """Its rows end at different lengths, and each language has tokens of its own."""

    def build(**settings):
        model = random_model(**settings)
        embeddings = model.encoder.embeddings
        embeddings.output_bias.data[:, 2] = 0.3
        embeddings.positions.weight.data *= 5
        embeddings.vocabularies[:, :2] = embeddings.vocabularies[0, 5:10] = embeddings.vocabularies[1, 10:15] = False
        return model

    return build


@pytest.fixture(scope="session")
def shipped_folder():
    return Path(__file__).parents[2] / "model_cards" / "en-ug"


@pytest.fixture
def shipped(shipped_folder):
    return VPUMMTForConditionalGeneration.from_pretrained(shipped_folder)


@pytest.fixture
def processor(shipped_folder):
    return VPUMMTProcessor.from_pretrained(shipped_folder)


@pytest.fixture(scope="session")
def gated_folder():
    """A tiny model that release 0.1.0 trained. It has the paper's gate."""
    return Path(__file__).parents[1] / "format_1" / "model"
