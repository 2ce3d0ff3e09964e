"""The picture at translation time: against a direct calculation, and in the drawn world."""

import random
from itertools import product

import pytest
import torch
from PIL import Image, ImageDraw
from torch.distributions import MultivariateNormal
from torch.nn.functional import normalize

from hf_vpummt import Translator, VPUMMTForConditionalGeneration
from hf_vpummt.data.synthetic import COLOURS, GROUNDS, SHAPES, SIZE, TIMES, _draw_shape
from hf_vpummt.network.word_detectors import MOST_EVIDENCE, RIDGE
from hf_vpummt.objectives.hidden_words import hide_words
from hf_vpummt.text.token_ids import EOS, IGNORED, MASK, PAD

SOURCES = torch.tensor([[7, 8, 9, EOS], [10, 11, EOS, PAD]])


@pytest.fixture
def model(random_model):
    model = random_model(use_concatenation=False, use_gate=False, use_word_detectors=True)
    for buffer in model.encoder.word_detectors.buffers():
        buffer.normal_()
    return model


@pytest.fixture(scope="module")
def translator(trained):
    return Translator.from_pretrained(trained, dtype="float32")


def translations(translator, sources, pictures):
    return [found.text for found in translator.translate(sources, "qaa", images=pictures)]


def drawn(world, seed=0):
    generator = random.Random(seed)
    return [scene.picture(generator) for scene in world.scenes]


def test_the_evidence_is_the_ratio_of_two_gaussians(model):
    detectors = model.encoder.word_detectors
    features = torch.randn(1, 3, 8)
    picture = (normalize(features[0]).mean(0) - detectors.centre) @ detectors.whitening
    with_word = torch.distributions.Normal(detectors.words, 1).log_prob(picture).sum(1)
    any_picture = torch.distributions.Normal(0, 1).log_prob(picture).sum()
    expected = MOST_EVIDENCE * torch.tanh((with_word - any_picture) / MOST_EVIDENCE)
    torch.testing.assert_close(detectors(features, torch.ones(1, 3, dtype=torch.bool))[0], expected, atol=1e-4, rtol=0)


def test_what_the_other_words_account_for_is_no_evidence(model):
    detectors = model.encoder.word_detectors
    features = torch.randn(1, 3, 8)
    picture = (normalize(features[0]).mean(0) - detectors.centre) @ detectors.whitening
    known = detectors.words[SOURCES[0]]
    covariance = torch.eye(8) + known.T @ known / RIDGE  # Each of them may show more or less.
    with_word = MultivariateNormal(detectors.words, covariance).log_prob(picture)
    any_picture = MultivariateNormal(torch.zeros(8), covariance).log_prob(picture)
    expected = MOST_EVIDENCE * torch.tanh((with_word - any_picture) / MOST_EVIDENCE)
    found = detectors(features, torch.ones(1, 3, dtype=torch.bool), beside=SOURCES[:1])
    torch.testing.assert_close(found[0], expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("beams", [1, 3])
def test_both_searches_add_the_evidence_and_only_to_rows_with_a_picture(model, beams):
    features = torch.randn(2, 3, 8) * torch.tensor([1, 0])[:, None, None]
    model.encoder.word_detectors.words[7:10] = 0  # so that the gate is half open
    model.get_input_embeddings().weight.data /= 20
    options = {"num_beams": beams, "max_new_tokens": 6, "min_new_tokens": 6}
    fast = model.generate(SOURCES, pixel_features=features, **options)
    stock = model.generate(SOURCES, pixel_features=features, return_dict_in_generate=True, **options).sequences
    blind = model.generate(SOURCES, **options)
    assert torch.equal(fast, stock)
    assert [torch.equal(*rows) for rows in zip(fast, blind, strict=True)] == [False, True]


def test_the_loss_agrees_with_the_logits_but_training_ignores_the_detectors(model):
    inputs = {"input_ids": SOURCES, "labels": SOURCES.clamp(min=EOS), "pixel_features": torch.randn(2, 3, 8)}
    output = model(**inputs)
    expected = torch.nn.functional.cross_entropy(output.logits.mT, inputs["labels"])
    torch.testing.assert_close(output.loss, expected)
    assert model.train().encoder(SOURCES, pixel_features=inputs["pixel_features"]).word_bias is None


def test_detectors_follow_a_larger_vocabulary_through_saving(model, tmp_path):
    words = model.encoder.word_detectors.words
    model.resize_token_embeddings(45)
    model.save_pretrained(tmp_path)
    loaded = VPUMMTForConditionalGeneration.from_pretrained(tmp_path).encoder.word_detectors.words
    assert torch.equal(loaded, torch.cat([words, torch.zeros(5, 8)]))


def test_a_hidden_word_takes_its_suffixes_with_it():
    torch.manual_seed(0)
    ids = torch.tensor([[10, 20, 21, 11, EOS]]).repeat(200, 1)
    weights = torch.zeros(30).index_fill(0, torch.tensor([10, 20]), 1)
    masked, labels = hide_words(ids, weights, is_suffix=torch.arange(30) >= 20)
    assert {(*row, *own) for row, own in zip(masked.tolist(), labels.tolist(), strict=True)} == {
        (10, 20, 21, 11, EOS, *[IGNORED] * 5),
        (MASK, 11, EOS, PAD, PAD, 10, *[IGNORED] * 4),
    }


@pytest.mark.parametrize(("kind", "words"), [("colour", COLOURS), ("shape", SHAPES)])
def test_the_picture_supplies_a_masked_word(translator, world, kind, words):
    wanted = [getattr(scene, kind) for scene in world.scenes]
    sources = [text.replace(words[word], "<mask>") for text, word in zip(world.captions("qaa"), wanted, strict=True)]

    def recovered(pictures):
        return sum(map(str.__contains__, translations(translator, sources, pictures), wanted)) / len(wanted)

    pictures = drawn(world)
    assert recovered(pictures) >= 0.8
    assert recovered(pictures[1:] + pictures[:1]) <= 0.4


def test_a_word_that_the_text_gives_wins_over_the_picture(translator, world):
    pictures = drawn(world)
    sources = world.captions("qaa")
    assert translations(translator, sources, pictures[1:] + pictures[:1]) == translations(translator, sources, None)


def test_the_display_follows_the_object_and_shows_whole_words(translator):
    source = f"{TIMES['at noon'][0]} {SHAPES['ball']} <mask> {GROUNDS['grass'][0]} ზუ ჯამარი."
    corners = []
    for colour, left in product(COLOURS, (2, 34)):
        picture = Image.new("RGB", (SIZE, SIZE), TIMES["at noon"][1])
        picture.paste(GROUNDS["grass"][1], (0, 49, SIZE, SIZE))
        _draw_shape(ImageDraw.Draw(picture), "ball", colour, left, 3)
        look = translator.look(source, "qaa", picture)
        if colour in look.words:
            peak = torch.tensor(look.attention[look.words.index(colour)]).argmax()
            corners.append(look.boxes[peak][:2] == [0.5 * (left > 2), 0])
    assert len(corners) >= 7
    assert sum(corners) >= 0.65 * len(corners)  # The backbone is untrained. Chance is a quarter.
