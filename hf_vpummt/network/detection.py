"""Which language a sentence is in, from what the output layer knows of each language's tokens."""

import torch
from torch import Tensor

from ..text.token_ids import FIRST_ORDINARY
from .embeddings import VPUMMTEmbeddings

CHANCE_LEAD = 1.0  # Shared tokens, such as digits and signs, differ by this much in their bias.
WRITABLE_LEAD = 1.5  # added for a language that may write the token
PRIOR_EVIDENCE = 0.5  # for each language, so that one rare token proves little
SURE = 0.8  # From this share on, a text clearly is in that language.


@torch.no_grad()
def language_shares(embeddings: VPUMMTEmbeddings, input_ids: Tensor, attention_mask: Tensor | None) -> Tensor:
    """Each language's share of the evidence, [batch, languages].

    A token's output bias starts as half the logarithm of its count in a language, and stays close to that.
    The token is evidence for a language by as much as its bias leads there.

    Args:
        embeddings: The model's table of words.
        input_ids: [batch, length].
        attention_mask: [batch, length], or None. Special tokens never count.
    """
    bias = embeddings.output_bias[:, input_ids].float()  # [languages, batch, length]
    familiarity = (bias.clamp(min=0) + WRITABLE_LEAD) * embeddings.vocabularies[:, input_ids]
    leads = (familiarity - familiarity.amin(0) - CHANCE_LEAD).clamp(min=0)
    counted = input_ids >= FIRST_ORDINARY
    if attention_mask is not None:
        counted = counted & attention_mask.bool()
    evidence = (leads * counted).sum(2).T + PRIOR_EVIDENCE
    return evidence / evidence.sum(1, keepdim=True)
