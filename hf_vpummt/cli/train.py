"""`vpummt train`, which is also what `accelerate launch training/train.py` runs."""

import argparse
import logging

from ..checking.report import short_form
from ..teaching import CorpusTooLarge, teach
from ..trainer.arguments import VPUMMTTrainingArguments
from ..trainer.trainer import VPUMMTTrainer
from .options import add_corpus_options, add_device_option, by_language, parallel_sources, positive

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add_corpus_options(parser)
    add = parser.add_argument
    add(
        "--validation", metavar="SHEET|en=FILE,ug=FILE", action="append", help="translations that choose the checkpoint"
    )
    add("--out", metavar="DIR", required=True, help="for the model; an unfinished run there is resumed")
    add("--model", metavar="MODEL", help="go on from this trained model or, without both corpora, teach it")
    add("--recipe", metavar="NAME_OR_YAML", help="default: default")
    add("--max-minutes", metavar="N", type=float, help="bound the wall time after feature extraction")
    add("--max-steps", metavar="N", type=positive, default=-1, help="in place of the recipe's epochs")
    add("--batch-size", metavar="N", type=positive, help="sentences of each language, for each process")
    add("--gradient-accumulation-steps", metavar="N", type=positive, default=1)
    add("--save-steps", metavar="N", type=positive, help="default: every two minutes")
    add("--seed", metavar="N", type=int, default=VPUMMTTrainingArguments.seed, help="default: %(default)s")
    add("--overwrite", action="store_true", help="replace a finished model, or another run that is unfinished")
    add_device_option(parser)
    add("--report-to", metavar="TRACKER", nargs="+", default="none", help="such as tensorboard or wandb")
    add("--push-to-hub", metavar="REPO", help="upload the finished model, to a private repository if it is new")
    add("--public", action="store_true", help="with --push-to-hub: let the repository be public")


def run(args: argparse.Namespace) -> None:
    """Train, teach or resume.

    Args:
        args: The parsed options.
    """
    arguments = VPUMMTTrainingArguments(
        output_dir=args.out,
        recipe=args.recipe or "default",
        max_minutes=args.max_minutes,
        max_steps=args.max_steps,
        per_device_train_batch_size=args.batch_size,
        gradient_accumulation_steps=args.gradient_accumulation_steps,
        save_steps=args.save_steps,
        seed=args.seed,
        overwrite=args.overwrite,
        device_name=args.device,
        report_to=args.report_to,
        push_to_hub=bool(args.push_to_hub),
        hub_model_id=args.push_to_hub,
        hub_private_repo=not args.public,
    )
    has_corpora = args.comparable or len(by_language(args.mono)) > 1
    if args.model is None or args.recipe or has_corpora:
        _train(args, arguments)
        return
    try:
        _teach(args, arguments)
    except CorpusTooLarge:
        if not args.parallel:
            raise
        _train(args, arguments)


def _teach(args: argparse.Namespace, arguments: VPUMMTTrainingArguments) -> None:
    report = teach(
        args.model,
        arguments,
        parallel=parallel_sources(args.parallel),
        word_list=args.word_list,
        mono=by_language(args.mono),
        eval_dataset=parallel_sources(args.validation),
        encoding=args.encoding,
    )
    if arguments.process_index == 0:
        print(report)
        if args.images or args.features or args.ground:
            logger.warning("A lesson uses no pictures. To learn from them, give captions in both languages.")


def _train(args: argparse.Namespace, arguments: VPUMMTTrainingArguments) -> None:
    trainer = VPUMMTTrainer(
        args.model,
        arguments,
        train_dataset=by_language(args.mono),
        parallel=parallel_sources(args.parallel),
        comparable=by_language(args.comparable),
        eval_dataset=parallel_sources(args.validation),
        word_list=args.word_list,
        images=args.images,
        features=args.features,
        backbone=args.backbone,
        ground=args.ground,
        encoding=args.encoding,
    )
    if arguments.process_index == 0:
        logger.info(short_form(trainer.corpora.main, args.images, args.features, is_new_model=args.model is None))
    trainer.train()
