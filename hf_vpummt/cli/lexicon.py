"""`vpummt lexicon`: the induced dictionary, as a table."""

import argparse
import csv
import io
import sys
import tempfile
from pathlib import Path

from ..data.corpora import Corpora
from ..lexicon.induction import induce_lexicon
from ..runtime.atomic import write_atomically
from ..vision.backbones import feature_specs
from .options import add_corpus_options, by_language, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, help="tab-separated (default: standard output)")
    parser.add_argument("--candidates", metavar="N", type=positive, default=1, help="translations of each word")


def run(args: argparse.Namespace) -> None:
    mono, parallel, comparable = map(by_language, (args.mono, args.parallel, args.comparable))
    corpora = Corpora(mono, parallel, comparable, encoding=args.encoding, word_list=args.word_list)
    with tempfile.TemporaryDirectory() as cache:
        corpora.attach_pictures(args.images, args.features, Path(cache), args.backbone and feature_specs(args.backbone))
        lexicon = induce_lexicon(corpora)
    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t", lineterminator="\n")
    writer.writerow([*corpora.languages, "probability", "count"])
    for word, translation, probability, count in lexicon.entries(args.candidates):
        if word[0].isalnum() and translation[0].isalnum():  # Signs are not words, and spreadsheets run some.
            writer.writerow([word, translation, f"{probability:.3f}", count])
    if args.out:
        write_atomically(args.out, table.getvalue().encode())
    else:
        sys.stdout.buffer.write(table.getvalue().encode())
