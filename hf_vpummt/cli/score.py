"""`vpummt score`: files of translations against their references. Imports neither torch nor transformers."""

import argparse
import json
from pathlib import Path

from ..data.readers.encodings import check_encoding_languages, encoding_of
from ..evaluation.evaluation_set import EvaluationSet, find_pictures, name_systems
from ..evaluation.report.results import Inputs, Results
from ..runtime.atomic import check_output
from .options import check_picture_options
from .scoring_options import add_scoring_options, build_scorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("hypotheses", type=Path, help="translations, one a line")
    parser.add_argument("references", type=Path, nargs="+", help="one file of references, or several")
    parser.add_argument("--lang", required=True, help="the ISO 639 code of their language")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report")
    parser.add_argument("--source", type=Path, metavar="FILE", help="source sentences to show in the report")
    add_scoring_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print the scores, and write any report.

    Args:
        args: The parsed options.
    """
    scorer = build_scorer(args)
    check_picture_options(args.image_list, args.images)
    check_encoding_languages(args.encoding, [args.lang])
    paths = [args.hypotheses, *args.compare]
    if args.report:
        inputs = [*paths, *args.references, args.source, args.image_list]
        check_output(args.report, args.overwrite, inputs, option="--report")

    data = EvaluationSet.from_files(args.source, args.references, args.image_list, args.encoding, tgt_lang=args.lang)
    data, systems = data.with_translations(paths, encoding_of(args.encoding, args.lang), args.references[0])
    pictures = find_pictures(data.pictures, args.images)
    data = data.keep_pictures(pictures, args.images)
    translations = dict(zip(name_systems(paths), systems, strict=True))
    results = Results.from_scoring(scorer, data, Inputs(args.source, args.references), translations)
    print(json.dumps(results.to_json(), indent=1) if args.json else results.to_text())
    if args.report:
        from ..evaluation.report.page import write_report  # It loads the picture library.

        write_report(results, args.report, pictures, args.examples)
