"""The warm start: sources made with the lexicon, and embeddings that translations share."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize, pad

from ..data.batching import Examples
from .base import Objective
from .slots import Slots
from .word_table import WordTable

MEANING_WEIGHT = 1.5  # beside a random embedding's 1
HALF_PULL_COUNT = 30  # Common tokens are left to their own captions, or a stem's inflections would become one.


class WordByWord(Objective):
    """Eq 14's cross-entropy, with the lexicon in the place of a model that cannot back-translate yet."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        data = self.data
        data.word_tables = [
            WordTable(data.lexicon, data.tokenizer, data.sentences),
            WordTable(data.lexicon.flipped(), data.tokenizer, data.sentences[::-1]),
        ]
        if rate := self.settings.literal_rate:
            limit = self.model.config.max_position_embeddings
            counts = data.counts[:, : len(data.tokenizer)]
            data.slots = Slots(data.tokenizer, data.word_tables, counts, data.is_suffix, rate, limit)

    def initialise(self) -> None:
        weight = self.model.get_input_embeddings().weight.data[: len(self.data.tokenizer)]
        lexicon = self.data.lexicon
        side = min(lexicon.meanings)  # The other language gets them through its translations.
        meanings = (lexicon.flipped() if side else lexicon).joint_meanings()
        add_meanings(weight, meanings, self.data.word_tables[side].stems)
        share_embeddings(weight, self.data.word_tables)

    def regularise(self, steps: float) -> None:
        weight = self.model.get_input_embeddings().weight
        if self.settings.embedding_pull and weight.requires_grad:
            rarity = 1 / (1 + self.data.counts.sum(0) / HALF_PULL_COUNT)
            shares = (steps * self.settings.embedding_pull * rarity).clamp(max=1)
            pull_embeddings(weight.data, self.data.word_tables, shares)

    def make(self, drawn: Tensor, lang: int) -> Examples:
        captions = self.captions(drawn, lang)
        return captions.translated_from(self.data.word_tables[lang].translate(captions.targets))


@torch.no_grad()
def add_meanings(weight: Tensor, meanings: Tensor, stems: Tensor) -> None:
    """Let words that mean much the same start near each other, keeping each embedding's length.

    Args:
        weight: [vocabulary, dim], on any device. It is changed in place.
        meanings: [stems, any width].
        stems: [vocabulary]: each token's row of `meanings`, or -1.
    """
    dim = weight.shape[1]
    axes = torch.linalg.eigh(meanings.T @ meanings).eigenvectors[:, -dim:]
    reduced = pad(normalize(meanings @ axes), (0, dim - axes.shape[1]))
    added = (reduced[stems] * (stems >= 0)[:, None]).to(weight)
    weight.copy_(normalize(normalize(weight) + MEANING_WEIGHT * added) * weight.norm(dim=1, keepdim=True))


@torch.no_grad()
def share_embeddings(weight: Tensor, tables: Sequence[WordTable]) -> None:
    """Move each token's embedding to the middle of its translations, keeping its length.

    Args:
        weight: [vocabulary, dim], on any device. It is changed in place.
        tables: The lexicon in each direction.
    """
    original = weight.cpu()  # where the tables are
    mixed = original
    for _ in range(2):
        moved = mixed.clone()
        for table in tables:
            moved[table.known] += (mixed[table.candidates] * table.weights[..., None]).sum(1)[table.known]
        mixed = moved
    weight.copy_(normalize(normalize(mixed) + 0.3 * normalize(original)) * original.norm(dim=1, keepdim=True))


@torch.no_grad()
def pull_embeddings(weight: Tensor, tables: Sequence[WordTable], shares: Tensor) -> None:
    """Turn each token's embedding towards its translations, leaving what all tokens of its language have in common.

    Left to its few gradients, a rare word drifts from its translation.

    Args:
        weight: [vocabulary, dim], on any device. It is changed in place.
        tables: The lexicon in each direction.
        shares: [vocabulary]: how much of the way each goes.
    """
    moves = torch.zeros_like(weight)
    for table in tables:
        known = table.known.nonzero()[:, 0]
        candidates = table.candidates[known].to(weight.device)
        goals = embedding_bag(candidates, weight, mode="sum", per_sample_weights=table.weights[known].to(weight))
        known = known.to(weight.device)
        gaps = normalize(goals) * weight[known].norm(dim=1, keepdim=True) - weight[known]
        moves[known] += gaps - gaps.mean(0)
    weight += shares[:, None].to(weight) * moves
