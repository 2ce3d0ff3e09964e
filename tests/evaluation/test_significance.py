import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF
from scipy import stats

from hf_vpummt.errors import InputError
from hf_vpummt.evaluation.metrics import significance
from hf_vpummt.evaluation.metrics.significance import Measure, bootstrap, mean
from hf_vpummt.evaluation.scores import Scorer


def means(**systems):
    return {"mean": Measure({name: np.c_[values, np.ones(len(values))] for name, values in systems.items()}, mean, "")}


@pytest.mark.parametrize("name, theirs", [("bleu", BLEU()), ("chrf", CHRF())])
def test_intervals_are_sacrebleus(corpus, name, theirs):
    ours = Scorer("en", [name]).score({"x": corpus["poor"]}, corpus["first"])["x"][name]
    expected = theirs.corpus_score(corpus["poor"], [corpus["first"]], n_bootstrap=1000)._ci
    assert (ours.high - ours.low) / 2 == pytest.approx(expected, abs=1e-3)


def test_every_metric_tells_a_poor_system_from_a_copy(corpus):
    systems = {"close": corpus["close"], "copy": corpus["close"], "poor": corpus["poor"]}
    scores = Scorer("en").score(systems, corpus["first"])
    assert len(scores["close"]) == 6
    for name, score in scores["close"].items():
        assert score.low < score.value < score.high
        assert score.p_value is None
        assert scores["copy"][name].p_value == 1
        assert scores["poor"][name].p_value < 0.05


@pytest.mark.parametrize("shift", [0, 0.005, 0.01, 0.03])
def test_the_paired_test_agrees_with_students_on_normal_data(shift):
    generator = np.random.default_rng(1)
    first = generator.normal(size=300)
    second = first + generator.normal(shift, 0.1, size=300)
    p_value = bootstrap(means(first=first, second=second), 3000)["second"]["mean"].p_value
    assert p_value == pytest.approx(stats.ttest_rel(first, second).pvalue, abs=0.03)


def test_drawing_in_parts_changes_nothing(monkeypatch):
    measures = means(x=np.arange(31.0))
    whole = bootstrap(measures, 100)
    monkeypatch.setattr(significance, "_DRAWS_AT_ONCE", 100)
    assert bootstrap(measures, 100) == whole


def test_resamples_can_be_none_but_not_endless():
    assert bootstrap(means(x=[1, 3]), 0)["x"]["mean"] == significance.Score(2, "")
    with pytest.raises(InputError, match="100,000"):
        bootstrap(means(x=[1, 3]), 10**9)
