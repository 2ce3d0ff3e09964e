"""Make back-translations use words as often as real captions do."""

import torch
from torch import Tensor

from ..text.token_ids import EOS, PAD

RATE = 0.3
LIMIT = 4.0
LENGTH_WEIGHT = 3.0  # where the common tokens do not help to hold the length
HIGHEST_RATE = 5e-4  # of a rare token
RARE_COUNT = 30
LEAST_RARE_SHARE = 0.02


def rebalanced(bias: Tensor, generated: Tensor, counts: Tensor, expected_length: float, only_rare: bool) -> Tensor:
    """The bias on each token's logit for the next round, after this one `generated` its sources.

    Left alone, search prefers common words. Rarer ones then never occur in a source, and the model does not learn
    to read them. So a token is favoured until it is generated at the rate of its `counts`.

    Args:
        bias: [vocabulary]: this round's.
        generated: [rows, length].
        counts: [vocabulary]: how often each token occurs in real captions.
        expected_length: How many tokens would say what the sources of `generated` say.
        only_rare: Leave common tokens to the source. Where the corpora differ, their rates are one corpus's habits.
    """
    if counts[counts < RARE_COUNT].sum() < LEAST_RARE_SHARE * counts.sum():
        return bias  # With no rare words to rescue, it would only force chance differences between the corpora.
    found = generated[generated != PAD].bincount(minlength=len(counts))
    rates = counts / counts.sum()
    expected = rates * expected_length
    shortfall = ((expected - found) / (expected + 0.5)).clamp(min=-2)
    shortfall[EOS] = found.sum() / expected_length - 1
    if only_rare:
        weights = (rates < HIGHEST_RATE).float()
        weights[EOS] = LENGTH_WEIGHT
        shortfall *= weights
    return torch.clamp(bias + RATE * shortfall, -LIMIT, LIMIT)
