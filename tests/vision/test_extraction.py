import json
import pickle
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from hf_vpummt.cli import main
from hf_vpummt.errors import InputError
from hf_vpummt.vision import store as store_module
from hf_vpummt.vision.backbones import PictureEncoder, feature_specs
from hf_vpummt.vision.extraction import extract_features
from hf_vpummt.vision.features import check_picture, check_specs
from hf_vpummt.vision.store import FeatureStore


@pytest.fixture
def specs(backbones):
    return feature_specs([backbones["vit"]])


@pytest.fixture
def extract(tmp_path, specs, monkeypatch):
    monkeypatch.setattr(store_module, "SHARD_PICTURES", 3)
    return lambda names=None: extract_features(tmp_path / "pictures", tmp_path / "store", specs, names)


@pytest.fixture
def read(monkeypatch):
    """The names of the files that get decoded."""
    names, resize = [], PictureEncoder.resize
    monkeypatch.setattr(PictureEncoder, "resize", lambda self, path: names.append(path.name) or resize(self, path))
    return names


def test_stored_features_equal_the_encoders(draw, extract, specs):
    paths = [draw(f"sub/{number:03}.png") for number in range(10)]
    store = pickle.loads(pickle.dumps(extract()))
    assert len(store) == 10 and store.specs == specs and "10" not in store and None not in store
    for number, picture in enumerate(PictureEncoder(specs)(paths)):
        torch.testing.assert_close(store[str(number)], picture, rtol=0, atol=0)


def test_only_new_and_changed_pictures_are_computed(draw, extract, read):
    draw("same.png"), draw("changed.png")
    before = extract()
    read.clear()
    draw("changed.png"), draw("new.png")
    after = extract()
    assert sorted(read) == ["changed.png", "new.png"]
    assert after.fingerprint(["same"]) == before.fingerprint(["same", None, "same"])
    assert all(after.fingerprint([name]) != before.fingerprint([name]) for name in ("changed", "new"))
    assert not torch.equal(after["changed"].features, before["changed"].features)


def test_another_folders_picture_of_the_same_name_is_not_replaced(tmp_path, draw, extract):
    draw("0001.png")
    before = extract().fingerprint()
    copy = shutil.copytree(tmp_path / "pictures", tmp_path / "copy", copy_function=shutil.copyfile)
    assert extract_features(copy, tmp_path / "store").fingerprint() == before
    other = draw("other/0001.png").parent
    with pytest.raises(InputError, match="has another picture of this name"):
        extract_features(other, tmp_path / "store")
    assert FeatureStore(tmp_path / "store").fingerprint() == before
    assert extract_features(other, tmp_path / "store", is_cache=True).fingerprint() != before


def test_a_moved_folders_changed_picture_is_redone(tmp_path, draw, extract):
    draw("a.png"), draw("b.png"), draw("c.png")
    before = extract().fingerprint(["c"])
    draw("c.png")
    moved = (tmp_path / "pictures").rename(tmp_path / "moved")
    assert extract_features(moved, tmp_path / "store").fingerprint(["c"]) != before


def test_a_local_backbone_with_other_weights_is_refused(tmp_path, draw, backbones):
    backbone = shutil.copytree(backbones["dinov2"], tmp_path / "backbone")
    pictures = draw("first.png").parent
    extract_features(pictures, tmp_path / "store", feature_specs([str(backbone)]))
    Dinov2Model(Dinov2Config.from_pretrained(backbone)).save_pretrained(backbone)
    draw("second.png")
    with pytest.raises(InputError, match="its weights are not those that made the features"):
        extract_features(pictures, tmp_path / "store")
    with pytest.raises(InputError, match="extract to a new folder"):
        extract_features(pictures, tmp_path / "store", feature_specs([str(backbone)]))


def test_an_interrupted_run_resumes(tmp_path, draw, extract, read, monkeypatch):
    for number in range(70):
        draw(f"{number:02}.png")
    encode, batches = PictureEncoder.encode, []

    def interrupted(self, batch):
        if batches:
            raise KeyboardInterrupt
        batches.append(batch)
        return encode(self, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PictureEncoder, "encode", interrupted)
        extract()
    assert len(FeatureStore(tmp_path / "store")) == len(batches[0])
    read.clear()
    assert len(extract()) == 70 == len(read) + len(batches[0])


def test_missing_and_broken_pictures_are_listed_and_left_out(tmp_path, draw, extract, caplog):
    draw("good.png"), draw("unnamed.png")
    breaks = draw("breaks.png")
    assert extract(["good", None, "breaks.png#1"]).names == ["breaks.png", "good.png"]
    breaks.write_text("<html>")
    assert extract(["good", "breaks", "gone.png"]).names == ["good.png"]
    for report in (caplog.text, (tmp_path / "store/skipped.txt").read_text()):
        assert "gone.png: not found" in report and "breaks.png: not a picture" in report
    for names, message in [(["gone"], "holds none of the pictures"), (["breaks"], "can be read"), ([None], "names no")]:
        with pytest.raises(InputError, match=message):
            extract(names)


def test_absolute_paths_need_no_folder(tmp_path, draw, specs):
    names = [str(draw("en/1.png")), str(draw("ug/1.png"))]
    store = extract_features(None, tmp_path / "store", specs, names)
    assert not torch.equal(store[names[0]].features, store[names[1]].features)


def test_a_store_keeps_its_backbone_and_refuses_another(tmp_path, draw, backbones, specs, capsys):
    command = ["extract", str(draw("a.png").parent), "--out", str(tmp_path / "store")]
    assert main([*command, "--backbone", backbones["vit"]]) == 0
    draw("b.png")
    assert main(command) == 0
    store = FeatureStore(tmp_path / "store")
    assert store.names == ["a.png", "b.png"]
    check_specs(json.loads(json.dumps([asdict(spec) for spec in specs])), store.specs)
    for other, message in [(backbones["dinov2"], "dinov2"), (f"{backbones['vit']}:size=64", "'size': 64")]:
        assert main([*command, "--backbone", other]) == 1
        assert message in capsys.readouterr().err


def test_a_damaged_store_says_how_to_mend_it(tmp_path, draw, extract):
    with pytest.raises(InputError, match="not a feature store"):
        FeatureStore(draw("a.png").parent)
    shard = next(extract().path.glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"damaged .* delete it"):
        extract()
    shard.unlink()
    assert extract().names == ["a.png"]
    (tmp_path / "store/store.json").write_text('{"format_version": 3}')
    with pytest.raises(InputError, match="format 3"):
        extract()


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_reading_leaves_nothing_mapped(draw, extract):
    draw("a.png")
    store = extract()
    picture = store["a"]
    assert picture.features.any() and str(store.path) not in Path("/proc/self/maps").read_text()


def test_a_batch_is_read_in_its_order_across_shards(draw, extract):
    for name in "abc":
        draw(f"{name}.png")
        store = extract()
    names = ["c", None, "a", "c", "b"]
    torch.testing.assert_close(store.read(names), [name and store[name] for name in names])
    with pytest.raises(KeyError, match="d"):
        store.read(["a", "d"])


def test_workers_side_by_side_give_the_same_store(tmp_path, draw, extract, specs, monkeypatch):
    for number in range(30):
        draw(f"{number}.png")
    draw("broken.png").write_text("<html>")
    alone = extract()
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    together = extract_features(tmp_path / "pictures", tmp_path / "together", specs)
    assert len(together) == 30
    assert together.fingerprint() == alone.fingerprint()


def test_a_picture_remembers_how_its_features_were_made(draw, extract, specs, backbones):
    path = draw("a.png")
    for picture in (pickle.loads(pickle.dumps(extract()["a"])), *PictureEncoder(specs)([path])):
        check_picture([asdict(spec) for spec in specs], picture)
        with pytest.raises(InputError, match=r"'size': 32.* but .*'size': 64"):
            check_picture(feature_specs([f"{backbones['vit']}:size=64"]), picture)


@pytest.mark.parametrize("content", ["[" * 100_000, '{"format_version": 1, "specs": [{"size": 3}]}', "{"], ids=len)
def test_a_manifest_that_cannot_be_read_is_named_and_kept(tmp_path, draw, extract, write, content):
    draw("a.png")
    manifest = write("store/store.json", [content])
    with pytest.raises(InputError, match=r"store\.json: not a feature store"):
        extract()
    assert manifest.read_text().strip() == content


def test_a_new_store_replaces_no_file_of_the_users(draw, extract, write):
    draw("a.png")
    notes = write("store/skipped.txt", ["mine"])
    with pytest.raises(InputError, match=r"skipped\.txt: .* choose another folder"):
        extract()
    assert notes.read_text() == "mine\n"
