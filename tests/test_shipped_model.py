"""The model in model_cards/ has format 1. It must keep loading and translating, and is never written again."""

import re
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard

from hf_vpummt import Translator, VPUMMTForConditionalGeneration
from hf_vpummt.vision.features import grid_boxes, plain_rows

CARDS = Path(__file__).parents[1] / "model_cards"
SHIPPED = CARDS / "en-ug"


@pytest.fixture(scope="module")
def translator():
    return Translator.from_pretrained(SHIPPED, "cpu", "float32")


def test_it_loads_whole_and_is_small():
    _, report = VPUMMTForConditionalGeneration.from_pretrained(SHIPPED, output_loading_info=True)
    assert not any(report.values())
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 25e6


def test_it_gives_the_examples_of_its_card(translator):
    card = (SHIPPED / "README.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\| (.+\.) \| (.+\.) \| (0\.\d\d) \|", card, re.MULTILINE)
    assert len(examples) == 6
    for source, output, confidence in examples:
        (found,) = translator.translate(source, "en" if source.isascii() else "ug", confidence=True)
        assert found[:2] == (output, pytest.approx(float(confidence), abs=0.01))


def test_it_reads_a_picture(translator):
    features = torch.randn(10, 384, generator=torch.Generator().manual_seed(0))
    picture, pair = plain_rows(features, torch.cat([grid_boxes(1), grid_boxes(3)])), (["Two dogs."], ["ئىككى ئىت."])
    assert translator.log_likelihood(*pair, images=[picture]) != translator.log_likelihood(*pair)
    assert "ئىت" in next(translator.translate("Two dogs are running on the beach.", images=[picture])).text


def test_bfloat16_gives_the_same_translation_and_confidence(translator):
    halved, text = Translator.from_pretrained(SHIPPED, "cpu", "bfloat16"), "Two children are playing in the snow."
    (expected,), (found,) = (each.translate(text, confidence=True) for each in (translator, halved))
    assert found[:2] == (expected.text, pytest.approx(expected.confidence, abs=0.03))


@pytest.mark.parametrize("folder", sorted(CARDS.iterdir()), ids=lambda folder: folder.name)
def test_each_card_has_the_metadata_that_the_hub_reads(folder):
    data = ModelCard.load(folder / "README.md").data
    assert "-".join(data.language) == folder.name
    assert (data.license, len(data.eval_results)) == ("other", 2)
