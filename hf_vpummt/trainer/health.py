"""Judge a model without references: round trips of held-out captions, and the ways in which a run collapses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
import torch
from sacrebleu import BLEU, CHRF
from torch import Tensor

from ..data.batching import Sentences
from ..data.corpora import Captions
from ..text.token_ids import FIRST_ORDINARY
from .curriculum import Curriculum

SAMPLES = 3
COLLAPSED_SHARE = 0.5
FAULTS = {
    "copied": "copy their source. Nothing ties the languages together: use a word_by_word stage, and pictures",
    "wrong_language": "are in the wrong language. Check that each file holds one language only",
    "empty": "are empty. The run was too short, or the learning rate too high",
    "repeated": "repeat themselves. The run was too short, or the learning rate too high",
    "generic": "are shared by several sources. The model ignores its input: train for longer, or with more pictures",
}


@dataclass
class Checkup:
    metrics: dict[str, float] = field(default_factory=dict)
    samples: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_up(curriculum: Curriculum) -> Checkup:
    """`round_trip` is the BLEU, over tokens, of captions sent there and back. A faulty translation earns nothing."""
    corpora, tokenizer, checkup = curriculum.corpora, curriculum.tokenizer, Checkup()
    rates = curriculum.counts / curriculum.counts.sum(1, keepdim=True)
    for lang, captions in enumerate(corpora.held_out):
        direction = f"{corpora.languages[lang]}-{corpora.languages[1 - lang]}"
        ids, translated = _translate(curriculum, captions, lang)
        # The way back is without pictures, or they could stand in for the translation.
        returned = curriculum.back_translate(translated, 1 - lang, np.full(len(ids), None))
        sources, outputs, returns = map(_ordinary, (ids, translated, returned))
        faults = find_faults(sources, outputs, is_foreign=(rates[lang] > 10 * rates[1 - lang]).tolist())
        sound: list[list[int]] = [
            [] if any(found) else row for row, *found in zip(returns, *faults.values(), strict=True)
        ]
        metrics = {name: fmean(found) for name, found in faults.items()}
        metrics["round_trip"] = _token_bleu(sound, sources)
        expected = sum(map(len, sources)) * curriculum.mean_lengths[1 - lang] / curriculum.mean_lengths[lang]
        metrics["length_ratio"] = sum(map(len, outputs)) / expected
        if corpora.validation[lang]:
            texts = tokenizer.decode(_ordinary(_translate(curriculum, corpora.validation[lang], lang)[1]))
            metrics["chrf"] = CHRF().corpus_score(texts, [corpora.validation[1 - lang].texts]).score
        checkup.metrics |= {f"{direction}/{name}": value for name, value in metrics.items()}
        checkup.samples += [
            {"direction": direction, "source": source, "translation": tokenizer.decode(output)}
            for source, output in zip(captions.texts[:SAMPLES], outputs, strict=False)
        ]
        checkup.warnings += [
            f"{direction} has collapsed: {metrics[name]:.0%} of its translations {cause}."
            for name, cause in FAULTS.items()
            if metrics[name] >= COLLAPSED_SHARE
        ]
    for name in "round_trip", "chrf":
        if values := [value for key, value in checkup.metrics.items() if key.endswith(f"/{name}")]:
            checkup.metrics[name] = fmean(values)
    return checkup


def find_faults(
    sources: Sequence[list[int]], outputs: Sequence[list[int]], is_foreign: Sequence[bool]
) -> dict[str, list[bool]]:
    """For each of `FAULTS`, which outputs have it. `is_foreign` marks the tokens of the source language."""
    uses = Counter(map(tuple, outputs))
    return {
        "copied": [
            sum(token in source for token in output) > 0.8 * len(output)
            for source, output in zip(sources, outputs, strict=True)
        ],
        "wrong_language": [sum(is_foreign[token] for token in output) > 0.5 * len(output) for output in outputs],
        "empty": [not output for output in outputs],
        "repeated": [max(Counter(zip(o, o[1:], o[2:], strict=False)).values(), default=0) >= 3 for o in outputs],
        "generic": [bool(output) and uses[tuple(output)] >= 3 for output in outputs],
    }


def _translate(curriculum: Curriculum, captions: Captions, lang: int) -> tuple[Tensor, Tensor]:
    sentences = Sentences(curriculum.tokenizer.encode_all(captions.texts), captions.images)
    ids = sentences.padded(torch.arange(len(sentences)))[:, : curriculum.model.config.max_position_embeddings]
    return ids, curriculum.back_translate(ids, lang, sentences.images)


def _ordinary(ids: Tensor) -> list[list[int]]:
    return [[token for token in row if token >= FIRST_ORDINARY] for row in ids.tolist()]


def _token_bleu(outputs: Sequence[list[int]], references: Sequence[list[int]]) -> float:
    texts, wanted = ([" ".join(map(str, row)) for row in rows] for rows in (outputs, references))
    return BLEU(tokenize="none").corpus_score(texts, [wanted]).score
