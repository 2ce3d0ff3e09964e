"""Online back-translation (Eq 10-14)."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..data.batching import stack_padded, trim
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.generation import evaluating
from ..text.token_ids import EOS, PAD

GENERATION_ROWS = 256


@torch.no_grad()
def back_translate(
    model: VPUMMTForConditionalGeneration,
    ids: Tensor,
    lang: int,
    pictures: Callable[[Tensor], dict[str, Tensor]],
    length_ratio: float = 1.0,
    temperature: float = 0.0,
    bias: Tensor | None = None,
) -> Tensor:
    """Eq 10: `ids` in the other language, from the frozen model. `pictures` gives the inputs for some rows.

    A translation is cut at 1.3 times its expected length plus 5.
    """
    lengths = (ids != PAD).sum(1)
    order, parts = lengths.argsort(stable=True), []
    for rows in order.tensor_split(-(-len(ids) // GENERATION_ROWS)):
        sources = trim(ids[rows]).to(model.device)
        langs = torch.full_like(sources[:, 0], lang)
        limits = (1.3 * length_ratio * lengths[rows] + 5).long().clamp(max=model.config.max_position_embeddings - 1)
        with evaluating(model):
            encoded = model.encoder(sources, src_lang_ids=langs, **pictures(rows))
            parts.append(model.search(encoded, 1 - langs, limits.to(model.device), temperature, bias).cpu())
    return _ending_in_eos(stack_padded(parts)[order.argsort()])


def _ending_in_eos(ids: Tensor) -> Tensor:
    ids = torch.nn.functional.pad(ids.masked_fill(ids == EOS, PAD), (0, 1), value=PAD)
    return trim(ids.scatter(1, (ids != PAD).sum(1, keepdim=True), EOS))
