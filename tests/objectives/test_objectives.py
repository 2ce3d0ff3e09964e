import re

import pytest
import torch

from hf_vpummt.data.batching import Sentences
from hf_vpummt.objectives.back_translation import Steering, back_translate
from hf_vpummt.objectives.balance import rebalanced
from hf_vpummt.objectives.noise import add_noise, mask_regions, mask_words
from hf_vpummt.objectives.reordering import Reordering
from hf_vpummt.objectives.softmax import sample_vocabulary
from hf_vpummt.objectives.word_by_word import WordByWord
from hf_vpummt.text.token_ids import EOS, MASK, PAD
from hf_vpummt.vision.features import Picture

IDS = torch.tensor([[*range(10, 30), EOS, PAD]]).repeat(2000, 1)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def share(mask):
    return float(mask.float().mean())


def test_equation_8_shuffles_within_a_window():
    noisy = add_noise(IDS, shuffle=3, drop=0, blank=0)
    assert torch.equal(noisy[:, :20].sort().values, IDS[:, :20])
    assert (noisy[:, :20] - IDS[:, :20]).abs().max() == 2
    assert (noisy[:, 20] == EOS).all()


def test_equation_8_drops_and_blanks_at_its_rates():
    noisy = add_noise(IDS, shuffle=0, drop=0.1, blank=0.2)
    assert int((noisy == MASK).sum()) / 40_000 == pytest.approx(0.2, abs=0.01)
    assert int((noisy >= 10).sum()) / 40_000 == pytest.approx(0.7, abs=0.01)
    assert ((noisy == EOS).sum(1) == 1).all()


def test_equation_15_masks_words_80_10_10():
    inputs, labels = mask_words(IDS, 0.15)
    chosen = labels != -100
    assert share(chosen[:, :20]) == pytest.approx(0.15, abs=0.01)
    assert torch.equal(inputs[~chosen], IDS[~chosen])
    assert torch.equal(labels[chosen], IDS[chosen])
    assert share(inputs[chosen] == MASK) == pytest.approx(0.8, abs=0.02)
    assert share(inputs[chosen] == IDS[chosen]) == pytest.approx(0.1, abs=0.02)


def test_a_masked_region_keeps_its_box_and_predicts_its_label():
    pictures = Picture(torch.randn(999, 9, 4), torch.rand(999, 9, 4), torch.randint(5, (999, 9)), torch.ones(999, 9))
    inputs = mask_regions(pictures, 0.15)
    chosen = inputs["region_labels"] != -100
    assert share(~inputs["pixel_features"][chosen].any(-1)) == pytest.approx(0.8, abs=0.03)
    assert torch.equal(inputs["region_labels"][chosen], pictures.labels[chosen])
    assert torch.equal(inputs["pixel_boxes"], pictures.boxes)
    assert inputs["pixel_mask"].all()


def test_equation_10_is_the_greedy_translation_without_dropout(random_model):
    model, ids = random_model(dropout=0.5).train(), torch.tensor([[5, 6, 7, 8, 9, 10, 11, 12, 13, EOS]])
    picture = torch.randn(1, 3, 8)
    model.encoder.embeddings.vocabularies[:, :5] = False
    translated = back_translate(model, ids, 1, lambda rows: {"pixel_features": picture[rows]}, 1.0, Steering())
    expected = model.generate(ids, pixel_features=picture, src_lang="ug", max_new_tokens=int(1.3 * 10 + 5))
    assert translated.tolist() == [[*expected[0, 1:].tolist(), EOS]]
    assert model.training


def test_the_sampled_softmax_estimates_the_whole_denominator():
    counts, scores, targets = torch.rand(1000) * 50, torch.rand(1000), torch.tensor([[3, 700]])
    chances = torch.stack([sample_vocabulary(targets, counts, 100) for _ in range(2000)])
    assert (chances[:, [3, 700]] == 1).all()
    assert ((chances > 0).sum(1) == 128).all()
    estimates = (scores / chances).where(chances > 0, 0).sum(1)
    assert float(estimates.mean()) == pytest.approx(float(scores.sum()), rel=0.03)


@pytest.mark.parametrize("order", [[20, 21, 22], [22, 20, 21]])
def test_reordering_follows_the_other_language(order):
    reordering = Reordering(Sentences([[10, 11, 12, EOS]] * 99), Sentences([[*order, EOS]] * 99), vocab_size=30)
    ids, words = torch.tensor([[10, 11, 12, EOS]] * 200), torch.tensor([[20, 21, 22, EOS]] * 200)
    reordered = reordering(ids, words)
    assert reordered.mode(0).values.tolist()[::3] == [order[0], EOS]
    assert torch.equal(reordered.sort().values, words.sort().values)


def test_balancing_brings_a_greedy_chooser_to_the_real_rates():
    counts, bias = torch.tensor([0, 0, 0, 0, 0, 60.0, 30, 10]), torch.zeros(8)
    preference = torch.tensor([-99, -99, -99, -99, -99, 2.0, 0, -1])
    for _ in range(40):
        generated = (preference + bias + torch.randn(500, 4, 8)).argmax(-1)
        bias = rebalanced(bias, generated, counts, expected_length=2000, only_rare=False)
    assert (generated.flatten().bincount()[5:] / 2000).tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.04)


def test_the_same_slots_join_both_sides_of_a_pair(world, tmp_path):
    trainer = world.trainer(tmp_path, recipe={"base": "demo", "literal_rate": 0.5, "noise": {"word_by_word": {}}})
    model, tokenizer = trainer.model, trainer.processing_class.tokenizer
    (data,) = trainer.corpora.tokenise(tokenizer, model.config)
    made = WordByWord("word_by_word", model, data, trainer.recipe).examples(torch.arange(400), 0)
    pair = made.sources, made.targets
    first, second = ([sorted(re.findall(r"<[#@]\d>", text)) for text in tokenizer.batch_decode(ids)] for ids in pair)
    assert first == second
    assert sum(map(bool, first)) == pytest.approx(200, abs=40)


def test_a_corpus_without_rare_words_is_not_balanced():
    counts = torch.tensor([0, 0, 0, 0, 0, 600.0, 300, 100])
    assert not rebalanced(torch.zeros(8), torch.full((9, 4), 5), counts, expected_length=36, only_rare=False).any()
