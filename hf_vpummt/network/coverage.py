"""A push, during greedy search, to render each word of the source."""

import torch
from torch import Tensor

END_COST = 0.25  # of the rewards that are still unclaimed


class Coverage:
    """Rewards the translations of each source word until one is written, and makes it costly to end before.

    Args:
        candidates: [batch, source length, candidates]: tokens that translate each word.
        rewards: Like `candidates`: what to add to their logits. It is used up as the search goes on.
    """

    def __init__(self, candidates: Tensor, rewards: Tensor) -> None:
        self.candidates = candidates
        self.rewards = rewards

    def add_to(self, logits: Tensor, tokens: Tensor, eos_index: int, rows: Tensor, last: Tensor) -> None:
        """Note the tokens that were just written, and change the logits of the next ones in place.

        Args:
            logits: [rows, tokens].
            tokens: The id of each column, in rising order.
            eos_index: The column that ends a sentence.
            rows: Which of the batch's rows these are.
            last: [rows]: their latest tokens.
        """
        candidates = self.candidates[rows]
        rewards = self.rewards[rows]
        earned = (rewards * (candidates == last[:, None, None])).amax(2)
        is_rendered = torch.zeros_like(earned).scatter_(1, earned.argmax(1, keepdim=True), 1.0) * earned > 0
        rewards = rewards * ~is_rendered[..., None]
        self.rewards[rows] = rewards
        columns = torch.searchsorted(tokens, candidates.flatten(1)).clamp(max=len(tokens) - 1)
        logits.scatter_add_(1, columns, rewards.flatten(1))
        logits[:, eos_index] -= END_COST * rewards.amax(2).sum(1)
