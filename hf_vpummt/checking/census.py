"""What can be counted in the corpora without analysing their words or opening a picture."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from ..data.corpora import Corpora
from ..vision.pictures import PictureFolder
from ..vision.store import FeatureStore
from .strays import Stray, Vocabularies

LISTED_REPEATS = 3
LISTED_PLACES = 3  # of each


@dataclass
class StrayLine:
    """A line that is not in its corpus's language.

    Args:
        place: Its file and line.
        text: What it says.
        reason: Why it does not belong.
    """

    place: str
    text: str
    reason: Stray


@dataclass
class Repeat:
    """A caption that occurs more than once.

    Args:
        text: The caption.
        times: How often.
        places: Its first few files and lines.
    """

    text: str
    times: int
    places: list[str]


@dataclass
class LanguageCensus:
    """One language's captions.

    Args:
        language: Its code.
        captions: How many there are.
        duplicates: How many repeat an earlier one.
        usable: How many are neither duplicates nor in the wrong language.
        pictured: How many have a picture at hand.
        pictured_share: Their share of all.
        pictures: How many different pictures those have.
        missing_pictures: How many more are named, but not at hand.
        scripts: The share of the words in each script, largest first.
        wrong_language: Every line that seems not to be in the language.
        most_repeated: The commonest duplicates.
    """

    language: str
    captions: int
    duplicates: int
    usable: int
    pictured: int
    pictured_share: float
    pictures: int
    missing_pictures: int
    scripts: dict[str, float]
    wrong_language: list[StrayLine]
    most_repeated: list[Repeat]


@dataclass
class Census:
    """Both languages' captions, and what links them.

    Args:
        languages: Each one's own counts.
        shared_pictures: How many pictures have captions in both.
        parallel_pairs: Translated sentences.
        comparable_pairs: Captions that are paired by their picture.
        word_list_entries: Translated words.
    """

    languages: list[LanguageCensus]
    shared_pictures: int
    parallel_pairs: int
    comparable_pairs: int
    word_list_entries: int

    @property
    def by_size(self) -> list[LanguageCensus]:
        """The language with fewer usable captions, and then the other."""
        return sorted(self.languages, key=lambda side: side.usable)


def pictures_at_hand(
    images: str | Path | None, features: str | Path | FeatureStore | None
) -> FeatureStore | PictureFolder:
    """Whichever the user gave. With neither, only pictures that are named by absolute paths are found.

    Args:
        images: The folder of pictures.
        features: Their store.
    """
    if features is None:
        return PictureFolder(images)
    return features if isinstance(features, FeatureStore) else FeatureStore(features)


def take_census(corpora: Corpora, pictures: Container[str]) -> Census:
    """Count everything.

    Args:
        corpora: As they were read, before pictures are attached.
        pictures: Those at hand.
    """
    counts = [Counter(captions.texts) for captions in corpora.train]
    vocabularies = Vocabularies(list(map(list, counts)))
    named = [set(filter(None, captions.images)) for captions in corpora.train]
    found = [set(filter(pictures.__contains__, names)) for names in named]
    languages = []
    for side, (code, captions) in enumerate(zip(corpora.languages, corpora.train, strict=True)):
        strays = vocabularies.strays(side)
        repeated = {text: times for text, times in counts[side].most_common(LISTED_REPEATS) if times > 1}
        places = corpora.reader.origins.places(code, [*strays, *repeated])
        pictured = sum(map(found[side].__contains__, captions.images))
        languages.append(
            LanguageCensus(
                language=code,
                captions=len(captions),
                duplicates=len(captions) - len(counts[side]),
                usable=len(counts[side]) - len(strays),
                pictured=pictured,
                pictured_share=pictured / len(captions),
                pictures=len(found[side]),
                missing_pictures=len(named[side] - found[side]),
                scripts=vocabularies.scripts(side),
                wrong_language=[StrayLine(place, text, why) for text, why in strays.items() for place in places[text]],
                most_repeated=[Repeat(text, times, places[text][:LISTED_PLACES]) for text, times in repeated.items()],
            )
        )
    shared = len(named[0] & named[1])
    return Census(languages, shared, len(corpora.parallel), len(corpora.comparable), len(corpora.word_list))
