import pytest
import torch

from hf_vpummt import InputError
from hf_vpummt.trainer.optimizer import orthogonalise
from hf_vpummt.trainer.recipe import Stage, load_recipe
from hf_vpummt.trainer.schedule import Schedule


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rat": 1}, "nearest is learning_rate"),
        ({"model": {"layers": 1}}, "unknown setting layers"),
        ({"model": {"d_model": 30}}, "multiple"),
        ({"model": {"baseline": "lstm"}}, "baseline"),
        ({"base": "nothing"}, "paper"),
    ],
)
def test_an_unknown_setting_is_an_error(settings, message):
    with pytest.raises(InputError, match=message):
        load_recipe({"base": "default"} | settings)


@pytest.mark.parametrize(
    ("paired", "expected"),
    [(0, {"denoising": 1}), (0.04, {"denoising": 0.8, "parallel": 0.2}), (1, {"parallel": 1})],
)
def test_parallel_pairs_get_rows_by_how_many_there_are(paired, expected):
    stage = Stage(name="a", share=1, objectives={"denoising": 1}, pairs={"parallel": 1})
    assert stage.fitted_to({"parallel": paired, "comparable": 0}).objectives == pytest.approx(expected)


def test_the_papers_rate_warms_up_and_falls_as_the_inverse_square_root():
    schedule, rates = Schedule(load_recipe("paper"), 100_000, 1000), []
    for step in 1999, 3999, 15_999:
        schedule.advance(step, 0)
        rates.append(schedule.recipe.learning_rate * schedule.rate_factor(step))
    assert rates == pytest.approx([5e-5, 1e-4, 5e-5])


def test_the_clock_moves_the_stages_on():
    schedule = Schedule(load_recipe("paper"), 100_000, 1000)
    schedule.position.allowed_seconds = 100
    seen = []
    for step, seconds in enumerate([0, 50, 70, 101]):
        schedule.advance(step, seconds)
        schedule.start_round()
        seen.append((schedule.position.stage, schedule.is_over))
    assert seen == [(0, False), (0, False), (1, False), (1, True)]


def test_muon_brings_singular_values_near_one():
    values = torch.linalg.svdvals(orthogonalise(torch.randn(3, 16, 48, generator=torch.Generator().manual_seed(0))))
    assert values.min() > 0.6 and values.max() < 1.25


def test_an_exponent_without_a_point_is_a_number(write):
    recipe = load_recipe(write("recipe.yaml", ["base: default", "learning_rate: 1e-3", "model: {dropout: 1e-1}"]))
    assert (recipe.learning_rate, recipe.model["dropout"]) == (0.001, 0.1)


@pytest.mark.parametrize(
    "line",
    ["model: " + "[" * 5000 + "]" * 5000, "model: {dropout: " + "[" * 200 + "]" * 200 + "}", "base: [a]", "a: ["],
)
def test_a_malformed_recipe_gets_one_line_that_names_its_file(write, line):
    with pytest.raises(InputError, match=r"^\S*recipe\.yaml: [^\n]{,300}$"):
        load_recipe(write("recipe.yaml", ["base: default", line]))
