import csv
import io
from collections import defaultdict

import numpy as np
import pytest
import torch

from hf_vpummt.data.batching import Sentences
from hf_vpummt.data.synthetic import COLOURS, SHAPES
from hf_vpummt.lexicon.alignment import ITERATIONS, NULL, coverage, pair_weights, translation_table
from hf_vpummt.lexicon.induction import Lexicon
from hf_vpummt.lexicon.signals import loanword_similarity
from hf_vpummt.objectives.comparable import best_matched
from hf_vpummt.text.analysis import Analysis
from hf_vpummt.text.stems import learn_morphs


def right_colours(table):
    found = {row[0]: row[1] for row in csv.reader(io.StringIO(table), delimiter="\t")}
    return sum(found[word] == translation for word, translation in COLOURS.items())


def test_pictures_match_words_that_counts_cannot(command, world):
    table = command("lexicon", *world.options)
    assert right_colours(table) == len(COLOURS)
    assert all(f"{word}\t{translation}\t" in table for word, translation in SHAPES.items())
    assert right_colours(command("lexicon", *world.options[:2])) <= 3


@pytest.mark.parametrize("line", ["{0}\t{1}", "{1};{0}", "{0} {1}"])
def test_a_word_list_seeds_the_lexicon(command, world, write, line):
    words = write("words.txt", [line.format(*entry) for entry in COLOURS.items()])
    assert right_colours(command("lexicon", *world.options[:2], "--word-list", words)) == len(COLOURS)


def test_a_bad_word_list_is_refused(refusal, world, write):
    assert "line 2" in refusal("lexicon", *world.options, "--word-list", write("words.txt", ["a\tb", "alone"]))
    assert "none of" in refusal("lexicon", *world.options, "--word-list", write("words.txt", ["x\ty"]))


def test_stems_are_learned_from_shared_suffixes():
    stems = ["walk", "jump", "play", "look", "climb", "paint", "kick"]
    words = {stem + suffix for stem in stems for suffix in ("", "s", "ed", "ing")} | {"string"}
    found = {word: morphs.stem for word, morphs in learn_morphs(words).items()}
    assert {found["walking"], found["walked"], found["walks"]} == {"walk"}
    assert found["string"] == "string"


def test_a_word_is_one_stem_with_and_without_its_attached_article():
    nouns = ["كلب", "رجل", "ولد", "بنت", "شجرة", "كرة", "ماء", "عشب", "طفل", "شاطئ", "جبل", "ثلج"]
    analysis = Analysis([f"{noun} ال{noun} الدراجة" for noun in nouns] * 2)
    assert analysis.find("الكلب") == analysis.find("كلب") != analysis.find("رجل")
    assert analysis.morphs["الدراجة"] == ("ال", "دراجة", "")  # though it never stands bare


def test_chance_beginnings_are_not_prefixes():
    pairs = ["top", "stop", "wing", "swing", "now", "snow", "and", "sand", "hip", "ship", "sun", "sit", "sea"]
    assert not any(morphs.prefix for morphs in learn_morphs(set(pairs)).values())


def test_a_rare_compound_is_read_as_its_parts_and_a_common_one_whole():
    texts = ["Die Arbeit und die Kleidung", "Der Fuß und der Ball"] * 20 + ["Fußball"] * 20 + ["Die Arbeitskleidung"]
    counts = Analysis([*texts, "Ballkleidung"] + ["Ballarbeit"] * 15).word_counts
    assert {" Arbeits", "kleidung", " Ballarbeit", " Fußball"} <= counts.keys()
    assert not {" Arbeitskleidung", " Ballkleidung"} & counts.keys()


def test_loanwords_match_across_scripts():
    loans = {"computer": "компьютер", "basketball": "баскетбол", "microphone": "микрофон", "tractor": "трактор"}
    english, russian = Analysis([*loans, "dog"] * 3), Analysis([*loans.values(), "собака"] * 3)
    similarity = loanword_similarity(english, russian)
    assert similarity[:4].argmax(1).tolist() == [0, 1, 2, 3]
    assert not similarity[english.find("dog")].any()


def test_information_is_alike_in_translations_and_falls_with_what_is_left_out(world):
    english, invented = (world.captions(lang) for lang in ("en", "qaa"))
    terse = [text.split(" over ")[0] for text in english]
    assert Analysis(invented).information == pytest.approx(Analysis(english).information, rel=0.1)
    assert Analysis(terse).information < 0.8 * Analysis(english).information


def test_the_aligner_is_ibm_model_1():
    sources, targets = [[3, 4], [3, 5, 5], [6]], [[3, 4, 4], [3, 5], [6, 5]]
    expected = defaultdict(lambda: 1.0)
    for _ in range(ITERATIONS):
        counts = defaultdict(float)
        for source, target in zip(sources, targets, strict=True):
            for word in target:
                for origin in [NULL, *source]:
                    counts[origin, word] += expected[origin, word] / sum(expected[o, word] for o in [NULL, *source])
        expected = {
            cell: n / sum(m for other, m in counts.items() if other[0] == cell[0]) for cell, n in counts.items()
        }
    table = translation_table([Sentences(sources), Sentences(targets)], np.array([[0, 0], [1, 1], [2, 2]]), size=7)
    assert {cell: float(table[cell]) for cell in expected} == pytest.approx(expected, rel=1e-4)


def test_translations_weigh_more_than_chance_pairs(world):
    analyses = [Analysis(world.captions(lang)) for lang in ("en", "qaa")]
    true = np.array([[row, row] for row in range(40)])
    weights = pair_weights(analyses, np.concatenate([true, (true + np.array([0, 7])) % 40]), parallel=true.repeat(5, 0))
    assert (weights.min(), weights.max()) == (0, 1)
    assert weights[:40].mean() > weights[40:].mean() + 0.3


def test_coverage_falls_when_either_sentence_says_more():
    sentences, filler = ["red ball", "red ball on grass", "green tree"], ["sky"] * 50
    first, second = Analysis(sentences * 3 + filler), Analysis([text.upper() for text in sentences] * 3 + filler)
    lexicon = Lexicon(first, second, 3 * torch.eye(len(first)))
    same, longer_second, longer_first, unrelated = coverage(lexicon, np.array([[0, 0], [0, 1], [1, 0], [0, 2]]))
    assert (float(same), float(unrelated)) == pytest.approx((1, 0), abs=1e-3)
    assert 0.3 < longer_first == longer_second < 0.5


def test_the_best_matched_captions_stay_with_those_that_have_no_partner():
    rows, closeness = torch.tensor([0, 0, 1, 3]), torch.tensor([0.1, 0.9, 0.0, 0.5])
    assert best_matched(5, rows, closeness, count=2).tolist() == [True, False, True, True, True]
