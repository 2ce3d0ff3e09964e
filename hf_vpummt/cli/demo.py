"""`vpummt demo`: the whole pipeline on a drawn corpus. It downloads nothing."""

import argparse
import logging
import tempfile
from pathlib import Path

from ..data.synthetic import LANGUAGES, SIZE, write_world
from ..evaluation.metrics import corpus_score
from ..trainer.arguments import VPUMMTTrainingArguments
from ..trainer.checkpoints import OutputFolder
from ..trainer.trainer import VPUMMTTrainer
from ..translation.translator import Translator

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="keep the model here, with the corpus in DIR/demo-data")


def run(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        out = args.out or Path(temporary)
        OutputFolder(out).refuse_finished("choose another folder")
        data = out / "demo-data"
        logger.info("Drawing a synthetic corpus: English and an invented language, with no picture in common.")
        scenes = write_world(data)
        VPUMMTTrainer(
            args=VPUMMTTrainingArguments(output_dir=str(out), recipe="demo", max_minutes=2, eval_steps=0.5),
            train_dataset={lang: data / f"{lang}.jsonl" for lang in LANGUAGES},
            images=data / "pictures",
            backbone=f"{data / 'backbone'}:global,grid=2,size={SIZE}",
        ).train()
        translator = Translator.from_pretrained(out)
        for source, target in LANGUAGES, LANGUAGES[::-1]:
            texts, references = ([scene.caption(lang) for scene in scenes] for lang in (source, target))
            outputs = [found.text for found in translator.translate(texts, source, target)]
            bleu = corpus_score("bleu", outputs, references, target)
            print(f"\n{source} to {target}: BLEU {bleu:.1f} on {len(scenes)} unseen synthetic sentences")
            for text, output, reference in zip(texts[:3], outputs, references, strict=False):
                print(f"  source       {text}\n  translation  {output}\n  reference    {reference}")
