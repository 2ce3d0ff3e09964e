"""Matrix products in 8-bit integers, for translating on an x86 CPU."""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_LEVELS = 63  # Without VNNI instructions, a sum of two products must fit in 16 bits.
INPUT_LEVELS = 127
LEAST_WEIGHTS = 2**18  # For a smaller matrix, rounding its input takes about as long as int8 saves.


class Int8Product:
    """`F.linear` with fixed weights. Each input row gets its own scale, so that it does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        weight, self.bias = weight.detach(), bias
        self.scales = _peaks(weight)[:, 0] / WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.zero_points = torch.zeros(1, dtype=torch.long)
        # Inputs are shifted to be unsigned. The offsets take that shift out of the result.
        self.shift, self.offsets = torch.tensor(INPUT_LEVELS + 1.5), -(INPUT_LEVELS + 1) * levels.sum(1) * self.scales

    def __call__(self, inputs: Tensor) -> Tensor:
        steps = _peaks(inputs).div_(INPUT_LEVELS)
        shifted = inputs.div(steps).add_(self.shift)
        levels = torch.from_numpy(shifted.numpy(force=True).astype("uint8"))  # Torch's own cast is far slower.
        weights = self.packed, self.scales, self.zero_points, self.offsets
        outputs = torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float, "none", [], ""
        )
        return outputs.mul_(steps) if self.bias is None else outputs.mul_(steps).add_(self.bias)


class Int8Linear(nn.Module):
    """Keeps the original weights, so that the model still saves whole."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias, self.product = linear.weight, linear.bias, Int8Product(linear.weight, linear.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.product(inputs)


@torch.no_grad()
def quantize(model: Any) -> Any:
    """Switch the large products of a float32 translator to int8, in place. It can then no longer train."""
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and module.weight.numel() >= LEAST_WEIGHTS:
            model.set_submodule(name, Int8Linear(module))
    embeddings = model.encoder.embeddings
    for language, tokens in enumerate(embeddings.vocabularies):
        if (weight := embeddings.tokens.weight[tokens]).numel() >= LEAST_WEIGHTS:
            embeddings.int8_outputs[language] = Int8Product(weight, embeddings.output_bias[language, tokens])
    return model


def _peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
