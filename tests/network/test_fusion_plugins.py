import pytest
import torch

from hf_vpummt import InputError, VPUMMTForConditionalGeneration
from hf_vpummt.network import fusion

PLUGIN = """
from hf_vpummt.network.fusion import Gate

class Offered(Gate, name="offered"):
    pass
"""


def test_a_model_finds_its_fusion_in_an_installed_package(random_model, write, tmp_path, monkeypatch):
    monkeypatch.setattr(fusion, "_FUSIONS", dict(fusion._FUSIONS))
    saved = random_model()
    saved.config.fusion = "offered"
    saved.save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match=r"'offered' is unknown.*gate"):
        VPUMMTForConditionalGeneration.from_pretrained(tmp_path / "model")

    write("site/offered_fusion.py", [PLUGIN])
    write("site/offered_fusion-1.dist-info/METADATA", ["Name: offered-fusion", "Version: 1"])
    entry_points = ["[hf_vpummt.fusions]", "offered = offered_fusion:Offered"]
    write("site/offered_fusion-1.dist-info/entry_points.txt", entry_points)
    monkeypatch.syspath_prepend(tmp_path / "site")
    loaded = VPUMMTForConditionalGeneration.from_pretrained(tmp_path / "model")
    assert type(loaded.encoder.gate).__name__ == "Offered"
    torch.testing.assert_close(loaded.state_dict(), saved.state_dict())
