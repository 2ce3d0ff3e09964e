"""Which tokens translate each other. In one table that serves both languages, they lie close together."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .embeddings import VPUMMTEmbeddings

OWNING_LEAD = 0.5  # in a token's output bias, for it to belong to one language


class WordVectors(NamedTuple):
    """On the CPU."""

    vectors: Tensor  # [vocabulary, dim], of length one
    belongs: Tensor  # [languages, vocabulary]. Signs and names that all languages write belong to none.
    sources: Tensor  # like `vectors`, for the tokens of a source. They differ only in a model that was taught.


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def word_vectors(embeddings: VPUMMTEmbeddings) -> WordVectors:
    """Each token's embedding, less what all tokens of its language have in common.

    Args:
        embeddings: The model's table of words.
    """
    ids = torch.arange(embeddings.vocabularies.shape[1], device=embeddings.vocabularies.device)
    vectors = normalize(embeddings.tokens(ids).cpu().float())
    bias = embeddings.output_bias.cpu().float()
    belongs = (bias > bias.amin(0) + OWNING_LEAD) & embeddings.vocabularies.cpu()
    means = normalize(belongs.float(), p=1) @ vectors
    common = belongs.T.float() @ means
    vectors = normalize(vectors - common)
    if embeddings.source_offsets is None:
        return WordVectors(vectors, belongs, vectors)
    return WordVectors(vectors, belongs, normalize(normalize(embeddings.as_source(ids).cpu().float()) - common))
