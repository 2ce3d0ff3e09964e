"""Each word with its likeliest translations."""

import math
from dataclasses import dataclass

from ..data.corpora import Corpora
from ..lexicon.calibration import CalibratedLexicon
from ..text.casing import plain
from .concordance import Concordance, Word

SURE = 0.9


@dataclass
class Candidate:
    """A translation.

    Args:
        word: In the second language.
        probability: The chance that it is right, rounded down to hundredths.
        is_listed: Whether the user's word list gives it.
    """

    word: Word
    probability: float
    is_listed: bool = False


@dataclass
class Entry:
    """A word and its translations.

    Args:
        word: In the first language.
        candidates: Those that the user listed, and then the likeliest guesses.
    """

    word: Word
    candidates: list[Candidate]

    def shown(self, count: int) -> list[Candidate]:
        """The first few candidates, and all that are listed.

        Args:
            count: How many, unless more are listed.
        """
        return [each for rank, each in enumerate(self.candidates) if rank < count or each.is_listed]


class Dictionary:
    """From the first language to the second. `entries` has the commonest words first.

    Args:
        corpora: What the lexicon was induced from.
        lexicon: The guesses.
        candidates: How many of them to keep for each word.
    """

    def __init__(self, corpora: Corpora, lexicon: CalibratedLexicon, candidates: int) -> None:
        self.corpora = corpora
        analyses = lexicon.whole.first, lexicon.whole.second
        self.concordances = first, second = list(map(Concordance, analyses, corpora.train))
        listed = self._listed()
        self.entries: list[Entry] = []
        stems, probabilities = lexicon.candidates(candidates)
        for stem, guesses in enumerate(map(zip, stems.tolist(), probabilities.tolist())):
            word = first.word(stem)
            found = [Candidate(second.word(other), math.floor(100 * chance) / 100) for other, chance in guesses]
            if _is_word(word) and _is_word(found[0].word):
                known = listed.pop(word.text).candidates if word.text in listed else []
                known_stems = {each.word.stem for each in known}
                others = [each for each in found if _is_word(each.word) and each.word.stem not in known_stems]
                self.entries.append(Entry(word, known + others))
        self.entries += listed.values()

    def sure_entries(self) -> int:
        """How many words have a guess of at least `SURE`, and no listed translation."""
        best = (entry.candidates[0] for entry in self.entries)
        return sum(each.probability >= SURE and not each.is_listed for each in best)

    def _listed(self) -> dict[str, Entry]:
        """The user's entries, by their word. A list without headings may give either language first."""
        first, second = self.concordances

        def found_words(pairs: list[tuple[str, str]]) -> int:
            return sum((first.analysis.find(word) >= 0) + (second.analysis.find(other) >= 0) for word, other in pairs)

        given = list(dict.fromkeys(self.corpora.word_list))
        entries: dict[str, Entry] = {}
        for word, translation in max(given, [(other, word) for word, other in given], key=found_words):
            entry = entries.setdefault(plain(word), Entry(first.listed_word(word), []))
            entry.candidates.append(Candidate(second.listed_word(translation), 1.0, is_listed=True))
        return entries


def _is_word(word: Word) -> bool:
    return word.text[0].isalnum()
