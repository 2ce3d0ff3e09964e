"""The backward pass of a step."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..runtime.workers import for_both_languages


def add_gradients(
    loss_of: Callable[[int], Tensor], weights: Iterable[Tensor], seeds: Sequence[int], scale: float | Tensor = 1.0
) -> Tensor:
    """Add the gradient of both languages' losses to that of `weights`, and return the sum of the losses.

    Args:
        loss_of: Computes one language's loss. On a CPU, the two run side by side.
        weights: What is trained. Frozen ones are passed over.
        seeds: Decide each language's random draws.
        scale: Multiplies the gradient.
    """
    trained = [weight for weight in weights if weight.requires_grad]

    def differentiate(lang: int) -> tuple[Tensor, Sequence[Tensor | None]]:
        loss = loss_of(lang)
        if not loss.requires_grad:  # The objectives have turned down all of this batch's rows.
            return loss, [None] * len(trained)
        return loss.detach(), torch.autograd.grad(scale * loss, trained, allow_unused=True)

    # With `backward` in each job, the rounding of the sum would depend on which finished first.
    losses, both_gradients = zip(*for_both_languages(differentiate, trained[0].device, seeds), strict=True)
    for gradients in both_gradients:
        for weight, gradient in zip(trained, gradients, strict=True):
            if gradient is not None:
                weight.grad = gradient.contiguous() if weight.grad is None else weight.grad.add_(gradient)
    return losses[0] + losses[1]


def refuse_non_finite(weights: Iterable[Tensor], step: int) -> None:
    """Stop before a gradient ruins the weights, and they the next checkpoint.

    Args:
        weights: What is trained.
        step: For the message.
    """
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    if not nn.utils.get_total_norm(gradients).isfinite():
        raise InputError(
            f"the loss or its gradient is not finite at step {step}. Earlier checkpoints "
            "are whole. Lower the recipe's learning_rate, and start again with --overwrite"
        )
