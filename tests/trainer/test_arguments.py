import dataclasses

import pytest
from transformers import HfArgumentParser, TrainingArguments

from hf_vpummt import InputError, VPUMMTTrainingArguments
from hf_vpummt.trainer.refusals import REFUSED

# Our own code reads these.
HONOURED_HERE = """
    output_dir per_device_train_batch_size num_train_epochs max_steps learning_rate lr_scheduler_type
    lr_scheduler_kwargs warmup_steps optim optim_args weight_decay adam_beta1 adam_beta2 adam_epsilon
    gradient_accumulation_steps max_grad_norm label_smoothing_factor bf16 fp16 activation_checkpointing
    gradient_checkpointing use_cache logging_strategy logging_steps logging_first_step disable_tqdm eval_strategy
    eval_steps eval_delay per_device_eval_batch_size eval_on_start save_strategy save_steps save_total_limit
    push_to_hub hub_token hub_private_repo hub_model_id hub_revision load_best_model_at_end metric_for_best_model
    greater_is_better restore_callback_states_from_checkpoint seed data_seed resume_from_checkpoint
    torch_empty_cache_steps
"""
# `Trainer`, its arguments or its trackers act on these in code that we inherit, or they are for the user's script.
HONOURED_BY_TRAINER = """
    tf32 activation_checkpointing_kwargs gradient_checkpointing_kwargs log_on_each_node logging_nan_inf_filter
    log_level log_level_replica report_to run_name project trackio_space_id trackio_bucket_id trackio_static_space_id
    full_determinism use_cpu ddp_backend ddp_timeout skip_memory_metrics local_rank do_train do_eval do_predict
"""
ALL_REFUSED = [name for names in REFUSED.values() for name in names]


def test_every_argument_of_trainer_is_honoured_or_refused():
    names = [*HONOURED_HERE.split(), *HONOURED_BY_TRAINER.split(), *ALL_REFUSED]
    assert sorted(names) == sorted(field.name for field in dataclasses.fields(TrainingArguments))


@pytest.mark.parametrize("name", ALL_REFUSED)
def test_a_refused_argument_is_named(name):
    default = getattr(VPUMMTTrainingArguments, name, None)
    with pytest.raises(InputError, match=f"^{name} is not supported, since"):
        VPUMMTTrainingArguments(**{name: not default if isinstance(default, bool) else "other"})


@pytest.mark.parametrize("settings", [{"optim": "lomo"}, {"optim_args": "a=1"}, {"lr_scheduler_kwargs": {"a": 1}}])
def test_options_that_would_have_no_effect_are_refused(settings):
    with pytest.raises(InputError, match="not supported"):
        VPUMMTTrainingArguments(**settings)


def test_replace_takes_the_new_recipes_values_and_keeps_the_users():
    demo = VPUMMTTrainingArguments(recipe="demo", weight_decay=0.05, device_name="cpu")
    paper = dataclasses.replace(demo, recipe="paper", per_device_train_batch_size=32)
    assert (demo.learning_rate, demo.per_device_train_batch_size) == (6e-3, 32)
    assert (paper.learning_rate, paper.weight_decay, paper.per_device_train_batch_size) == (1e-4, 0.05, 32)
    assert (paper.load_recipe().batch_size, paper.eval_steps, paper.lr_scheduler_type) == (32, None, None)


def test_the_argument_parser_reads_them():
    words = "--recipe demo --output_dir out --warmup_steps 0 --max_minutes 2 --eval_strategy epoch --device_name cpu"
    (args,) = HfArgumentParser(VPUMMTTrainingArguments).parse_args_into_dataclasses(words.split())
    recipe = args.load_recipe()
    assert (recipe.learning_rate, recipe.warmup_steps, args.max_minutes, args.device.type) == (6e-3, 0, 2, "cpu")
    assert '"recipe": "demo"' in args.to_json_string()


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(InputError, match="cuda:99 is not available"):
        VPUMMTTrainingArguments(device_name="cuda:99")
