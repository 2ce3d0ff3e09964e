import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ..evaluation.protocols import Protocol
from ..evaluation.references import read_aligned
from ..evaluation.scores import score_systems
from ..evaluation.tables import format_scores, format_signatures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hypotheses", type=Path)
    parser.add_argument("references", type=Path, nargs="+")
    parser.add_argument("--lang", required=True)
    parser.add_argument("--protocol", default="standard")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    hypotheses, *references = read_aligned([args.hypotheses, *args.references])
    scores = score_systems({"a": hypotheses}, list(zip(*references)), Protocol(args.lang, args.protocol))
    print(
        json.dumps({k: v.value for k, v in scores["a"].items()})
        if args.json
        else format_scores(scores) + "\n" + format_signatures(scores)
    )
