"""`vpummt score`: files of translations against their references. Imports neither torch nor transformers."""

import argparse
import json
from pathlib import Path

from ..evaluation.evaluation_set import EvaluationSet, find_pictures
from ..evaluation.results import Results
from ..evaluation.systems import name_systems, read_translations
from .options import check_picture_options
from .scoring_options import add_scoring_options, build_scorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hypotheses", type=Path, help="translations, one a line")
    parser.add_argument("references", type=Path, nargs="+", help="one file of references, or several")
    parser.add_argument("--lang", required=True, help="the ISO 639 code of their language")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report")
    parser.add_argument("--source", type=Path, metavar="FILE", help="source sentences to show in the report")
    add_scoring_options(parser)


def run(args: argparse.Namespace) -> None:
    scorer = build_scorer(args)
    check_picture_options(args.image_list, args.images)
    data = EvaluationSet.from_files(args.source, args.references, args.image_list, args.encoding)
    pictures = find_pictures(data.pictures, args.images)
    data = data.keep_pictures(pictures, args.images)
    paths = [args.hypotheses, *args.compare]
    translations = {
        name: read_translations(path, args.references[0], data, args.encoding)
        for name, path in zip(name_systems(paths), paths, strict=True)
    }
    results = Results(data, scorer.protocol, translations, scorer.score(translations, data.references))
    print(json.dumps(results.to_json(), indent=1) if args.json else results.to_text())
    if args.report:
        from ..evaluation.report import write_report

        write_report(results, args.report, pictures, args.examples)
