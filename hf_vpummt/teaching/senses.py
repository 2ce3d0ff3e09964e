"""Which translation each taught word is to get, and how the model must read the word to write that."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import torch
from torch.nn.functional import normalize

from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..text.vocabulary import COMMON_COUNT
from .words import SHORTEST_STEM, Tokens, Words

RARER_BY = 4  # A translation that the captions have this much less often than its word is not the one that they use.
SUREST_COUNT = 300  # Of a commoner word, the model knows more than a link in one sentence says.
NEARLY_NEAREST = 0.1  # in cosine
SURE_COSINE = 0.5
LIKELY_COSINE = 0.4
NEIGHBOURS = 3
SHARPNESS = 15


class Verdict(Enum):
    """What is to be done about a word."""

    CORRECT = auto()  # The model has no translation, or another.
    PRACTISE = auto()  # It has this one, but seldom met the word.
    KNOWN = auto()
    KEEP = auto()  # The word is common, and the translation is a rare sense or the word is grammar.


class Sense(NamedTuple):
    """A word with the one of its translations that it is to get.

    Args:
        source: The word.
        target: The translation.
        verdict: How that stands with the model.
    """

    source: Tokens
    target: Tokens
    verdict: Verdict

    @property
    def is_trained(self) -> bool:
        """Whether the model is to change."""
        return self.verdict in (Verdict.CORRECT, Verdict.PRACTISE)


def choose_senses(words: Words, pairs: Sequence[Sequence[Tokens]], lang: int) -> dict[int, Sense]:
    """For the stem of each word, its sense. Of several, it is the model's own, or else the captions' commonest.

    Args:
        words: The model's vocabulary.
        pairs: A word in each language. Of equally common senses, the first is chosen.
        lang: The index of the translations' language.
    """
    by_stem = defaultdict(list)
    for pair in pairs:
        by_stem[pair[1 - lang][0]].append((pair[1 - lang], pair[lang]))
    candidates = (words.starts_word & (words.counts[lang] > 0)).nonzero()[:, 0]
    nearest = (words.sources[list(by_stem)] @ words.vectors[candidates].T).max(1)
    uses = _uses(words, lang)
    is_grammar = ~words.is_content(1 - lang) & (words.counts[1 - lang] > SUREST_COUNT)
    senses = {}
    for (stem, own), highest, present in zip(by_stem.items(), nearest.values, candidates[nearest.indices], strict=True):
        count = float(words.counts[1 - lang, stem])
        cosines = words.vectors[[target[0] for _, target in own]] @ words.sources[stem]
        if count >= COMMON_COUNT:  # The model's own translation may be another form of the same word.
            cosines += torch.tensor([_share_a_stem(words.pieces[present], words.text(target)) for _, target in own])
        if cosines.max() > highest - NEARLY_NEAREST and (count >= COMMON_COUNT or highest > LIKELY_COSINE):
            source, target = own[int(cosines.argmax())]
            verdict = Verdict.KNOWN if count >= COMMON_COUNT else Verdict.PRACTISE
        else:
            source, target = max(own, key=lambda pair: words.counts[lang, pair[1][0]])
            is_rare_sense = RARER_BY * uses[words.pieces[target[0]]] < count
            is_kept = count >= COMMON_COUNT and (is_rare_sense or is_grammar[stem])
            verdict = Verdict.KEEP if is_kept else Verdict.CORRECT
        senses[stem] = Sense(source, target, verdict)
    return senses


@torch.no_grad()
def redirect(
    model: VPUMMTForConditionalGeneration, words: Words, senses: Sequence[Sense], lang: int, strength: float
) -> None:
    """Have the encoder read each word as it reads those that it already turns into the word's translation.

    Args:
        model: Its source offsets are changed.
        words: Its vocabulary.
        senses: Words to correct.
        lang: The index of the translations' language.
        strength: From 0 to 1, how far to go.
    """
    embeddings: Any = model.encoder.embeddings
    table = embeddings.tokens.weight
    stems = torch.tensor([sense.source[0] for sense in senses], dtype=torch.long)
    targets = torch.tensor([sense.target[0] for sense in senses], dtype=torch.long)
    own, other = ((words.starts_word & (words.counts[side] > 0)).nonzero()[:, 0] for side in (1 - lang, lang))
    cosines, nearest = (words.vectors[targets] @ words.vectors[own].T).topk(NEIGHBOURS)
    weights = (SHARPNESS * cosines).softmax(1) * (cosines[:, :1] / SURE_COSINE).clamp(0, 1)
    neighbours = (weights[..., None].to(table) * table[own[nearest]]).sum(1)
    shifted = table[targets] - table[other].mean(0) + table[own].mean(0)
    wanted = normalize(shifted + neighbours) * table[stems].norm(dim=1, keepdim=True)
    embeddings.source_offsets.weight[stems] += strength * (wanted - embeddings.as_source(stems.to(model.device)))


def _share_a_stem(one: str, other: str) -> bool:
    shorter, longer = sorted([one, other], key=len)
    return len(shorter) > SHORTEST_STEM and longer.startswith(shorter)


def _uses(words: Words, lang: int) -> dict[str, float]:
    """How often the captions have each stem, with any ending."""
    uses: dict[str, float] = defaultdict(float)
    for piece, count in zip(words.pieces, words.counts[lang].tolist(), strict=True):
        for end in range(min(SHORTEST_STEM + 1, len(piece)), len(piece) + 1) if count else ():
            uses[piece[:end]] += count
    return uses
