import json
import shutil

import pytest
import torch

from hf_vpummt import InputError, Translator, VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTProcessor
from hf_vpummt.network.fusion import Fusion

READERS = [
    ("model.safetensors", VPUMMTForConditionalGeneration),
    ("generation_config.json", VPUMMTForConditionalGeneration),
    ("config.json", VPUMMTForConditionalGeneration),
    ("config.json", VPUMMTConfig),
    ("processor_config.json", VPUMMTProcessor),
    ("tokenizer.json", VPUMMTProcessor),
]


@pytest.fixture
def folder(shipped_folder, tmp_path):
    return shutil.copytree(shipped_folder, tmp_path / "model")


def test_format_1_loads_whole_and_does_what_it_did_in_its_release(gated_folder):
    model, report = VPUMMTForConditionalGeneration.from_pretrained(gated_folder, output_loading_info=True)
    assert not any(report.values())
    processor = VPUMMTProcessor.from_pretrained(gated_folder)
    target = "ჰურა კარშ ტოლუ სალმე ზუ ჯამარი."
    inputs = processor(["A white ball floats over the grass at dusk."], src_lang="en", text_target=[target])
    assert model(**inputs).loss.item() == pytest.approx(0.9430, abs=1e-3)
    picture = torch.linspace(-1, 1, 40).view(1, 5, 8)
    assert model(**inputs, pixel_features=picture).loss.item() == pytest.approx(1.0027, abs=1e-3)
    assert processor.batch_decode(model.generate(**inputs), skip_special_tokens=True) == [
        "ჰურა ჩინგ ტოლუ ნორდი ზუ ჯამარი."
    ]
    (found,) = Translator(model, processor).translate(target, confidence=True, prune_beams=False)
    assert found[:2] == ("A purple ring floats over the the at at.", pytest.approx(0.3895, abs=1e-3))


@pytest.mark.parametrize(("name", "reader"), READERS)
def test_a_truncated_file_is_named(folder, name, reader):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=rf"^\S+/{name}: is cut short[^\n]*$"):
        reader.from_pretrained(folder)


@pytest.mark.parametrize("depth", [600, 100_000])
@pytest.mark.parametrize(("name", "reader"), READERS[1:3])
def test_json_nested_too_deeply_is_named(folder, name, reader, depth):
    settings = json.dumps(json.loads((folder / name).read_text()) | {"extra": "NEST"})
    (folder / name).write_text(settings.replace('"NEST"', "[" * depth + "]" * depth))
    with pytest.raises(InputError, match=rf"/{name}: is nested too deeply"):
        reader.from_pretrained(folder)


class Share(Fusion, name="share"):
    def __init__(self, config):
        super().__init__(config)
        self.share = torch.nn.Parameter(torch.full((config.d_model,), 0.25))

    def forward(self, encoded, attended, regions, region_mask):
        return encoded.lerp(attended, self.share), self.share.expand_as(encoded)


def test_a_new_fusion_in_a_trained_model_starts_as_its_constructor_says(gated_folder, tmp_path):
    model = VPUMMTForConditionalGeneration.from_pretrained(gated_folder, fusion="share")
    assert model.encoder.gate.share.unique().tolist() == [0.25]
    model.encoder.gate.share.data.fill_(0.5)
    model.save_pretrained(tmp_path)
    assert VPUMMTForConditionalGeneration.from_pretrained(tmp_path).encoder.gate.share.unique().tolist() == [0.5]
    with pytest.raises(InputError, match=r"'other' is unknown.*gate, .*share"):
        VPUMMTForConditionalGeneration.from_pretrained(tmp_path, fusion="other")
