"""Does the confidence track quality, and do numbers and names pass through? The model must read English.

python training/faithfulness.py MODEL data/multi30k/val
"""

import argparse
import random
from pathlib import Path

import numpy as np
from sacrebleu import CHRF
from scipy.stats import spearmanr

from hf_vpummt import Translator
from hf_vpummt.data.corpus import read_parallel
from hf_vpummt.text.sentences import split_sentences

NUMBER_FRAMES = [
    "A player wearing number {} runs with the ball.",
    "A man is standing next to bus {}.",
    "{} people are walking down the street.",
    "A woman holds a sign that says {}.",
]
NAME_FRAMES = [
    "{} is playing the guitar.",
    "A man walks through {} at night.",
    "A woman in a {} shirt is smiling.",
    "A dog runs next to {}.",
]
NAMES = "Zbigniew Boston Maria Toyota Okafor Heidelberg Jennifer Nakamura Paris Smith"


def report_confidence(translator: Translator, test_set: str) -> None:
    """Print how well the confidence ranks translations, and how much it doubts legal text.

    Args:
        translator: Holds the model.
        test_set: The path of its translations, without the language's suffix.
    """
    languages = translator.model.config.languages
    for source, target in languages, languages[::-1]:
        pairs = read_parallel(f"{test_set}.{source}", f"{test_set}.{target}")
        found = list(translator.translate(pairs["first"], source, confidence=True))
        scores = np.array(
            [CHRF().sentence_score(a.text, [b]).score for a, b in zip(found, pairs["second"], strict=True)]
        )
        confidences = np.array([line.confidence for line in found])
        fifths = ", ".join(f"{part.mean():.0f}" for part in np.array_split(scores[confidences.argsort()], 5))
        print(f"{source}-{target}: Spearman {spearmanr(confidences, scores).statistic:.2f}; chrF by fifths {fifths}")
        print(f"{source}-{target}: {np.mean([line.is_doubtful for line in found]):.1%} of captions are doubtful")
    legal = split_sentences(" ".join((Path(__file__).parents[1] / "LICENSE").read_text(encoding="utf-8").split()))
    doubtful = [line.is_doubtful for line in translator.translate(legal, "en", confidence=True)]
    print(f"{sum(doubtful)} of the {len(legal)} sentences of the Apache licence are doubtful")


def report_copying(translator: Translator) -> None:
    """Print how many numbers and names come through in translations.

    Args:
        translator: Holds the model.
    """
    generator = random.Random(0)
    numbers = [str(generator.randrange(10, 10 ** generator.randint(2, 4))) for _ in range(25)]
    for kind, frames, items in ("numbers", NUMBER_FRAMES, numbers), ("names", NAME_FRAMES, NAMES.split()):
        found = translator.translate([frame.format(item) for frame in frames for item in items], "en")
        kept = [item in line.text for item, line in zip(items * len(frames), found, strict=True)]
        print(f"{sum(kept)} of {len(kept)} {kind} pass through")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("test_set", help="the files' path without the language's suffix")
    args = parser.parse_args()
    translator = Translator.from_pretrained(args.model)
    report_confidence(translator, args.test_set)
    report_copying(translator)
