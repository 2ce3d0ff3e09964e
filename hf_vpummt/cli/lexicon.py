"""`vpummt lexicon`: the induced dictionary, as a table."""

import argparse
import csv
import io
import sys
import tempfile
from pathlib import Path

from ..data.corpora import Corpora
from ..lexicon.induction import induce_lexicon
from ..runtime.atomic import check_output, write_atomically
from ..runtime.devices import choose_device
from ..vision.backbones import feature_specs
from .options import (
    add_corpus_options,
    add_device_option,
    add_overwrite_option,
    by_language,
    corpus_files,
    parallel_sources,
    positive,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options.

    Args:
        parser: This subcommand's parser.
    """
    add_corpus_options(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, help="tab-separated (default: standard output)")
    parser.add_argument("--candidates", metavar="N", type=positive, default=1, help="translations of each word")
    add_overwrite_option(parser)
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    """Induce the dictionary and write it.

    Args:
        args: The values of the options.
    """
    if args.out:
        check_output(args.out, args.overwrite, corpus_files(args))
    device = choose_device(args.device)
    corpora = Corpora(
        by_language(args.mono),
        parallel_sources(args.parallel),
        by_language(args.comparable),
        encoding=args.encoding,
        word_list=args.word_list,
    )
    specs = args.backbone and feature_specs(args.backbone)
    with tempfile.TemporaryDirectory() as cache:
        corpora.attach_pictures(args.images, args.features, Path(cache), specs, device)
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
