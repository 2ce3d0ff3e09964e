"""The readings of a model's languages."""

import math
from collections.abc import Iterable, Mapping, Sequence

from .languages import parse_language
from .reading import Reading
from .scripts import script_name, script_of
from .vocabulary import LEARNED_COUNT


class Readings:
    """One `Reading` for each language, made from a vocabulary.

    Args:
        languages: Their codes, if they are known.
        scores: Each piece's log-probability over all languages, in the order of the ids. Reserved ones have zero.
        piece_counts: For each language, how often its corpus has each piece. Format 1 has only the scores.
        added: The id of each word that a user has added. Every language knows those.
        synonyms: By language, the known word that each of some unknown ones is read as.
        terms: By language, the translation that is carried through for each of some pieces.
    """

    def __init__(
        self,
        languages: Sequence[str],
        scores: Mapping[str, float],
        piece_counts: Sequence[Mapping[str, int]] | None,
        added: Mapping[str, int] | None = None,
        synonyms: Mapping[str, Mapping[str, str]] | None = None,
        terms: Mapping[str, Mapping[str, str]] | None = None,
    ) -> None:
        self.languages = list(languages)
        self.ids = {piece: index for index, piece in enumerate(scores)}
        scores = {piece: score for piece, score in scores.items() if score}
        characters = {piece for piece in scores if len(piece) == 1}
        counts = piece_counts or _counts_of_format_1(scores, languages)
        if added:
            words = {f" {word.strip()}": index for word, index in added.items()}
            self.ids |= words
            characters.update(*words)
            counts = [{**dict.fromkeys(words, LEARNED_COUNT), **own} for own in counts]
        codes: Sequence[str | None] = languages if len(languages) == len(counts) else [None] * len(counts)
        synonyms = synonyms or {}
        terms = terms or {}
        self.all = [
            Reading(own, code, characters, not piece_counts, synonyms.get(str(code)), terms.get(str(code)))
            for own, code in zip(counts, codes, strict=True)
        ]

    def choose(self, text: str, language: str | None = None) -> Reading:
        """The reading of a language, or else the one that knows a text's words best.

        Args:
            text: A sentence.
            language: Its language's code, if that is known.
        """
        if language in self.languages:
            return self.all[self.languages.index(language)]
        return max(self.all, key=lambda reading: _familiarity(reading, reading.stems(text)))

    def in_order(self, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Translations, with the first language first.

        Args:
            pairs: The rows of two columns that have no headings.
        """
        left, right = (sum(self.choose(pair[column]) is self.all[0] for pair in pairs) for column in (0, 1))
        return [(second, first) for first, second in pairs] if right > left else pairs

    def of_pieces(self, pieces: Sequence[str]) -> Reading:
        """The reading whose corpus has some pieces most often.

        Args:
            pieces: Those of a sentence.
        """
        return max(self.all, key=lambda reading: _familiarity(reading, pieces))

    def other_than(self, reading: Reading) -> Reading:
        """The reading of the language that is translated into, when none is named.

        Args:
            reading: That of the source.
        """
        return next((other for other in self.all if other is not reading), reading)

    def unseen_script(self, words: Iterable[str]) -> str | None:
        """The name of the first script that none of the corpora has, if there is one.

        Args:
            words: As typed.
        """
        for letter in filter(str.isalpha, "".join(words)):
            if not any(reading.alphabet.has_script_of(letter) for reading in self.all):
                return script_name(letter)
        return None


def _familiarity(reading: Reading, pieces: Iterable[str]) -> float:
    return sum(len(piece) * math.log1p(reading.counts[piece]) for piece in pieces if piece in reading.counts)


def _counts_of_format_1(scores: Mapping[str, float], languages: Sequence[str]) -> list[dict[str, int]]:
    """The rarest piece never occurred alone, which gives the scale. A language has all but the others' scripts."""
    lowest = min(scores.values())
    counts = {piece: round(math.exp(score - lowest)) - 1 for piece, score in scores.items() if score > lowest}
    scripts = [parse_language(code)[1] for code in languages]
    return [
        {piece: count for piece, count in counts.items() if script_of(piece[-1]) not in set(scripts) - {own}}
        for own in scripts or [""]
    ]
