"""Train and score each row of a table, and print the table. Run it again to resume.

python training/grid.py training/grids/unsupervised.yaml --data data/multi30k --images flickr30k --out runs
"""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from hf_vpummt import InputError, Translator, VPUMMTTrainer, VPUMMTTrainingArguments
from hf_vpummt.data.corpus import read_corpus, read_parallel
from hf_vpummt.evaluation.scores import Scorer
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.trainer.recipe_files import read_yaml
from hf_vpummt.vision.pictures import PictureFolder
from hf_vpummt.vision.store import FeatureStore

USUAL_SEED = 42


@dataclass
class Row:
    """A grid file gives `rows` by name, and under `all` the settings that they share.

    Args:
        languages: The two codes.
        minutes: How long it trains.
        recipe: Changes to the default recipe, or to its own `base`.
        steps: Its length, in place of the recipe's epochs.
        seeds: A run is made with each. The table gives their mean and standard deviation.
        scores_pictures: Also give the chrF that the pictured test lines gain from their pictures.
        pictures: Whether it sees them.
        backbone: As `vpummt extract` takes it.
        ground: The language that a picture-and-text model vouches for.
        mono, parallel: How many captions of each language, or pairs; True for all and False for none.
        fewer: For any language, how many captions it has in place of `mono`.
        comparable: Whether it has the comparable captions.
        files: For any language, the path of its corpus from the data folder, without `.jsonl`.
        pictured_only: Languages that keep only the captions whose picture is in `--features`.
    """

    languages: list[str]
    minutes: float
    recipe: dict[str, Any] = field(default_factory=dict)
    steps: int = -1
    seeds: Sequence[int] = (USUAL_SEED,)
    scores_pictures: bool = False
    pictures: bool = True
    backbone: list[str] | None = None
    ground: str | None = None
    mono: int | bool = True
    fewer: dict[str, int] = field(default_factory=dict)
    parallel: int | bool = False
    comparable: bool = False
    files: dict[str, str] = field(default_factory=dict)
    pictured_only: list[str] = field(default_factory=list)

    def store(self, args: argparse.Namespace) -> str | None:
        """The feature store that serves this row, if one does.

        Args:
            args: The script's options.
        """
        if self.backbone:
            return None
        return args.grounded_features if self.ground else args.features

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
            corpora["train_dataset"] = {
                lang: _some(half, self.fewer.get(lang, self.mono)) for lang, half in halves.items()
            }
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


def train(row: Row, seed: int, out: Path, args: argparse.Namespace) -> None:
    """Train one run of a row, or resume it.

    Args:
        row: What to train.
        seed: The run's.
        out: The model's folder.
        args: The script's options.
    """
    features = row.store(args)
    pictures = {"features": features} if features else {"images": args.images}
    arguments = VPUMMTTrainingArguments(
        output_dir=str(out),
        recipe=row.recipe,
        max_minutes=args.minutes or row.minutes,
        max_steps=args.steps or row.steps,
        seed=seed,
    )
    VPUMMTTrainer(
        args=arguments,
        backbone=row.backbone,
        ground=row.ground,
        **row.corpora(args.data, args.features),
        **pictures if row.pictures else {},
    ).train()


def score(row: Row, out: Path, args: argparse.Namespace) -> dict[str, dict[str, float]]:
    """For each direction, its figures under the paper's protocol. BLEU and RIBES are without pictures.

    Args:
        row: What was trained.
        out: The model's folder.
        args: The script's options.
    """
    translator = Translator.from_pretrained(out)
    summary = translator.model.config.training_summary
    test_set = args.data / args.test_set
    pictures = _test_pictures(row, translator, test_set, args) if row.scores_pictures else {}
    figures = {}
    for source, target in row.languages, row.languages[::-1]:
        pairs = read_parallel(f"{test_set}.{source}", f"{test_set}.{target}")
        outputs = [found.text for found in translator.translate(pairs["first"], source, target)]
        own = _scores(outputs, list(pairs["second"]), target, ["bleu", "ribes"])
        if pictures:
            lines = pairs.select(pictures)
            seeing = translator.translate(lines["first"], source, target, images=pictures.values())
            references = list(lines["second"])
            blind = _scores([outputs[line] for line in pictures], references, target, ["chrf"])["CHRF"]
            own["chrF gained"] = _scores([found.text for found in seeing], references, target, ["chrf"])["CHRF"] - blind
        figures[f"{source}-{target}"] = own | {"Steps": summary["steps"], "Minutes": summary["minutes"]}
    return figures


def _scores(outputs: list[str], references: list[str], lang: str, metrics: list[str]) -> dict[str, float]:
    found = Scorer(lang, metrics, "paper", resamples=0).score({"row": outputs}, references)
    return {metric.upper(): result.value for metric, result in found["row"].items()}


def _test_pictures(row: Row, translator: Translator, test_set: Path, args: argparse.Namespace) -> dict[int, Any]:
    """The features of each line that has a picture."""
    names = dict(enumerate(Path(f"{test_set}.images").read_text().splitlines()))
    if features := row.store(args):
        store = FeatureStore(features)
        return {line: store[name] for line, name in names.items() if name and name in store}
    folder = PictureFolder(args.images)
    files = {line: folder.find(name) for line, name in names.items() if name and name in folder}
    return dict(zip(files, translator.processor.encode_pictures(list(files.values())), strict=True))


def _mean_and_spread(values: list[float]) -> str:
    mean = f"{fmean(values):.1f}".removesuffix(".0" if all(isinstance(value, int) for value in values) else "")
    return f"{mean} ± {stdev(values):.1f}" if len(set(values)) > 1 else mean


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
    add("--steps", type=int, help="for each row, in place of the recipe's epochs")
    add("--seeds", type=int, nargs="+", help="for each row, in place of the grid's")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_vpummt").setLevel(logging.INFO)

    grid = read_grid(args.grid)
    if unknown := set(args.rows or ()) - grid.keys():
        parser.error(f"no row is called {unknown.pop()}; choose from {', '.join(grid)}")
    table = []
    for name in args.rows or grid:
        row = grid[name]
        runs = []
        for seed in args.seeds or row.seeds:
            out = args.out / args.grid.stem / (name if seed == USUAL_SEED else f"{name}-seed-{seed}")
            if not (out / "config.json").exists():
                train(row, seed, out, args)
            runs.append(score(row, out, args))
        for direction, columns in runs[0].items():
            cells = {column: _mean_and_spread([run[direction][column] for run in runs]) for column in columns}
            table.append({"Row": name, "Direction": direction} | cells)
    headings = list(dict.fromkeys(heading for cells in table for heading in cells))
    print(align_columns([headings, *([cells.get(heading, "") for heading in headings] for cells in table)]))


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
