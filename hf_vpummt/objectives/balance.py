"""Make back-translations use rare words as often as real captions do."""

import torch
from torch import Tensor

from ..text.token_ids import EOS, PAD

RATE = 0.3
LIMIT = 4.0
LENGTH_WEIGHT = 3.0
HIGHEST_RATE = 5e-4  # of a token that is balanced
RARE_COUNT = 30
LEAST_RARE_SHARE = 0.02


def rebalanced(bias: Tensor, generated: Tensor, counts: Tensor, expected_length: float) -> Tensor:
    """The bias on each token's logit for the next round, after this one `generated` its sources.

    Left alone, search prefers common words. Rarer ones then never occur in a source, and the model does not learn
    to read them. So a token is favoured until it is generated at the rate of its `counts`. Common tokens are left
    to the source, since their rates are a corpus's habits.

    Args:
        bias: [vocabulary]: this round's.
        generated: [rows, length].
        counts: [vocabulary]: how often each token occurs in real captions.
        expected_length: How many tokens would say what the sources of `generated` say.
    """
    if counts[counts < RARE_COUNT].sum() < LEAST_RARE_SHARE * counts.sum():
        return bias  # With no rare words to rescue, it would only force chance differences between the corpora.
    found = generated[generated != PAD].bincount(minlength=len(counts))
    rates = counts / counts.sum()
    expected = rates * expected_length
    shortfall = ((expected - found) / (expected + 0.5)).clamp(min=-2) * (rates < HIGHEST_RATE)
    shortfall[EOS] = LENGTH_WEIGHT * (found.sum() / expected_length - 1)
    return torch.clamp(bias + RATE * shortfall, -LIMIT, LIMIT)
