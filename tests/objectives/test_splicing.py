"""Corpora that differ in length or size."""

import math

import pytest
import torch
from datasets import Dataset

from hf_vpummt.data.batching import Sentences
from hf_vpummt.network.coverage import END_COST, Coverage
from hf_vpummt.objectives.balance import rebalanced
from hf_vpummt.objectives.splicing import missing_lengths, splice
from hf_vpummt.text.analysis import Analysis, wordiness
from hf_vpummt.text.token_ids import EOS


def random_captions(count, shortest, longest):
    generator = torch.Generator().manual_seed(0)
    lengths = torch.randint(shortest, longest + 1, (count,), generator=generator).tolist()
    return [[*torch.randint(5, 15, (length - 1,), generator=generator).tolist(), EOS] for length in lengths]


def trigrams(rows):
    return {tuple([0, *row][start : start + 3]) for row in rows for start in range(len(row) - 1)}


def test_splices_have_the_wanted_lengths_and_only_the_trigrams_of_allowed_captions():
    rows = random_captions(300, 10, 12)
    wanted = torch.zeros(30).index_fill(0, torch.tensor([6, 16]), 200)
    made = splice(Sentences(rows), torch.arange(100), wanted)
    assert Sentences(made).lengths.bincount(minlength=30).tolist() == pytest.approx(wanted.tolist(), rel=0.25)
    assert trigrams(made) <= trigrams(rows[:100])


def test_captions_too_short_to_splice_give_nothing():
    assert splice(Sentences([[5, EOS]] * 9), torch.arange(9), torch.ones(9)) == []


def test_a_corpus_lacks_the_lengths_that_only_the_other_has():
    own = torch.tensor([4] * 100)
    assert missing_lengths(own, torch.tensor([4.0, 6.5]), size=0, limit=7).tolist() == [0, 0, 0, 0, 0, 0, 25, 25]
    assert missing_lengths(own, own.float(), size=250, limit=4).tolist() == [0, 0, 0, 0, 150]
    assert not missing_lengths(own, torch.tensor([4.0] * 19 + [5.0]), size=0, limit=7).any()


def test_wordiness_is_one_for_translations(world):
    english, invented = (Analysis(world.captions(lang)) for lang in ("en", "qaa"))
    terse = Analysis([text.split(" over ")[0] for text in world.captions("en")])
    assert wordiness(english, invented) == pytest.approx(1, abs=0.05)
    assert wordiness(invented, terse) == pytest.approx(1 / wordiness(terse, invented))
    assert wordiness(invented, terse) > 1.3


def test_a_reward_is_offered_until_its_word_is_written():
    tokens = torch.tensor([EOS, 7, 8, 9])
    coverage = Coverage(torch.tensor([[[7, 8], [9, 7]]]), torch.tensor([[[2.0, 1.0], [3.0, 0.0]]]))
    found = []
    for last in 0, 8, 9:
        logits = torch.zeros(1, 4)
        coverage.add_to(logits, tokens, 0, torch.tensor([0]), torch.tensor([last]))
        found += logits.tolist()
    assert found == [[-5 * END_COST, 2, 1, 3], [-3 * END_COST, 0, 0, 3], [0, 0, 0, 0]]


def test_the_balance_leaves_common_words_to_the_source():
    counts = torch.tensor([0, 0, 1000, 0, 0, 5000] + [2] * 500).float()
    generated = torch.tensor([[6] * 9 + [EOS]])
    bias = rebalanced(torch.zeros(len(counts)), generated, counts, expected_length=10, only_rare=True)
    assert bias[5] == 0
    assert bias[6] < 0 < bias[7]


def small_side(world, count):
    return {"train_dataset": world.mono | {"qaa": Dataset.from_json(str(world.mono["qaa"])).take(count)}}


def test_a_small_corpus_bounds_the_run_and_is_spliced(world, tmp_path):
    recipe = {"base": "demo", "min_steps": 1, "epochs": 1}
    trainer = world.trainer(tmp_path, data=small_side(world, 100), recipe=recipe)
    trainer.train()
    (data,) = trainer.run.curriculum.data
    real = len(data.corpora.train[1])
    assert trainer.state.global_step == math.ceil(2 * real / 32)
    assert not data.are_alike
    assert len(data.usable[1]) > 1.5 * real
    assert not any(data.sentences[1].images[real:])


def test_lost_and_invented_words_are_counted_and_lower_the_score(world, tmp_path):
    trainer = world.trainer(tmp_path, steps=3)
    trainer.train()
    (data,) = trainer.run.curriculum.data
    english, invented = (
        Sentences(data.tokenizer.encode_all(world.captions(lang), lang)).padded(torch.arange(40))
        for lang in ("en", "qaa")
    )
    assert data.word_tables[0].unrendered_share(english, invented) < 0.1
    assert data.word_tables[0].unrendered_share(english, invented.roll(1, 0)) > 0.5
    figures = trainer.model.config.training_summary["metrics"]
    lost, added, round_trip = (figures[f"en-qaa/{name}"] for name in ("lost", "invented", "round_trip"))
    assert lost > 0.5
    assert figures["en-qaa/faithful_round_trip"] == pytest.approx((1 - lost) * (1 - added) * round_trip)
