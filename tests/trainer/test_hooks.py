"""What works in `Trainer` works here."""

import math
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from sacrebleu import CHRF
from safetensors.torch import load_file
from transformers import EarlyStoppingCallback, TrainerCallback, get_scheduler

from hf_vpummt import InputError, Translator, VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTTrainer
from hf_vpummt.trainer.optimizer import build_optimizer
from hf_vpummt.trainer.recipe import load_recipe
from hf_vpummt.trainer.schedule import Schedule

TWO_STAGES = [
    {"name": "first", "share": 1, "objectives": {"denoising": 1}},
    {"name": "second", "share": 1, "objectives": {"denoising": 1}},
]


class Record(TrainerCallback):
    def __init__(self):
        self.weights, self.saved = {}, []

    def on_step_end(self, args, state, control, model, **kwargs):
        self.weights[state.global_step] = {name: weight.clone() for name, weight in model.state_dict().items()}

    def on_save(self, args, state, control, **kwargs):
        self.saved.append(state.global_step)


def logged(trainer, name):
    return {row["step"]: row[name] for row in trainer.state.log_history if name in row}


def trained_by(trainer):
    trainer.train()
    return trainer


def scripted(*scores):
    remaining = iter(scores)
    return lambda prediction: {"score": next(remaining)}


def saved_weights(trainer):
    return load_file(Path(trainer.args.output_dir, "model.safetensors"))


def fresh_model(trial=None, kind=VPUMMTForConditionalGeneration):
    sizes = {f"{side}_{size}": 2 for side in ("encoder", "decoder") for size in ("layers", "attention_heads")}
    sizes |= {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "max_position_embeddings": 24}
    return kind(VPUMMTConfig(**sizes, vocab_size=500, languages=["en", "qaa"], picture_features=[]))


def test_evaluate_and_predict_translate_the_given_set_as_translate_does(trained, world, tmp_path):
    texts, references = world.captions("en")[:8], world.captions("qaa")[:6] + world.captions("qaa")[20:22]
    pairs = {"en": Dataset.from_dict({"text": texts}), "qaa": Dataset.from_dict({"text": references})}
    trainer = world.trainer(tmp_path, data={"model": trained}, bf16=False, per_device_eval_batch_size=3)
    outputs = [found.text for found in Translator.from_pretrained(trained, dtype="float32").translate(texts, "en")]

    metrics = trainer.evaluate(pairs, metric_key_prefix="mine")
    assert metrics["mine_en-qaa/chrf"] == pytest.approx(CHRF().corpus_score(outputs, [references]).score)
    assert 50 < metrics["mine_chrf"] < 100
    assert trainer.evaluate({"a": pairs})["eval_a_loss"] == metrics["mine_loss"]

    predicted = trainer.predict(pairs)
    decode = trainer.processing_class.batch_decode
    assert decode(predicted.predictions[:8], skip_special_tokens=True) == outputs
    assert decode(predicted.label_ids, skip_special_tokens=True) == references + texts
    assert predicted.metrics["test_chrf"] == metrics["mine_chrf"]
    alone = trainer.predict({"en": pairs["en"]})
    assert (decode(alone.predictions, skip_special_tokens=True), alone.label_ids) == (outputs, None)


def test_validation_searches_with_the_recipes_beams(quick):
    trainer = quick(recipe={"num_beams": 3})
    trainer.train()
    seen, generate = [], trainer.model.generate
    trainer.model.generate = lambda **options: seen.append(options.get("num_beams")) or generate(**options)
    trainer.evaluate()
    assert seen and set(seen) <= {None, 3}
    assert trainer.model.generation_config.num_beams == 3


@pytest.mark.parametrize(("greater", "load_best", "chosen"), [(True, True, 4), (False, True, 2), (True, False, 6)])
def test_an_earlier_better_checkpoint_is_restored(quick, greater, load_best, chosen):
    record = Record()
    settings = {"metric_for_best_model": "score", "greater_is_better": greater, "load_best_model_at_end": load_best}
    data = {"callbacks": [record], "compute_metrics": scripted(1, 3, 2, 2)}
    trainer = trained_by(quick(6, data, eval_steps=2, save_steps=2, save_total_limit=1, **settings))
    torch.testing.assert_close(saved_weights(trainer), record.weights[chosen], rtol=0, atol=0)
    assert trainer.model.config.training_summary["chosen_step"] == chosen
    assert trainer.state.best_metric == (3 if greater else 1)
    assert Path(trainer.state.best_model_checkpoint).name == f"checkpoint-{4 if greater else 2}"


def test_round_trips_are_compared_only_within_a_stage(quick, monkeypatch):
    scores = iter([90, 90, 80, 80, 20, 20, 10, 10])
    monkeypatch.setattr("sacrebleu.BLEU.corpus_score", lambda *args: type("Score", (), {"score": next(scores)}))
    callbacks = [EarlyStoppingCallback(2)]
    trainer = trained_by(quick(8, {"callbacks": callbacks}, {"stages": TWO_STAGES}, eval_steps=2))
    assert (trainer.state.global_step, trainer.model.config.training_summary["chosen_step"]) == (8, 6)


def test_early_stopping_ends_the_run_with_the_best_weights(quick):
    data = {"callbacks": [EarlyStoppingCallback(2)], "compute_metrics": scripted(1, 3, 2, 2)}
    trainer = trained_by(quick(50, data, eval_steps=1, metric_for_best_model="eval_score"))
    assert (trainer.state.global_step, trainer.model.config.training_summary["chosen_step"]) == (4, 2)


@pytest.mark.parametrize("strategy", ["steps", "no"])
def test_a_run_that_stops_in_its_first_stage_is_saved(quick, strategy):
    class Stop(TrainerCallback):
        def on_step_end(self, args, state, control, **kwargs):
            control.should_training_stop = True

    stages = [TWO_STAGES[0] | {"objectives": {"masked": 1}}, TWO_STAGES[1]]
    trainer = trained_by(quick(50, {"callbacks": [Stop()]}, {"stages": stages}, eval_strategy=strategy))
    assert VPUMMTForConditionalGeneration.from_pretrained(trainer.args.output_dir).config.training_summary["steps"] == 1


@pytest.mark.parametrize(
    ("settings", "logs", "evaluations", "saves"),
    [
        (
            {"logging_steps": 3, "eval_steps": 5, "save_steps": 3, "logging_first_step": True},
            [1, 3, 6],
            [5, 7],
            [3, 6, 7],
        ),
        ({"logging_steps": 0.5, "eval_steps": 3, "eval_delay": 4, "eval_on_start": True}, [4], [0, 6, 7], [7]),
        (dict.fromkeys(["logging_strategy", "eval_strategy", "save_strategy"], "no"), [], [], []),
        (dict.fromkeys(["logging_strategy", "eval_strategy", "save_strategy"], "epoch"), *[[3, 6, 7]] * 3),
        (
            {"save_strategy": "best", "eval_steps": 3, "metric_for_best_model": "score", "logging_steps": 9},
            [],
            [3, 6, 7],
            [3, 7],
        ),
    ],
)
def test_strategies_and_steps_are_kept_exactly(quick, tmp_path, settings, logs, evaluations, saves):
    record = Record()
    data = {"callbacks": [record], "compute_metrics": scripted(2, 1, 3)}
    trainer = trained_by(quick(7, data, per_device_train_batch_size=32, save_total_limit=None, **settings))
    assert [list(logged(trainer, "loss")), list(logged(trainer, "eval_loss")), record.saved] == [
        logs,
        evaluations,
        saves,
    ]
    assert sorted(path.name for path in tmp_path.glob("out/check*")) == [f"checkpoint-{step}" for step in saves]


def test_num_train_epochs_is_the_length_of_the_run(quick):
    trainer = trained_by(quick(-1, per_device_train_batch_size=32, num_train_epochs=2))
    assert (trainer.state.global_step, trainer.state.epoch) == (6, 2)


@pytest.mark.parametrize(("kind", "warmup"), [("cosine", 2), ("linear", 0)])
def test_trainers_schedules_give_trainers_rates(quick, kind, warmup):
    trainer = trained_by(quick(lr_scheduler_type=kind, warmup_steps=warmup, learning_rate=0.01, logging_steps=1))
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.01)
    (factor,) = get_scheduler(kind, optimizer, warmup, 6).lr_lambdas
    assert list(logged(trainer, "learning_rate").values()) == pytest.approx([0.01 * factor(step) for step in range(6)])


def test_trainers_schedules_keep_pace_with_the_clock():
    schedule = Schedule(load_recipe("default", {"warmup_steps": 10}), max_steps=1000, steps_per_epoch=100)
    schedule.position.allowed_seconds = 100
    schedule.advance(step=20, seconds=50)
    paced = schedule.keeping_pace(lambda step: step)
    assert (paced(5), paced(20)) == (5, 500)


def test_the_optimiser_takes_adams_settings_or_is_trainers(quick, tmp_path):
    own = quick(adam_beta1=0.5, adam_beta2=0.6, adam_epsilon=0.1, weight_decay=0.3).create_optimizer().param_groups[0]
    assert (own["betas"], own["eps"], own["weight_decay"], own["muon"]) == ((0.5, 0.6), 0.1, 0.3, True)
    trainer = trained_by(quick(2, optim="sgd", save_total_limit=1))
    assert isinstance(trainer.optimizer.optimizer, torch.optim.SGD)
    torch.load(tmp_path / "out/checkpoint-2/training_state.pt", weights_only=True)


def test_every_matrix_but_the_embeddings_gets_muon_and_decay(random_model):
    model = random_model()
    hidden, _ = build_optimizer(model, load_recipe("default")).param_groups
    linear = {module.weight for module in model.modules() if isinstance(module, torch.nn.Linear)}
    assert set(hidden["params"]) == linear > set(model.encoder.gate.parameters())


def test_a_users_optimiser_and_scheduler_are_used(quick):
    model = fresh_model()
    frozen = model.decoder.layers[0].feed_forward.fc1.weight
    before = frozen.clone(), model.decoder.norm.weight.clone()
    optimizer = torch.optim.SGD([weight for weight in model.parameters() if weight is not frozen], 0.5)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)
    trainer = trained_by(quick(3, {"model": model, "optimizers": (optimizer, scheduler)}, logging_steps=1))
    assert list(logged(trainer, "learning_rate").values()) == [0.5, 0.25, 0.125]
    assert torch.equal(frozen, before[0]) and not torch.equal(model.decoder.norm.weight, before[1])


def test_a_fresh_model_gets_the_warm_start(quick):
    stages = [{"name": "words", "share": 1, "objectives": {"word_by_word": 1}}]
    trainer = trained_by(quick(1, {"model_init": fresh_model}, {"stages": stages}, learning_rate=0))
    embeddings, table = trainer.model.encoder.embeddings, trainer.run.curriculum.data[0].word_tables[0]
    own, translated = embeddings.tokens.weight[: len(table.known)], embeddings.tokens.weight[table.candidates[:, 0]]
    assert torch.cosine_similarity(own, translated)[table.known].mean() > 0.5
    (red,) = trainer.processing_class.tokenizer.encode_all(["red"])[0][:-1]
    assert embeddings.vocabularies[:, red].tolist() == [True, False]
    assert embeddings.output_bias[0, red] > math.log(5) / 2


def test_a_trained_model_gets_the_recipes_copy_but_no_warm_start(quick, trained):
    stages = [TWO_STAGES[0] | {"copy_encoder_to_decoder": True}]
    model = trained_by(quick(1, {"model": trained, "features": None}, {"stages": stages}, learning_rate=0)).model
    encoder, decoder = model.encoder.layers[0].feed_forward, model.decoder.layers[0].feed_forward
    assert torch.equal(encoder.fc1.weight, decoder.fc1.weight)
    before = VPUMMTForConditionalGeneration.from_pretrained(trained)
    assert torch.equal(model.encoder.embeddings.output_bias, before.encoder.embeddings.output_bias)
    assert len(model.config.training_summary["ancestors"]) == 1


def test_gradient_checkpointing_changes_nothing(quick, tmp_path):
    plain = trained_by(quick(3))
    saving = trained_by(quick(3, out=tmp_path / "saving", activation_checkpointing=True))
    assert saving.model.is_activation_checkpointing
    torch.testing.assert_close(saved_weights(saving), saved_weights(plain))


def test_data_seed_changes_only_the_order(quick, tmp_path):
    first, second = (trained_by(quick(1, out=tmp_path / str(n), data_seed=n, learning_rate=0)) for n in (1, 2))
    torch.testing.assert_close(saved_weights(first), saved_weights(second))
    assert logged(first, "loss") != logged(second, "loss")


def test_overriding_compute_loss_or_forward_takes_effect(quick, tmp_path):
    class Doubling(VPUMMTTrainer):
        def compute_loss(self, model, inputs, **options):
            return 2 * super().compute_loss(model, inputs, **options)

    class Tripling(VPUMMTForConditionalGeneration):
        def forward(self, *args, **inputs):
            output = super().forward(*args, **inputs)
            if output.loss is not None:
                output.loss = 3 * output.loss
            return output

    plain = trained_by(quick(1, {"model_init": fresh_model}))
    doubled = trained_by(quick(1, {"model_init": fresh_model}, kind=Doubling, out=tmp_path / "2"))
    tripled = trained_by(quick(1, {"model_init": lambda: fresh_model(kind=Tripling)}, out=tmp_path / "3"))
    for name in "loss", "grad_norm":
        factors = [logged(trainer, name)[1] / logged(plain, name)[1] for trainer in (doubled, tripled)]
        assert factors == pytest.approx([2, 3], rel=1e-4)


def test_an_overflow_under_fp16_skips_the_step(quick):
    class Overflow(Record):
        def on_step_begin(self, args, state, control, model, **kwargs):
            if state.global_step == 1:
                trainer.accelerator.scaler.update(2.0**100)
            elif state.global_step == 2:
                trainer.accelerator.scaler.update(2.0**8)

    record = Overflow()
    trainer = quick(3, {"callbacks": [record]}, fp16=True)
    trainer.accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=2.0**8)
    trainer.train()
    torch.testing.assert_close(record.weights[2], record.weights[1], rtol=0, atol=0)
    name = "decoder.layers.0.feed_forward.fc1.weight"
    assert record.weights[3][name].isfinite().all()
    assert not torch.equal(record.weights[3][name], record.weights[2][name])


def test_the_constructor_makes_nothing(quick, world, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_vpummt.VPUMMTTokenizer.train", None)
    quick(data={"features": None, "images": world.pictures, "backbone": world.backbone})
    assert not list((tmp_path / "out").iterdir())


def test_an_unknown_metric_lists_the_known_ones(quick):
    with pytest.raises(InputError, match=r"accuracy; choose from .*round_trip"):
        quick(1, metric_for_best_model="accuracy").train()
