"""A model's tokens as words: where each starts, how common it is, and which translate each other."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.similarity import word_vectors
from ..text.scripts import SPACED_LETTER
from ..text.token_ids import PAD
from ..tokenization_vpummt import VPUMMTTokenizer

COMMONEST_WORDS = 0.007  # of the running text. Words that are commoner are grammar, if the vocabulary is open.
LEAST_CONTENT_WORDS = 100
SHORTEST_STEM = 3  # letters
LEAST_COSINE = 0.25  # between a word and the model's own translation of it

# The evidence that two words of a speaker's sentences translate each other, as log-odds.
COSINE_WEIGHT = 10
COMPANY_WEIGHT = 6  # for meeting in other sentences too
RARITY_WEIGHT = 0.8  # against one being commoner
NEIGHBOUR_WEIGHT = 2  # for standing beside a linked pair

Tokens = tuple[int, ...]  # a word's: its stem, then any ending


class Frame(NamedTuple):
    """A sentence and its translation, in which linked words can be exchanged for others.

    Args:
        sides: The words in each language.
        links: The places, in each language, of content words that translate each other.
    """

    sides: tuple[list[Tokens], ...]
    links: list[tuple[int, ...]]


class Words:
    """A view of a model's vocabulary as it stands.

    Args:
        model: On any device. All here is on the CPU.
        tokenizer: Its tokenizer.

    Attributes:
        counts: [languages, vocabulary]: how often the captions had each token.
        vectors: Each token's, as it is written.
        sources: Each token's, as it is read.
    """

    def __init__(self, model: VPUMMTForConditionalGeneration, tokenizer: VPUMMTTokenizer) -> None:
        self.vectors, _, self.sources = word_vectors(model.encoder.embeddings)
        ids = tokenizer.readings.ids
        self.pieces = [""] * len(self.vectors)
        for piece, index in ids.items():
            self.pieces[index] = piece
        self.counts = torch.zeros(2, len(self.pieces))
        for counts, reading in zip(self.counts, tokenizer.readings.all, strict=True):
            counts[[ids[piece] for piece in reading.counts]] = torch.tensor(list(map(float, reading.counts.values())))
        self.is_ending = [bool(SPACED_LETTER.match(piece)) for piece in self.pieces]
        has_letter = torch.tensor([piece.lstrip()[:1].isalpha() for piece in self.pieces])
        self.starts_word = has_letter & ~torch.tensor(self.is_ending)
        self._is_long = torch.tensor([len(piece) > SHORTEST_STEM or piece[:1] != " " for piece in self.pieces])

    def is_content(self, lang: int) -> Tensor:
        """[vocabulary]: whether a token is the stem of one of the language's content words.

        Args:
            lang: The language's index.
        """
        counts = self.counts[lang]
        is_stem = self.starts_word & self._is_long & (counts > 0)
        is_rare = counts < COMMONEST_WORDS * counts.sum()
        is_open = (is_stem & is_rare & (counts > 10)).sum() > LEAST_CONTENT_WORDS
        return is_stem & is_rare if is_open else is_stem

    def split(self, ids: Sequence[int]) -> list[Tokens]:
        """A sentence's words. Each sign is one, and so is the end token.

        Args:
            ids: Its tokens, with any padding.
        """
        words: list[Tokens] = []
        for token in ids:
            if words and self.is_ending[token]:
                words[-1] += (token,)
            elif token != PAD:
                words.append((token,))
        return words

    def text(self, word: Tokens) -> str:
        """A word's pieces, joined.

        Args:
            word: Its tokens.
        """
        return "".join(self.pieces[token] for token in word)

    def own_frames(self, pairs: Sequence[Sequence[Sequence[int]]], source: int) -> list[Frame]:
        """The model's own translations, with links between the words that are each other's nearest.

        Args:
            pairs: For each sentence, its tokens in each language.
            source: The index of the language that was read.
        """
        tables = [
            (self.sources if lang == source else self.vectors) * self.is_content(lang)[:, None] for lang in (0, 1)
        ]
        first_table, second_table = (table.numpy() for table in tables)
        frames = []
        for pair in pairs:
            sides = tuple(map(self.split, pair))
            first, second = map(_stems, sides)
            cosines = first_table[first] @ second_table[second].T
            nearest = cosines.argmax(0)
            links: list[tuple[int, ...]] = []
            for one, other in enumerate(cosines.argmax(1).tolist()):
                is_single = first.count(first[one]) == second.count(second[other]) == 1
                if nearest[other] == one and is_single and cosines[one, other] > LEAST_COSINE:
                    links.append((one, other))
            frames.append(Frame(sides, links))
        return frames

    def speakers_frames(self, pairs: Sequence[Sequence[Sequence[int]]]) -> list[Frame]:
        """A speaker's translations, with links too between words that the model has not matched, or has mismatched.

        Args:
            pairs: For each sentence, its tokens in each language.
        """
        sentences = [tuple(map(self.split, pair)) for pair in pairs]
        stems = [tuple(map(_stems, sides)) for sides in sentences]
        alone = [Counter(stem for pair in stems for stem in set(pair[lang])) for lang in (0, 1)]
        together = Counter((one, other) for first, second in stems for one in set(first) for other in set(second))
        vectors = self.vectors.numpy()
        rarity = (self.counts + 3).log().numpy()
        starts_word = self.starts_word.numpy()
        is_content = [self.is_content(lang).numpy() for lang in (0, 1)]
        frames = []
        for sides, (first, second) in zip(sentences, stems, strict=True):
            shared = np.array([[together[one, other] - 1 for other in second] for one in first])
            apart = np.outer([alone[0][stem] for stem in first], [alone[1][stem] for stem in second])
            scores = COSINE_WEIGHT * vectors[first] @ vectors[second].T + COMPANY_WEIGHT * shared / np.sqrt(apart)
            scores -= RARITY_WEIGHT * abs(rarity[0, first, None] - rarity[1, second])
            scores[~np.outer(starts_word[first], starts_word[second])] = -np.inf
            is_link = (_matching(scores) > 0.5) & np.outer(is_content[0][first], is_content[1][second])
            frames.append(Frame(sides, list(map(tuple, np.argwhere(is_link).tolist()))))
        return frames


def linked_words(frames: Sequence[Frame]) -> list[tuple[Tokens, ...]]:
    """Each link's word in each language.

    Args:
        frames: Linked sentences.
    """
    return [(sides[0][one], sides[1][other]) for sides, links in frames for one, other in links]


def _stems(words: list[Tokens]) -> list[int]:
    return [word[0] for word in words]


def _matching(scores: np.ndarray) -> np.ndarray:
    """The chance of each link, where a word has at most one, by Sinkhorn's scaling."""
    chances = np.zeros_like(scores)
    for _ in range(3):
        padded = np.pad(chances, 1)
        beside = padded[:-2, :-2] + padded[2:, 2:] + padded[:-2, 2:] + padded[2:, :-2]
        odds = np.exp(scores + NEIGHBOUR_WEIGHT * beside.clip(max=1.5))
        columns = np.ones(odds.shape[1])
        for _ in range(15):
            rows = 1 / (odds @ columns + 1)
            columns = 1 / (rows @ odds + 1)
        chances = odds * rows[:, None] * columns
    return chances
