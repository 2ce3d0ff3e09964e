"""Every way to push, against the stand-in."""

import json
import subprocess
import sys

import pytest
import torch
import transformers
from huggingface_hub import ModelCard
from safetensors.torch import load

from hf_vpummt import InputError, VPUMMTForConditionalGeneration, VPUMMTProcessor
from hf_vpummt.cli import main
from hf_vpummt.hub.destination import check_destination

from .stand_in import READ_TOKEN

TOKENIZER = {"README.md", "vpummt_classes.py", "tokenizer.json", "tokenizer_config.json"}
MODEL = TOKENIZER | {"processor_config.json", "config.json", "generation_config.json", "model.safetensors"}
PARTS = {
    "pipeline": (lambda folder: transformers.pipeline("multimodal-translation", str(folder)), MODEL),
    "model": (VPUMMTForConditionalGeneration.from_pretrained, MODEL),
    "processor": (VPUMMTProcessor.from_pretrained, TOKENIZER | {"processor_config.json"}),
    "tokenizer": (transformers.AutoTokenizer.from_pretrained, TOKENIZER),
    "config": (transformers.AutoConfig.from_pretrained, {"README.md", "vpummt_classes.py", "config.json"}),
}


def card_of(hub, repo_id):
    return ModelCard(hub.repos[repo_id].files["README.md"].decode())


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("name", PARTS)
def test_each_push_is_private_and_has_the_licence_but_no_local_path(name, hub, shipped, tmp_path):
    for settings in "config.json", "processor_config.json":
        replace_in(shipped / settings, "google/siglip-base-patch16-224", (tmp_path / "backbone").as_posix())
    (shipped / "licensed captions.txt").write_text("secret")
    (shipped / "LICENSE").write_text("Terms")
    load_part, files = PARTS[name]
    part = load_part(shipped)

    part.push_to_hub("me/pushed")
    part.save_pretrained(tmp_path / "saved", push_to_hub=True)
    assert hub.repos.keys() == {"me/pushed", "me/saved"}
    for repo_id, repository in hub.repos.items():
        assert repository.private
        assert repository.files.keys() == files | {"LICENSE"}
        assert card_of(hub, repo_id).data.license_name == "research-only"
        assert not any(tmp_path.as_posix().encode() in content for content in repository.files.values())

    hub.add("me/open", {})
    with pytest.raises(InputError, match="me/open is public"):
        part.push_to_hub("me/open")
    assert not hub.repos["me/open"].files
    part.push_to_hub("me/open", private=False)
    assert hub.repos["me/open"].files.keys() == files | {"LICENSE"}


def test_the_command_sends_the_stored_files_without_loading_them_and_they_translate(hub, shipped):
    program = (
        "import sys; from hf_vpummt.cli import main; assert not main(sys.argv[1:]); assert 'torch' not in sys.modules"
    )
    script = shipped.with_name("vpummt.py")
    script.write_text(program)
    subprocess.run([sys.executable, script, "push", shipped, "me/en-ug", "--public"], env=hub.environment, check=True)

    repository = hub.repos["me/en-ug"]
    assert not repository.private
    assert repository.files.keys() == MODEL
    assert repository.files["model.safetensors"] == (shipped / "model.safetensors").read_bytes()
    assert card_of(hub, "me/en-ug").text == ModelCard.load(shipped / "README.md").text
    sentence = "Two children are playing in the snow."
    assert PARTS["pipeline"][0]("me/en-ug")(sentence) == PARTS["pipeline"][0](shipped)(sentence)


def test_training_pushes_a_card_and_none_of_its_data(hub, world, tmp_path, command):
    command(
        "train", *world.options, "--recipe=demo", "--max-steps=3", "--out", tmp_path / "out", "--push-to-hub=me/run"
    )
    repository = hub.repos["me/run"]
    assert repository.private
    assert repository.files.keys() == MODEL
    for content in repository.files.values():
        assert str(world.folder).encode() not in content
        assert b"floats over the" not in content
    card = card_of(hub, "me/run")
    assert card.data.language == ["en", "qaa"]
    assert {result.dataset_config for result in card.data.eval_results} == {"en-qaa", "qaa-en"}
    assert 'pipeline("multimodal-translation", "me/run")' in card.text


@pytest.mark.parametrize(
    "repo_id, has_token, complaint",
    [("me/new", False, "no token"), ("me/a b", True, "not a repository id"), ("me/open", True, "is public")],
)
def test_training_does_not_start_if_its_push_would_fail(
    repo_id, has_token, complaint, hub, world, tmp_path, refusal, monkeypatch
):
    hub.add("me/open", {})
    if not has_token:
        monkeypatch.delenv("HF_TOKEN")
    assert complaint in refusal("train", *world.options, "--out", tmp_path / "out", "--push-to-hub", repo_id)
    assert not (tmp_path / "out").exists()
    assert list(hub.repos) == ["me/open"]


def test_weights_that_were_rounded_to_run_faster_go_up_as_stored(hub, shipped):
    stored = load((shipped / "model.safetensors").read_bytes())
    model = VPUMMTForConditionalGeneration.from_pretrained(shipped, dtype=torch.bfloat16)
    model.push_to_hub("me/whole")
    files = hub.repos["me/whole"].files
    torch.testing.assert_close(load(files["model.safetensors"]), stored, rtol=0, atol=0)
    assert json.loads(files["config.json"])["dtype"] == "float32"
    assert "never saw a translation" in card_of(hub, "me/whole").text
    assert model.dtype == torch.bfloat16

    model.push_to_hub("me/half", dtype="bfloat16")
    assert load(hub.repos["me/half"].files["model.safetensors"])["encoder.embeddings.tokens.weight"].itemsize == 2

    model.get_input_embeddings().weight.data[7] = 1
    model.push_to_hub("me/changed")
    assert load(hub.repos["me/changed"].files["model.safetensors"])["encoder.embeddings.tokens.weight"][7].eq(1).all()


@pytest.mark.parametrize(
    ("repo_id", "token", "complaint"),
    [
        ("me/two words", None, "not a repository id"),
        ("me/a/b", None, "not a repository id"),
        ("me/ئۇيغۇر", None, "not a repository id"),
        ("me/model", False, "no token"),
        ("me/model", "hf_revoked", "refused the token"),
        ("me/model", READ_TOKEN, "may only read"),
        ("me/secret", READ_TOKEN, "refused the token"),
        ("stranger/model", None, "use me or team"),
        ("audience/model", None, "use me or team"),
        ("stranger/open", None, "refused the token"),
        ("open", None, "me/open is public"),
    ],
)
def test_a_push_that_cannot_succeed_is_known_in_advance(repo_id, token, complaint, hub):
    hub.add("me/open", {})
    hub.add("stranger/open", {})
    hub.add("me/secret", {}, private=True)
    with pytest.raises(InputError, match=complaint) as refusal:
        check_destination(repo_id, token=token)
    assert "\n" not in str(refusal.value)


def test_checking_creates_nothing_and_outlasts_a_rate_limit(hub, monkeypatch):
    assert check_destination("model") == ("me/model", False)
    hub.faults["whoami"] = 429
    assert check_destination("team/model") == ("team/model", False)
    assert not hub.repos
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(InputError, match="no token"):
        check_destination("model")


def test_a_failure_leaves_no_new_repository_and_spares_an_old_one(hub, shipped, refusal):
    hub.add("me/old", {}, private=True)
    hub.faults["/commit/"] = 400
    for repo_id in "me/new", "me/old":
        assert f"{repo_id}: the Hub answered 400" in refusal("push", shipped, repo_id)
    assert "DELETE /api/repos/delete" in hub.requests
    assert hub.repos.keys() == {"me/old"}


@pytest.mark.parametrize(
    ("name", "spoil", "complaint"),
    [
        ("README.md", lambda data: data.replace(b"license: other", b"license: mine"), "license"),
        ("README.md", lambda data: data.replace(b"[en, ug]", b"[" * 5000), "README.md: not a model card"),
        ("model.safetensors", lambda data: data[:-9], "model.safetensors: is cut short"),
        ("tokenizer.json", lambda data: data[:-9], "tokenizer.json: is cut short"),
        ("config.json", lambda data: b"[" * 100_000, "config.json: is cut short or damaged"),
    ],
)
def test_a_bad_file_is_refused_before_a_repository_is_made(name, spoil, complaint, hub, shipped, refusal):
    (shipped / name).write_bytes(spoil((shipped / name).read_bytes()))
    assert complaint in refusal("push", shipped, "me/model")
    assert "POST /api/repos/create" not in hub.requests


def test_a_branch_or_a_pull_request_leaves_the_main_branch_alone(hub, shipped):
    tokenizer = transformers.AutoTokenizer.from_pretrained(shipped)
    hub.add("me/model", {"README.md": b"---\nlicense: mit\n---\nMine\n"}, private=True)
    hub.add("stranger/model", {})
    tokenizer.push_to_hub("me/model", revision="next")
    tokenizer.push_to_hub("stranger/model", create_pr=True, private=False)

    mine = hub.repos["me/model"]
    assert mine.files.keys() == {"README.md"}
    assert mine.commits[mine.branches["next"]].keys() == TOKENIZER
    assert mine.commits[mine.branches["next"]]["README.md"] == mine.files["README.md"]
    assert "refs/pr/1" in hub.repos["stranger/model"].branches


def test_of_several_models_scores_only_the_pushed_ones_join_its_card(hub, shipped, tmp_path, refusal):
    def results(*folders):
        models = {str(folder): {"model": str(folder), "from": "en", "to": "ug"} for folder in folders}
        systems = {name: {"bleu": {"value": value, "signature": ""}} for value, name in enumerate(models, 1)}
        (tmp_path / "results.json").write_text(json.dumps({"models": models, "systems": systems}))
        return f"--scores=mine={tmp_path}/results.json"

    assert "has no scores for" in refusal("push", shipped, "me/model", results("baseline", "other"))
    assert not main(["push", str(shipped), "me/model", results("baseline", shipped)])
    assert card_of(hub, "me/model").data.eval_results[-1].metric_value == 2


def test_scores_join_the_card_under_any_name_and_replace_their_like(hub, shipped, tmp_path, refusal):
    results = tmp_path / "results.json"
    earlier = [
        (score.dataset_name, score.metric_value) for score in ModelCard.load(shipped / "README.md").data.eval_results
    ]
    for value in 10.04, 12.26:
        scores = {"bleu": {"value": value, "signature": "tok:13a"}}
        results.write_text(json.dumps({"models": {"m": {"from": "en", "to": "ug"}}, "systems": {"m": scores}}))
        options = [f"--scores={name}={results}" for name in ("my test set (v2)", "سىناق", "测试", "org/set")]
        assert not main(["push", str(shipped), "me/model", *options])
    found = [(score.dataset_name, score.metric_value) for score in card_of(hub, "me/model").data.eval_results]
    assert found[:2] == earlier
    assert found[2:] == [("my test set (v2)", 12.3), ("سىناق", 12.3), ("测试", 12.3), ("org/set", 12.3)]
