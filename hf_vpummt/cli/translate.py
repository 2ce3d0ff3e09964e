"""`vpummt translate`: one line out for each line in."""

import argparse
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..data.readers.lines import read_lines
from ..errors import InputError
from ..runtime.devices import keep_freed_memory
from ..translation.translator import CHUNK_LINES, Translator
from ..vision.names import without_caption_id
from ..vision.pictures import PictureFolder
from ..vision.store import FeatureStore, check_specs
from .options import add_device_option, add_encoding_option, check_picture_options, positive

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder or a Hub id")
    add("file", metavar="FILE", nargs="?", help="default: standard input")
    add("--from", dest="src_lang", metavar="LANG", help="default: the model's other language, or its first")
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
    # A file is read through first, so that a bad line stops the run before any output.
    total = sum(1 for _ in read_lines(path, args.encoding)) if path and Path(path).is_file() else None
    keep_freed_memory()
    translator = Translator.from_pretrained(args.model, args.device, args.dtype)
    images = _pictures(args, translator, total) if args.image_list else None
    is_typed = path is None and sys.stdin.isatty()
    translations = translator.translate(
        read_lines(path, args.encoding),
        args.src_lang,
        args.tgt_lang,
        images,
        confidence=True,
        chunk_lines=1 if is_typed else CHUNK_LINES,
        num_beams=args.beams,
    )
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    lines, doubtful = 0, 0
    for found in tqdm(translations, total=total, unit="line", delay=2, disable=sys.stdout.isatty() or None):
        print(f"{found.text}\t{found.confidence:.3f}" if args.confidence else found.text)
        lines, doubtful = lines + 1, doubtful + found.is_doubtful
    if doubtful:
        logger.warning(
            f"{doubtful:,} of {lines:,} lines are doubtful: the model may not know their words. See --confidence."
        )


def _pictures(args: argparse.Namespace, translator: Translator, total: int | None) -> Iterator[Any] | None:
    names = [without_caption_id(line.strip()) for line in read_lines(args.image_list, args.encoding)]
    if total is not None and (len(names) < total or any(names[total:])):
        raise InputError(
            f"{args.file} has {total:,} lines but {args.image_list} has {len(names):,}; "
            "give a name, or an empty line, for each"
        )
    if not translator.model.config.uses_pictures:
        logger.warning("This model was trained without pictures, so it does not use them.")
        return None
    find: Any
    if args.features:
        store = FeatureStore(args.features)
        check_specs(translator.model.config.feature_specs, store.specs, args.features)
        find, known = store.__getitem__, {name for name in names if name and name in store}
    else:
        find = PictureFolder(args.images).find
        known = {name for name in set(names) if name and find(name)}
    if missing := [name for name in dict.fromkeys(names) if name and name not in known]:
        place = args.images or args.features
        if not known:
            raise InputError(f"{place}: holds none of the pictures in {args.image_list}, such as {missing[0]}")
        logger.warning(
            f"{len(missing):,} pictures are not in {place}, so their lines go without: {', '.join(missing[:5])}"
        )
    return (find(name) if name in known else None for name in names)
