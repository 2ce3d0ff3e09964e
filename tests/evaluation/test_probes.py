import random
from types import SimpleNamespace

import pytest

from hf_vpummt.errors import InputError
from hf_vpummt.evaluation.evaluation_set import EvaluationSet
from hf_vpummt.evaluation.probes.contrastive import Contrasts, probe_contrasts
from hf_vpummt.evaluation.probes.masking import builtin_pattern, mask_words, word_pattern
from hf_vpummt.evaluation.probes.pictures import System, picture_conditions, probe_pictures
from hf_vpummt.evaluation.scores import Scorer

THINGS = [f"thing{number}" for number in range(20)]


class Namer:
    """A translator whose use of pictures is known: it adds the word that a picture shows, if it looks at all."""

    def __init__(self, looks):
        self.looks = looks

    def translate(self, texts, src_lang, tgt_lang, images, num_beams=None):
        for text, image in zip(texts, images, strict=True):
            yield SimpleNamespace(text=f"{text} {image if image and self.looks else 'something'}")

    def log_likelihood(self, sources, targets, src_lang, tgt_lang, images):
        own = self.translate(sources, src_lang, tgt_lang, images)
        return [-1.0 if found.text == target else -3.0 for found, target in zip(own, targets, strict=True)]


def system(looks):
    return System(Namer(looks), "en", "en", {thing: thing for thing in THINGS})


@pytest.fixture
def data():
    sources = [f"sentence {line // 2} shows a" for line in range(20)]
    return EvaluationSet(sources, [[f"{a} {b}"] for a, b in zip(sources, THINGS, strict=True)], THINGS)


def test_shuffling_gives_no_line_its_own_picture():
    generator = random.Random(0)
    for size in range(30):
        pictures = ["a", "b", *generator.choices("abcde", k=size)]
        shuffled = picture_conditions(pictures)["shuffled"]
        assert all(own != other for own, other in zip(pictures, shuffled, strict=True))
        assert set(shuffled) == set(pictures)


def test_the_probe_tells_a_model_that_looks_from_one_that_does_not(data):
    scorer = Scorer("en", ["ter"], resamples=200)
    seeing, blind = (probe_pictures(system(looks), data, scorer, "").scores for looks in (True, False))
    assert [(row["ter"].value, row["likelihood"].value) for row in seeing.values()] == [(0, -1), (20, -3), (20, -3)]
    for condition in ("shuffled", "absent"):
        assert all(score.p_value < 0.01 for score in seeing[condition].values())
        assert all(score.p_value == 1 for score in blind[condition].values())


def test_contrastive_accuracy_is_half_without_the_picture(data):
    contrasts = Contrasts(data, [data.references[line ^ 1][0] for line in range(20)])
    scores = probe_contrasts(system(looks=True), contrasts, 200).scores
    assert (scores["right"]["accuracy"].value, scores["absent"]["accuracy"].value) == (100, 50)
    assert scores["absent"]["accuracy"].p_value < 0.01


@pytest.mark.parametrize(
    "kind, lang, text, expected",
    [
        ("colour", "en", "A Red-haired, bored man in blue.", "A _-haired, bored man in _."),
        ("person", "en", "Two boys and a woman manage", "Two _ and a _ manage"),
        ("colour", "de", "Ein roter Hut, ein Brot, orangefarbene Westen", "Ein _ Hut, ein Brot, _ Westen"),
        ("person", "de", "Frauen mit Kindern im Mantel", "_ mit _ im Mantel"),
        ("colour", "zh", "穿粉红色衣服的人在黑板前", "穿_衣服的人在黑板前"),
        ("colour", "ja", "赤い服の赤ちゃん", "_服の赤ちゃん"),
        ("person", "ug", "قىزىل كىيىملىك قىزلارنىڭ ئىتى", "قىزىل كىيىملىك _ ئىتى"),
        ("colour", "ug", "قارا ئىت قاراپ تۇرىدۇ", "_ ئىت قاراپ تۇرىدۇ"),
    ],
)
def test_masks_hide_whole_words(kind, lang, text, expected):
    assert builtin_pattern(kind, lang).sub("_", text) == expected


def test_masking_keeps_only_the_lines_that_it_changes():
    data = EvaluationSet(["a cat", "a (big) dog"], [["x"], ["y"]], ["1.jpg", "2.jpg"])
    assert mask_words(data, word_pattern(["(big)"], "qaa"), "_") == EvaluationSet(["a _ dog"], [["y"]], ["2.jpg"])


def test_a_language_without_a_word_list_is_told_to_bring_one():
    with pytest.raises(InputError, match="--mask-words"):
        builtin_pattern("colour", "fr")
