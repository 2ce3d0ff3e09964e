"""`vpummt push`: a model's folder to the Hub."""

import argparse
import json
from pathlib import Path

from huggingface_hub import ModelCard

from ..data.readers.lines import read_text
from ..errors import InputError
from ..hub.card import build_card, scores_of
from ..hub.publishing import publish
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import VPUMMTProcessor
from ..translation.translator import check_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder; its README.md becomes the model card")
    add("repo", metavar="REPO", help="such as owner/name")
    add("--public", action="store_true", help="make a new repository public")
    add("--scores", metavar="DATASET=FILE", action="append", default=[], help="a results.json of `vpummt evaluate`")


def run(args: argparse.Namespace) -> None:
    model = VPUMMTForConditionalGeneration.from_pretrained(check_model(args.model))
    scores = []
    for dataset, _, path in (item.rpartition("=") for item in args.scores):
        text = read_text(path)
        try:
            scores += scores_of(json.loads(text), dataset or "test set")
        except (ValueError, LookupError, TypeError, StopIteration):
            raise InputError(f"{path}: not the results.json that `vpummt evaluate --out` writes") from None
    readme = Path(args.model, "README.md")
    card = ModelCard.load(readme) if readme.is_file() else None
    if card and card.text == build_card(model.config).text:
        card = None  # Nobody has edited it, so write it again with the repository's name.
    processor = VPUMMTProcessor.from_pretrained(args.model)
    print(publish(model, processor, args.repo, private=not args.public, card=card, scores=scores))
