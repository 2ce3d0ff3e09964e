"""The table of words, which is both the input and the output layer."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_vpummt import VPUMMTConfig
from ..errors import InputError
from ..text.token_ids import FIRST_ORDINARY
from .layers import in_compute_dtype
from .packing import can_read

UNWRITABLE_GAP = 16.0  # in logits: a factor of ten million


class VPUMMTEmbeddings(nn.Module):
    """Words, positions and languages, shared by the encoder, the decoder and the output.

    Args:
        config: The model's settings.
    """

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.tokens = nn.Embedding(config.vocab_size, config.d_model)
        self.positions = nn.Embedding(config.max_position_embeddings, config.d_model)
        self.languages = nn.Embedding(len(config.languages) + 1, config.d_model)  # The last is for pictures.
        self.scale = config.d_model**0.5
        self.output_bias = nn.Parameter(torch.zeros(len(config.languages), config.vocab_size))
        # The tokens that each language may write.
        self.vocabularies = nn.Buffer(torch.ones(len(config.languages), config.vocab_size, dtype=torch.bool))
        self.source_offsets = nn.Embedding(config.vocab_size, config.d_model) if config.use_source_offsets else None

    def forward(self, words: Tensor, lang_ids: Tensor, positions: Tensor | slice) -> Tensor:
        """The input of the first layer, [batch, length, dim].

        Args:
            words: [batch, length, dim]: rows of `tokens`.
            lang_ids: [batch].
            positions: From `find_positions`. A single one is shared by all columns.
        """
        return (words + self.positions.weight[positions] + self.languages(lang_ids)[:, None]) * self.scale

    def as_source(self, ids: Tensor) -> Tensor:
        """What the encoder reads for some tokens, [..., dim].

        Args:
            ids: Of any shape.
        """
        words = self.tokens(ids)
        return words if self.source_offsets is None else words + self.source_offsets(ids)

    def find_positions(self, length: int, mask: Tensor | None, start: Tensor | int = 0) -> Tensor | slice:
        """Each column's position, counting only the real tokens of its row.

        Args:
            length: The number of columns.
            mask: [batch, start + length]: the real tokens.
            start: The number of columns in the cache. A static cache counts them in a tensor.
        """
        limit = len(self.positions.weight)
        if isinstance(start, int):
            if start + length > limit:
                raise InputError(f"A sentence is over the model's limit of {limit} tokens. Split it into shorter ones.")
            if mask is None or (can_read(mask) and _is_padded_on_the_right(mask)):
                return slice(start, start + length)
        columns = start + torch.arange(length, device=self.output_bias.device)
        return columns if mask is None else (mask.long().cumsum(1) - 1).clamp(min=0)[:, columns]

    def allow(self, token_ids: Tensor, lang_ids: Tensor) -> None:
        """Let each row's language write, and so learn, any of its pieces that the earlier training text lacked.

        Args:
            token_ids: [batch, length].
            lang_ids: [batch].
        """
        languages = lang_ids[:, None].expand_as(token_ids)
        is_new = (token_ids >= FIRST_ORDINARY) & ~self.vocabularies[languages, token_ids]
        if is_new.any():
            allowed = torch.tensor(True, device=token_ids.device)
            self.vocabularies = nn.Buffer(self.vocabularies.index_put((languages[is_new], token_ids[is_new]), allowed))

    def logits(self, hidden: Tensor, lang_ids: Tensor) -> Tensor:
        """[batch, length, vocabulary], with -inf for the tokens that a row's language cannot write.

        Args:
            hidden: [batch, length, dim].
            lang_ids: [batch].
        """
        logits = F.linear(hidden, self._all_rows())
        return logits + self.output_bias.where(self.vocabularies, -torch.inf).to(logits.dtype)[lang_ids, None]

    def finite_logits(self, hidden: Tensor, lang_ids: Tensor) -> Tensor:
        """`logits`, with the tokens that cannot be written a fixed gap below the mean of the others.

        Smoothing a label over all of these has the gradient of smoothing it over the language's own tokens.

        Args:
            hidden: [batch, length, dim].
            lang_ids: [batch].
        """
        logits = self.logits(hidden, lang_ids)
        writable = self.vocabularies[lang_ids, None]
        total = logits.where(writable, 0).sum(-1, keepdim=True, dtype=torch.promote_types(logits.dtype, torch.float))
        mean = total / writable.sum(-1, keepdim=True).clamp(min=1)
        return logits.where(writable, (mean - UNWRITABLE_GAP).to(logits.dtype))

    def output_layer(self, language: int) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """The tokens that a language may write, and the function that gives their logits.

        Args:
            language: An index into `config.languages`.
        """
        tokens = self.vocabularies[language].nonzero()[:, 0]
        weight = self._all_rows() if len(tokens) == self.vocabularies.shape[1] else self.tokens(tokens)
        bias = self.output_bias[language, tokens]
        return tokens, partial(F.linear, weight=in_compute_dtype(weight), bias=in_compute_dtype(bias))

    @torch.no_grad()
    def nearest_tokens(self, words: Tensor) -> Tensor:
        """The ids, [batch, length], that embeddings stand for.

        Args:
            words: [batch, length, dim].
        """
        table = self._all_rows()
        return F.linear(words.to(table.dtype), table, -table.square().sum(1) / 2).argmax(-1)

    def replace_tokens(self, tokens: nn.Embedding) -> None:
        """Take a table of any size. Every language may write the tokens that it adds.

        Args:
            tokens: The new table.
        """
        self.tokens = tokens
        if added := len(tokens.weight) - self.vocabularies.shape[1]:
            bias = F.pad(self.output_bias.detach(), (0, added))
            self.output_bias = nn.Parameter(bias, self.output_bias.requires_grad)
            self.vocabularies = nn.Buffer(F.pad(self.vocabularies, (0, added), value=True))
            if self.source_offsets is not None:
                offsets = F.pad(self.source_offsets.weight.detach(), (0, 0, 0, added))
                self.source_offsets = nn.Embedding.from_pretrained(offsets, freeze=False)

    def _all_rows(self) -> Tensor:
        if type(self.tokens) is nn.Embedding:
            return self.tokens.weight
        ids = torch.arange(self.vocabularies.shape[1], device=self.vocabularies.device)
        return self.tokens(ids)  # An adapter's `weight` lacks what it has learned.


def _is_padded_on_the_right(mask: Tensor) -> bool:
    return bool((mask[:, 1:] <= mask[:, :-1]).all())
