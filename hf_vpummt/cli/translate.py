"""`vpummt translate`: one line out for each line in."""

import argparse
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..data.readers.encodings import check_encoding_languages, encoding_of
from ..data.readers.lines import read_lines
from ..data.readers.pairing import count_paired_lines, read_picture_list
from ..runtime.devices import keep_freed_memory
from ..translation.streaming import CHUNK_LINES, Arrivals
from ..translation.translator import Translator
from ..vision.features import check_specs
from ..vision.names import available_pictures
from ..vision.pictures import PictureFolder
from ..vision.store import FeatureStore
from .options import add_device_option, add_encoding_option, check_picture_options, positive

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder or a Hub id")
    add("file", metavar="FILE", nargs="?", help="default: standard input")
    add("--from", dest="src_lang", metavar="LANG", help="default: the language that each line is in")
    add("--to", dest="tgt_lang", metavar="LANG")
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
    check_picture_options(args.image_list, args.images or args.features)
    path = None if args.file == "-" else args.file
    encoding = encoding_of(args.encoding, args.src_lang)
    # A file is read through first, so that a bad line stops the run before any output.
    has_text = [bool(line.strip()) for line in read_lines(path, encoding)] if path and Path(path).is_file() else None
    total = None if has_text is None else len(has_text)
    arrivals = Arrivals(read_lines(path, encoding)) if has_text is None else None
    keep_freed_memory()
    translator = Translator.from_pretrained(args.model, args.device, args.dtype)
    check_encoding_languages(args.encoding, translator.model.config.languages)
    translations = translator.translate(
        arrivals or read_lines(path, encoding),
        args.src_lang,
        args.tgt_lang,
        _pictures(args, translator, has_text) if args.image_list else None,
        confidence=True,
        chunk_lines=arrivals.sizes() if arrivals else CHUNK_LINES,
        num_beams=args.beams,
    )
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    lines, doubtful = 0, 0
    for found in tqdm(translations, total=total, unit="line", delay=2, disable=sys.stdout.isatty() or None):
        print(f"{found.text}\t{found.confidence:.3f}" if args.confidence else found.text, flush=True)
        lines, doubtful = lines + 1, doubtful + found.is_doubtful
    if doubtful:
        logger.warning(
            f"{doubtful:,} of {lines:,} lines are doubtful: the model may not know their words. See --confidence."
        )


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
