"""Time to quality: how soon the default recipe reaches the final BLEU of an earlier commit's, on English-Uyghur val.

git worktree add ../earlier 3c977fc
python benchmarks/quality.py ../earlier data/multi30k --features features --earlier-features features-1

The earlier commit trains to its end. A checkpoint in mid-run has not had its learning rate lowered, so this one gets
whole runs of growing length instead, until the mean BLEU of both directions is as high. Neither is shown val's
pictures.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from processes import COMMAND, measure
from workload import bleu

from hf_vpummt.data.readers.lines import read_lines

DIRECTIONS = ("en", "ug"), ("ug", "en")
CHECKOUT = Path(__file__).parents[1]


class Result(NamedTuple):
    """Of one run."""

    minutes: float  # of the whole command
    scores: list[float]

    def __str__(self) -> str:
        return f"{self.minutes:.1f} minutes, BLEU {' / '.join(f'{score:.2f}' for score in self.scores)}"


def train(checkout: Path, data: Path, features: Path, minutes: float | None = None) -> Result:
    """Train and translate with a checkout's own commands, and score with ours.

    Args:
        checkout: Of this repository.
        data: What `vpummt prepare multi30k` wrote.
        features: A store of its pictures that the checkout can read.
        minutes: By default, the recipe's own length.
    """
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--mono={lang}={data / lang}.jsonl" for lang in DIRECTIONS[0]]
        options += [f"--features={features}", f"--out={folder}/model"]
        if minutes:
            options.append(f"--max-minutes={minutes}")
        usage = measure(*COMMAND, "train", *options, checkout=checkout)
        scores = []
        for source, target in DIRECTIONS:
            arguments = f"{folder}/model", data / f"val.{source}", "--from", source, "--to", target
            measure(*COMMAND, "translate", *arguments, checkout=checkout, output=f"{folder}/output")
            outputs, references = (list(read_lines(path)) for path in (f"{folder}/output", data / f"val.{target}"))
            scores.append(bleu(outputs, references, target))
    return Result(usage.seconds / 60, scores)


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("earlier", type=absolute, help="a checkout of the earlier commit")
    add("data", type=absolute, help="what `vpummt prepare multi30k` wrote")
    add("--features", type=absolute, required=True, help="a store of its pictures")
    add("--earlier-features", type=absolute, help="if the earlier commit cannot read that store: one that it extracted")
    add("--known", type=float, nargs=3, metavar=("MINUTES", "EN_UG", "UG_EN"), help="spares the earlier commit's run")
    add("--shares", type=float, nargs="+", default=[0.35, 0.48, 0.7, 1], help="of its time, to try in turn")
    args = parser.parse_args()

    if args.known:
        goal = Result(args.known[0], args.known[1:])
    else:
        goal = train(args.earlier, args.data, args.earlier_features or args.features)
    print(f"The earlier commit: {goal}", flush=True)
    for share in args.shares:
        result = train(CHECKOUT, args.data, args.features, share * goal.minutes)
        print(f"This one: {result}", flush=True)
        if mean(result.scores) >= mean(goal.scores):
            print(f"It is as good in {result.minutes / goal.minutes:.2f} of the time.")
            return
        if result.minutes < 0.9 * share * goal.minutes:  # The recipe ended first, so more time would repeat this run.
            break
    print("No run was as good.")


if __name__ == "__main__":
    main()
