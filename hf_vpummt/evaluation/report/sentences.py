"""Sentence by sentence: the scores, the worst, and the words that were lost."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..metrics import bleu_of_sentence
from ..metrics.protocols import Protocol


def score_sentences(metric: str, score: Callable[[list[float]], float], statistics: np.ndarray) -> list[float | None]:
    """Each sentence's score, or None where there is nothing to judge, as in one without a pronoun.

    Args:
        metric: Its name.
        score: Its function of the counts.
        statistics: [sentences, counts].
    """
    values = map(bleu_of_sentence if metric == "bleu" else score, statistics.tolist())
    return [None if math.isnan(value) else value for value in values]


def worst_lines(scores: Sequence[float | None], references: Sequence[list[str]], count: int) -> list[int]:
    """The lines with the lowest scores, the lowest first. Perfect ones and those with no reference are left out.

    Args:
        scores: From 0 to 100, for each line.
        references: Each line's.
        count: How many at most.
    """
    judged = [
        (score, line)
        for line, score in enumerate(scores)
        if score is not None and any(map(str.strip, references[line]))
    ]
    return [line for score, line in sorted(judged)[:count] if not math.isclose(score, 100)]


def absent_words(translation: str, references: Sequence[str], protocol: Protocol) -> list[str]:
    """The words that every reference has and the translation lacks. Without a model, this is all that shows a loss.

    Args:
        translation: One sentence.
        references: Its references.
        protocol: How to cut them into words.
    """
    first, *others = map(protocol.words, references)
    absent = set(first).intersection(*others) - set(protocol.words(translation))
    return [word for word in dict.fromkeys(first) if word in absent and any(map(str.isalnum, word))]
