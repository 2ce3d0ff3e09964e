"""Train and score each row of a table, and print the table. Run it again to resume.

python training/grid.py training/grids/unsupervised.yaml --data data/multi30k --images flickr30k --out runs
"""

import argparse
import json
import logging
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hf_vpummt import InputError, Translator, VPUMMTTrainer, VPUMMTTrainingArguments
from hf_vpummt.data.corpus import read_corpus, read_parallel
from hf_vpummt.evaluation.scores import Scorer
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.trainer.recipe_files import read_yaml
from hf_vpummt.vision.store import FeatureStore


@dataclass
class Row:
    """A grid file gives `rows` by name, and under `all` the settings that they share.

    Args:
        languages: The two codes.
        minutes: How long it trains.
        recipe: Changes to the default recipe, or to its own `base`.
        seed: The run's.
        pictures: Whether it sees them.
        backbone: As `vpummt extract` takes it.
        ground: The language that a picture-and-text model vouches for.
        mono, parallel: How many captions of each language, or pairs; True for all and False for none.
        comparable: Whether it has the comparable captions.
        files: For any language, the path of its corpus from the data folder, without `.jsonl`.
        pictured_only: Languages that keep only the captions whose picture is in `--features`.
    """

    languages: list[str]
    minutes: float
    recipe: dict[str, Any] = field(default_factory=dict)
    seed: int = 42
    pictures: bool = True
    backbone: list[str] | None = None
    ground: str | None = None
    mono: int | bool = True
    parallel: int | bool = False
    comparable: bool = False
    files: dict[str, str] = field(default_factory=dict)
    pictured_only: list[str] = field(default_factory=list)

    def corpora(self, data: Path, features: str | None = None) -> dict[str, Any]:
        """The trainer's corpus arguments.

        Args:
            data: A folder made by `vpummt prepare`.
            features: The feature store.
        """
        corpora = {}
        if self.mono:
            halves = {lang: read_corpus(data / f"{self.files.get(lang, lang)}.jsonl") for lang in self.languages}
            for lang in self.pictured_only:
                halves[lang] = _pictured(halves[lang], features)
            corpora["train_dataset"] = {lang: _some(half, self.mono) for lang, half in halves.items()}
        if self.parallel:
            first, second = (data / f"parallel/train.{lang}" for lang in self.languages)
            pairs = _some(read_parallel(first, second), self.parallel)
            sides = zip(self.languages, ("first", "second"), strict=True)
            corpora["parallel"] = {lang: pairs.rename_column(side, "text") for lang, side in sides}
        if self.comparable:
            corpora["comparable"] = {lang: data / f"comparable/{lang}.jsonl" for lang in self.languages}
        return corpora


def read_grid(path: Path) -> dict[str, Row]:
    """A grid's rows, by name.

    Args:
        path: Its YAML file.
    """
    grid = read_yaml(path)
    rows = {}
    for name, own in grid["rows"].items():
        recipe = {"base": "default"} | grid["all"].get("recipe", {}) | own.get("recipe", {})
        rows[name] = Row(**grid["all"] | own | {"recipe": recipe})
    return rows


def _some(dataset: Any, count: int | bool) -> Any:
    return dataset if count is True else dataset.shuffle(seed=0).take(count)


def _pictured(dataset: Any, features: str | None) -> Any:
    if not features:
        raise InputError("this row keeps the captions that have a picture; give their store as --features")
    store = FeatureStore(features)
    return dataset.select([row for row, name in enumerate(dataset["image"]) if name in store])


def train(row: Row, out: Path, args: argparse.Namespace) -> None:
    """Train one row, or resume it.

    Args:
        row: What to train.
        out: The model's folder.
        args: The script's options.
    """
    features = args.grounded_features if row.ground else args.features
    pictures = {"features": features} if features and not row.backbone else {"images": args.images}
    settings = {
        "recipe": row.recipe,
        "max_minutes": args.minutes or row.minutes,
        "max_steps": args.steps,
        "seed": row.seed,
    }
    arguments = VPUMMTTrainingArguments(output_dir=str(out), **settings)
    VPUMMTTrainer(
        args=arguments,
        backbone=row.backbone,
        ground=row.ground,
        **row.corpora(args.data, args.features),
        **pictures if row.pictures else {},
    ).train()


def score(row: Row, out: Path, test_set: Path) -> dict[str, dict[str, float]]:
    """For each direction, BLEU and RIBES under the paper's protocol. The test sentences come without pictures.

    Args:
        row: What was trained.
        out: The model's folder.
        test_set: The path of its translations, without the language's suffix.
    """
    translator = Translator.from_pretrained(out)
    scores = {}
    for source, target in row.languages, row.languages[::-1]:
        pairs = read_parallel(f"{test_set}.{source}", f"{test_set}.{target}")
        outputs = [found.text for found in translator.translate(pairs["first"], source, target)]
        found = Scorer(target, ["bleu", "ribes"], "paper", resamples=0).score({"row": outputs}, list(pairs["second"]))
        scores[f"{source}-{target}"] = {metric: result.value for metric, result in found["row"].items()}
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("grid", type=Path)
    add("--data", type=Path, required=True, help="a folder made by `vpummt prepare`")
    add("--out", type=Path, required=True, help="gets a model for each row")
    add("--images", help="the folder of pictures")
    add("--features", help="their store, which saves extracting them for each row")
    add("--grounded-features", help="a store from SigLIP, for grounded rows")
    add("--test-set", default="val", help="such as test2016 (default: %(default)s)")
    add("--rows", nargs="+", help="default: all")
    add("--minutes", type=float, help="for each row, in place of the grid's")
    add("--steps", type=int, default=-1, help="for each row, in place of the recipe's epochs")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_vpummt").setLevel(logging.INFO)

    grid = read_grid(args.grid)
    if unknown := set(args.rows or ()) - grid.keys():
        parser.error(f"no row is called {unknown.pop()}; choose from {', '.join(grid)}")
    table = [["Row", "Direction", "BLEU", "RIBES", "Steps", "Minutes"]]
    for name in args.rows or grid:
        row = grid[name]
        out = args.out / args.grid.stem / name
        if not (out / "config.json").exists():
            train(row, out, args)
        summary = json.loads((out / "config.json").read_bytes())["training_summary"]
        for direction, scores in score(row, out, args.data / args.test_set).items():
            figures = [f"{value:.1f}" for value in scores.values()]
            table.append([name, direction, *figures, str(summary["steps"]), str(summary["minutes"])])
    print(align_columns(table))


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
