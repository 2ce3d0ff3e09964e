"""The loss that training really uses, and the objectives and corpora behind it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file
from transformers import TrainerCallback

from hf_vpummt import InputError, Translator, VPUMMTTrainer, VPUMMTTrainingArguments
from hf_vpummt.objectives import Objective


def stage(name="only", **objectives):
    return {"name": name, "share": 1, "objectives": objectives}


class Weighted(Objective):
    def make(self, drawn, lang):
        return replace(self.captions(drawn, lang), weights=1 + drawn % 3.0)


class Counting(Objective):
    """Makes its own targets too, and what it makes depends on its state."""

    def __init__(self, *args):
        super().__init__(*args)
        self.rounds = [0, 0]

    def make(self, drawn, lang):
        self.rounds[lang] += 1
        captions = self.captions(drawn, lang)[torch.arange(len(drawn) - self.rounds[lang])]
        return replace(captions, sources=captions.sources[:, self.rounds[lang] :], targets=captions.targets[:, 1:])

    def state_dict(self):
        return {"rounds": self.rounds}

    def load_state_dict(self, state):
        self.rounds = state["rounds"]


def test_the_loss_and_gradient_of_a_step_are_equation_17s(quick):
    """Row by row, from logits alone: smoothed cross-entropy over the tokens that the language may write."""
    expected = {}

    def equation_17(trainer, batches):
        model, data = trainer.model, trainer.run.curriculum.data[0]
        terms = {"denoising": 0, "weighted": 0, "alignment": 0}
        for lang, batch in enumerate(batches):
            mean_length = data.sentences[lang].lengths.float().mean()
            for row in map(batch.__getitem__, torch.arange(len(batch))[:, None]):
                inputs = {"input_ids": row.sources, "src_lang_ids": row.source_langs}
                if picture := data.pictures(row.images):
                    inputs |= {"pixel_features": picture.features, "pixel_boxes": picture.boxes}
                    terms["alignment"] += 0.5 * model.encoder(**inputs, output_alignment_loss=True).alignment_loss[0]
                (target,) = row.targets
                shifted = torch.cat([torch.tensor([model.config.decoder_start_token_id]), target[:-1]])
                logits = model(**inputs, tgt_lang_ids=torch.tensor([lang]), decoder_input_ids=shifted[None]).logits[0]
                writable = model.encoder.embeddings.vocabularies[lang]
                costs = logits[:, writable].logsumexp(1, keepdim=True) - logits
                losses = 0.9 * costs[torch.arange(len(target)), target] + 0.1 * costs[:, writable].mean(1)
                terms[["denoising", "weighted"][row.objectives]] += row.weights[0] * losses.sum() / mean_length
        return {name: term / (2 * 8) for name, term in terms.items()}

    class Checking(VPUMMTTrainer):
        def training_step(self, model, inputs, num_items_in_batch=None):
            assert [len(batch) for batch in inputs["batches"]] == [12, 12]
            expected.update(equation_17(self, inputs["batches"]))
            gradients = torch.autograd.grad(sum(expected.values()), list(model.parameters()))
            loss = super().training_step(model, inputs, num_items_in_batch)
            torch.testing.assert_close([weight.grad for weight in model.parameters()], gradients, rtol=1e-3, atol=1e-5)
            return loss

    recipe = {"stages": [stage(denoising=1, weighted=0.5)], "picture_noise": 0, "softmax_samples": None}
    recipe["model"] = {"dropout": 0, "use_gate": True, "use_alignment": True, "alignment_weight": 0.5}
    trainer = quick(1, {"objectives": {"weighted": Weighted}}, recipe, kind=Checking)
    trainer.train()
    line = trainer.state.log_history[0]
    assert line["loss"] == pytest.approx(sum(expected.values()).item(), rel=1e-5)
    for name, term in expected.items():
        assert line[f"loss/{name}"] == pytest.approx(term.item(), rel=1e-5)


def test_masking_mixes_with_other_objectives_and_trains_its_heads(quick):
    model = {"use_concatenation": True, "use_alignment": True}
    recipe = {"stages": [stage(masked=1, denoising=1)], "model": model, "mask_rate": 0.5}
    trainer = quick(2, recipe=recipe, logging_steps=2)
    trainer.train()
    line = trainer.state.log_history[0]
    terms = {name: value for name, value in line.items() if name.startswith("loss/")}
    assert terms.keys() == {"loss/masked_words", "loss/masked_regions", "loss/denoising", "loss/alignment"}
    assert sum(terms.values()) == pytest.approx(line["loss"], rel=1e-5)
    assert trainer.run.curriculum.objectives["masked"].network.region_heads[0].bias.any()


def test_an_objectives_state_survives_a_crash_in_the_middle_of_a_round(quick, tmp_path):
    class Crash(TrainerCallback):
        def on_save(self, args, state, control, **kwargs):
            raise SystemExit

    def train(out, *callbacks):
        data = {"objectives": {"counting": Counting}, "callbacks": list(callbacks)}
        quick(14, data, {"stages": [stage(counting=1)]}, out=tmp_path / out, save_steps=5).train()
        return load_file(tmp_path / out / "model.safetensors")

    with pytest.raises(SystemExit):
        train("broken", Crash())
    torch.testing.assert_close(train("broken"), train("whole"), rtol=0, atol=0)


def test_an_unknown_objective_lists_the_known_ones(quick):
    with pytest.raises(InputError, match=r"'denoise'; choose from .*denoising.*weighted"):
        quick(data={"objectives": {"weighted": Weighted}}, recipe={"stages": [stage(denoise=1)]})


def test_a_stage_learns_from_its_own_corpora(small_corpus, write, tmp_path):
    seen = {}

    class Spy(Objective):
        def make(self, drawn, lang):
            captions = self.captions(drawn, lang)
            seen.setdefault(self.name, set()).update(self.data.tokenizer.batch_decode(captions.targets, True))
            return captions

    for lang, word in ("en", "Zebra"), ("qaa", "ზებრა"):
        write(f"recipes/other/{lang}.txt", [f"{word} {number}" for number in range(60)])
    stages = [stage(early=1) | {"corpora": {"mono": {"en": "other/en.txt", "qaa": "other/qaa.txt"}}}, stage(late=1)]
    recipe = write("recipes/two.yaml", [json.dumps({"base": "demo", "stages": stages, "num_beams": 1})])
    arguments = VPUMMTTrainingArguments(output_dir=str(tmp_path / "out"), recipe=recipe, max_steps=2, disable_tqdm=True)
    trainer = VPUMMTTrainer(args=arguments, **small_corpus, objectives={"early": Spy, "late": Spy})
    trainer.train()
    assert {text[:5] for text in seen["early"]} == {"Zebra", "ზებრა"}
    assert seen["late"] and not any(re.search(r"\d", text) for text in seen["late"])
    assert len(trainer.processing_class.tokenizer.encode_all(["Zebra"])[0]) == 2
    assert trainer.model.config.training_summary["captions"]["en"] == 60 + len(trainer.corpora.main.train[0])
    assert "en.txt" not in (tmp_path / "out/config.json").read_text()


def test_captions_that_are_too_long_are_counted_in_a_warning(quick, small_corpus, caplog):
    long = Dataset.from_dict({"text": [f"A long {'red ball ' * count}floats." for count in range(20, 25)]})
    mono = small_corpus["train_dataset"]
    quick(1, {"train_dataset": mono | {"en": [mono["en"], long]}}).train()
    assert re.search(r"en: [45] of \d+ captions have more than 24 tokens .* 'A long red ball", caplog.text)


def test_a_generic_output_is_detected(quick, monkeypatch):
    trainer = quick()
    captions = trainer.corpora.main.train

    def always_the_same(translator, texts, source, **options):
        output = captions[source == "en"].texts[0]
        return [type("Translation", (), {"text": output}) for _ in texts]

    monkeypatch.setattr(Translator, "translate", always_the_same)
    trainer.train()
    summary = trainer.model.config.training_summary
    assert (summary["metrics"]["en-qaa/generic"], summary["metrics"]["round_trip"]) == (1, 0)
    assert [warning for warning in summary["warnings"] if "ignores its input" not in warning] == []
    assert "shared by several sources" in Path(trainer.args.output_dir, "README.md").read_text()


def test_the_examples_of_the_manual_run(small_corpus, world, tmp_path):
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    pairs = {lang: Dataset.from_dict({"text": world.captions(lang)[:4]}) for lang in ("en", "qaa")}
    names = {"CORPORA": small_corpus["train_dataset"], "FEATURES": small_corpus["features"], "PAIRS": pairs, "STEPS": 3}
    assert len(examples) == 3
    for number, example in enumerate(examples):
        assert example.count("\n") < 30
        exec(example, names | {"OUT": str(tmp_path / str(number))})
        assert (tmp_path / f"{number}/model.safetensors").is_file()
    assert "loss/first_half" in (tmp_path / "1/training_log.json").read_text()
