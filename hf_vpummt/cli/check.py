"""`vpummt check`: whether the data will do, before any training."""

import argparse
import json
import logging
import sys
from dataclasses import asdict

from ..checking.census import pictures_at_hand
from ..checking.findings import examine
from ..checking.report import full_report
from ..data.corpora import Corpora
from .options import add_corpus_options, by_language, parallel_sources

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options.

    Args:
        parser: This subcommand's parser.
    """
    add_corpus_options(parser)
    add = parser.add_argument
    add("--validation", metavar="SHEET|en=FILE,ug=FILE", action="append", help="as for train; it is only read")
    add("--json", action="store_true", help="print one JSON object, which lists every line in the wrong language")


def run(args: argparse.Namespace) -> None:
    """Read the data, and print the findings.

    Args:
        args: The values of the options.
    """
    corpora = Corpora(
        by_language(args.mono),
        parallel_sources(args.parallel),
        by_language(args.comparable),
        parallel_sources(args.validation),
        args.encoding,
        word_list=args.word_list,
    )
    if args.ground:
        logger.info("The check loads no model, so its findings are for a run without --ground.")
    findings = examine(corpora, pictures_at_hand(args.images, args.features))
    text = json.dumps(asdict(findings), ensure_ascii=False, indent=2) if args.json else full_report(findings)
    sys.stdout.buffer.write(f"{text}\n".encode())
