"""Masked words, and the verdict on the picture, for translators whose use of pictures is known."""

import random
from types import SimpleNamespace

import pytest
import torch

from hf_vpummt import Translator
from hf_vpummt.data.synthetic import SHAPES, Scene
from hf_vpummt.evaluation.evaluation_set import EvaluationSet
from hf_vpummt.evaluation.metrics.significance import Score
from hf_vpummt.evaluation.probes.findings import Probe
from hf_vpummt.evaluation.probes.masking import word_pattern
from hf_vpummt.evaluation.probes.pictures import System, picture_conditions
from hf_vpummt.evaluation.probes.recovery import Gaps
from hf_vpummt.evaluation.probes.verdict import judge_pictures
from hf_vpummt.vision.features import grid_boxes, plain_rows

generator = random.Random(0)
SCENES = {f"{row}.png": Scene.at_random(generator)._replace(number=1) for row in range(60)}


class Describer(System):
    """Ignores its source, and describes the picture."""

    def translate(self, sources, pictures):
        return [SimpleNamespace(text=SCENES[name].caption("en") if name else "It floats.") for name in pictures]


@pytest.fixture(scope="module")
def gaps(trained):
    """The pictures' features show the shape and nothing else."""
    shapes = dict(zip(SHAPES, torch.eye(len(SHAPES)), strict=True))
    features = {name: plain_rows(shapes[scene.shape][None], grid_boxes(1)) for name, scene in SCENES.items()}
    sources = [scene.caption("qaa") for scene in SCENES.values()]
    data = EvaluationSet(sources, [[scene.caption("en")] for scene in SCENES.values()], list(SCENES))
    return Gaps(Describer(Translator.from_pretrained(trained), "qaa", "en", features), data, list(range(60)))


def test_the_pictures_choose_the_word_to_mask(gaps):
    best = {gap.line: gap for gap in reversed(gaps.picturable)}
    for line, scene in enumerate(SCENES.values()):
        assert best[line].masked == scene.caption("qaa").replace(SHAPES[scene.shape], "<mask>")
        assert best[line].translation.strip() == scene.shape


def test_the_recovered_share_is_the_one_counted_by_hand(gaps):
    probe = gaps.probe(gaps.matching(word_pattern(SHAPES.values(), "qaa")), "", 200)
    others = picture_conditions(list(SCENES))["shuffled"]
    lucky = sum(SCENES[other].shape == scene.shape for other, scene in zip(others, SCENES.values(), strict=True))
    shares = [row["recovered"].value for row in probe.scores.values()]
    assert shares == pytest.approx([100, 100 * lucky / 60, 0])
    assert sum(word.recovered["shuffled"] for word in probe.words) == lucky
    assert probe.scores["shuffled"]["recovered"].p_value < 0.01


@pytest.mark.parametrize(
    "shuffled, absent, lines, helped, words",
    [
        ((40, 0.01), (45, 0.01), 20, True, "helped with whole sentences (chrF 50.0; 40.0 with a shuffled picture, p"),
        ((50, 0.90), (45, 0.01), 20, False, "did not clearly help"),  # Any picture would do.
        ((40, 0.01), (49, 0.30), 20, False, "did not clearly help"),  # A wrong one misleads, and none is as good.
        ((55, 0.01), (45, 0.01), 20, False, "did not clearly help"),
        ((40, 0.01), (55, 0.01), 20, False, "did harm"),
        ((40, 0.01), (45, 0.01), 19, None, "a test needs 20 pictured lines"),
    ],
)
def test_the_picture_helps_only_if_it_beats_a_shuffled_one_and_none(shuffled, absent, lines, helped, words):
    conditions = {"right": (50, None), "shuffled": shuffled, "absent": absent}
    scores = {name: {"chrf": Score(value, "", p_value=p_value)} for name, (value, p_value) in conditions.items()}
    verdict = judge_pictures({"pictures": Probe("", lines, scores)}, 1000)
    assert verdict.helped is helped
    assert words in verdict.sentence
