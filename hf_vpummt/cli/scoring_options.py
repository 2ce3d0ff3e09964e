"""The options that the `score`, `evaluate` and `human` commands share."""

import argparse
from pathlib import Path

from ..evaluation.metrics import TITLES
from ..evaluation.metrics.protocols import PROTOCOLS, TOKENIZERS
from ..evaluation.metrics.significance import MAX_RESAMPLES, RESAMPLES
from ..evaluation.scores import Scorer
from .options import add_encoding_option, add_overwrite_option, count


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `score` and `evaluate`.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add(
        "--compare",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="other systems' translations",
    )
    add("--protocol", choices=PROTOCOLS, default="standard", help="sacreBLEU's (the default), or the paper's")
    add("--tokenize", choices=TOKENIZERS, help="a sacreBLEU tokeniser in place of the protocol's own")
    add("--metrics", choices=TITLES, nargs="+", help="default: all that the language has")
    add("--images", type=Path, metavar="DIR", help="the folder of pictures")
    add("--image-list", type=Path, metavar="FILE", help="each sentence's picture, or a blank line")
    add("--examples", type=count, default=100, metavar="N", help="sentences shown in the report (default: 100)")
    add_encoding_option(parser)
    add_overwrite_option(parser)
    add_summary_options(parser)


def add_summary_options(parser: argparse.ArgumentParser) -> None:
    """Add `--resamples` and `--json`.

    Args:
        parser: The subcommand's parser.
    """
    help_text = f"for intervals and paired tests; 0 for none (default: {RESAMPLES})"
    parser.add_argument("--resamples", type=_resamples, default=RESAMPLES, metavar="N", help=help_text)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def build_scorer(args: argparse.Namespace) -> Scorer:
    """The scorer that the options ask for.

    Args:
        args: The values of the options of `add_scoring_options`, and `lang`.
    """
    return Scorer(args.lang, args.metrics, args.protocol, args.tokenize, args.resamples)


def _resamples(text: str) -> int:
    if count(text) > MAX_RESAMPLES:
        raise argparse.ArgumentTypeError(f"the limit is {MAX_RESAMPLES:,}")
    return int(text)
