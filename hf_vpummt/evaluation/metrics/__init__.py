"""Every metric in one shape: numbers for each sentence, and a score from their sums. Resampling needs no more."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric as SacreMetric

from ... import __version__
from ...errors import InputError
from . import gender, meteor, ribes
from .protocols import Protocol
from .references import References, pair_references
from .significance import percentage
from .ter import FastTER

TITLES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "ribes": "RIBES", "meteor": "METEOR", "gender": "Gender"}

_SENTENCE_BLEU: SacreMetric = BLEU(tokenize="none", effective_order=True)


class Metric(NamedTuple):
    """A metric, for one language and protocol.

    Args:
        tally: Gives the counts of one hypothesis against its references.
        score: Gives the score from the sums of those counts, or NaN where there was nothing to judge.
        settings: Gives its part of the signature.
    """

    tally: Callable[[str, list[str]], Sequence[float]]
    score: Callable[[list[float]], float]
    settings: Callable[[], str]

    def statistics(self, hypotheses: Sequence[str], references: list[list[str]]) -> np.ndarray:
        """The counts of every sentence, as [sentences, counts].

        Args:
            hypotheses: The translations.
            references: A list for each.
        """
        return np.array([self.tally(*line) for line in zip(hypotheses, references, strict=True)], dtype=float)


def corpus_score(
    metric: str, hypotheses: Sequence[str], references: References, lang: str, protocol: str = "standard"
) -> float:
    """One score, without an interval.

    Args:
        metric: "bleu", "chrf", "ter", "ribes", "meteor" or "gender".
        hypotheses: The translations.
        references: For each, its reference or a list of them.
        lang: Their language's code.
        protocol: "standard" or "paper".
    """
    scorer = build_metric(metric, Protocol(lang, protocol))
    statistics = scorer.statistics(hypotheses, pair_references(hypotheses, references))
    return scorer.score(statistics.sum(0).tolist())


def bleu_of_sentence(counts: list[float]) -> float:
    """sacreBLEU's sentence-level BLEU, which leaves out the n-gram orders that a short sentence lacks.

    Args:
        counts: One row of the statistics of BLEU.
    """
    return _SENTENCE_BLEU._compute_score_from_stats(counts).score


def available_metrics(lang: str) -> list[str]:
    """The names of the metrics that a language has.

    Args:
        lang: Its shortest ISO 639 code.
    """
    supported = {"meteor": meteor.find_stemmer(lang) is not None, "gender": lang in gender.PRONOUNS}
    return [name for name in TITLES if supported.get(name, True)]


def build_metric(name: str, protocol: Protocol) -> Metric:
    """A metric by its name.

    Args:
        name: One of `available_metrics`.
        protocol: The language, and how to cut it into words.
    """
    if name not in (available := available_metrics(protocol.lang)):
        raise InputError(f"there is no metric {name!r} for {protocol.lang}; choose from {', '.join(available)}")
    if name == "bleu":
        bleu = BLEU(tokenize="none", lowercase=protocol.name == "paper")
        return _from_sacrebleu(bleu, protocol.split, lambda text: text.replace("tok:none", protocol.signature))
    if name in ("chrf", "ter"):
        return _chrf_or_ter(name, protocol)
    if name == "ribes":
        return _best_reference_mean(ribes.sentence_ribes, protocol, f"alpha:{ribes.ALPHA}|beta:{ribes.BETA}")
    if name == "meteor":
        sentence_meteor = partial(meteor.sentence_meteor, stemmer=meteor.find_stemmer(protocol.lang))
        settings = f"match:exact+snowball|synonyms:no|alpha:{meteor.ALPHA}|beta:{meteor.BETA}|gamma:{meteor.GAMMA}"
        return _best_reference_mean(sentence_meteor, protocol, settings)
    return Metric(
        lambda hypothesis, references: gender.count_pronouns(hypothesis, references[0], protocol.lang),
        percentage,
        lambda: "pronouns:singular|ref:first",
    )


def signature(metric: Metric, protocol: Protocol, references: Iterable[list[str]]) -> str:
    """All that a reader needs to repeat a score.

    Args:
        metric: The one that gave it.
        protocol: The one that the metric was built with.
        references: Each sentence's, to count them.
    """
    counts = set(map(len, references))
    nrefs = counts.pop() if len(counts) == 1 else "var"
    return f"nrefs:{nrefs}|{metric.settings()}|lang:{protocol.lang}|protocol:{protocol.name}|vpummt:{__version__}"


def _chrf_or_ter(name: str, protocol: Protocol) -> Metric:
    # Both have their own treatment of raw text, but TER's cannot find the words of a script without spaces.
    is_paper = protocol.name == "paper"
    is_asian = not is_paper and protocol.tokenize == "zh"
    metric = CHRF(lowercase=is_paper) if name == "chrf" else FastTER(normalized=is_asian, asian_support=is_asian)
    if is_paper or (name == "ter" and protocol.tokenize in ("ja-mecab", "char")):
        return _from_sacrebleu(metric, protocol.split, lambda text: f"pre{protocol.signature}|{text}")
    return _from_sacrebleu(metric, str)


def _from_sacrebleu(metric: SacreMetric, prepare: Callable[[str], str], amend: Callable[[str], str] = str) -> Metric:
    """Reach sacreBLEU's sentence statistics by the methods that its own significance tests use."""

    def tally(hypothesis: str, references: list[str]) -> list[float]:
        hypothesis, *references = (metric._preprocess_segment(prepare(text)) for text in (hypothesis, *references))
        return metric._compute_segment_statistics(hypothesis, metric._extract_reference_info(references))

    def settings() -> str:
        return amend(metric._SIGNATURE_TYPE({**vars(metric), "num_refs": None}).format())

    return Metric(tally, lambda sums: metric._compute_score_from_stats(sums).score, settings)


def _best_reference_mean(compare: Callable[[list[str], list[str]], float], protocol: Protocol, settings: str) -> Metric:
    def tally(hypothesis: str, references: list[str]) -> tuple[float, int]:
        words = protocol.words(hypothesis)
        return max(compare(words, protocol.words(reference)) for reference in references), 1

    return Metric(tally, percentage, lambda: f"case:lc|{protocol.signature}|{settings}")
