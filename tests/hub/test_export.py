"""`vpummt export`: what it writes translates as the model does, wherever it is moved."""

import importlib.util
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard, constants

from hf_vpummt import Translator, VPUMMTForConditionalGeneration, VPUMMTProcessor
from hf_vpummt.cli import main
from hf_vpummt.export import standalone
from hf_vpummt.vision.backbones import PictureEncoder, feature_specs
from hf_vpummt.vision.features import check_specs

from .conftest import SHIPPED

CAPTIONS = ["A dog runs on the grass.", "Two men are sitting on a bench.", "A girl in a red dress is dancing."]
TYPED = [
    "A DOG RUNS ON THE GRASS.",
    "a man rides a bike? Two children play in the snow!",
    "A man (in a <b>red</b> shirt) is smiling 🙂",
    "A boy with the number 27 runs.",
    "A woman writes </s> on a wall.",
    "Dog",
    "Собака бежит.",
    "",
    "A dog runs in the park and " * 30,
]
# Runs a script where the libraries that an export does without cannot be imported.
WITHOUT_TORCH = """
import runpy, sys
sys.modules |= dict.fromkeys(["torch", "transformers", "hf_vpummt", "huggingface_hub"])
sys.argv = sys.argv[1:]
sys.path[0] = sys.argv[0].removesuffix("example.py")
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", str(SHIPPED), "--out", str(folder / "first")]) == 0
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def full():
    return Translator.from_pretrained(SHIPPED, "cpu", "float32")


def texts(translator, *args, **options):
    return [found.text for found in translator.translate(*args, **options)]


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save_with(processor, model, folder):
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def test_the_example_runs_both_ways_without_torch(exported, full):
    assert len((exported / "example.py").read_text().splitlines()) <= 10
    lines = CAPTIONS
    for direction in ("en", "ug"), ("ug", "en"):
        command = [sys.executable, "-c", WITHOUT_TORCH, exported / "example.py", *direction]
        typed = "\r\n".join(lines).encode("utf-8-sig")
        lines = texts(full, lines, *direction)
        assert (
            subprocess.run(command, input=typed, capture_output=True, check=True).stdout.decode().splitlines() == lines
        )


def test_text_is_read_and_written_as_by_the_full_model(exported, full):
    translator = standalone.Translator(exported, "en")
    assert list(translator.translate(TYPED, num_beams=1)) == texts(full, TYPED, "en", num_beams=1)
    with pytest.raises(ValueError, match="Choose two of: en, ug"):
        standalone.Translator(exported, "en", "de")


def test_the_licence_is_kept_and_no_path(exported):
    assert ModelCard.load(exported / "README.md").data.license_name == "research-only"
    assert (exported / "MODEL_CARD.md").read_bytes() == (SHIPPED / "README.md").read_bytes()
    files = {name: content for name, content in files_of(exported).items() if "__pycache__" not in name}
    assert not any(str(path).encode() in content for content in files.values() for path in (SHIPPED, exported.parent))


def test_a_new_model_translates_alike_and_carries_numbers(command, trained, world, tmp_path):
    command("export", trained, "--out", tmp_path)
    full = Translator.from_pretrained(trained, "cpu", "float32")
    assert full.model.config.slot_token_ids
    for source, target in ("en", "qaa"), ("qaa", "en"):
        translator = standalone.Translator(tmp_path, source, target)
        captions = world.captions(source)
        captions += [captions[0].upper(), captions[1].lower()]
        assert list(translator.translate(captions)) == texts(full, captions, source, target)
        (carried,) = translator.translate(f"12.5 {captions[0].lower()} www.example.org")
        assert carried.count("12.5") == carried.count("www.example.org") == 1


@pytest.mark.parametrize("activation", ["gelu", "gelu_new", "silu"])
def test_the_scores_are_the_models_own(activation, command, random_model, full, tmp_path):
    sizes = {"vocab_size": len(full.tokenizer), "decoder_attention_heads": 4, "decoder_layers": 1}
    model = random_model(activation_function=activation, **sizes)
    command("export", save_with(full.processor, model, tmp_path / "model"), "--out", tmp_path / "out")
    source, target = full.tokenizer.encode_all(CAPTIONS[:2])
    pieces = full.tokenizer.convert_ids_to_tokens
    (scored,) = standalone.Translator(tmp_path / "out", "ug").model.score_batch([pieces(source)], [pieces(target[:-1])])
    direction = {"src_lang_ids": torch.tensor([1]), "tgt_lang_ids": torch.tensor([0])}
    logits = model(torch.tensor([source]), labels=torch.tensor([target]), **direction).logits[0]
    assert scored.log_probs == pytest.approx(logits.log_softmax(-1)[range(len(target)), target].tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"baseline": "text"}, [], "recurrent baseline"),
        ({"activation_function": "mish"}, [], "'mish' cannot be exported"),
        ({}, ["--with-backbone"], "records no backbone"),
        ({"picture_features": []}, ["--with-backbone"], "uses no pictures"),
    ],
)
def test_what_cannot_be_exported_is_refused(settings, options, message, refusal, random_model, full, tmp_path, capsys):
    folder = save_with(full.processor, random_model(**settings), tmp_path / "model")
    capsys.readouterr()
    assert message in refusal("export", folder, "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


def test_an_adapter_is_merged_and_both_licences_are_kept(command, shipped, tmp_path):
    peft = pytest.importorskip("peft")
    torch.manual_seed(0)
    settings = peft.LoraConfig(target_modules=["fc1"], init_lora_weights=False)
    model = peft.get_peft_model(VPUMMTForConditionalGeneration.from_pretrained(shipped), settings)
    model.save_pretrained(tmp_path / "adapter")
    (tmp_path / "adapter" / "NOTICE").write_text("Terms")
    command("export", tmp_path / "adapter", "--out", tmp_path / "out")
    adapted, base = (Translator.from_pretrained(folder, "cpu", "float32") for folder in (tmp_path / "adapter", shipped))
    found = list(standalone.Translator(tmp_path / "out", "en").translate(CAPTIONS, num_beams=1))
    assert found == texts(adapted, CAPTIONS, "en", num_beams=1) != texts(base, CAPTIONS, "en", num_beams=1)
    assert ModelCard.load(tmp_path / "out" / "README.md").data.license_name == "research-only"
    assert (tmp_path / "out" / "NOTICE").read_text() == "Terms"


def test_a_missing_library_is_named(refusal, monkeypatch, tmp_path):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "hf-vpummt[export]" in refusal("export", SHIPPED, "--out", tmp_path)


def test_no_file_is_replaced_unasked(command, refusal, shipped, write, tmp_path):
    (shipped / "LICENSE").write_text("Terms")
    out = write("out/example.py", ["mine"]).parent
    write("out/notes.txt", ["mine"])
    before = files_of(tmp_path)
    assert "example.py: exists already" in refusal("export", shipped, "--out", out)
    assert "reads that file" in refusal("export", shipped, "--out", shipped, "--overwrite")
    assert "not a writable folder" in refusal("export", shipped, "--out", out / "notes.txt")
    assert files_of(tmp_path) == before
    command("export", shipped, "--out", out, "--overwrite")
    after = files_of(out)
    assert (after["notes.txt"], after["LICENSE"]) == (b"mine\n", b"Terms")
    assert b"Translator" in after["example.py"]


def with_backbone(trained, backbone, folder):
    """A copy of the model that names another place for its backbone."""
    shutil.copytree(trained, folder, ignore=shutil.ignore_patterns("checkpoint*"))
    for path in folder / "config.json", folder / "processor_config.json":
        settings = json.loads(path.read_bytes())
        settings["picture_features"] = [spec | backbone for spec in settings["picture_features"]]
        path.write_text(json.dumps(settings))
    return folder


def features(folder, picture):
    return VPUMMTProcessor.from_pretrained(folder).encode_pictures([picture])[0].features


def test_a_local_backbone_moves_with_its_model_and_leaks_no_path(command, hub, trained, world, tmp_path):
    backbone = shutil.copytree(world.folder / "backbone", tmp_path / "backbone")
    (backbone / "README.md").write_text(f"---\nlicense: mit\n---\nTrained in {backbone}")
    model = with_backbone(trained, {"backbone": str(backbone)}, tmp_path / "model")
    command("export", model, "--out", tmp_path / "out", "--with-backbone")
    shutil.rmtree(backbone)
    shutil.rmtree(model)
    moved = (tmp_path / "out").rename(tmp_path / "moved")

    picture = world.pictures / "en-0.png"
    VPUMMTProcessor.from_pretrained(moved).save_pretrained(tmp_path / "saved")
    command("export", moved, "--out", tmp_path / "again", "--with-backbone")
    for folder in moved, tmp_path / "saved", tmp_path / "again":
        assert torch.equal(features(folder, picture), features(trained, picture))
    ours, theirs = (Translator.from_pretrained(folder, "cpu", "float32") for folder in (moved, trained))
    captions = world.captions("en")[:1]
    assert texts(ours, captions, images=[picture]) == texts(theirs, captions, images=[picture])
    assert not hub.requests
    assert [ModelCard.load(card).data.license for card in moved.glob("backbones/*/README.md")] == ["mit"]

    command("push", moved, "me/command")
    VPUMMTForConditionalGeneration.from_pretrained(moved).push_to_hub("me/method")
    pushed = [repository.files for repository in hub.repos.values()]
    assert not any(b"bundled:" in content for files in pushed for content in files.values())
    for files in files_of(moved), files_of(tmp_path / "saved"), *pushed:
        assert not any(str(tmp_path.parent).encode() in content for content in files.values())


def test_a_backbone_from_the_hub_keeps_its_name_and_needs_no_hub(command, hub, trained, world, tmp_path):
    hub.add(
        "me/backbone", files_of(world.folder / "backbone") | {"LICENSE": b"Terms", "preprocessor_config.json": b"{}"}
    )
    specs = feature_specs(world.backbone.replace(str(world.folder / "backbone"), "me/backbone"))
    model = with_backbone(trained, {"backbone": "me/backbone", "revision": specs[0].revision}, tmp_path / "model")
    command("export", model, "--out", tmp_path / "out", "--with-backbone")
    picture = world.pictures / "en-0.png"
    (expected,) = PictureEncoder(specs)([picture])
    shutil.rmtree(constants.HF_HUB_CACHE)
    hub.requests.clear()
    assert torch.equal(features(tmp_path / "out", picture), expected.features)
    assert not hub.requests
    check_specs(VPUMMTProcessor.from_pretrained(tmp_path / "out").picture_features, specs)
    assert list(map(Path.read_bytes, (tmp_path / "out").glob("backbones/*/LICENSE"))) == [b"Terms"]


def test_a_trainer_saves_its_processors_backbone(command, trained, world, tmp_path):
    command("export", trained, "--out", tmp_path / "out", "--with-backbone")
    processor = VPUMMTProcessor.from_pretrained(trained)
    processor.bundles = tmp_path / "out" / "backbones"
    world.trainer(tmp_path / "further", steps=2, data={"model": trained, "processing_class": processor}).train()
    assert files_of(tmp_path / "further" / "backbones") == files_of(processor.bundles) != {}
