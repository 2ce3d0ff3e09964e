"""`vpummt export`: a model in a folder that works offline."""

import argparse
import importlib.util
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..export.backbones import write_with_backbones
from ..hub.files import README
from ..hub.origin import Origin
from ..hub.saving import add_documents
from ..runtime.atomic import check_output, write_atomically
from ..runtime.saved_files import saved_files
from ..translation.loading import load_for_translating
from ..translation.translator import Translator
from .options import add_overwrite_option

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder or Hub id of a model, or of an adapter for one")
    add("--out", type=Path, required=True, metavar="DIR", help="for a CTranslate2 model, which takes text only")
    add("--with-backbone", action="store_true", help="write a Transformers model that takes pictures offline instead")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    """Write the folder. Nothing in it changes until every file is made and may be written.

    Args:
        args: The parsed options.
    """
    if not args.with_backbone and not importlib.util.find_spec("ctranslate2"):
        raise InputError("this needs CTranslate2; run: pip install 'hf-vpummt[export]'")
    inputs = saved_files(args.model)
    check_output(args.out / README, args.overwrite, inputs)
    with TemporaryDirectory() as staging:
        _export(args.model, Path(staging), args.with_backbone)
        files = {args.out / path.relative_to(staging): path for path in Path(staging).rglob("*") if path.is_file()}
        for target in files:
            check_output(target, args.overwrite, inputs)
        for target, path in files.items():
            write_atomically(target, path.read_bytes())
    logger.info("Wrote %s. Its %s says how to use it.", args.out, README)


def _export(source: str, folder: Path, with_backbone: bool) -> None:
    model, processor = load_for_translating(source, "cpu", "auto")
    # An adapter may have a licence of its own, beside its base's.
    own = {name: content for name, content in Origin.find(source, {}).documents().items() if name != README}
    if with_backbone:
        add_documents(own, folder)
        write_with_backbones(model, processor, folder)
    else:
        from ..export.text_only import write_for_ctranslate2  # CTranslate2 is optional.

        documents = model.origin.documents() if model.origin else {}
        write_for_ctranslate2(Translator(model, processor), documents | own, folder)
