"""The whole check: the census, and what takes some seconds to work out."""

from dataclasses import dataclass
from pathlib import Path

from ..data.corpora import Corpora
from ..lexicon.stability import agreement, induce_from_halves, sample
from ..text.analysis import Analysis, wordiness
from ..vision.names import available_pictures
from ..vision.pictures import PictureFolder
from ..vision.store import FeatureStore
from .advice import advice, problems
from .census import Census, take_census
from .outlook import Outlook, outlook

SAMPLED_CAPTIONS = 20_000  # of each language
STABLE = 0.5
PARTLY_STABLE = 0.25


@dataclass
class Stability:
    """How far two halves of the captions agree on the dictionary.

    Args:
        agreement: The share of the commonest words that get the same translation from both.
        verdict: "stable", "partly stable" or "unstable".
        left_out_pictures: Whether there are pictures that were not used, since they have no features yet.
    """

    agreement: float
    verdict: str
    left_out_pictures: bool


@dataclass
class Findings:
    """All that `vpummt check` reports.

    Args:
        census: The counts.
        words_per_caption: Each language's mean.
        size_ratio: How many times as many usable captions the first language has as the second.
        wordiness: How many times as much its captions say, whatever their number of words.
        stability: That of the dictionary.
        outlook: The quality to expect.
        problems: What looks like a mistake.
        advice: What would help, the best first.
    """

    census: Census
    words_per_caption: dict[str, float]
    size_ratio: float
    wordiness: float
    stability: Stability
    outlook: Outlook
    problems: list[str]
    advice: list[str]


def examine(corpora: Corpora, pictures: FeatureStore | PictureFolder) -> Findings:
    """Check the data, without extracting any features.

    Args:
        corpora: As they were read, with no grounding. A store's pictures get attached to them.
        pictures: Those at hand.
    """
    census = take_census(corpora, pictures)
    if isinstance(pictures, FeatureStore):
        corpora.attach_pictures(None, pictures, Path(), None)
    elif pictures.path:  # Refuse what training would.
        corpora.check_picture_names(pictures, pictures.path)
        available_pictures((name for side in corpora.train for name in side.images), pictures, pictures.path)
    part = sample(corpora, SAMPLED_CAPTIONS)
    has_words = min(map(len, part.analyses)) > 1
    stability = _stability(
        _agreement_of_halves(part) if has_words else 0.0,
        left_out_pictures=corpora.store is None and all(side.pictured for side in census.languages),
    )
    first, second = census.languages
    return Findings(
        census,
        words_per_caption=dict(zip(corpora.languages, map(_words_per_caption, part.analyses), strict=True)),
        size_ratio=round(first.usable / max(1, second.usable), 2),
        wordiness=round(wordiness(*part.analyses), 2) if has_words else 1.0,
        stability=stability,
        outlook=outlook(census, is_unstable=stability.verdict == "unstable" and not stability.left_out_pictures),
        problems=list(problems(census)),
        advice=list(advice(census)),
    )


def _agreement_of_halves(corpora: Corpora) -> float:
    first, second = induce_from_halves(corpora)
    return (agreement(first, second) + agreement(first.flipped(), second.flipped())) / 2


def _stability(share: float, left_out_pictures: bool) -> Stability:
    verdict = "stable" if share >= STABLE else "partly stable" if share >= PARTLY_STABLE else "unstable"
    return Stability(round(share, 2), verdict, left_out_pictures)


def _words_per_caption(analysis: Analysis) -> float:
    words = sum(count for word, count in analysis.word_counts.items() if any(map(str.isalpha, word)))
    return round(words / len(analysis.lengths), 1)
