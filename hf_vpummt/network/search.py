"""Greedy, sampled and beam search that do only the work that is needed.

They drop finished rows, skip dead beams, score only the target language's tokens and never copy the cache.
Unless beams are pruned, they agree with the stock searches of `generate`.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..runtime.randomness import generator
from ..runtime.shapes import bucket_size
from .coverage import Coverage
from .packing import TOKENS_STEP, Packing
from .ranking import top
from .rules import CarrySlots

NEVER = -1e9
CACHED_LOGITS = 2**20  # On a CPU, more at a time would fall out of the cache.
SAMPLED_FROM = 4  # likeliest tokens
USUAL_LENGTH = 24  # tokens that the cache has room for at first
ROWS_STEP = 8
WORTH_DROPPING = 0.8  # the largest share of rows left at which it pays
STEPS_BETWEEN_CHECKS = 8  # on an accelerator, which stalls when it is asked for the open rows
PRUNING_MARGIN = 2.0  # in log-probability behind the best open beam
PRUNING_HORIZON = 3  # tokens that an open beam is granted for nothing, against the best finished one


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
        self.beams = self.rows[:, None]  # [rows, beams]: where each stood among those of the last step
        self.decoding = model.decoder.start_search(encoded, len(limits) * beams * min(self.longest, USUAL_LENGTH))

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
        self.row_bias = None if word_bias is None else word_bias[:, self.tokens].float()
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
        self, sequences: Tensor, count: int, is_alive: Tensor, parents: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The values and the ids, [rows, beams, count], of each beam's best next tokens.

        Args:
            sequences: [rows, beams, length]: what has been written. Without slots, only the last tokens count.
            count: How many tokens.
            is_alive: [rows, beams]. The other beams may be skipped, and get any results.
            parents: [rows, beams]: which of its row's last beams each continues. With these, values are
                log-probabilities; without, logits.
        """
        last = sequences[:, :, -1]
        packing = Packing(is_alive)

        def in_a_row(per_beam: Tensor) -> Tensor:
            return per_beam.flatten(0, 1) if packing.index is None else packing.pack(per_beam)

        origins = in_a_row(self.beams if parents is None else self.beams.gather(1, parents))
        rows = in_a_row(self.rows[:, None].expand_as(last))
        tokens = in_a_row(last)
        position = slice(self.position, self.position + 1)
        embedded = self.embeddings(self.embeddings.tokens(tokens)[:, None], self.lang_ids[rows], position)
        hidden = self.decoding.step(embedded[:, 0], rows, origins)
        self.beams = packing.unpack(torch.arange(len(rows), device=rows.device)).view_as(last)
        self.position += 1

        penalties = [] if self.slots is None else [in_a_row(self.slots.penalties(sequences, self.rows))]
        beams = [hidden, rows, tokens, *penalties]
        parts = math.ceil(len(beams[0]) * len(self.tokens) / CACHED_LOGITS) if hidden.is_cpu else 1
        size = bucket_size(math.ceil(len(beams[0]) / parts), TOKENS_STEP)
        found = [
            top(self._scores(*some, normalise=parents is not None), count)
            for some in zip(*(part.split(size) for part in beams), strict=True)
        ]
        values, places = (packing.unpack(torch.cat(part)).view(*last.shape, -1) for part in zip(*found, strict=True))
        return values, self.tokens[places]

    def _scores(
        self, hidden: Tensor, rows: Tensor, last: Tensor, penalties: Tensor | None = None, *, normalise: bool
    ) -> Tensor:
        """Those of `tokens`, [beams, tokens], for beams of any rows."""
        if self.output_layer:
            logits = self.output_layer(hidden).float()
        else:
            logits = self.embeddings.logits(hidden[:, None], self.lang_ids[rows])[:, 0].float()
        if self.bias is not None:
            logits += self.bias
        if self.row_bias is not None:
            logits += self.row_bias.index_select(0, rows)
        if self.coverage is not None:
            self.coverage.add_to(logits, self.tokens, self.eos_index, rows, last)
        if normalise:
            torch.log_softmax(logits, -1, out=logits)
        if penalties is not None:
            logits.index_add_(1, self.slot_places, penalties[:, self.writable_slots])
        if self.position <= self.min_length:
            logits[:, self.eos_index] = -torch.inf
        return logits

    def drop_finished(self, is_open: Tensor, *state: Tensor) -> list[Tensor] | None:
        """`is_open` and `state` for the rows that go on, or None when none does. Waits until dropping pays.

        Args:
            is_open: [rows].
            state: The search's own tensors, [rows, ...].
        """
        if not is_open.is_cpu and self.position % STEPS_BETWEEN_CHECKS and self.position < self.longest:
            return [is_open, *state]
        goes_on = is_open.cpu()
        count = int(goes_on.sum())
        if not count:
            return None
        size = bucket_size(count, ROWS_STEP)
        if size > WORTH_DROPPING * len(is_open):
            return [is_open, *state]
        kept = goes_on.argsort(descending=True, stable=True)[:size].to(is_open.device)
        self.rows = self.rows[kept]
        self.beams = self.beams[kept]
        self.limits = self.limits[kept]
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
        logits, choices = stepper.step(written[:, None], SAMPLED_FROM if temperature else 1, is_open[:, None])
        if temperature:
            noise = torch.empty_like(logits).exponential_(generator=generator.get()).log_()  # less Gumbel's
            drawn = (logits / temperature - noise).argmax(2, keepdim=True)
            choices = choices.gather(2, drawn)
        last = choices.flatten()
        output[stepper.rows, stepper.position] = last.where(is_open, stepper.pad_id)
        is_open = is_open & (last != stepper.eos_id) & (stepper.position < stepper.limits)
        state = stepper.drop_finished(is_open, last)
    return _trim(output, stepper.pad_id)


def beam_search(
    stepper: Stepper, start: Tensor, num_beams: int, length_penalty: float, num_return_sequences: int, prune: bool
) -> Tensor:
    """The best sequences of each row, [batch * num_return_sequences, length].

    Args:
        stepper: A new one.
        start: [batch, 1]: the first token.
        num_beams: The open sequences of each row.
        length_penalty: A sequence's score is its log-probability over its length to this power.
        num_return_sequences: For each row.
        prune: Give up beams that are unlikely to end as the best of their row, and let each fork in fewer ways.
    """
    batch = len(start)
    device = start.device
    sequences = F.pad(start, (0, stepper.longest), value=stepper.pad_id)[:, None]  # [rows, open beams, length]
    scores = torch.zeros(batch, 1, device=device)
    is_open = torch.ones(batch, dtype=torch.bool, device=device)
    parents = torch.zeros_like(start)
    ways = 1 + (math.ceil(num_beams / 2) if prune else num_beams)  # for a beam to go on. One of them may end it.
    finished = sequences.repeat(1, num_beams, 1)
    finished_scores = torch.full((batch, num_beams), NEVER, device=device)
    state: list[Tensor] | None = [is_open, sequences, scores, parents]
    while state:
        is_open, sequences, scores, parents = state
        is_alive = (scores > NEVER / 2) & is_open[:, None]
        written = sequences[:, :, : stepper.position + 1]
        gains, tokens = stepper.step(written, ways, is_alive, parents)
        totals = (scores[..., None] + gains).flatten(1)
        scores, choices = top(totals, 2 * num_beams)  # Half of them may end.
        length = stepper.position
        parents = choices // tokens.shape[2]
        tokens = tokens.flatten(1).gather(1, choices)
        sequences = _pick(sequences, parents)
        sequences[:, :, length] = tokens
        ends = (tokens == stepper.eos_id) | (length >= stepper.limits[:, None])

        rows = stepper.rows
        normaliser = length**length_penalty
        just_finished = (scores / normaliser).where(ends & is_open[:, None], NEVER)[:, :num_beams]
        finished_scores[rows], best = torch.cat([finished_scores[rows], just_finished], dim=1).topk(num_beams)
        finished[rows] = _pick(torch.cat([finished[rows], sequences[:, :num_beams]], dim=1), best)

        scores, best = top(scores.masked_fill(ends, NEVER), num_beams)
        if prune:
            hopes = scores / max(normaliser, (length + PRUNING_HORIZON) ** length_penalty)
            is_behind = (scores < scores[:, :1] - PRUNING_MARGIN) | (hopes < finished_scores[rows, :1])
            scores = scores.masked_fill(is_behind, NEVER)
        can_improve = (scores[:, 0] > NEVER / 2) & (scores[:, 0] / normaliser > finished_scores[rows, -1])
        is_open = is_open & (length < stepper.limits) & can_improve
        state = stepper.drop_finished(is_open, _pick(sequences, best), scores, parents.gather(1, best))
    return _trim(finished[:, :num_return_sequences].flatten(0, 1), stepper.pad_id)


def _pick(per_beam: Tensor, beams: Tensor) -> Tensor:
    """From [rows, beams, width], each row's chosen `beams`."""
    firsts = per_beam.shape[1] * torch.arange(len(beams), device=beams.device)[:, None]
    return per_beam.flatten(0, 1).index_select(0, (firsts + beams).flatten()).view(*beams.shape, -1)


def _trim(sequences: Tensor, pad_id: int) -> Tensor:
    last_column = int((sequences != pad_id).any(0).nonzero().max())
    return sequences[:, : last_column + 1]
