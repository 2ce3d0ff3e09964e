"""Options that several subcommands share."""

import argparse
import re
from pathlib import Path

from ..errors import InputError

_NEXT_LANGUAGE = re.compile(r",(?=[\w-]+=)")


def count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number of {least} or more, not {text!r}")
    return int(text)


def positive(text: str) -> int:
    return count(text, least=1)


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the text files (default: utf-8)")


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu, cuda:1 or mps (default: a GPU if there is one)")


def check_picture_options(image_list: Path | None, folder: Path | None) -> None:
    if image_list and not folder:
        raise InputError("--image-list names pictures, but nothing says where they are; add --images DIR")
    if folder and not image_list:
        raise InputError(f"nothing says which picture of {folder} goes with which line; add --image-list FILE")


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--mono", metavar="LANG=FILE", action="append", help="one language's captions; give it for both")
    add("--parallel", metavar="en=FILE,ug=FILE", action="append", help="translations, paired by line")
    add("--comparable", metavar="en=FILE,de=FILE", action="append", help="captions of the same pictures")
    add("--word-list", metavar="FILE", help="known translations: two words a line, with a tab between them")
    add_encoding_option(parser)
    add("--backbone", metavar="ID[:OPTIONS]", action="append", help="for --images, as in `vpummt extract`")
    pictures = parser.add_mutually_exclusive_group()
    pictures.add_argument("--images", metavar="DIR", help="the pictures that the captions name")
    pictures.add_argument("--features", metavar="DIR", help="or their feature store")


def by_language(values: list[str] | None) -> dict[str, str]:
    files: dict[str, str] = {}
    for item in (item for value in values or [] for item in _NEXT_LANGUAGE.split(value)):
        code, _, path = item.partition("=")
        if not code or not path:
            raise InputError(f"{item}: give the language with the file, as in en={item.strip('=')}")
        if code in files:
            raise InputError(f"{code} is given twice, as {files[code]} and {path}; give one file for each language")
        files[code] = path
    return files
