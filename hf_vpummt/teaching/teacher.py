"""Teach a trained model, from reading the sheets to the report."""

import copy
import logging
from pathlib import Path

import torch
from transformers import set_seed

from ..data.readers.encodings import Encoding
from ..data.reading import Parallel, Sources
from ..trainer.arguments import VPUMMTTrainingArguments
from ..trainer.folder import OutputFolder
from ..trainer.precision import autocast
from ..translation.loading import load_for_translating
from ..translation.translator import Translator
from .length import fit_length_penalty
from .lesson import ENOUGH_SENTENCES, Lesson
from .plan import Plan
from .report import Report
from .trainer import LessonTrainer

logger = logging.getLogger(__name__)


def teach(
    model: str | Path,
    args: VPUMMTTrainingArguments,
    *,
    parallel: Parallel | None = None,
    word_list: str | Path | None = None,
    mono: Sources | None = None,
    eval_dataset: Parallel | None = None,
    encoding: Encoding = "utf-8",
) -> Report:
    """Teach a model without its corpora, and leave the result in `args.output_dir`.

    Args:
        model: The folder or Hub id of a trained model.
        args: How the run is carried out. Its recipe is replaced.
        parallel, word_list: Sheets of words, phrases and sentences, as the trainer takes them.
        mono: New captions, by language.
        eval_dataset: Translations to score the model on, before and after.
        encoding: That of the text files, or one for each language.
    """
    OutputFolder(args.output_dir).check(args.overwrite)
    pupil, processor = load_for_translating(model, args.device, torch.float32)
    pupil.requires_grad_(True)  # Merging an adapter leaves the weights frozen.
    lesson = Lesson(processor.tokenizer, parallel, word_list, mono, encoding)
    pairs = lesson.reader.parallel(eval_dataset, "validation")
    validation = [[pair.first for pair in pairs], [pair.second for pair in pairs]]
    logger.info(
        f"Teaching {len(lesson.entries):,} entries, {len(lesson.sentences):,} translated sentences "
        f"and {sum(map(len, lesson.captions)):,} captions"
    )

    before = Translator(copy.deepcopy(pupil), copy.deepcopy(processor))
    set_seed(args.seed)
    plan = Plan(pupil, processor.tokenizer, lesson, autocast(args))
    if len(lesson.sentences) >= ENOUGH_SENTENCES:
        with autocast(args):
            pupil.generation_config.length_penalty = fit_length_penalty(before, lesson.sentences)
    trainer = LessonTrainer(plan, processor, args, before, validation)
    trainer.train()
    return trainer.report
