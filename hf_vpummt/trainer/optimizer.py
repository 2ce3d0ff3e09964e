"""AdamW, with Muon (Jordan et al. 2024) for the hidden matrices if the recipe asks."""

from collections import defaultdict
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..network.embeddings import VPUMMTEmbeddings
from ..runtime.devices import fast_dtype
from ..runtime.workers import side_by_side
from .recipe import Recipe

MOMENTUM = 0.9


class MuonAdamW(torch.optim.AdamW):
    """`torch.optim.Muon` needs a second optimiser beside it, and always computes in bfloat16, which some CPUs lack.

    Args:
        groups: Parameter groups, each of which says whether it is for "muon".
        settings: AdamW's.
    """

    def __init__(self, groups: list[dict[str, Any]], **settings: Any) -> None:
        super().__init__(groups, **settings)
        # Under fp16, fused AdamW asks to be called even after an overflow, and only its own kernel then holds back.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"] if group.get("muon") else []:
                if weight.grad is not None:
                    by_shape[_short_side_first(weight).shape].append(weight)
                    if not self.state[weight]:
                        self.state[weight].update(momentum=torch.zeros_like(weight), step=torch.zeros(()))
            if by_shape:
                side_by_side(partial(self._muon_step, group), list(by_shape.values()), group["params"][0].device)
        super().step()

    def _muon_step(self, group: dict[str, Any], weights: list[Any]) -> None:
        updates = []
        for weight in weights:
            update = weight.grad.lerp_(self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            weight.grad = None  # so that AdamW passes over it
            updates.append(_short_side_first(update.to(fast_dtype(weight.device))))
        rate = 0.2 * max(weights[0].shape) ** 0.5 * group["lr"]  # Scaled like an Adam step: one rate serves both.
        for weight, update in zip(weights, orthogonalise(torch.stack(updates)), strict=True):
            _short_side_first(weight).mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)


def _short_side_first(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def orthogonalise(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1.

    Args:
        matrices: [count, short, long].
    """
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices


def hidden_matrices(modules: nn.Module) -> list[nn.Parameter]:
    """Every matrix that is not a table of embeddings or of biases.

    Args:
        modules: What is trained.
    """
    tables = [module for module in modules.modules() if isinstance(module, VPUMMTEmbeddings | nn.Embedding)]
    in_tables = {weight for table in tables for weight in table.parameters()}
    return [weight for weight in modules.parameters() if weight.ndim == 2 and weight not in in_tables]


def build_optimizer(
    modules: nn.Module, recipe: Recipe, betas: tuple[float, float] = (0.9, 0.98), epsilon: float = 1e-8
) -> torch.optim.Optimizer:
    """The recipe's optimiser. Only the hidden matrices decay.

    Args:
        modules: What is trained.
        recipe: Gives the kind, the learning rate and the decay.
        betas: Adam's.
        epsilon: Adam's.
    """
    hidden = dict.fromkeys(hidden_matrices(modules))
    others = [weight for weight in modules.parameters() if weight not in hidden]
    groups = [
        {"params": list(hidden), "muon": recipe.optimizer == "muon", "weight_decay": recipe.weight_decay},
        {"params": others, "muon": False, "weight_decay": 0.0},
    ]
    return MuonAdamW(groups, lr=recipe.learning_rate, betas=betas, eps=epsilon, fused=True)


def add_missing_weights(optimizer: torch.optim.Optimizer, networks: nn.Module, besides: nn.Module) -> None:
    """Give a user's optimiser the weights that they could not have known of, such as an objective's heads.

    Args:
        optimizer: It gets one more group, if need be.
        networks: What is trained.
        besides: The user's model, whose weights they have chosen among.
    """
    known = {*besides.parameters(), *(weight for group in optimizer.param_groups for weight in group["params"])}
    if missing := [weight for weight in networks.parameters() if weight not in known]:
        optimizer.add_param_group({"params": missing})
