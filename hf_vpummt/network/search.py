"""Greedy, sampled and beam search that do only the work that is needed.

They agree with the stock searches of `generate`, but drop finished rows, score only the target language's
vocabulary and never copy the cache between beams.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..runtime.randomness import generator
from ..runtime.shapes import bucket_size
from .coverage import Coverage
from .decoder import RowMoves
from .ranking import top
from .rules import CarrySlots

NEVER = -1e9
CACHED_LOGITS = 2**20  # On a CPU, more at a time would fall out of the cache.
SAMPLED_FROM = 4  # likeliest tokens
USUAL_LENGTH = 32  # tokens that the cache has room for at first
ROWS_STEP = 8
WORTH_DROPPING = 0.8  # the largest share of rows left at which it pays
STEPS_BETWEEN_CHECKS = 4  # on an accelerator, which stalls when it is asked for the open rows


class Stepper:
    """Runs the decoder one position at a time on the rows that are still open.

    Args:
        model: The translator.
        encoded: Its encoder's output.
        lang_ids: [batch]: the languages to write.
        limits: [batch]: the most tokens of each row.
        min_length: The number of tokens before a row may end.
        beams: For each row.
    """

    def __init__(self, model: Any, encoded: Any, lang_ids: Tensor, limits: Tensor, min_length: int, beams: int) -> None:
        self.embeddings = model.encoder.embeddings
        self.lang_ids = lang_ids
        self.limits = limits.clamp(max=model.config.max_position_embeddings)
        self.longest = int(self.limits.max())
        self.min_length = min_length
        self.rows = torch.arange(len(limits), device=limits.device)  # of the batch
        self.position = 0
        self.decoding = model.decoder.start_search(encoded, room=beams * min(self.longest, USUAL_LENGTH))

        languages = lang_ids.unique().tolist()
        if len(languages) == 1:
            self.tokens, self.output_layer = self.embeddings.output_layer(*languages)
        else:
            self.tokens = torch.arange(model.config.vocab_size, device=limits.device)
            self.output_layer = None
        self.eos_id = model.generation_config.eos_token_id
        self.pad_id = model.generation_config.pad_token_id
        self.eos_index = int((self.tokens < self.eos_id).sum())
        self.bias: Tensor | None = None  # added to the logits of `tokens`
        word_bias = encoded.get("word_bias")
        self.row_bias = None if word_bias is None else word_bias[:, None, self.tokens].float()
        self.slots: CarrySlots | None = None
        self.coverage: Coverage | None = None  # for greedy search only

    def carry(self, slots: CarrySlots) -> None:
        """Have the slots of the sources written.

        Args:
            slots: The rule, for all rows of the batch.
        """
        self.slots = slots
        self.slot_places, self.writable_slots = (self.tokens[:, None] == slots.tokens).nonzero().T

    def step(
        self, sequences: Tensor, count: int, ancestors: Tensor | None = None, scores: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The values and the places, [rows, count], of each row's best continuations among beams x `tokens`.

        Args:
            sequences: [rows, beams, length]: what has been written. Without slots, only the last tokens count.
            count: How many continuations.
            ancestors: As `Decoding.step` takes them.
            scores: [rows, beams]: log-probabilities so far. With these, values are totals; without, logits.
        """
        last = sequences[:, :, -1]
        position = slice(self.position, self.position + 1)
        hidden = self.decoding.step(self.embeddings(self.embeddings.tokens(last), self.lang_ids, position), ancestors)
        self.position += 1
        rows, beams = last.shape
        size = max(1, CACHED_LOGITS // (beams * len(self.tokens))) if hidden.is_cpu else rows
        parts = [
            self._best(sequences, hidden, slice(start, start + size), count, scores) for start in range(0, rows, size)
        ]
        if len(parts) == 1:
            return parts[0]
        values, places = zip(*parts, strict=True)
        return torch.cat(values), torch.cat(places)

    def _best(
        self, sequences: Tensor, hidden: Tensor, rows: slice, count: int, scores: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        if self.output_layer:
            logits = self.output_layer(hidden[rows]).float()
        else:
            logits = self.embeddings.logits(hidden[rows], self.lang_ids[rows]).float()
        if self.bias is not None:
            logits += self.bias
        if self.row_bias is not None:
            logits += self.row_bias[rows]
        if self.coverage is not None:
            self.coverage.add_to(logits[:, 0], self.tokens, self.eos_index, self.rows[rows], sequences[rows, 0, -1])
        if scores is not None:
            torch.log_softmax(logits, -1, out=logits).add_(scores[rows, :, None])
        if self.slots is not None:
            penalties = self.slots.penalties(sequences[rows], self.rows[rows])
            logits.index_add_(2, self.slot_places, penalties[..., self.writable_slots])
        if self.position <= self.min_length:
            logits[..., self.eos_index] = -torch.inf
        return top(logits.flatten(1), count)

    def drop_finished(self, is_open: Tensor, *state: Tensor) -> list[Tensor] | None:
        """`is_open` and `state` for the rows that go on, or None when none does. Waits until dropping pays.

        Args:
            is_open: [rows].
            state: The search's own tensors, [rows, ...].
        """
        if not is_open.is_cpu and self.position % STEPS_BETWEEN_CHECKS and self.position < self.longest:
            return [is_open, *state]
        count = int(is_open.sum())
        if not count:
            return None
        size = bucket_size(count, ROWS_STEP)
        if size > WORTH_DROPPING * len(is_open):
            return [is_open, *state]
        moved = size + is_open[size:].nonzero()[:, 0]
        places = (~is_open[:size]).nonzero()[: len(moved), 0]
        kept = torch.arange(size, device=moved.device).index_copy_(0, places, moved)
        self.decoding.drop_rows(RowMoves(kept, moved, places))
        self.rows = self.rows[kept]
        self.lang_ids = self.lang_ids[kept]
        self.limits = self.limits[kept]
        if self.row_bias is not None:
            self.row_bias = self.row_bias[kept]
        return [tensor[kept] for tensor in (is_open, *state)]


def greedy_search(stepper: Stepper, start: Tensor, temperature: float = 0.0) -> Tensor:
    """One sequence for each row, [batch, length].

    Args:
        stepper: A new one.
        start: [batch, 1]: the first token.
        temperature: Above zero, each token is sampled from the likeliest few.
    """
    output = F.pad(start, (0, stepper.longest), value=stepper.pad_id)
    state: list[Tensor] | None = [torch.ones_like(stepper.rows, dtype=torch.bool), start[:, 0]]
    while state:
        is_open, last = state
        written = last[:, None] if stepper.slots is None else output[stepper.rows, : stepper.position + 1]
        logits, choices = stepper.step(written[:, None], SAMPLED_FROM if temperature else 1)
        if temperature:
            noise = torch.empty_like(logits).exponential_(generator=generator.get()).log_()  # less Gumbel's
            drawn = (logits / temperature - noise).argmax(1, keepdim=True)
            choices = choices.gather(1, drawn)
        last = stepper.tokens[choices[:, 0]]
        output[stepper.rows, stepper.position] = last.where(is_open, stepper.pad_id)
        is_open = is_open & (last != stepper.eos_id) & (stepper.position < stepper.limits)
        state = stepper.drop_finished(is_open, last)
    return _trim(output, stepper.pad_id)


def beam_search(
    stepper: Stepper, start: Tensor, num_beams: int, length_penalty: float, num_return_sequences: int
) -> Tensor:
    """The best sequences of each row, [batch * num_return_sequences, length].

    Args:
        stepper: A new one.
        start: [batch, 1]: the first token.
        num_beams: The open sequences of each row.
        length_penalty: A sequence's score is its log-probability over its length to this power.
        num_return_sequences: For each row.
    """
    batch = len(start)
    device = start.device
    sequences = F.pad(start, (0, stepper.longest), value=stepper.pad_id)[:, None]  # [rows, open beams, length]
    scores = torch.zeros(batch, 1, device=device)
    is_open = torch.ones(batch, dtype=torch.bool, device=device)
    ancestors = is_open.new_zeros(batch, 1, 0)  # [rows, open beams, entries of the cache]
    finished = sequences.repeat(1, num_beams, 1)
    finished_scores = torch.full((batch, num_beams), NEVER, device=device)
    state: list[Tensor] | None = [is_open, sequences, scores, ancestors]
    while state:
        is_open, sequences, scores, ancestors = state
        itself = torch.eye(scores.shape[1], dtype=torch.bool, device=device).expand(len(scores), -1, -1)
        ancestors = torch.cat([ancestors, itself], dim=2)
        # Twice as many as needed, since up to half of them may end.
        scores, choices = stepper.step(sequences[:, :, : stepper.position + 1], 2 * num_beams, ancestors, scores)
        length = stepper.position
        parents = choices // len(stepper.tokens)
        tokens = stepper.tokens[choices % len(stepper.tokens)]
        sequences = _pick(sequences, parents)
        sequences[:, :, length] = tokens
        ends = (tokens == stepper.eos_id) | (length >= stepper.limits[:, None])

        rows = stepper.rows
        normaliser = length**length_penalty
        just_finished = (scores / normaliser).where(ends & is_open[:, None], NEVER)[:, :num_beams]
        finished_scores[rows], best = torch.cat([finished_scores[rows], just_finished], dim=1).topk(num_beams)
        finished[rows] = _pick(torch.cat([finished[rows], sequences[:, :num_beams]], dim=1), best)

        scores, best = top(scores.masked_fill(ends, NEVER), num_beams)
        can_improve = scores[:, 0] / normaliser > finished_scores[rows, -1]
        is_open = is_open & (length < stepper.limits) & can_improve
        ancestors = _pick(ancestors, parents.gather(1, best))
        state = stepper.drop_finished(is_open, _pick(sequences, best), scores, ancestors)
    return _trim(finished[:, :num_return_sequences].flatten(0, 1), stepper.pad_id)


def _pick(per_beam: Tensor, beams: Tensor) -> Tensor:
    """From [rows, beams, width], each row's chosen `beams`."""
    firsts = per_beam.shape[1] * torch.arange(len(beams), device=beams.device)[:, None]
    return per_beam.flatten(0, 1).index_select(0, (firsts + beams).flatten()).view(*beams.shape, -1)


def _trim(sequences: Tensor, pad_id: int) -> Tensor:
    last_column = int((sequences != pad_id).any(0).nonzero().max())
    return sequences[:, : last_column + 1]
