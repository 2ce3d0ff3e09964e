"""Teach the model to carry slots, which stand for numbers, names and terms. Captions hold too few to learn from."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from ..data.batching import Sentences, compact, stack_padded
from ..runtime.randomness import integers, uniform
from ..text.spans import Kind
from ..text.token_ids import PAD
from ..tokenization_vpummt import VPUMMTTokenizer
from .word_table import WordTable

SLOT_COUNTS = (1, 1, 1, 1, 2, 2, 3)  # in a pair; one of these is drawn
REPLACING = {Kind.NUMBER: 0.35, Kind.WORD: 0.85}  # the chance that a slot takes its word's place, not the one before


class Slots:
    """Puts slots into translated pairs.

    Args:
        tokenizer: The model's.
        tables: The lexicon from each language, which finds a word and its translation in a pair.
        counts: [languages, vocabulary]: how often each token occurs.
        is_suffix: [vocabulary]: whether each goes on with the word before it.
        rate: The share of pairs that get slots.
        limit: The most tokens that a sentence may have.

    Attributes:
        tokens: The slots' ids.
    """

    def __init__(
        self,
        tokenizer: VPUMMTTokenizer,
        tables: Sequence[WordTable],
        counts: Tensor,
        is_suffix: Tensor,
        rate: float,
        limit: int,
    ) -> None:
        self.tables = tables
        self.rate = rate
        self.limit = limit
        pieces = tokenizer.backend_tokenizer.model.tokenize
        self.slots = [(kind, pieces(name)[-1].id) for kind, names in tokenizer.slots.items() for name in names]
        self.tokens = torch.tensor([token for _, token in self.slots])
        self.is_suffix = is_suffix.tolist()
        # A language's commonest word is its article, if it has one.
        self.articles = [int((own * table.known).argmax()) for own, table in zip(counts, tables, strict=True)]
        self.rarity = 1 / (counts + 30).sqrt()

    def insert(self, sources: Tensor, targets: Tensor, lang: int) -> tuple[Tensor, Tensor]:
        """In a share of the pairs, put the same slot before, or in place of, a word and its translation.

        A slot that only one side has is taken out, or the model would learn to drop or invent slots.

        Args:
            sources: [rows, length].
            targets: [rows, length].
            lang: The index of the targets' language.
        """
        sources, targets = self._shared_only(sources, targets), self._shared_only(targets, sources)
        has_room = torch.maximum((sources != PAD).sum(1), (targets != PAD).sum(1)) + max(SLOT_COUNTS) <= self.limit
        is_free = has_room & ~torch.isin(targets, self.tokens).any(1)
        rows = ((uniform([len(targets)]) < self.rate) & is_free).nonzero()[:, 0]
        if not len(rows):
            return sources, targets
        generator = random.Random(int(integers(2**31, [1])))
        anchors = self._anchors(sources[rows], targets[rows], lang)
        pairs = zip(sources[rows].tolist(), targets[rows].tolist(), anchors, strict=True)
        edited = [self._with_slots(source, target, places, lang, generator) for source, target, places in pairs]
        new_sources, new_targets = zip(*edited, strict=True)
        return _with_rows(sources, rows, new_sources), _with_rows(targets, rows, new_targets)

    def _shared_only(self, ids: Tensor, other: Tensor) -> Tensor:
        rows, places = torch.isin(ids, self.tokens).nonzero().T
        is_alone = (other[rows] != ids[rows, places, None]).all(1)
        if not is_alone.any():
            return ids
        return compact(ids.index_put((rows[is_alone], places[is_alone]), torch.tensor(PAD)))

    def _anchors(self, sources: Tensor, targets: Tensor, lang: int) -> list[list[tuple[int, int]]]:
        """For each pair, the places of words that surely translate each other, in an order that favours rare ones."""
        table = self.tables[lang]
        matches = (table.candidates[targets, :1] == sources[:, None]) & table.known[targets, None]
        matches &= (matches.sum(1, keepdim=True) == 1) & (matches.sum(2, keepdim=True) == 1)  # [rows, target, source]
        found = matches.nonzero()
        priorities = self.rarity[lang, targets[found[:, 0], found[:, 1]]] / (1 - uniform([len(found)]))
        anchors: list[list[tuple[int, int]]] = [[] for _ in targets]
        for row, target_place, source_place in found[priorities.argsort(descending=True)].tolist():
            anchors[row].append((source_place, target_place))
        return anchors

    def _with_slots(
        self, source: list[int], target: list[int], anchors: list[tuple[int, int]], lang: int, generator: random.Random
    ) -> list[list[int]]:
        sides = [[[token] for token in ids] for ids in (source, target)]  # Each place keeps its index.
        articles = self.articles[1 - lang], self.articles[lang]
        slots = generator.sample(self.slots, generator.choice(SLOT_COUNTS))
        for places, (kind, slot) in zip(anchors, slots, strict=False):
            replaces = generator.random() < REPLACING[kind]
            drops_article = generator.random() < 0.5
            for cells, ids, place, article in zip(sides, (source, target), places, articles, strict=True):
                cells[place] = [slot] if replaces else [slot, *cells[place]]
                if drops_article and place and cells[place - 1] == [article]:
                    cells[place - 1] = []
                while replaces and self.is_suffix[ids[place + 1]] and cells[place + 1] == [ids[place + 1]]:
                    place += 1
                    cells[place] = []
        return [[token for cell in cells for token in cell if token != PAD] for cells in sides]


def _with_rows(ids: Tensor, rows: Tensor, new: Sequence[list[int]]) -> Tensor:
    both = stack_padded([ids, Sentences(new).padded(torch.arange(len(rows)))])
    return both[: len(ids)].index_copy(0, rows, both[len(ids) :])
