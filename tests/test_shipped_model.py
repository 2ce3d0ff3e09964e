"""The model in model_cards/."""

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
    assert len(examples) >= 6
    for source, output, confidence in examples:
        (found,) = translator.translate(source, "en" if source.isascii() else "ug", confidence=True)
        assert found[:2] == (output, pytest.approx(float(confidence), abs=0.01))


def test_the_shipped_model_fills_a_mask_with_what_its_picture_shows(translator):
    detectors = translator.model.encoder.word_detectors
    for word, english in ("ئىت", "dog"), ("ئايال", "woman"):
        typical = detectors.words[translator.tokenizer.convert_tokens_to_ids(f" {word}")]
        whole, parts = (detectors.centre + typical @ detectors.whitening.pinverse()).chunk(2)
        picture = plain_rows(torch.stack([whole, *[parts] * 16]), torch.cat([grid_boxes(1), grid_boxes(4)]))
        assert english in next(translator.translate("بىر <mask> چىملىقتا تۇرىدۇ.", images=[picture])).text


def test_bfloat16_gives_the_same_translation_and_confidence(translator):
    halved, text = Translator.from_pretrained(SHIPPED, "cpu", "bfloat16"), "Two children are playing in the snow."
    (expected,), (found,) = (each.translate(text, confidence=True) for each in (translator, halved))
    assert found[:2] == (expected.text, pytest.approx(expected.confidence, abs=0.03))


@pytest.mark.parametrize("card", sorted(CARDS.iterdir()), ids=lambda card: card.name)
def test_each_card_has_the_metadata_that_the_hub_reads(card):
    data = ModelCard.load(card / "README.md").data
    assert "-".join(data.language) == card.name
    assert (data.license, len(data.eval_results)) == ("other", 2)
