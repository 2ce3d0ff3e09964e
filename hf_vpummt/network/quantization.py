"""A translator whose large products are in 8-bit integers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ..runtime.devices import has_int8
from ..runtime.int8 import Int8Product
from .embeddings import VPUMMTEmbeddings

LEAST_WEIGHTS = 2**18  # For a smaller matrix, rounding its input takes about as long as int8 saves.


class Int8Linear(nn.Module):
    """Keeps the original weights, so that the model still saves whole.

    Args:
        linear: The layer to stand in for.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight
        self.bias = linear.bias
        self.product = Int8Product(linear.weight, linear.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        """What the layer gave, but for rounding.

        Args:
            inputs: [..., the layer's input width].
        """
        return self.product(inputs).to(inputs.dtype)


class Int8Embeddings(VPUMMTEmbeddings):
    """Gives the fast searches their logits in int8.

    Args:
        embeddings: The module to stand in for, whose weights it shares.
    """

    def __init__(self, embeddings: VPUMMTEmbeddings) -> None:
        vars(self).update(vars(embeddings))
        self.output_layers: list[tuple[Tensor, Callable[[Tensor], Tensor]] | None] = []
        for writable, bias in zip(self.vocabularies, self.output_bias, strict=True):
            tokens = writable.nonzero()[:, 0]
            weight = self.tokens(tokens)
            is_large = weight.numel() >= LEAST_WEIGHTS
            self.output_layers.append((tokens, Int8Product(weight, bias[tokens])) if is_large else None)

    def output_layer(self, language: int) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        return self.output_layers[language] or super().output_layer(language)


@torch.no_grad()
def quantize(model: Any) -> Any:
    """Switch the large products to int8, in place. Where `has_int8` is false, they stay as they are.

    Args:
        model: A translator. It can then no longer train.
    """
    model.requires_grad_(False)
    if not has_int8(model.device):
        return model
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and module.weight.numel() >= LEAST_WEIGHTS:
            model.set_submodule(name, Int8Linear(module))
    model.encoder.embeddings = Int8Embeddings(model.encoder.embeddings)
    return model


def uses_int8(model: nn.Module) -> bool:
    """Whether any product is in int8. In a small model, `quantize` finds none that is worth it.

    Args:
        model: A translator.
    """
    return any(
        isinstance(module, Int8Linear) or (isinstance(module, Int8Embeddings) and any(module.output_layers))
        for module in model.modules()
    )
