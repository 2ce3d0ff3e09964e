"""`vpummt ask`: write a sheet for a speaker to fill in."""

import argparse
import logging

import torch

from ..data.reading import CorpusReader
from ..data.sheets import check_sheet_name, write_sheet
from ..errors import InputError
from ..runtime.atomic import check_output
from ..teaching.asking import choose_sentences, choose_words
from ..translation.loading import load_for_translating
from .options import add_encoding_option, add_overwrite_option, by_language, count

logger = logging.getLogger(__name__)

USUAL_SENTENCES = 300  # and no words, which teach no more than sentences of the same length
EXAMPLE = "as in"
GUIDE = [
    "Write each translation in the empty column. You may stop at any point.",
    "For a single word, give the meaning that it has in the example. Put a semicolon between several meanings.",
    "Translate a sentence whole, as you would say it. Leave a row empty if you are unsure.",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("model", metavar="MODEL", help="a trained model's folder or Hub id")
    add("--mono", metavar="LANG=FILE", action="append", required=True, help="captions to choose from, in one language")
    add("--words", metavar="N", type=count, help="single words, such as for a dictionary (default: none)")
    add("--sentences", metavar="N", type=count, help=f"default: {USUAL_SENTENCES}, or none if only --words is given")
    add("--out", metavar="SHEET", required=True, help="a .xlsx, .csv or .tsv file")
    add("--seed", metavar="N", type=int, default=42, help="another gives other sentences (default: %(default)s)")
    add_encoding_option(parser)
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    """Choose, and write the sheet.

    Args:
        args: The parsed options.
    """
    sources = by_language(args.mono)
    if len(sources) > 1:
        raise InputError("--mono names several languages; a sheet asks about one, so write one for each")
    if args.words is None and args.sentences is None:
        args.sentences = USUAL_SENTENCES
    if not args.words and not args.sentences:
        raise InputError("there is nothing to ask; give --words or --sentences a number above zero")
    ((code, files),) = sources.items()
    check_sheet_name(args.out)
    check_output(args.out, args.overwrite, files)
    model, processor = load_for_translating(args.model, "cpu", torch.float32)
    languages = model.config.languages
    if code not in languages:
        raise InputError(f"--mono {code}: the model's languages are {' and '.join(languages)}")
    lang = languages.index(code)
    captions = [text for text, _ in CorpusReader([dict.fromkeys(languages, ())], args.encoding).mono(sources, code)]

    questions = choose_words(model, processor.tokenizer, captions, lang)[: args.words] if args.words else []
    sentences = choose_sentences(captions, args.seed)[: args.sentences or 0]
    # Words and sentences take turns, so that a sheet which is left half done has both.
    rows = [(index / len(questions), [word, "", example]) for index, (word, example) in enumerate(questions)]
    rows += [((index + 1) / len(sentences), [sentence, "", ""]) for index, sentence in enumerate(sentences)]
    other = languages[1 - lang]
    header = [code, other, EXAMPLE][: 3 if questions else 2]
    write_sheet(args.out, header, [cells[: len(header)] for _, cells in sorted(rows)], GUIDE, to_fill=[other])
    logger.info(
        f"Wrote {len(questions):,} words and {len(sentences):,} sentences to {args.out}. Once its column {other} is "
        f"filled in: vpummt train --model {args.model} --parallel {args.out} --out DIR"
    )
