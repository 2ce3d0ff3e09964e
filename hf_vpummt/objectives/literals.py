"""Teach the model to pass numbers and names through. Captions hold too few to learn that from."""

import random
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from ..data.batching import Sentences, stack_padded
from ..runtime.randomness import integers, uniform
from ..text.analysis import Analysis
from ..text.token_ids import PAD
from ..tokenization_vpummt import VPUMMTTokenizer
from .word_table import WordTable

POOL = 4000
LONGEST = 8  # tokens


class Literals:
    """Made-up numbers and, if the languages share a script, made-up names.

    Args:
        tokenizer: The model's.
        analyses: Each language's words, from which names are made.
        tables: The lexicon from each language, which finds a word and its translation in a pair.
        rate: The share of pairs that get a literal.
        limit: The most tokens that a sentence may have.

    Attributes:
        tokens: The ids that literals are spelt with.
    """

    def __init__(
        self,
        tokenizer: VPUMMTTokenizer,
        analyses: Sequence[Analysis],
        tables: Sequence[WordTable],
        rate: float,
        limit: int,
    ) -> None:
        self.tables = tables
        self.rate = rate
        self.limit = limit
        generator = random.Random(0)
        texts = [_number(generator) for _ in range(POOL)]
        if _share_a_script(analyses):
            # Backwards, a word is as pronounceable as a name, and as unknown to the tokenizer.
            words = [word.strip() for analysis in analyses for word in analysis.word_counts if word.strip().isalpha()]
            texts += [word[::-1][: generator.randint(4, 9)].capitalize() for word in generator.choices(words, k=POOL)]
        self.pool = [ids[:-1] for ids in tokenizer.encode_all(texts) if len(ids) <= LONGEST + 1]
        self.tokens = torch.tensor(sorted({token for ids in self.pool for token in ids}), dtype=torch.long)

    def insert(self, sources: Tensor, targets: Tensor, lang: int) -> list[Tensor]:
        """In a share of the pairs, put the same literal before, or in place of, a word and its translation.

        Args:
            sources: [rows, length].
            targets: [rows, length].
            lang: The index of the targets' language.
        """
        table = self.tables[lang]
        has_room = torch.maximum((sources != PAD).sum(1), (targets != PAD).sum(1)) + LONGEST <= self.limit
        rows = ((uniform([len(targets)]) < self.rate) & has_room).nonzero()[:, 0]
        # [rows, target places, source places]
        anchors = (table.candidates[targets[rows], :1] == sources[rows, None]) & table.known[targets[rows], None]
        anchors &= (anchors.sum(1, keepdim=True) == 1) & (anchors.sum(2, keepdim=True) == 1)
        has_anchor = anchors.any((1, 2))
        rows, anchors = rows[has_anchor], anchors[has_anchor]
        if not len(rows):
            return [sources, targets]
        chosen = (anchors * (1 + uniform(anchors.shape))).flatten(1).argmax(1)
        literals = [self.pool[index] for index in integers(len(self.pool), rows.shape).tolist()]
        replaced = integers(2, rows.shape).tolist()
        changed = []
        for ids, places in (sources, chosen % sources.shape[1]), (targets, chosen // sources.shape[1]):
            edits = zip(ids[rows].tolist(), places.tolist(), literals, replaced, strict=True)
            edited = Sentences([row[:place] + literal + row[place + gone :] for row, place, literal, gone in edits])
            both = stack_padded([ids, edited.padded(torch.arange(len(rows)))])
            changed.append(both[: len(ids)].index_copy(0, rows, both[len(ids) :]))
        return changed


def _number(generator: random.Random) -> str:
    whole = str(generator.randrange(10 ** generator.choice([1, 2, 2, 2, 3, 3, 4, 4, 5])))
    return whole + generator.choice(".,:") + str(generator.randrange(100)) if generator.random() < 0.1 else whole


def _share_a_script(analyses: Sequence[Analysis]) -> bool:
    first, second = (Counter(filter(str.isalpha, "".join(analysis.stems))) for analysis in analyses)
    return sum(min(first[letter] / first.total(), second[letter] / second.total()) for letter in first) > 0.5
