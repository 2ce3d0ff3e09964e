"""What a card says, and what survives in it."""

import json
import shutil

import pytest
import torch
from huggingface_hub import ModelCard
from peft import LoraConfig, get_peft_model

from hf_vpummt import VPUMMTForConditionalGeneration
from hf_vpummt.hub.ancestry import ancestors_of
from hf_vpummt.hub.card import build_card
from hf_vpummt.hub.upload import upload_folder

from .conftest import FORMAT_1, SHIPPED
from .stand_in import metadata_errors
from .test_pushing import card_of, replace_in

CONFIG = json.loads((SHIPPED / "config.json").read_bytes())
load = VPUMMTForConditionalGeneration.from_pretrained


@pytest.fixture
def generated(shipped):
    """A model's folder, with the card that training writes."""
    (shipped / "README.md").write_text(str(build_card(CONFIG)), encoding="utf-8")
    return shipped


def nudge(model):
    with torch.no_grad():
        for weight in model.decoder.parameters():
            weight += 1e-5


def train_on(model, **data):
    """What the trainer does to a starting model."""
    ancestors = ancestors_of(model)
    nudge(model)
    model.config.training_summary = CONFIG["training_summary"] | data | {"ancestors": ancestors}
    return model


@pytest.mark.parametrize("readme", sorted(SHIPPED.parent.glob("*/README.md")), ids=lambda path: path.parent.name)
def test_the_hub_accepts_the_committed_cards(readme):
    assert metadata_errors(readme.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    ("languages", "codes", "tags"),
    [
        (["zh-TW", "no"], ["zh", "no"], ["zh-TW"]),
        (["ug", "ug-Latn"], ["ug"], ["ug-Latn"]),
        (["EN", "pt_BR"], ["en", "pt"], ["pt-BR"]),
        (["en", "qaa"], ["en", "qaa"], None),
    ],
)
def test_any_language_code_gives_metadata_that_the_hub_accepts(languages, codes, tags):
    content = str(build_card(CONFIG | {"languages": languages}))
    assert metadata_errors(content) == []
    assert (ModelCard(content).data.language, ModelCard(content).data.get("language_bcp47")) == (codes, tags)


def test_a_card_of_the_first_release_is_refused_as_it_is_and_mended_by_a_push(hub, shipped):
    replace_in(shipped / "README.md", "[en, ug]", "[no, zh-TW]\nbase_model: /home/me/model")
    replace_in(shipped / "README.md", "type: multi30k", "type: held-out captions (en-ug)")
    assert len(metadata_errors((shipped / "README.md").read_text(encoding="utf-8"))) == 5
    upload_folder(shipped, "me/model")
    data = card_of(hub, "me/model").data
    assert (data.language, data.base_model, data.license) == (["no", "zh"], None, "other")


def test_a_summary_of_format_1_gives_its_figures():
    card = build_card(json.loads((FORMAT_1 / "config.json").read_bytes()))
    assert "| en-qaa | 0.0 | 0% | 0% | 0% | 0.96 |" in card.text
    assert "unsupervised" in card.metadata["tags"]


def test_edits_survive_saving_and_pushing_even_after_the_folder_has_gone(hub, generated, tmp_path):
    model = load(generated)
    replace_in(generated / "README.md", "library_name:", "license: mit\nlibrary_name:")
    replace_in(generated / "README.md", "Rare words", "Rare nouns")
    upload_folder(generated, "me/folder")
    model.push_to_hub("me/model")
    model.save_pretrained(generated, push_to_hub=True, repo_id="me/saved")
    load("me/model").push_to_hub("me/copy")
    for repo_id in hub.repos:
        assert card_of(hub, repo_id).data.license == "mit"
        assert "Rare nouns" in card_of(hub, repo_id).text

    edited = (generated / "README.md").read_bytes()
    model = load(generated)
    shutil.rmtree(generated)
    model.save_pretrained(tmp_path / "again")
    assert (tmp_path / "again" / "README.md").read_bytes() == edited


@pytest.mark.parametrize("edit", [("wrote -->", "wrote -->\nMy notes"), ("Rare words", "My notes")])
def test_edits_on_the_hub_survive_a_push_of_the_same_or_of_new_weights(edit, hub, generated):
    upload_folder(generated, "me/model")
    readme = hub.repos["me/model"].files["README.md"].decode().replace(*edit).replace("tags:", "license: mit\ntags:")
    hub.add("me/model", {"README.md": readme.encode()})
    upload_folder(generated, "me/model")
    assert card_of(hub, "me/model").text == ModelCard(readme).text

    train_on(load(generated), parallel_pairs=500).push_to_hub("me/model")
    card = card_of(hub, "me/model")
    assert card.data.license == "mit"
    assert "My notes" in card.text
    assert "500 parallel pairs" in card.text
    assert "unsupervised" not in card.data.tags


def test_saving_leaves_a_readme_that_is_not_a_card(shipped, tmp_path):
    (tmp_path / "README.md").write_bytes(b"Caf\xe9 notes on vpummt")
    load(shipped).save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_bytes() == b"Caf\xe9 notes on vpummt"


def test_a_card_tells_the_whole_ancestry(hub, shipped, tmp_path):
    (shipped / "LICENSE").write_text("Terms")
    upload_folder(shipped, "me/first")
    train_on(load("me/first"), parallel_pairs=1200, word_list_entries=3).save_pretrained(tmp_path / "second")
    train_on(load(tmp_path / "second")).save_pretrained(tmp_path / "third")

    content = (tmp_path / "third" / "README.md").read_text(encoding="utf-8")
    card = ModelCard(content)
    assert metadata_errors(content) == []
    assert (card.data.license, card.data.license_name, card.data.base_model) == ("other", "research-only", "me/first")
    assert "unsupervised" not in card.data.tags
    assert "| `vpummt-en-ug` | 1,200 parallel pairs and no comparable pairs, and a word list" in content
    assert "| `me/first` | no parallel pairs and no comparable pairs, and was grounded in `en`" in content
    assert content.count("| research-only |") == 2
    assert (tmp_path / "third" / "LICENSE").read_text() == "Terms"
    assert str(tmp_path) not in content + (tmp_path / "third" / "config.json").read_text()


@pytest.mark.parametrize("has_adapter", [False, True])
def test_weights_that_another_trainer_changed_do_not_keep_the_old_claims(has_adapter, shipped, tmp_path):
    model = load(shipped)
    if has_adapter:
        lora = LoraConfig(target_modules="all-linear", init_lora_weights=False)
        get_peft_model(model, lora).save_pretrained(tmp_path / "adapter")
        model = load(tmp_path / "adapter")
    else:
        nudge(model)
    model.save_pretrained(tmp_path / "tuned")
    card = ModelCard.load(tmp_path / "tuned" / "README.md")
    assert card.data.license_name == "research-only"
    assert "unsupervised" not in card.data.tags
    assert card.data.eval_results is None
    assert "may include translations" in card.text
    assert [ancestor["parallel_pairs"] for ancestor in ancestors_of(load(tmp_path / "tuned"))] == [None, 0]


def test_a_card_that_its_owner_wrote_anew_is_pushed_with_the_ancestry(hub, shipped, tmp_path):
    train_on(load(shipped), comparable_pairs=40).push_to_hub("me/direct")
    train_on(load(shipped), comparable_pairs=40).save_pretrained(shipped)
    (shipped / "README.md").write_text("---\ntags: [mine, unsupervised]\n---\n# My model\n")
    upload_folder(shipped, "me/model")
    card = card_of(hub, "me/model")
    assert card.text.startswith("# My model")
    assert card_of(hub, "me/direct").text.replace("me/direct", "me/model") in card.text
    assert (card.data.tags, card.data.license_name) == (["mine"], "research-only")


def test_a_model_from_the_cache_keeps_its_licence_offline(hub, shipped, tmp_path, monkeypatch):
    upload_folder(shipped, "me/model")
    load("me/model")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    load("me/model").save_pretrained(tmp_path / "offline")
    assert ModelCard.load(tmp_path / "offline" / "README.md").data.license_name == "research-only"


def test_new_weights_in_a_folder_of_format_1_get_a_true_card_that_keeps_the_old_text(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "model")
    replace_in(folder / "README.md", "library_name:", "license: other\nlicense_name: research-only\nlibrary_name:")
    old_text = ModelCard.load(folder / "README.md").text.strip()
    train_on(load(folder), parallel_pairs=500).save_pretrained(folder)
    card = ModelCard.load(folder / "README.md")
    assert card.text.index("500 parallel pairs") < card.text.index(old_text)
    assert "unsupervised" not in card.data.tags
    assert card.data.license_name == "research-only"


def test_training_on_keeps_the_licence_and_what_the_first_model_saw(hub, world, command, tmp_path):
    first = tmp_path / "first"
    words = tmp_path / "words.txt"
    words.write_text(f"{world.captions('en')[0].split()[1]}\t{world.captions('qaa')[0].split()[1]}\n")
    options = *world.options, "--recipe=demo", "--max-steps=3"
    command("train", *options, "--word-list", words, "--out", first)
    replace_in(first / "README.md", "library_name:", "license: mit\nlibrary_name:")
    command("train", *options, "--model", first, "--out", tmp_path / "second", "--push-to-hub=me/second")

    card = card_of(hub, "me/second")
    assert card.data.license == "mit"
    assert "unsupervised" not in card.data.tags
    assert "and a word list | mit |" in card.text
