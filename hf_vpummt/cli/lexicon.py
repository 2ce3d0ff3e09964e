"""`vpummt lexicon`: the induced dictionary, as a table or a page."""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

from ..data.corpora import Corpora
from ..data.sheets import check_sheet_name, delimited_text
from ..dictionary import page, sheet
from ..dictionary.entries import SURE, Dictionary
from ..lexicon.calibration import CalibratedLexicon
from ..runtime.atomic import check_output
from ..runtime.devices import choose_device
from ..vision.backbones import feature_specs
from ..vision.pictures import PictureFolder
from .options import (
    add_corpus_options,
    add_device_option,
    add_overwrite_option,
    by_language,
    corpus_files,
    parallel_sources,
    positive,
)

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options.

    Args:
        parser: This subcommand's parser.
    """
    add_corpus_options(parser)
    add = parser.add_argument
    add(
        "--out",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help=".xlsx, .csv, .html for a picture dictionary, or else tab-separated; may be repeated (default: print)",
    )
    add("--candidates", metavar="N", type=positive, help="translations of each word (default: 1, and 3 in HTML)")
    add("--thumbnails", metavar="DIR", help="with --features: the pictures' files, for the HTML page")
    add_overwrite_option(parser)
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    """Induce the dictionary and write it.

    Args:
        args: The values of the options.
    """
    for path in args.out:
        check_sheet_name(path)
        check_output(path, args.overwrite, corpus_files(args))
    folder = PictureFolder(args.thumbnails or args.images)
    device = choose_device(args.device)
    corpora = Corpora(
        by_language(args.mono),
        parallel_sources(args.parallel),
        by_language(args.comparable),
        encoding=args.encoding,
        word_list=args.word_list,
        ground=args.ground,
    )
    specs = args.backbone and feature_specs(args.backbone)
    with tempfile.TemporaryDirectory() as cache:
        corpora.attach_pictures(args.images, args.features, Path(cache), specs, device)
        dictionary = Dictionary(corpora, CalibratedLexicon.induce(corpora), args.candidates or page.CANDIDATES)
        for path in args.out:
            if path.suffix.lower() in page.SUFFIXES:
                page.write_page(dictionary, path, args.candidates or page.CANDIDATES, folder)
            else:
                sheet.write_table(dictionary, path, args.candidates or 1)
    if not args.out:
        sys.stdout.buffer.write(delimited_text(*sheet.table(dictionary, args.candidates or 1)).encode())
    words = len(dictionary.entries)
    logger.info(f"Guesses with a probability of {SURE} or more: {dictionary.sure_entries():,} of {words:,} words.")
