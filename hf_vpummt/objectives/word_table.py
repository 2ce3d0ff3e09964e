"""Word-by-word translation of token ids."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.batching import Sentences, compact
from ..lexicon.induction import Lexicon
from ..runtime.randomness import uniform
from ..text.analysis import Analysis
from ..text.token_ids import FIRST_ORDINARY, PAD
from ..tokenization_vpummt import VPUMMTTokenizer
from .reordering import Reordering

CANDIDATES = 8
# Occurrences in a caption. Commoner words may have no counterpart, so they are not rewarded, or not even checked.
REWARDED_RATE = 0.1
CHECKED_RATE = 0.3
SURE = 0.5
LEAST_LINK = 0.02


class WordTable:
    """The lexicon in terms of tokens, from one language to the other.

    Args:
        lexicon: From the first language to the second.
        tokenizer: The model's.
        corpora: The two languages' captions, in the lexicon's order.

    Attributes:
        stems: [vocabulary]: each token's stem in the lexicon, or -1.
        known: [vocabulary]: whether the lexicon has the token's stem.
        candidates: [vocabulary, candidates]: each token's translations, the best first.
        weights: Like `candidates`: their probabilities.
        sureness: Like `candidates`: from 0 to 1, how surely each renders a content word. It is 0 for other words.
    """

    def __init__(self, lexicon: Lexicon, tokenizer: VPUMMTTokenizer, corpora: Sequence[Sentences]) -> None:
        pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        own_counts, other_counts = (corpus.token_counts(len(pieces)) for corpus in corpora)
        own = _stems_of_tokens(pieces, lexicon.first, own_counts)
        other = _stems_of_tokens(pieces, lexicon.second, other_counts)
        # Every stem is sent to its best matches, and every stem of the other language is reached from its own.
        forward = lexicon.probabilities()
        backward = lexicon.flipped().probabilities().T
        joint = forward * lexicon.first.counts[:, None] + backward * lexicon.second.counts
        writable = (other >= 0).nonzero()[:, 0]
        shares = other_counts[writable] / lexicon.second.counts[other[writable]]
        best = (joint[:, other[writable]] * shares).topk(min(CANDIDATES, len(writable)))
        self.known = own >= 0
        self.candidates = writable[best.indices][own]
        self.weights = normalize(best.values + 1e-20, p=1, eps=0)[own]
        # Other tokens, such as suffixes and the pieces of names, are copied if the other language writes them too.
        copied = (other_counts > 0.1 * own_counts) & (other < 0) | (torch.arange(len(pieces)) < FIRST_ORDINARY)
        self.candidates[~self.known] = torch.arange(len(pieces)).where(copied, PAD)[~self.known, None]
        self.reordering = Reordering(corpora[0], corpora[1], len(pieces))

        mutual = (forward * backward).sqrt()
        sureness = mutual[own[:, None], other[self.candidates]] * self.weights.sqrt()
        is_rewarded = self.known & (lexicon.first.rates < REWARDED_RATE)[own]
        self.sureness = sureness * is_rewarded[:, None] * (self.weights > LEAST_LINK)
        self.stems = own
        self._other_stems = other
        self._is_checked = self.known & ((mutual.amax(1) > SURE) & (lexicon.first.rates < CHECKED_RATE))[own]
        self._is_link = lexicon.links() > LEAST_LINK

    def translate(self, ids: Tensor) -> Tensor:
        """Draw a translation for each token, and put them in the other language's order.

        Args:
            ids: [batch, length].
        """
        choices = torch.searchsorted(self.weights[ids].cumsum(-1), uniform([*ids.shape, 1]))
        words = self.candidates[ids].gather(-1, choices.clamp(max=self.weights.shape[1] - 1))[..., 0]
        return compact(self.reordering(ids, words))

    def unrendered_share(self, ids: Tensor, others: Tensor) -> float:
        """Of the content words whose translation is sure, the share that nothing in the other sentence renders.

        Args:
            ids: [batch, length]: sentences in the first language.
            others: [batch, length]: one in the second for each.
        """
        own = self.stems[ids][:, :, None]
        other = self._other_stems[others][:, None]
        is_rendered = (self._is_link[own, other] & (other >= 0)).any(2)
        is_checked = self._is_checked[ids]
        return float((is_checked & ~is_rendered).sum() / is_checked.sum().clamp(min=1))


def _stems_of_tokens(pieces: list[str], analysis: Analysis, counts: Tensor) -> Tensor:
    """A token stands for a stem if it starts a word."""
    stems = torch.tensor(
        [analysis.find(piece) if piece.startswith(" ") or piece in analysis.word_counts else -1 for piece in pieces]
    )
    return stems.where(counts > 0, -1)
