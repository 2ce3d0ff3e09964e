"""`vpummt human`: export a blinded sheet for raters, or summarise the sheets that they filled in."""

import argparse
import json
from pathlib import Path

from ..data.readers.encodings import check_encoding_languages, encoding_of
from ..data.readers.pairing import count_paired_lines
from ..evaluation.evaluation_set import name_systems, read_sentences
from ..evaluation.human.ratings import summarise_sheets
from ..evaluation.human.sheets import export_sheet
from ..evaluation.tables import align_columns, format_scores, scores_to_json
from .options import add_encoding_option, positive
from .scoring_options import add_summary_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    export = actions.add_parser("export", help="write a blinded, shuffled sheet and its key")
    export.set_defaults(action=_export)
    export.add_argument("translations", type=Path, nargs="+", help="one file for each system")
    export.add_argument("--source", type=Path, required=True, metavar="FILE")
    export.add_argument("--reference", type=Path, metavar="FILE", help="shown to the raters if given")
    export.add_argument("--out", type=Path, required=True, metavar="DIR")
    export.add_argument("--sentences", type=positive, default=100, metavar="N", help="to sample (default: 100)")
    export.add_argument("--seed", type=int, default=0)
    export.add_argument("--from", dest="src_lang", metavar="LANG", help="the source's language, for --encoding")
    export.add_argument("--to", dest="lang", metavar="LANG", help="the translations' language, for --encoding")
    add_encoding_option(export)

    summarise = actions.add_parser("summarise", aliases=["summarize"], help="unblind filled sheets and compare systems")
    summarise.set_defaults(action=_summarise)
    summarise.add_argument("sheets", type=Path, nargs="+", help="one for each rater")
    summarise.add_argument("--key", type=Path, required=True, metavar="FILE")
    add_summary_options(summarise)


def run(args: argparse.Namespace) -> None:
    """Do the chosen action.

    Args:
        args: The parsed options.
    """
    args.action(args)


def _export(args: argparse.Namespace) -> None:
    check_encoding_languages(args.encoding, [args.src_lang or "that of --from", args.lang or "that of --to"])
    sources = read_sentences(args.source, encoding_of(args.encoding, args.src_lang))
    paths = [*args.translations, args.reference] if args.reference else args.translations
    files = [read_sentences(path, encoding_of(args.encoding, args.lang)) for path in paths]
    count = count_paired_lines((args.source, sources), *zip(paths, files, strict=True))
    references = files.pop() if args.reference else None
    systems = dict(zip(name_systems(args.translations), files, strict=True))
    sheet, key = export_sheet(systems, sources[:count], references, args.out, args.sentences, args.seed)
    print(f"Give each rater a copy of {sheet}, and keep {key} from them.")


def _summarise(args: argparse.Namespace) -> None:
    scores, sentences, agreement = summarise_sheets(args.sheets, args.key, args.resamples)
    if args.json:
        print(json.dumps({"systems": scores_to_json(scores), "sentences": sentences, "agreement": agreement}, indent=1))
        return
    rows = [[name, str(sentences[name]), "" if alpha is None else f"{alpha:.2f}"] for name, alpha in agreement.items()]
    print(format_scores(scores), align_columns([["Criterion", "Sentences", "Krippendorff's alpha"], *rows]), sep="\n\n")
