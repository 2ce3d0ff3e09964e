import pytest
import torch

from hf_vpummt import Translator, VPUMMTForConditionalGeneration, translation
from hf_vpummt.hardware import has_int8
from hf_vpummt.network.quantization import Int8Linear, Int8Product

pytestmark = pytest.mark.skipif(not has_int8("cpu"), reason="needs an x86 CPU")


def test_a_product_is_close_whatever_the_scale_of_its_rows():
    torch.manual_seed(0)
    weight, bias = torch.randn(70, 96), torch.randn(70)
    inputs = torch.randn(5, 3, 96) * torch.logspace(-3, 3, 5)[:, None, None]
    exact, product = inputs @ weight.T, Int8Product(weight)
    assert ((product(inputs) - exact).norm(dim=-1) < 0.03 * exact.norm(dim=-1)).all()
    torch.testing.assert_close(product(inputs[1]), product(inputs)[1])
    torch.testing.assert_close(Int8Product(weight, bias)(torch.zeros(1, 96))[0], bias)


def test_the_largest_levels_do_not_overflow():
    signs = torch.tensor([[1.0], [-1.0]]).expand(2, 64)
    torch.testing.assert_close(Int8Product(signs)(signs), signs @ signs.T, rtol=1e-4, atol=0)


def test_a_trained_model_translates_alike_and_saves_whole(trained, world, tmp_path):
    exact, quick = (Translator.from_pretrained(trained, "cpu", dtype) for dtype in ("float32", "int8"))
    expected, found = ([line.text for line in t.translate(world.captions("en"))] for t in (exact, quick))
    assert sum(map(str.__eq__, expected, found)) >= len(found) - 1
    quick.model.save_pretrained(tmp_path)
    saved = VPUMMTForConditionalGeneration.from_pretrained(tmp_path)
    torch.testing.assert_close(saved.state_dict(), exact.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(("least_width", "expected"), [(16, True), (384, False)])
def test_only_wide_models_get_it_by_default(trained, monkeypatch, least_width, expected):
    monkeypatch.setattr(translation, "fast_dtype", lambda device: torch.float)
    monkeypatch.setattr(translation, "INT8_WIDTH", least_width)
    model = Translator.from_pretrained(trained, "cpu").model
    assert any(isinstance(module, Int8Linear) for module in model.modules()) == expected
