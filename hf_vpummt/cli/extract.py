"""`vpummt extract`: pictures, or features computed elsewhere, to a feature store."""

import argparse
import logging
from pathlib import Path

from ..data.readers.pairing import read_picture_list
from ..errors import InputError
from ..vision import importing
from ..vision.backbones import DEFAULT_BACKBONE, feature_specs
from ..vision.extraction import extract_features
from ..vision.names import PICTURE_SUFFIXES
from ..vision.pictures import list_files
from ..vision.store import FeatureStore
from .options import add_device_option

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options.

    Args:
        parser: This subcommand's parser.
    """
    add = parser.add_argument
    add("source", metavar="PICTURES", type=Path, help="a folder of pictures or of .pkl detections, or a .npy or .npz")
    add("--out", metavar="FEATURES", type=Path, required=True, help="the store to create or bring up to date")
    add(
        "--backbone",
        metavar="ID[@REVISION][:OPTIONS]",
        action="append",
        help=f"a Hub id or folder, such as microsoft/resnet-50:grid=7; repeat to combine (default: {DEFAULT_BACKBONE})",
    )
    add("--image-list", metavar="FILE", help="one name a line: the pictures to extract, or the rows of an array")
    add("--encoding", default="utf-8", help="of the list (default: %(default)s)")
    add_device_option(parser)
    add = parser.add_argument_group("importing features").add_argument
    add("--kind", choices=["region", "grid", "global"], help="what an array holds (default: judged by its shape)")
    add("--regions", type=int, default=importing.REGIONS, help="detections to keep (default: %(default)s)")
    add("--num-labels", type=int, default=importing.OPEN_IMAGES_LABELS, help="detector classes (default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    """Create the store, or bring it up to date.

    Args:
        args: The values of the options.
    """
    store = _build_store(args)
    logger.info(f"{args.out} holds the features of {len(store):,} pictures")


def _build_store(args: argparse.Namespace) -> FeatureStore:
    names = None
    if args.image_list:
        names = read_picture_list(args.image_list, args.encoding)
        while names and not names[-1]:
            names.pop()
    is_array = args.source.suffix.lower() in importing.ARRAY_SUFFIXES
    if not is_array and not _holds_only_detections(args.source):
        specs = args.backbone and feature_specs(args.backbone)
        return extract_features(args.source, args.out, specs, names, args.device)
    if args.backbone:
        raise InputError(f"{args.source}: holds features already; leave out --backbone")
    if not is_array:
        if args.regions < 1:
            raise InputError("--regions must be at least 1")
        return importing.import_detections(args.source, args.out, args.regions, args.num_labels)
    if names is None:
        raise InputError(f"{args.source}: name the picture of each row with --image-list")
    return importing.import_array(args.source, names, args.out, args.kind)


def _holds_only_detections(folder: Path) -> bool:
    return not any(list_files(folder, PICTURE_SUFFIXES)) and any(list_files(folder, importing.PICKLE_SUFFIXES))
