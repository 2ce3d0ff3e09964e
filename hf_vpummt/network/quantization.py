"""Matrix products in 8-bit integers, for translating on an x86 CPU."""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_LEVELS = 63  # Without VNNI instructions, a sum of two products must fit in 16 bits.
INPUT_LEVELS = 127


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
        levels = torch.from_numpy(inputs.div(steps).add_(self.shift).numpy().astype("uint8"))  # Torch's cast is slow.
        weights = self.packed, self.scales, self.zero_points, self.offsets
        outputs = torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float, "none", [], ""
        )
        return outputs.mul_(steps) if self.bias is None else torch.addcmul(self.bias, outputs, steps, out=outputs)


class Int8Linear(nn.Module):
    """Keeps the original weight, so that the model still saves whole."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.product = linear.weight, Int8Product(linear.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.product(inputs)


@torch.no_grad()
def quantize(model: Any) -> Any:
    """Switch the layers and the output of a float32 translator to int8, in place. It can then no longer train."""
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        if ".layers." in name and isinstance(module, nn.Linear):
            model.set_submodule(name, Int8Linear(module))
    embeddings = model.encoder.embeddings
    embeddings.int8_outputs = [
        Int8Product(embeddings.tokens.weight[tokens], bias[tokens])
        for tokens, bias in zip(embeddings.vocabularies, embeddings.output_bias, strict=True)
    ]
    return model


def _peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
