import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from hf_vpummt.errors import InputError
from hf_vpummt.vision.backbones import PictureEncoder, feature_specs
from hf_vpummt.vision.features import FeatureSpec
from hf_vpummt.vision.networks import find_network

PIXELS = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
NORMALISED = torch.tensor((PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float().permute(2, 0, 1)[None]


def encode(*backbones, images=(PIXELS,)):
    encoder = PictureEncoder(feature_specs(backbones), "cpu")
    encoder.dtype = torch.float32
    return encoder(images)


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=2e-3, atol=1e-5)


@pytest.mark.parametrize("family", ["dinov2", "registers", "vit", "siglip", "resnet"])
def test_rows_follow_the_specs_and_not_the_batch(backbones, draw, family):
    backbone = f"{backbones[family]}:size=48"
    whole, grid = feature_specs([backbone])
    assert (whole.kind, whole.count, grid.kind, grid.count) == ("global", 1, "grid", 9)
    path = draw("a.png")
    other, batched = encode(backbone, images=[PIXELS, path])
    (alone,) = encode(backbone, images=[Image.open(path)])
    assert alone.features.shape == (10, grid.dim)
    assert_close(batched, alone)
    assert not torch.equal(other.features, alone.features)


def test_grid_rows_average_the_patches_inside_their_boxes(backbones):
    (picture,) = encode(f"{backbones['dinov2']}:global,grid=2,size=32")
    tokens = transformers.AutoModel.from_pretrained(backbones["dinov2"])(NORMALISED).last_hidden_state[0].detach()
    patches = tokens[1:].view(4, 4, -1)
    assert_close(picture.features[0], tokens[0])
    assert picture.boxes[[0, 2]].tolist() == [[0, 0, 1, 1], [0.5, 0, 1, 0.5]]
    for row, (left, top, right, bottom) in zip(picture.features[1:], (picture.boxes[1:] * 4).int(), strict=True):
        assert_close(row, patches[top:bottom, left:right].mean((0, 1)))


def test_regions_are_the_best_detections_and_join_a_grid(backbones):
    (picture,) = encode(f"{backbones['detr']}:region=4,size=32", f"{backbones['resnet']}:grid=2,size=32")
    output = transformers.DetrForObjectDetection.from_pretrained(backbones["detr"])(NORMALISED)
    (detections,) = transformers.DetrImageProcessorPil().post_process_object_detection(output, threshold=0)
    best = detections["scores"].argsort(descending=True, stable=True)[:4]
    for field in ("scores", "labels", "boxes"):
        assert_close(getattr(picture, field)[:4], detections[field][best])
    assert picture.labels[4:].tolist() == [-100] * 4
    assert picture.features[4:, :24].any() and not picture.features[4:, 24:].any()


def test_a_backbones_own_normalisation_is_recorded(backbones, tmp_path):
    shutil.copytree(backbones["vit"], tmp_path / "vit")
    transformers.ViTImageProcessorPil().save_pretrained(tmp_path / "vit")
    assert feature_specs([tmp_path / "vit"])[0].preprocessing == {"size": 32, "mean": [0.5] * 3, "std": [0.5] * 3}


def test_missing_weights_are_refused_when_the_first_picture_arrives(backbones, tmp_path):
    weights = Path(shutil.copytree(backbones["resnet"], tmp_path / "resnet"), "model.safetensors")
    save_file({key: value.clone() for key, value in load_file(weights).items() if "embedder" not in key}, weights)
    encoder = PictureEncoder(feature_specs([weights.parent]))
    assert encoder([]) == []
    with pytest.raises(InputError, match="would be random"):
        encoder([PIXELS])


@pytest.mark.parametrize(
    "options, message", [("region", "option region"), ("grid=0", "option grid=0"), ("grid=5", "at most 4")]
)
def test_bad_options(backbones, options, message):
    with pytest.raises(InputError, match=message):
        feature_specs([f"{backbones['vit']}:{options}"])


def test_things_that_are_no_backbone(tmp_path):
    with pytest.raises(InputError, match="holds no model"):
        feature_specs([tmp_path])
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="bert model cannot be a backbone"):
        feature_specs([tmp_path])
    with pytest.raises(InputError, match="no backbone is recorded"):
        PictureEncoder([FeatureSpec("region", 36, 1536)])([PIXELS])


def test_the_published_detr_loads_without_timm():
    name = "facebook/detr-resnet-50"
    try:
        weights = transformers.utils.cached_file(name, "model.safetensors", local_files_only=True)
    except OSError:
        pytest.skip(f"{name} has not been downloaded")
    model = find_network(str(Path(weights).parent)).load(torch.float32)
    loaded = model.model.backbone.model.encoder.stages[1].layers[2].layer[1].convolution.weight
    assert torch.equal(loaded, load_file(weights)["model.backbone.conv_encoder.model.layer2.2.conv2.weight"])
