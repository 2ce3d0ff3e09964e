"""The `vpummt` command. Each module here is one subcommand, with `add_arguments(parser)` and `run(args)`."""

import argparse
import gc
import importlib
import logging
import sys
from collections.abc import Sequence
from types import ModuleType

from .. import __version__
from ..errors import InputError

COMMANDS = {
    "demo": "train on a small synthetic corpus and show its translations",
    "prepare": "build unpaired halves and evaluation sets from public data",
    "extract": "turn a folder of pictures into a feature store",
    "check": "say whether the data will do, what to expect and what would help",
    "lexicon": "induce a dictionary from unpaired captions, as a table or a page with pictures",
    "train": "train a translator",
    "ask": "write a sheet of the words and sentences most worth a speaker's time",
    "translate": "translate a file or standard input, line by line",
    "score": "score translations against references",
    "evaluate": "score models, test whether pictures matter and write a report",
    "export": "write a model that runs offline: for CTranslate2, or with its vision backbone",
    "push": "upload a model to the Hugging Face Hub",
    "serve": "open a page to try a model in the browser",
    "human": "export a blinded sheet for human raters, or summarise filled ones",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return its exit status.

    Args:
        argv: The words after `vpummt`. By default, the process's own.
    """
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="vpummt", description="Learn to translate with pictures as the bridge.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:  # Import only the chosen command: torch takes seconds.
            command = _import(f"{__name__}.{name}")
            command.add_arguments(subparser)
    args = parser.parse_args(argv)

    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_vpummt").setLevel(logging.INFO)
    if "transformers" in sys.modules:
        sys.modules["transformers"].logging.disable_progress_bar()  # one for every load and save
    try:
        command.run(args)
    except BrokenPipeError:  # as under `head`
        return 141
    except (InputError, OSError) as error:
        print(f"vpummt {args.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _import(name: str) -> ModuleType:
    """Torch and transformers make many lasting objects. Searching them for garbage takes over a second."""
    if name not in sys.modules:
        gc.disable()
        importlib.import_module(name)
        gc.freeze()
        gc.enable()
    return sys.modules[name]
