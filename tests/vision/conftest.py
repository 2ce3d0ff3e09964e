import numpy as np
import pytest
import torch
import transformers
from PIL import Image


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """Folders of tiny random backbones, by family."""
    torch.manual_seed(0)
    small = dict(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=32, patch_size=8)  # noqa: C408
    resnet = dict(embedding_size=8, hidden_sizes=[8, 24], depths=[1, 1])  # noqa: C408
    detr = transformers.DetrConfig(
        backbone_config=transformers.ResNetConfig(**resnet, out_features=["stage2"]),
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_ffn_dim=8,
        decoder_ffn_dim=8,
        num_queries=6,
        num_labels=5,
    )
    siglip = transformers.SiglipConfig(vision_config=small, text_config={"hidden_size": 12, "num_hidden_layers": 1})
    models = {
        "dinov2": transformers.Dinov2Model(transformers.Dinov2Config(**small)),
        "registers": transformers.Dinov2WithRegistersModel(transformers.Dinov2WithRegistersConfig(**small)),
        "vit": transformers.ViTForImageClassification(transformers.ViTConfig(**small, intermediate_size=8)),
        "siglip": transformers.SiglipModel(siglip),
        "resnet": transformers.ResNetModel(transformers.ResNetConfig(**resnet)),
        "detr": transformers.DetrForObjectDetection(detr),
    }
    root = tmp_path_factory.mktemp("backbones")
    for family, model in models.items():
        model.save_pretrained(root / family)
    return {family: str(root / family) for family in models}


@pytest.fixture
def draw(tmp_path):
    """Saves a picture of noise under `tmp_path / "pictures"`. Each one is different."""
    random = np.random.default_rng(0)

    def draw(name):
        path = tmp_path / "pictures" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (random.integers(20, 60), 30, 3), np.uint8)).save(path)
        return path

    return draw
