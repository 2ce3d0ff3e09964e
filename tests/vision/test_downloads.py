"""Backbones from the Hub, which a stand-in on loopback plays."""

import json
import shutil
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save

from hf_vpummt.errors import InputError
from hf_vpummt.vision.backbones import PictureEncoder, feature_specs
from hf_vpummt.vision.extraction import extract_features
from hf_vpummt.vision.features import check_specs
from tests.hub.stand_in import CUT, HANG, serving

NAME = "me/backbone"


@pytest.fixture
def hub(tmp_path, monkeypatch, backbones):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.2)
    monkeypatch.setattr("huggingface_hub.file_download._ETAG_RETRY_TIMEOUT", 0.05)
    monkeypatch.setattr("hf_vpummt.vision.downloads.ANSWER_SECONDS", 0.5)
    no_waiting = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None})  # between the client's attempts
    monkeypatch.setattr("huggingface_hub.utils._http.time", no_waiting)
    monkeypatch.setattr("huggingface_hub.file_download.time", no_waiting)
    with serving(tmp_path, monkeypatch) as stand_in:
        stand_in.add(NAME, Path(backbones["vit"]))
        stand_in.add(NAME, {"preprocessor_config.json": b"{}"})
        yield stand_in


def change_weights(hub, backbones):
    weights = load_file(Path(backbones["vit"], "model.safetensors"))
    return hub.add(NAME, {"model.safetensors": save({name: -tensor for name, tensor in weights.items()})})


def test_a_backbone_stays_at_the_commit_that_was_recorded(hub, backbones, draw):
    picture = draw("a.png")
    first = hub.repos[NAME].branches["main"]
    specs = feature_specs([NAME])
    (before,) = PictureEncoder(specs)([picture])
    second = change_weights(hub, backbones)
    shutil.rmtree(constants.HF_HUB_CACHE)
    newer = feature_specs([NAME])
    assert (specs[0].revision, newer[0].revision) == (first, second)
    assert torch.equal(PictureEncoder(specs)([picture])[0].features, before.features)
    assert not torch.equal(PictureEncoder(newer)([picture])[0].features, before.features)
    assert feature_specs([f"{NAME}@{first}:global"]) == specs[:1]
    with pytest.raises(InputError, match=f"{second}.* but .*{first}"):
        check_specs(specs, newer)


def test_a_store_of_format_1_matches_specs_with_and_without_a_revision(hub, draw, tmp_path):
    folder = draw("a.png").parent
    pinned = feature_specs([NAME])
    manifest = extract_features(folder, tmp_path / "store", pinned).path / "store.json"
    old_specs = json.loads(manifest.read_text())["specs"]
    for spec in old_specs:
        del spec["revision"]
    manifest.write_text(json.dumps({"format_version": 1, "specs": old_specs}))
    draw("b.png")
    store = extract_features(folder, tmp_path / "store", pinned)
    assert store.names == ["a.png", "b.png"]
    assert store.specs == [replace(spec, revision=None) for spec in pinned]
    check_specs(old_specs, store.specs)
    check_specs(old_specs, pinned)


@pytest.mark.parametrize("fault", [500, HANG, CUT])
@pytest.mark.parametrize("requests", ["/", "model.safetensors"])
def test_a_download_that_fails_or_hangs_gets_one_line(hub, draw, requests, fault):
    hub.faults[requests] = fault
    with pytest.raises(InputError, match=f"{NAME}: cannot download this backbone .*try again") as error:
        PictureEncoder(feature_specs([NAME]))([draw("a.png")])
    assert "\n" not in str(error.value)
    hub.faults.clear()
    assert PictureEncoder(feature_specs([NAME]))([draw("a.png")])[0].features.any()


def test_a_backbone_that_was_downloaded_needs_no_hub(hub, draw):
    specs = feature_specs([NAME])
    PictureEncoder(specs).load()
    hub.faults["/"] = HANG
    hub.requests.clear()
    assert PictureEncoder(specs)([draw("a.png")])[0].features.any()
    assert not hub.requests
    assert feature_specs([NAME]) == specs


@pytest.mark.parametrize("name", ["me/absent", f"{NAME}@absent", "./no/such/folder"])
def test_a_backbone_that_does_not_exist_is_told_from_a_failure(hub, name):
    with pytest.raises(InputError, match="neither a folder nor on the Hub"):
        feature_specs([name])
