"""What keeps several processes in step. With one process, none of it does anything."""

from collections.abc import Sequence

import torch
from torch import distributed, nn


def copy_first_rank(modules: nn.Module) -> None:
    """Give every process the first one's weights.

    Args:
        modules: What is trained.
    """
    if distributed.is_initialized():
        for tensor in modules.state_dict().values():
            distributed.broadcast(tensor, src=0)


def average_gradients(weights: Sequence[nn.Parameter]) -> None:
    """A weight that only some ranks used, such as a picture's, counts as zero on the others.

    Args:
        weights: What is trained.
    """
    if not distributed.is_initialized():
        return
    gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
    is_used = gradients[0].new_tensor([weight.grad is not None for weight in weights])
    flat = torch.cat([gradient.flatten() for gradient in [*gradients, is_used]]) / distributed.get_world_size()
    distributed.all_reduce(flat)
    *means, is_used = flat.split([weight.numel() for weight in weights] + [len(weights)])
    for weight, mean, used in zip(weights, means, is_used.tolist(), strict=True):
        weight.grad = mean.view_as(weight) if used else None


def largest_over_ranks(values: Sequence[float], device: torch.device) -> Sequence[float]:
    """The largest that any process has of each value.

    Args:
        values: This process's.
        device: Where processes exchange tensors.
    """
    if not distributed.is_initialized():
        return values
    tensor = torch.tensor(values, dtype=torch.float, device=device)
    distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
    return tensor.tolist()
