"""`vpummt serve`: a page and an HTTP API for one model."""

import argparse
import importlib.util

from ..data.readers.lines import read_lines
from ..errors import InputError
from ..translation.translator import Translator
from .options import add_device_option, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder or a Hub id")
    add("--host", default="127.0.0.1", help="default: %(default)s, this machine only. The page has no login")
    add("--port", type=positive, help="default: the first free one from 7860")
    add("--examples", metavar="FILE", help="sentences to offer, one a line (default: those of the model's card)")
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    """Serve until interrupted.

    Args:
        args: The parsed options.
    """
    if not importlib.util.find_spec("gradio"):
        raise InputError("the page needs Gradio; install the `serve` extra, or run: pip install 'gradio>=6,<7'")
    from ..translation.page import build_page

    examples = [line.strip() for line in read_lines(args.examples) if line.strip()] if args.examples else []
    page = build_page(Translator.from_pretrained(args.model, args.device), examples)
    _, address, _ = page.launch(server_name=args.host, server_port=args.port, prevent_thread_lock=True, quiet=True)
    print(f"The page is at {address}  Press Ctrl+C to stop it.", flush=True)
    page.block_thread()
