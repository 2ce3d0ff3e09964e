"""`vpummt demo`: the whole pipeline on a drawn corpus. It downloads nothing."""

import argparse
import logging
import tempfile
from pathlib import Path

from ..data.synthetic import LANGUAGES, SIZE, Scene, write_world
from ..evaluation.metrics import corpus_score
from ..trainer.arguments import VPUMMTTrainingArguments
from ..trainer.folder import OutputFolder
from ..trainer.trainer import VPUMMTTrainer
from ..translation.translator import Translator
from .options import add_device_option

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("--out", metavar="DIR", type=Path, help="keep the model here, with the corpus in DIR/demo-data")
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    """Draw the corpus, train on it and show some translations.

    Args:
        args: The parsed options.
    """
    with tempfile.TemporaryDirectory() as temporary:
        out = args.out or Path(temporary)
        OutputFolder(out).check(overwrite=False, remedy="choose another folder")
        arguments = VPUMMTTrainingArguments(
            output_dir=str(out), recipe="demo", max_minutes=2, eval_steps=0.5, device_name=args.device
        )
        data = out / "demo-data"
        logger.info("Drawing a synthetic corpus: English and an invented language, with no picture in common.")
        scenes = write_world(data)
        VPUMMTTrainer(
            args=arguments,
            train_dataset={lang: data / f"{lang}.jsonl" for lang in LANGUAGES},
            images=data / "pictures",
            backbone=f"{data / 'backbone'}:global,grid=2,size={SIZE}",
        ).train()
        translator = Translator.from_pretrained(out, arguments.device)
        for source, target in LANGUAGES, LANGUAGES[::-1]:
            _show(translator, scenes, source, target)


def _show(translator: Translator, scenes: list[Scene], source: str, target: str) -> None:
    texts = [scene.caption(source) for scene in scenes]
    references = [scene.caption(target) for scene in scenes]
    outputs = [found.text for found in translator.translate(texts, source, target)]
    bleu = corpus_score("bleu", outputs, references, target)
    print(f"\n{source} to {target}: BLEU {bleu:.1f} on {len(scenes)} unseen synthetic sentences")
    for text, output, reference in zip(texts[:3], outputs, references, strict=False):
        print(f"  source       {text}\n  translation  {output}\n  reference    {reference}")
