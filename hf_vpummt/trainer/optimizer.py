"""AdamW, with Muon (Jordan et al. 2024) for the hidden matrices if the recipe asks."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from ..runtime.devices import fast_dtype
from .recipe import Recipe

MOMENTUM = 0.9


class MuonAdamW(torch.optim.AdamW):
    """`torch.optim.Muon` needs a second optimiser beside it, and always computes in bfloat16, which some CPUs lack."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if group["muon"]:
                self._muon_step(group)
        super().step()

    def _muon_step(self, group: dict[str, Any]) -> None:
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                if not self.state[weight]:
                    self.state[weight].update(momentum=torch.zeros_like(weight), step=torch.zeros(()))
                update = weight.grad.lerp_(self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                wide = (weight, update) if len(weight) <= weight.shape[1] else (weight.T, update.T)
                by_shape[wide[0].shape].append((wide[0], wide[1].to(fast_dtype(weight.device))))
                weight.grad = None  # so that AdamW passes over it
        for shape, pairs in by_shape.items():
            for (weight, _), update in zip(pairs, orthogonalise(torch.stack([pair[1] for pair in pairs])), strict=True):
                # Scaled like an Adam step, so that one learning rate serves both.
                rate = 0.2 * shape[1] ** 0.5 * group["lr"]
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value of [count, short, long] near 1."""
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices


def build_optimizer(modules: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    hidden = {name: weight for name, weight in modules.named_parameters() if ".layers." in name and weight.ndim == 2}
    others = [weight for name, weight in modules.named_parameters() if name not in hidden]
    groups = [
        {"params": list(hidden.values()), "muon": recipe.optimizer == "muon", "weight_decay": recipe.weight_decay},
        {"params": others, "muon": False, "weight_decay": 0.0},
    ]
    return MuonAdamW(groups, lr=recipe.learning_rate, betas=(0.9, 0.98), fused=True)
