from types import SimpleNamespace

import pytest
import torch

from hf_vpummt import InputError, Translator, VPUMMTForConditionalGeneration
from hf_vpummt.network import quantization
from hf_vpummt.network.quantization import Int8Linear
from hf_vpummt.runtime.devices import has_int8
from hf_vpummt.runtime.int8 import Int8Product
from hf_vpummt.translation import loading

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


def test_a_trained_model_translates_alike_and_saves_whole(trained, world, tmp_path, monkeypatch):
    monkeypatch.setattr(quantization, "LEAST_WEIGHTS", 0)
    exact, quick = (Translator.from_pretrained(trained, "cpu", dtype) for dtype in ("float32", "int8"))
    texts = world.captions("en")
    images = [world.pictures / "en-0.png"] + [None] * (len(texts) - 1)
    expected, found = ([line.text for line in t.translate(texts, images=images)] for t in (exact, quick))
    assert sum(map(str.__eq__, expected, found)) >= len(found) - 1
    quick.model.save_pretrained(tmp_path)
    saved = VPUMMTForConditionalGeneration.from_pretrained(tmp_path)
    torch.testing.assert_close(saved.state_dict(), exact.model.state_dict(), rtol=0, atol=0)
    with pytest.raises(InputError, match="frozen"):
        world.trainer(tmp_path / "more", data={"model": quick.model})


@pytest.mark.parametrize(("floating", "name"), [(torch.float, "int8"), (torch.bfloat16, "int8 and bfloat16")])
def test_by_default_only_large_products_are_rounded(trained, world, monkeypatch, floating, name):
    monkeypatch.setattr(loading, "fast_dtype", lambda device: floating)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    monkeypatch.setattr(quantization, "LEAST_WEIGHTS", 64 * 128)
    quick, exact = (Translator.from_pretrained(trained, "cpu", dtype) for dtype in (None, "float32"))
    found, expected = (next(each.translate(world.captions("en")[0])).text for each in (quick, exact))
    assert (found, quick.precision) == (expected, name)
    layer = quick.model.decoder.layers[0]
    assert isinstance(layer.feed_forward.fc1, Int8Linear)
    assert isinstance(layer.self_attn.out_proj, torch.nn.Linear)


@pytest.mark.parametrize(
    ("floating", "width", "expected"),
    [(torch.float, 160, torch.float), (torch.bfloat16, 160, torch.bfloat16), (torch.bfloat16, 512, torch.float)],
)
def test_the_default_precision_follows_the_cpu_and_the_width(monkeypatch, floating, width, expected):
    monkeypatch.setattr(loading, "fast_dtype", lambda device: floating)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert loading.fastest_precision(torch.device("cpu"), width) == (expected, True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": True})
    assert loading.fastest_precision(torch.device("cpu"), width) == (floating, False)


@pytest.mark.parametrize("operators", [{}, {"qlinear_prepack": lambda weight: weight}], ids=["absent", "changed"])
def test_translation_works_without_the_private_operators(shipped, shipped_folder, monkeypatch, operators):
    monkeypatch.setattr(torch.ops, "onednn", SimpleNamespace(**operators))
    monkeypatch.setattr(loading, "fast_dtype", lambda device: torch.float)
    monkeypatch.setattr(quantization, "LEAST_WEIGHTS", 0)
    assert not has_int8("cpu")
    (found,) = Translator.from_pretrained(shipped_folder, "cpu").translate(["A dog runs."], "en")
    assert "ئىت" in found.text
    assert not quantization.uses_int8(quantization.quantize(shipped))
