"""Greedy, sampled and beam search that do only the work that is needed.

They agree with the stock searches of `generate`, but drop finished rows, score only the target language's
vocabulary and never copy the cache between beams.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import LogitsProcessor

from ..runtime.randomness import generator
from .cache import preallocated_cache
from .layers import Memory

NEVER = -1e9
BLOCK = 64
CACHED_LOGITS = 2**21  # On a CPU, more at a time would fall out of the cache.
SAMPLED_FROM = 4  # likeliest tokens


class NumberPush(LogitsProcessor):
    """Makes a number likelier to start, but not to go on. The fast searches take it, as well as the stock ones."""

    def __init__(self, is_digit: Tensor, push: float) -> None:
        self.is_digit, self.push = is_digit, push

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        return scores + self.bonus(input_ids[:, -1], slice(None))

    def bonus(self, last: Tensor, tokens: Tensor | slice) -> Tensor:
        is_digit = self.is_digit.to(last.device)
        return (self.push * ~is_digit[last][..., None]) * is_digit[tokens].float()


class Stepper:
    """Runs the decoder one position at a time on the rows that are still open.

    A sentence's beams enter as one short sequence, so they share its memory; a mask shows each its own ancestors.
    """

    def __init__(self, model: Any, encoded: Any, lang_ids: Tensor, limits: Tensor, min_length: int, beams: int) -> None:
        self.decoder, self.embeddings = model.decoder, model.encoder.embeddings
        self.memory = Memory(encoded.last_hidden_state, encoded.attention_mask)
        self.lang_ids, self.limits, self.min_length = lang_ids, limits, min_length
        self.rows, self.position, self.longest = torch.arange(len(limits), device=limits.device), 0, int(limits.max())
        self.cache = preallocated_cache(len(self.decoder.layers), room=beams * min(self.longest, 32))

        self.eos_id, self.pad_id = model.generation_config.eos_token_id, model.generation_config.pad_token_id
        self.tokens, self.output_layer = torch.arange(model.config.vocab_size, device=limits.device), None
        if len(languages := lang_ids.unique().tolist()) == 1:
            self.tokens, self.output_layer = self.embeddings.output_layer(*languages)
        self.eos_index = int((self.tokens < self.eos_id).sum())
        self.bias: Tensor | None = None
        self.pushes: list[NumberPush] = []

    def step(
        self, input_ids: Tensor, count: int, mask: Tensor | None = None, scores: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """From the last tokens, [rows, beams], the values and places of each row's best `count` of beams x `tokens`.

        Values are logits or, given the beams' `scores` so far, total log-probabilities.
        """
        embedded = self.embeddings(input_ids, self.lang_ids, start=self.position, are_beams=True)
        hidden = self.decoder(embedded, mask, self.memory, self.cache).last_hidden_state
        self.position += 1
        size = max(1, CACHED_LOGITS // (hidden.shape[1] * len(self.tokens))) if hidden.is_cpu else len(hidden)
        parts = [
            self._best(input_ids, hidden, slice(at, at + size), count, scores) for at in range(0, len(hidden), size)
        ]
        return parts[0] if len(parts) == 1 else (torch.cat([p[0] for p in parts]), torch.cat([p[1] for p in parts]))

    def _best(
        self, last: Tensor, hidden: Tensor, rows: slice, count: int, scores: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        if self.output_layer:
            logits = self.output_layer(hidden[rows]).float()
        else:
            logits = self.embeddings.logits(hidden[rows], self.lang_ids[rows]).float()
        if self.bias is not None:
            logits += self.bias
        if scores is not None:
            torch.log_softmax(logits, -1, out=logits).add_(scores[rows, :, None])
        for push in self.pushes:
            logits += push.bonus(last[rows], self.tokens)
        if self.position <= self.min_length:
            logits[..., self.eos_index] = -torch.inf
        return _top(logits.flatten(1), count)

    def drop_finished(self, is_open: Tensor, *state: Tensor) -> list[Tensor] | None:
        """`is_open` and `state` for the rows that go on, or None when none does. Waits until dropping pays."""
        if is_open.is_cuda and self.position % 4 and self.position < self.longest:
            return [is_open, *state]  # Asking would stall the device.
        count = int(is_open.sum())
        if not count:
            return None
        size = 1 << (count - 1).bit_length() if count < 8 else -(-count // 8) * 8
        if size > 0.8 * len(is_open):
            return [is_open, *state]
        moved = size + is_open[size:].nonzero()[:, 0]  # into the places of finished rows; the others stay
        places = (~is_open[:size]).nonzero()[: len(moved), 0]
        for layer in self.cache.self_attention_cache.layers + self.cache.cross_attention_cache.layers:
            layer.shrink(size, moved, places)
        kept = torch.arange(size, device=moved.device).index_copy_(0, places, moved)
        self.rows, self.lang_ids, self.limits = self.rows[kept], self.lang_ids[kept], self.limits[kept]
        self.memory.mask = self.memory.mask[kept]
        return [tensor[kept] for tensor in (is_open, *state)]


def greedy_search(stepper: Stepper, start: Tensor, temperature: float = 0.0) -> Tensor:
    """From `start`, [batch, 1], to [batch, length]. A temperature samples."""
    output = F.pad(start, (0, stepper.longest), value=stepper.pad_id)
    state: list[Tensor] | None = [torch.ones_like(stepper.rows, dtype=torch.bool), start[:, 0]]
    while state:
        is_open, last = state
        logits, choices = stepper.step(last[:, None], SAMPLED_FROM if temperature else 1)
        if temperature:
            choices = choices.gather(1, (logits / temperature).softmax(-1).multinomial(1, generator=generator.get()))
        last = stepper.tokens[choices[:, 0]]
        output[stepper.rows, stepper.position] = last.where(is_open, stepper.pad_id)
        state = stepper.drop_finished(is_open & (last != stepper.eos_id) & (stepper.position < stepper.limits), last)
    return _trim(output, stepper.pad_id)


def beam_search(
    stepper: Stepper, start: Tensor, num_beams: int, length_penalty: float, num_return_sequences: int
) -> Tensor:
    """From `start`, [batch, 1], to the best sequences of each row, [batch * num_return_sequences, length]."""
    batch, beams, device = len(start), num_beams, start.device
    sequences = F.pad(start, (0, stepper.longest), value=stepper.pad_id)[:, None]  # [rows, open beams, length]
    finished, finished_scores = sequences.repeat(1, beams, 1), torch.full((batch, beams), NEVER, device=device)
    scores, is_open = torch.zeros(batch, 1, device=device), torch.ones(batch, dtype=torch.bool, device=device)
    state: list[Tensor] | None = [is_open, sequences, scores, is_open.new_zeros(batch, 1, 0)]
    while state:
        is_open, sequences, scores, ancestors = state
        itself = torch.eye(scores.shape[1], dtype=torch.bool, device=device).expand(len(scores), -1, -1)
        ancestors = torch.cat([ancestors, itself], dim=2)  # [rows, beams, cached entries]
        scores, choices = stepper.step(sequences[:, :, stepper.position], 2 * beams, ancestors[:, None], scores)
        width, length, rows = len(stepper.tokens), stepper.position, stepper.rows
        parents, tokens = choices // width, stepper.tokens[choices % width]
        sequences = _pick(sequences, parents)
        sequences[:, :, length] = tokens
        ends = (tokens == stepper.eos_id) | (length >= stepper.limits[:, None])

        normaliser = length**length_penalty
        fresh = (scores / normaliser).where(ends & is_open[:, None], NEVER)[:, :beams]
        finished_scores[rows], best = torch.cat([finished_scores[rows], fresh], dim=1).topk(beams)
        finished[rows] = _pick(torch.cat([finished[rows], sequences[:, :beams]], dim=1), best)

        scores, best = _top(scores.masked_fill(ends, NEVER), beams)
        is_open = is_open & (length < stepper.limits) & (scores[:, 0] / normaliser > finished_scores[rows, -1])
        ancestors = _pick(ancestors, parents.gather(1, best))
        state = stepper.drop_finished(is_open, _pick(sequences, best), scores, ancestors)
    return _trim(finished[:, :num_return_sequences].flatten(0, 1), stepper.pad_id)


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row. On a CPU that is far slower than a plain maximum, so first find the blocks worth a look."""
    width = scores.shape[1]
    if not scores.is_cpu or width < 4 * count * BLOCK:
        return scores.topk(min(count, width))
    if count == 1:
        places = torch.from_numpy(scores.numpy().argmax(1, keepdims=True))
        return scores.gather(1, places), places
    whole = width - width % BLOCK
    blocks = scores[:, :whole].unflatten(1, (-1, BLOCK)).amax(2).topk(count, sorted=False).indices
    places = (blocks[..., None] * BLOCK + torch.arange(BLOCK)).flatten(1)
    places = torch.cat([places, torch.arange(whole, width).expand(len(scores), -1)], dim=1)
    values, best = scores.gather(1, places).topk(count)
    return values, places.gather(1, best)


def _pick(per_beam: Tensor, beams: Tensor) -> Tensor:
    firsts = per_beam.shape[1] * torch.arange(len(beams), device=beams.device)[:, None]
    return per_beam.flatten(0, 1).index_select(0, (firsts + beams).flatten()).view(*beams.shape, -1)


def _trim(sequences: Tensor, pad_id: int) -> Tensor:
    return sequences[:, : int((sequences != pad_id).any(0).nonzero().max()) + 1]
