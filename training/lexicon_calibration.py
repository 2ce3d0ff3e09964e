"""Fit the dictionary's probabilities on two pairs of languages, and judge them on those and on two others.

python training/lexicon_calibration.py --data data/multi30k --task2 data/task2 --features features --cache evidence

The tables are for the weights in hf_vpummt/lexicon/calibration.py. Newly fitted weights are printed after them.
With `--kind grounded` or `--kind one-language`, the features must be SigLIP's.
"""

import argparse
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from lexicon_accuracy import right_matches
from torch import Tensor

from hf_vpummt.data.corpora import Corpora
from hf_vpummt.data.corpus import read_parallel
from hf_vpummt.dictionary.entries import SURE
from hf_vpummt.lexicon.calibration import SHORTLIST, WEIGHTS, CalibratedLexicon, Evidence
from hf_vpummt.lexicon.stability import COMPARED_STEMS, agreement, sample, subset

SIZES = 60, 500, 3_500, 14_500
BINS = 0, 0.1, 0.3, 0.5, 0.7, 0.9, 1
RIDGE = 0.01


class Setting(NamedTuple):
    files: tuple[str, ...]  # each named by its language's code, up to any dash
    captions: int
    pictured: str = "a quarter"  # or "all" or "none"


class Judged(NamedTuple):
    """One direction of one lexicon. Tensors are [stems, shortlist]."""

    evidence: Evidence
    is_right: Tensor
    is_word: Tensor
    agreement: float  # of the two halves


def settings(pairs: list[tuple[str, ...]], others: list[tuple[int, str]]) -> list[Setting]:
    amounts = [(size, "a quarter") for size in SIZES] + others
    return [Setting(files, *amount) for files, amount in product(pairs, amounts)]


# For each kind of run: the settings that the weights are fitted on, and those that only test them.
KINDS = {
    "strict": (
        settings([("en", "ug"), ("en", "de")], [(500, "all"), (1_500, "none"), (3_500, "none")]),
        settings([("zh", "ug"), ("en", "de-independent")], [(500, "all"), (3_500, "none")]),
    ),
    "grounded": ([], settings([("en", "ug")], [])),
    "one-language": (settings([("ug",)], []), settings([("de",)], [])),
}


class Judge:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args

    def __call__(self, setting: Setting) -> list[Judged]:
        path = self.args.cache / f"{self.args.kind} {' '.join(setting.files)} {setting.captions} {setting.pictured}.pt"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.save(list(self.judge(setting)), path)
        with torch.serialization.safe_globals([Judged, Evidence]):
            return torch.load(path)

    def judge(self, setting: Setting) -> Iterator[Judged]:
        corpora = read(setting.files, self.args.data, self.args.task2, self.args.features, self.args.kind)
        if setting.pictured == "all":
            corpora = subset(corpora, [np.array(list(map(bool, side.images)), bool) for side in corpora.train])
        corpora = sample(corpora, setting.captions)
        if setting.pictured == "none":
            corpora.store = None
        lexicon = CalibratedLexicon.induce(corpora)
        is_right = right_matches(lexicon.whole, translations(self.args.data, *corpora.languages))
        yield judged(lexicon, is_right)
        if not corpora.has_one_language:
            yield judged(lexicon.flipped(), is_right.T)


@cache
def read(files: tuple[str, ...], data: Path, task2: Path, features: Path, kind: str) -> Corpora:
    mono = {name.partition("-")[0]: (task2 if "-" in name else data) / f"{name}.jsonl" for name in files}
    corpora = Corpora(mono, ground=None if kind == "strict" else "en")
    corpora.attach_pictures(None, features, data, None)
    return corpora


@cache
def translations(data: Path, first: str, second: str) -> list[list[str]]:
    pairs = read_parallel(data / f"parallel/train.{first}", data / f"parallel/train.{second}").to_dict()
    return [pairs["first"], pairs["second"]]


def judged(lexicon: CalibratedLexicon, is_right: Tensor) -> Judged:
    stems = lexicon.best_matches(SHORTLIST)
    first, second = (
        torch.tensor([word[0].isalnum() for word in side.headwords])
        for side in (lexicon.whole.first, lexicon.whole.second)
    )
    is_word = first[:, None] & second[stems]
    return Judged(lexicon.evidence(stems), is_right.gather(1, stems), is_word, agreement(*lexicon.halves))


def entries(run: Judged) -> tuple[Tensor, Tensor]:
    """The probability of each entry that `vpummt lexicon` prints, and whether it is right."""
    probabilities, best = run.evidence.probabilities().max(1, keepdim=True)
    is_word = run.is_word.gather(1, best)
    return probabilities[is_word], run.is_right.gather(1, best)[is_word]


def column(runs: list[Judged], name: str) -> Tensor:
    return torch.cat([run.evidence.features[name][run.is_word] for run in runs]).double()


def fit(runs: list[Judged], names: list[str]) -> dict[str, float]:
    """These weights, by Newton's method. A run counts by the root of its size, so that small ones are not drowned."""
    inputs = torch.stack([column(runs, name) for name in names], -1)
    fixed = sum(weight * column(runs, name) for name, weight in WEIGHTS.items() if name not in names)
    targets = torch.cat([run.is_right[run.is_word] for run in runs]).double()
    shares = torch.cat([run.is_word.sum().rsqrt().expand(int(run.is_word.sum())) for run in runs]).double()
    weights = torch.zeros(len(names)).double()
    for _ in range(20):
        chances = (fixed + inputs @ weights).sigmoid()
        curvature = inputs.T * shares * chances * (1 - chances) @ inputs + RIDGE * torch.eye(len(names))
        weights += torch.linalg.solve(curvature, inputs.T @ (shares * (targets - chances)) - RIDGE * weights)
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True)}


def print_runs(runs: Mapping[Setting, list[Judged]]) -> None:
    print(f"| Corpora | Captions | Pictured | Right at {SURE} or more | Surest wrong | Halves agree | Top right |")
    print("|---" * 7 + "|")
    for setting, directions in runs.items():
        columns = zip(*(cells(run) for run in directions), strict=True)
        results = " | ".join(map(" / ".join, columns))
        print(f"| {', '.join(setting.files)} | {setting.captions:,} | {setting.pictured} | {results} |")


def cells(run: Judged) -> list[str]:
    probabilities, is_right = entries(run)
    sure = is_right[probabilities >= SURE]
    shares = (probabilities * ~is_right).max(), run.agreement, is_right[:COMPARED_STEMS].float().mean()
    return [f"{sure.sum()} of {len(sure)}", *(f"{share:.2f}" for share in shares)]


def print_bins(runs: list[Judged]) -> None:
    probabilities, is_right = map(torch.cat, zip(*(entries(run) for run in runs), strict=True))
    print("| Probability | Entries | Mean probability | Right |\n|---|---|---|---|")
    for low, high in pairwise(BINS):
        inside = (probabilities >= low) & (probabilities < high)
        means = f"{probabilities[inside].mean():.2f} | {is_right[inside].float().mean():.2f}"
        print(f"| {low} to {high} | {inside.sum():,} | {means} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder made by `vpummt prepare multi30k`")
    parser.add_argument("--task2", type=Path, required=True, help="one made by `vpummt prepare task2`")
    parser.add_argument("--features", type=Path, required=True, help="the pictures' store")
    parser.add_argument("--cache", type=Path, required=True, help="keeps the evidence; empty it if the lexicon changes")
    parser.add_argument("--kind", choices=KINDS, default="strict")
    args = parser.parse_args()

    judge = Judge(args)
    fitted, held_out = ({setting: judge(setting) for setting in group} for group in KINDS[args.kind])
    print_runs(fitted | held_out)
    print("\nThe runs that were not fitted on:")
    print_bins([run for runs in held_out.values() for run in runs])
    if fitted:
        names = [name for name in WEIGHTS if (name == "one language") == (args.kind == "one-language")]
        print(f"\nFitted weights: {fit([run for runs in fitted.values() for run in runs], names)}")


if __name__ == "__main__":
    main()
