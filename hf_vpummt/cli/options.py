"""Options that several subcommands share."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError

_NEXT_LANGUAGE = re.compile(r",\s*(?=[\w-]+=)")
_WITH_LANGUAGE = re.compile(r"([\w-]+)=(.+)", re.DOTALL)


def count(text: str, least: int = 0) -> int:
    """An argument type for whole numbers.

    Args:
        text: What was typed.
        least: The lowest value allowed.
    """
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number of {least} or more, not {text!r}")
    return int(text)


def positive(text: str) -> int:
    """An argument type for whole numbers from 1.

    Args:
        text: What was typed.
    """
    return count(text, least=1)


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    """Add `--encoding`, whose value `encoding_of` turns into one file's encoding.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument(
        "--encoding",
        metavar="[LANG=]NAME",
        default="utf-8",
        action=_JoinWithCommas,
        help="of the text files, or of one language's, as in de=cp1252; may be repeated (default: utf-8)",
    )


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add `--device`.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("--device", help="such as cpu, cuda:1 or mps (default: a GPU if there is one)")


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    """Add `--overwrite`, whose value goes to `check_output`.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("--overwrite", action="store_true", help="replace output files that exist already")


def check_picture_options(image_list: Path | None, folder: Path | None) -> None:
    """Refuse a picture list without pictures, and pictures without a list.

    Args:
        image_list: The value of `--image-list`.
        folder: The value of `--images` or `--features`.
    """
    if image_list and not folder:
        raise InputError("--image-list names pictures, but nothing says where they are; add --images DIR")
    if folder and not image_list:
        raise InputError(f"nothing says which picture of {folder} goes with which line; add --image-list FILE")


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that name training text and its pictures.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("--mono", metavar="LANG=FILE", action="append", help="one language's captions; repeat for each file of both")
    add(
        "--parallel",
        metavar="SHEET|en=FILE,ug=FILE",
        action="append",
        help="translations: a table with a column for each language, or two files paired by line",
    )
    add("--comparable", metavar="en=FILE,de=FILE", action="append", help="captions of the same pictures")
    add("--word-list", metavar="SHEET", help="known translations of words: a table, or two words a line")
    add_encoding_option(parser)
    add("--backbone", metavar="ID[:OPTIONS]", action="append", help="for --images, as in `vpummt extract`")
    add("--ground", metavar="LANG", help="let a picture-and-text model vouch for this language's words, usually en")
    pictures = parser.add_mutually_exclusive_group()
    pictures.add_argument("--images", metavar="DIR", help="the pictures that the captions name")
    pictures.add_argument("--features", metavar="DIR", help="or their feature store")


def by_language(values: list[str] | None) -> dict[str, list[str]]:
    """Each language's files, in the order given.

    Args:
        values: Each use of an option such as `--mono`: `LANG=FILE`, or several with commas between them.
    """
    files: dict[str, list[str]] = {}
    for item in _items(values):
        named = _WITH_LANGUAGE.fullmatch(item)
        if not named:
            raise InputError(f"{item}: give the language with the file, as in en={item.strip('=')}")
        files.setdefault(named[1], []).append(named[2])
    return files


def parallel_sources(values: list[str] | None) -> list[str | dict[str, list[str]]]:
    """Translations, as `Corpora` takes them.

    Args:
        values: Each use of `--parallel` or `--validation`: a sheet, or files as for `by_language`.
    """
    sheets = [item for item in _items(values) if not _WITH_LANGUAGE.fullmatch(item)]
    files = by_language([item for item in _items(values) if item not in sheets])
    return [files, *sheets] if files else [*sheets]


def corpus_files(args: argparse.Namespace) -> list[str]:
    """Every file that the corpus options name, for `check_output`.

    Args:
        args: The values of the options of `add_corpus_options`.
    """
    items = _items([*(args.mono or []), *(args.parallel or []), *(args.comparable or [])])
    files = [named[2] if (named := _WITH_LANGUAGE.fullmatch(item)) else item for item in items]
    return [*files, args.word_list] if args.word_list else files


def _items(values: list[str] | None) -> Iterator[str]:
    for value in values or []:
        yield from _NEXT_LANGUAGE.split(value)


class _JoinWithCommas(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, value if earlier == self.default else f"{earlier},{value}")
