"""Feature extraction from JPEG files, against the default backbone's bare forward pass. It downloads that backbone."""

import tempfile

import torch
from transformers import AutoModel
from workload import best_seconds, write_pictures

from hf_vpummt.runtime.devices import fast_dtype
from hf_vpummt.vision.backbones import DEFAULT_BACKBONE
from hf_vpummt.vision.extraction import extract_features

PICTURES = 160
BATCH = 8

if __name__ == "__main__":
    backbone = AutoModel.from_pretrained(DEFAULT_BACKBONE, dtype=fast_dtype("cpu"))
    pixels = torch.randn(BATCH, 3, 224, 224, dtype=backbone.dtype)
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        write_pictures(folder, PICTURES)
        jobs = {
            "bare": lambda: [backbone(pixels) for _ in range(PICTURES // BATCH)],
            "extract": lambda: extract_features(folder, tempfile.mkdtemp(dir=folder)),
        }
        bare, extract = best_seconds(jobs, 1).values()
    print(f"Pictures a second: {PICTURES / bare:.1f} bare, {PICTURES / extract:.1f} extracted")
    print(f"Extraction takes {extract / bare:.2f} times the bare forward pass.")
