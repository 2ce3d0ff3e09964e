"""`vpummt prepare`: training corpora and evaluation sets from public data."""

import argparse
from pathlib import Path

from ..data.public.coco import add_jaencoco, add_pairs, read_coco
from ..data.public.halves import Split
from ..data.public.multi30k import Multi30k
from ..data.public.output import Output
from ..data.public.repositories import GITHUB, Repository
from ..data.readers.encodings import check_encoding_languages
from ..errors import InputError
from .options import add_encoding_option, by_language

DATA_SETS = {
    "multi30k": "unpaired halves, parallel text and evaluation sets of Multi30k and Multi30k-Distant",
    "task2": "Multi30k's independent English and German captions",
    "multi30k-ja": "Multi30k's Japanese with other English captions of its pictures, and JaEnCOCO for evaluation",
    "coco": "unpaired halves of MS-COCO-style captions",
    "coco-stair": "comparable English-Japanese pairs, with JaEnCOCO for evaluation",
}
_DEFAULT_HALVES = {"multi30k": (["en", "zh"], ["ug", "de", "ja"]), "task2": (["en"], ["de"])}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options.

    Args:
        parser: This subcommand's parser.
    """
    add = parser.add_argument
    add("data_set", choices=DATA_SETS, help="; ".join(f"{name}: {what}" for name, what in DATA_SETS.items()))
    add("--out", metavar="DIR", type=Path, required=True, help="the folder to fill")
    add("--images", metavar="DIR", type=Path, help="name only the pictures that this folder holds")
    add("--seed", type=int, default=0, help="for the halves and for the choice of pairs (default: %(default)s)")

    add = parser.add_argument_group("halves").add_argument
    add("--half-a", metavar="LANG", nargs="+", help="the languages of one half (multi30k: en zh)")
    add("--half-b", metavar="LANG", nargs="+", help="the languages of the other (multi30k: ug de ja)")
    add("--half-list", metavar="FILE", type=Path, help="the pictures of half A, in place of a random choice")

    add = parser.add_argument_group("coco and coco-stair").add_argument
    add("--captions", metavar="LANG=FILE", action="append", default=[], help="repeat for each file of each language")
    add("--all-pairs", action="store_true", help="coco-stair, multi30k-ja: every pair of a picture's captions")
    add_encoding_option(parser)

    add = parser.add_argument_group("local copies (what is needed and not given is downloaded)").add_argument
    add("--multi30k", metavar="DIR", type=Path, help="a clone of github.com/multi30k/dataset")
    add("--distant", metavar="DIR", type=Path, help="a clone of github.com/Turghuns/MMT-datasets")
    add("--jaencoco", metavar="DIR", type=Path, help="a clone of github.com/knccch/JaEnCOCO")
    add("--mirror", metavar="URL", default=GITHUB, help="where to download from (default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    """Build the data set's files and write them together.

    Args:
        args: The values of the options.
    """
    main, distant, jaencoco = (
        Repository.pinned(name, getattr(args, name), args.mirror) for name in ("multi30k", "distant", "jaencoco")
    )
    multi30k = Multi30k(main, distant)
    output = Output(args.images)
    files = by_language(args.captions)
    if files and not args.data_set.startswith("coco"):
        raise InputError(f"{args.data_set} takes no --captions; use `vpummt prepare coco` for your own files")
    if files:
        check_encoding_languages(args.encoding, files)
    match args.data_set:
        case "multi30k" | "task2":
            add = multi30k.add_task1 if args.data_set == "multi30k" else multi30k.add_task2
            add(output, _split(args, *_DEFAULT_HALVES[args.data_set]))
        case "multi30k-ja":
            multi30k.add_comparable_japanese(output, args.all_pairs, args.seed)
            add_jaencoco(output, jaencoco, multi30k)
        case "coco":
            split = _split(args, list(files)[:1], list(files)[1:])
            if not split.half_a or not split.half_b or set(split.languages) != set(files):
                raise InputError("each half needs a language, and each language a half and its --captions LANG=FILE")
            split.add_halves(output, read_coco(files, multi30k, args.encoding))
        case "coco-stair":
            if set(files) != {"en", "ja"}:
                raise InputError("coco-stair needs --captions en=COCO.json and --captions ja=STAIR.json")
            add_jaencoco(output, jaencoco, multi30k)
            add_pairs(output, read_coco(files, multi30k, args.encoding), args.all_pairs, args.seed)
    output.write(args.out)


def _split(args: argparse.Namespace, half_a: list[str], half_b: list[str]) -> Split:
    """A half that is not given keeps those of its usual languages that the other has not taken."""
    return Split(
        args.half_a or [language for language in half_a if language not in (args.half_b or ())],
        args.half_b or [language for language in half_b if language not in (args.half_a or ())],
        args.seed,
        args.half_list,
    )
