"""Matrix products in 8-bit integers, through private operators that torch has for x86 CPUs."""

import torch
from torch import Tensor

WEIGHT_LEVELS = 63  # Without VNNI instructions, a sum of two products must fit in 16 bits.
INPUT_LEVELS = 127


class Int8Product:
    """`F.linear` with fixed weights, into float32. Each input row has its own scale, so its batch does not matter.

    Args:
        weight: [outputs, inputs].
        bias: [outputs].
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        weight = weight.detach().float()
        self.bias = None if bias is None else bias.float()
        self.scales = _peaks(weight)[:, 0] / WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.zero_points = torch.zeros(1, dtype=torch.long)
        # Inputs are shifted to be unsigned. The offsets take that shift out of the result.
        self.shift = torch.tensor(INPUT_LEVELS + 1.5)
        self.offsets = -(INPUT_LEVELS + 1) * levels.sum(1) * self.scales

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = inputs.float()
        steps = _peaks(inputs).div_(INPUT_LEVELS)
        shifted = inputs.div(steps).add_(self.shift)
        levels = torch.from_numpy(shifted.numpy(force=True).astype("uint8"))  # Torch's own cast is far slower.
        weights = self.packed, self.scales, self.zero_points, self.offsets
        outputs = torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float, "none", [], ""
        )
        return outputs.mul_(steps) if self.bias is None else outputs.mul_(steps).add_(self.bias)


def int8_works() -> bool:
    """Whether this torch has the operators, and they still take these arguments and give the right product."""
    matrix = torch.linspace(-1, 2, 128, dtype=torch.float, device="cpu").view(4, 32)
    try:
        product = Int8Product(matrix)(matrix)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return torch.allclose(product, matrix @ matrix.T, rtol=0.05, atol=0.1)


def _peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
