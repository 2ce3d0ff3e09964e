"""Where systems differ (section 6.2 of the paper): sentences grouped by their BLEU and by their length."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..metrics import bleu_of_sentence, build_metric
from ..metrics.protocols import Protocol

# Each edge opens a bucket.
BLEU_EDGES = range(10, 100, 10)
LENGTH_EDGES = (10, 15, 20, 30)
LENGTH_GAP_EDGES = (-5, -2, 0, 1, 3, 6)


class Buckets(NamedTuple):
    """One way to group the sentences.

    Args:
        title: What is grouped by what.
        labels: One for each bucket.
        values: For each system, one for each bucket.
    """

    title: str
    labels: list[str]
    values: dict[str, list[float]]


def bucket_systems(
    systems: Mapping[str, Sequence[str]], references: list[list[str]], protocol: Protocol
) -> dict[str, Buckets]:
    """Count sentences by their BLEU and by their length against the reference's, and score them by length.

    Args:
        systems: Each system's translations, by its name.
        references: A list for each sentence.
        protocol: How to cut them into words.
    """
    bleu = build_metric("bleu", protocol)
    lengths = np.array([len(protocol.words(texts[0])) for texts in references])
    length_buckets = np.digitize(lengths, LENGTH_EDGES)
    filled, sizes = np.unique(length_buckets, return_counts=True)

    by_bleu = {}
    by_length = {}
    by_gap = {}
    for system, hypotheses in systems.items():
        statistics = bleu.statistics(hypotheses, references)
        by_bleu[system] = _histogram(np.round(list(map(bleu_of_sentence, statistics.tolist())), 6), BLEU_EDGES)
        by_length[system] = [bleu.score(statistics[length_buckets == bucket].sum(0).tolist()) for bucket in filled]
        own_lengths = np.array([len(protocol.words(text)) for text in hypotheses])
        by_gap[system] = _histogram(own_lengths - lengths, LENGTH_GAP_EDGES)

    length_labels = [f"{_labels(LENGTH_EDGES)[bucket]} (n={size})" for bucket, size in zip(filled, sizes, strict=True)]
    return {
        "sentence_bleu": Buckets("Sentences by their BLEU", [f"{low}+" for low in (0, *BLEU_EDGES)], by_bleu),
        "length": Buckets("BLEU by words in the reference", length_labels, by_length),
        "length_gap": Buckets("Sentences by length minus the reference's", _labels(LENGTH_GAP_EDGES), by_gap),
    }


def _histogram(values: np.ndarray, edges: Sequence[int]) -> list[float]:
    return np.bincount(np.digitize(values, edges), minlength=len(edges) + 1).tolist()


def _labels(edges: Sequence[int]) -> list[str]:
    inner = [f"{low}…{high - 1}" if high - low > 1 else str(low) for low, high in pairwise(edges)]
    return [f"≤{edges[0] - 1}", *inner, f"≥{edges[-1]}"]
