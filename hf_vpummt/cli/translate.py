"""`vpummt translate`: one line out for each line in, or a copy of a table or of subtitles."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ..data.readers.encodings import check_encoding_languages, encoding_of
from ..data.readers.lines import read_lines
from ..data.readers.pairing import count_paired_lines, read_picture_list
from ..data.readers.word_list import read_word_sheet
from ..errors import InputError
from ..runtime.atomic import check_output, write_atomically
from ..runtime.devices import keep_freed_memory
from ..text.directions import direction_ids
from ..translation.documents import Document, open_document
from ..translation.streaming import CHUNK_LINES, Arrivals
from ..translation.translator import Translation, Translator
from ..vision.features import check_specs
from ..vision.names import available_pictures
from ..vision.pictures import PictureFolder
from ..vision.store import FeatureStore
from .options import add_device_option, add_encoding_option, add_overwrite_option, check_picture_options, positive

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder or a Hub id")
    add("file", metavar="FILE", nargs="?", help="lines, a table or subtitles (default: standard input)")
    add("--from", dest="src_lang", metavar="LANG", help="default: the language that each line is in")
    add("--to", dest="tgt_lang", metavar="LANG")
    add("--glossary", metavar="FILE", help="a sheet of words or phrases, each with the translation that it must get")
    add("--column", metavar="NAME", help="the column of a CSV file or a workbook to translate")
    add("--out", metavar="FILE", help="default: standard output")
    add_overwrite_option(parser)
    pictures = parser.add_mutually_exclusive_group()
    pictures.add_argument("--images", metavar="DIR", help="a folder of pictures")
    pictures.add_argument("--features", metavar="DIR", help="or their feature store")
    add("--image-list", metavar="FILE", help="a picture's name for each line; an empty line means none")
    add("--beams", metavar="N", type=positive, help="default: the model's own")
    add("--confidence", action="store_true", help="end each line with a tab and a confidence from 0 to 1")
    add_device_option(parser)
    add("--dtype", choices=["float32", "bfloat16", "int8"], help="default: the fastest")
    add_encoding_option(parser)


def run(args: argparse.Namespace) -> None:
    """Translate, and name the doubtful lines on standard error.

    Args:
        args: The parsed options.
    """
    path = None if args.file == "-" else args.file
    if "=" in args.encoding and not args.src_lang:
        raise InputError("--encoding names a language, so add --from; or give the encoding alone, as in cp1252")
    encoding = encoding_of(args.encoding, args.src_lang)
    is_file = path is not None and Path(path).is_file()
    document = open_document(args.file, encoding, args.column) if is_file else None
    _check_options(args, document)
    texts = document.texts if document else read_lines(path, encoding)
    arrivals = None if is_file else Arrivals(texts)
    # A file is read through first, so that a bad line stops the run before any output.
    has_text = (
        None if arrivals else [bool(text.strip()) for text in (texts if document else read_lines(path, encoding))]
    )

    keep_freed_memory()
    translator = Translator.from_pretrained(args.model, args.device, args.dtype)
    check_encoding_languages(args.encoding, translator.model.config.languages)
    translations = translator.translate(
        arrivals or texts,
        args.src_lang,
        args.tgt_lang,
        _pictures(args, translator, has_text) if args.image_list else None,
        confidence=True,
        chunk_lines=arrivals.sizes() if arrivals else CHUNK_LINES,
        glossary=_glossaries(args, translator) if args.glossary else None,
        num_beams=args.beams,
    )
    hides_progress = True if sys.stdout.isatty() and not args.out else None  # None asks whether stderr is a terminal.
    total = len(has_text) if has_text else None
    progress = tqdm(translations, total=total, unit="line", delay=2, disable=hides_progress)
    with logging_redirect_tqdm():
        _write(args, document, _reporting_doubts(progress, document.lines if document else count(1)))


def _check_options(args: argparse.Namespace, document: Document | None) -> None:
    check_picture_options(args.image_list, args.images or args.features)
    if args.column and not document:
        raise InputError(f"{args.file or 'standard input'}: not a file; --column needs a CSV file or a workbook")
    if document and args.confidence:
        raise InputError(
            f"{args.file}: has no place for --confidence; leave it out, as doubtful lines are named anyway"
        )
    if document and document.is_binary and not args.out:
        raise InputError(f"{args.file}: a workbook cannot be printed; name the translated copy with --out")
    if args.out:
        check_output(args.out, args.overwrite, inputs=[args.file, args.image_list, args.glossary])


def _write(args: argparse.Namespace, document: Document | None, translations: Iterable[Translation]) -> None:
    lines = (f"{found.text}\t{found.confidence:.3f}" if args.confidence else found.text for found in translations)
    if args.out:
        content = document.render(list(lines)) if document else "".join(f"{line}\n" for line in lines).encode()
        write_atomically(Path(args.out), content)
    elif document:
        sys.stdout.buffer.write(document.render(list(lines)))
    else:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        for line in lines:
            print(line, flush=True)


def _reporting_doubts(translations: Iterable[Translation], numbers: Iterable[int]) -> Iterator[Translation]:
    total = doubtful = 0
    for found, number in zip(translations, numbers, strict=False):
        yield found
        total += 1
        if found.is_doubtful:
            doubtful += 1
            logger.warning(f"Line {number} is doubtful: {found.remarks or 'it explains its source badly'}")
    if doubtful:
        logger.warning(f"{doubtful:,} of {total:,} lines are doubtful.")


def _glossaries(args: argparse.Namespace, translator: Translator) -> dict[str, dict[str, str]]:
    """By source language, since a term of one may be another word of the other."""
    languages = translator.model.config.languages
    direction = [languages[index] for (index,) in direction_ids(languages, args.src_lang, args.tgt_lang, 1).values()]
    first, second = direction or languages
    sheet = read_word_sheet(args.glossary, encoding_of(args.encoding), [first, second])
    pairs = sheet.pairs([first, second])
    if not pairs:
        raise InputError(f"{args.glossary}: holds no term with a translation; give two columns")
    if not direction and not sheet.names(languages):
        pairs = translator.tokenizer.readings.in_order(pairs)
    glossaries: dict[str, dict[str, str]] = {first: {}, second: {}}
    for one, other in pairs:  # A term with several senses gets the first.
        glossaries[first].setdefault(one, other)
        glossaries[second].setdefault(other, one)
    return glossaries


def _pictures(args: argparse.Namespace, translator: Translator, has_text: list[bool] | None) -> Iterator[Any] | None:
    names = read_picture_list(args.image_list, encoding_of(args.encoding))
    if has_text is not None:
        count_paired_lines((args.file, has_text), (args.image_list, names))
        names += [""] * (len(has_text) - len(names))
    if not translator.model.config.uses_pictures:
        logger.warning("This model was trained without pictures, so it does not use them.")
        return None
    if args.features:
        store = FeatureStore(args.features)
        check_specs(translator.model.config.feature_specs, store.specs, args.features)
        available = available_pictures(names, store, args.features)
        return (store[name] if name in available else None for name in names)
    folder = PictureFolder(args.images)
    available = available_pictures(names, folder, args.images)
    return (folder.find(name) if name in available else None for name in names)
