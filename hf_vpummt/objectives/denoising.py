"""Denoising auto-encoding (Eq 8-9)."""

from torch import Tensor

from ..data.batching import Examples
from .base import Objective


class Denoising(Objective):
    """Eq 9: restore a caption from a damaged copy. The damage, N(x) of Eq 8, is the recipe's `noise`."""

    def make(self, drawn: Tensor, lang: int) -> Examples:
        return self.captions(drawn, lang)
