"""The backward pass of a step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from ..runtime.workers import for_both_languages

Losses = dict[str, Tensor]


def add_gradients(losses_of: Callable[[int], Losses], modules: nn.Module, scale: float | Tensor) -> list[Losses]:
    """Add the gradient of both languages' losses, times `scale`, to that of `modules`. Returns the losses."""
    weights = [weight for weight in modules.parameters() if weight.requires_grad]

    def differentiate(lang: int) -> tuple[Losses, Sequence[Tensor | None]]:
        losses = losses_of(lang)
        gradients = torch.autograd.grad(scale * torch.stack(list(losses.values())).sum(), weights, allow_unused=True)
        return {name: loss.detach() for name, loss in losses.items()}, gradients

    # With `backward` in each job, the rounding of the sum would depend on which finished first.
    results = for_both_languages(differentiate, weights[0].device)
    for _, gradients in results:
        for weight, gradient in zip(weights, gradients, strict=True):
            if gradient is not None:
                weight.grad = gradient.contiguous() if weight.grad is None else weight.grad.add_(gradient)
    return [losses for losses, _ in results]
