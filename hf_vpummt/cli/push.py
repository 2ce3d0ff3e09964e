"""`vpummt push`: a model's folder to the Hub."""

import argparse
import json
from pathlib import Path

from huggingface_hub import EvalResult

from ..errors import InputError
from ..hub.files import CONFIG, WEIGHTS, matching, read_settings
from ..hub.metadata import score
from ..hub.upload import upload_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a folder; its README.md becomes the model card")
    add("repo", metavar="REPO", help="such as owner/name")
    add("--public", action="store_true", help="make a new repository public, or push to one that is")
    add("--scores", metavar="DATASET=FILE", action="append", default=[], help="a results.json of `vpummt evaluate`")


def run(args: argparse.Namespace) -> None:
    """Upload the folder, and print the commit's address.

    Args:
        args: The parsed options.
    """
    _check_folder(args.model)
    scores = []
    for item in args.scores:
        dataset, _, path = item.rpartition("=")
        scores += _read_scores(Path(path), dataset or "test set", args.model)
    print(upload_folder(args.model, args.repo, private=not args.public, scores=scores))


def _check_folder(folder: Path) -> None:
    remedy = "name the --out folder of `vpummt train`"
    if not (folder / CONFIG).is_file() or not matching(folder, WEIGHTS):
        raise InputError(f"{folder}: holds no finished model; {remedy}")
    if read_settings(folder / CONFIG).get("model_type") != "vpummt":
        raise InputError(f"{folder}: holds another kind of model; {remedy}")
    for name in "tokenizer.json", "processor_config.json":
        if not (folder / name).is_file():
            raise InputError(f"{folder}: has no {name}; save the model's processor there too")


def _read_scores(path: Path, dataset: str, folder: Path) -> list[EvalResult]:
    """Those of the only model, or else of the one in `folder`."""
    try:
        results = json.loads(path.read_bytes())
        models = results["models"]
        for name, model in models.items():
            if len(models) == 1 or Path(model["model"]).resolve() == folder.resolve():
                direction = f"{model['from']}-{model['to']}"
                return [
                    score(direction, dataset, metric, found["value"], signature=found["signature"])
                    for metric, found in results["systems"][name].items()
                ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: not the results.json that `vpummt evaluate --out` writes") from None
    raise InputError(f"{path}: has no scores for {folder}; evaluate that model by itself")
