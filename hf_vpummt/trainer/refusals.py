"""The arguments of `TrainingArguments` that this trainer cannot honour. It honours all others."""

from dataclasses import fields

from transformers import TrainingArguments
from transformers.trainer_pt_utils import AcceleratorConfig

from ..errors import InputError

# For each reason, the arguments that must keep their defaults.
REFUSED = {
    "batches are made in rounds, by the model as it stands, and not by a data loader": [
        "accelerator_config",
        "auto_find_batch_size",
        "dataloader_drop_last",
        "dataloader_in_order",
        "dataloader_multiprocessing_context",
        "dataloader_num_workers",
        "dataloader_persistent_workers",
        "dataloader_pin_memory",
        "dataloader_prefetch_factor",
        "ignore_data_skip",
        "include_num_input_tokens_seen",
        "label_names",
        "length_column_name",
        "remove_unused_columns",
        "train_sampling_strategy",
    ],
    "evaluation translates whole sets, in the precision of training": [
        "batch_eval_metrics",
        "bf16_full_eval",
        "eval_accumulation_steps",
        "eval_do_concat_batches",
        "eval_use_gather_object",
        "fp16_full_eval",
        "include_for_metrics",
        "prediction_loss_only",
    ],
    "each process holds the whole model, and gradients are averaged without DDP": [
        "average_tokens_across_devices",
        "ddp_broadcast_buffers",
        "ddp_bucket_cap_mb",
        "ddp_find_unused_parameters",
        "ddp_static_graph",
        "deepspeed",
        "fsdp",
        "fsdp_config",
        "parallelism_config",
    ],
    "the model's layers run as they are, with no compiler, kernels or hooks added": [
        "debug",
        "liger_kernel_config",
        "neftune_noise_alpha",
        "optim_target_modules",
        "torch_compile",
        "torch_compile_backend",
        "torch_compile_mode",
        "use_liger_kernel",
    ],
    "the first process writes checkpoints that can be resumed, also on SIGTERM": [
        "enable_jit_checkpoint",
        "save_on_each_node",
        "save_only_model",
    ],
    "only the finished model is pushed": ["hub_always_push", "hub_strategy"],
}
# Others need a training step of their own.
OPTIMIZERS = ["adamw_torch", "adamw_torch_fused", "adafactor", "adagrad", "rmsprop", "sgd"]
NEEDS = {"optim_args": "optim", "lr_scheduler_kwargs": "lr_scheduler_type"}


def refuse_unsupported(args: TrainingArguments) -> None:
    """Raise for the first argument that is set and would have no effect.

    Args:
        args: As given, or as `dataclasses.replace` passes them on.
    """
    defaults = {field.name: field.default for field in fields(args)}
    defaults |= {"include_for_metrics": [], "accelerator_config": AcceleratorConfig()}
    for reason, names in REFUSED.items():
        for name in names:
            value = getattr(args, name)
            is_off = not value and defaults[name] is not True
            if not is_off and value != defaults[name]:
                raise InputError(f"{name} is not supported, since {reason}; leave it out")
    if args.optim and args.optim not in OPTIMIZERS:
        raise InputError(f"optim is not supported as {args.optim}; choose from {', '.join(OPTIMIZERS)}")
    for name, needed in NEEDS.items():
        if getattr(args, name) and not getattr(args, needed):
            raise InputError(f"{name} is not supported by itself; give {needed} too")
