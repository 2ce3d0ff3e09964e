"""Jobs side by side give what they give one after another."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file

from hf_vpummt import Translator
from hf_vpummt.runtime import workers
from hf_vpummt.runtime.workers import side_by_side, threads_for_jobs_only
from hf_vpummt.trainer.gradients import add_gradients
from hf_vpummt.translation import batches as inference

CPU = torch.device("cpu")
STAGES = [
    {"name": "masking", "share": 1, "objectives": {"masked": 1}},
    {"name": "rest", "share": 2, "objectives": {"word_by_word": 1, "back_translation": 1, "denoising": 1}},
]


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_jobs_overlap_in_the_callers_modes_and_leave_its_threads_alone(threads):
    threads(4)
    meeting = threading.Barrier(2, timeout=30)

    def job(item):
        meeting.wait()
        return item, torch.get_num_threads(), torch.is_grad_enabled(), (torch.eye(2) @ torch.eye(2)).dtype

    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        assert side_by_side(job, "ab", CPU) == [(item, 2, False, torch.bfloat16) for item in "ab"]
    with ThreadPoolExecutor() as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 4


@pytest.mark.parametrize(("width", "between"), [(160, 1), (512, 4)])
def test_a_narrow_model_leaves_its_threads_to_the_jobs(threads, width, between):
    threads(4)
    with threads_for_jobs_only(width), threads_for_jobs_only(width):
        assert side_by_side(lambda _: torch.get_num_threads(), "ab", CPU) == [2, 2]
        assert torch.get_num_threads() == between
    assert torch.get_num_threads() == 4


def test_a_jobs_error_reaches_the_caller(threads):
    threads(2)
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda item: 1 / item, [1, 0, 2], CPU)
    assert torch.get_num_threads() == 2


def test_gradients_add_up_as_with_backward(threads):
    threads(2)
    layers = torch.nn.ModuleList(torch.nn.Linear(3, 1) for _ in range(4))
    layers[0].bias.requires_grad_(False)

    def loss(lang):
        return layers[0](torch.full([3], lang + 1.0)).square().sum() + layers[1 + lang].weight.sum()

    (loss(0) + loss(1)).backward()
    expected = [weight.grad for weight in layers.parameters()]
    layers.zero_grad()
    for _ in range(2):
        add_gradients(loss, layers.parameters(), [0, 1], scale=0.5)
    torch.testing.assert_close([weight.grad for weight in layers.parameters()], expected)


@pytest.mark.parametrize(
    "recipe",
    [
        {
            "base": "demo",
            "stages": STAGES,
            "model": {"use_concatenation": True},
            "softmax_samples": 1,
            "literal_rate": 1,
        },
        {"base": "demo", "stages": STAGES[1:], "model": {"baseline": "dad"}},
    ],
    ids=["transformer", "recurrent"],
)
def test_training_does_not_depend_on_how_jobs_take_turns(world, tmp_path, threads, monkeypatch, recipe):
    threads(2)
    settings = {"recipe": recipe | {"batch_size": 4, "steps_per_round": 2}, "gradient_accumulation_steps": 2}
    world.trainer(tmp_path / "together", 6, **settings).train()

    def backwards(work, items, device):
        outside_jobs = torch.get_num_threads()
        threads(1)
        results = list(map(work, items[::-1]))[::-1]
        threads(outside_jobs)
        return results

    monkeypatch.setattr(workers, "side_by_side", backwards)
    world.trainer(tmp_path / "backwards", 6, **settings).train()
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("together", "backwards"))
    torch.testing.assert_close(*weights, rtol=0, atol=1e-4)  # Rounding may differ under load.


def test_translations_keep_their_order_and_sampling_its_seed(trained, world, threads, monkeypatch):
    monkeypatch.setattr(inference, "length_batches", lambda lengths, budget: torch.randperm(len(lengths)).split(8))
    translator = Translator.from_pretrained(trained, "cpu", "float32")

    def translate(count, **options):
        threads(count)
        torch.manual_seed(0)
        translations = list(translator.translate(world.captions("en"), confidence=True, **options))
        return [found.text for found in translations], [found.confidence for found in translations]

    for options in {}, {"do_sample": True, "num_beams": 1, "temperature": 3.0}:
        (texts, confidences), together = translate(1, **options), translate(2, **options)
        assert together == (texts, pytest.approx(confidences, rel=1e-3))
