"""The table of words, which is both the input and the output layer."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError


class VPUMMTEmbeddings(nn.Module):
    """Words, positions and languages, shared by the encoder, the decoder and the output."""

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.tokens = nn.Embedding(config.vocab_size, config.d_model)
        self.positions = nn.Embedding(config.max_position_embeddings, config.d_model)
        self.languages = nn.Embedding(len(config.languages) + 1, config.d_model)  # The last is for pictures.
        self.scale = config.d_model**0.5
        self.output_bias = nn.Parameter(torch.zeros(len(config.languages), config.vocab_size))
        # The tokens that each language may write.
        self.vocabularies = nn.Buffer(torch.ones(len(config.languages), config.vocab_size, dtype=torch.bool))
        self.int8_outputs: dict[int, Callable[[Tensor], Tensor]] = {}  # by language, once quantized

    def forward(self, input_ids: Tensor, lang_ids: Tensor, start: int = 0, are_beams: bool = False) -> Tensor:
        """Columns follow each other from position `start`, or all stand there if they `are_beams`."""
        end, limit = start + (1 if are_beams else input_ids.shape[1]), self.positions.num_embeddings
        if end > limit:
            raise InputError(f"A sentence is over the model's limit of {limit} tokens. Split it into shorter ones.")
        positions = self.positions.weight[start:end]
        return (self.tokens(input_ids) + positions + self.languages(lang_ids)[:, None]) * self.scale

    def logits(self, hidden: Tensor, lang_ids: Tensor) -> Tensor:
        logits = F.linear(hidden, self.tokens.weight)
        return logits + self.output_bias.where(self.vocabularies, -torch.inf).to(logits.dtype)[lang_ids, None]

    def output_layer(self, language: int) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """The tokens that a language may write, and the function that gives their logits."""
        tokens = self.vocabularies[language].nonzero()[:, 0]
        if language in self.int8_outputs:
            return tokens, self.int8_outputs[language]
        weight = self.tokens.weight if len(tokens) == self.tokens.num_embeddings else self.tokens(tokens)
        return tokens, partial(F.linear, weight=weight, bias=self.output_bias[language, tokens])


def language_ids(given: Tensor | None, input_ids: Tensor, default: int) -> Tensor:
    return input_ids.new_full((len(input_ids),), default) if given is None else given
