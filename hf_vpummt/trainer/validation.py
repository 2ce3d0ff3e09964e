"""Judge a model by translating as users will: against references if there are any, and by round trips."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from sacrebleu import BLEU, CHRF
from transformers import EvalPrediction

from ..data.batching import Sentences
from ..data.corpora import Captions
from ..objectives.training_data import TrainingData
from ..text.token_ids import FIRST_ORDINARY, IGNORED, PAD
from ..translation.translator import Translator
from .corpora import RunCorpora
from .health import Checkup, DirectionCheckup, find_faults

SAMPLES = 3


class Validation:
    """One check of a model.

    Args:
        translator: Holds the model.
        corpora: The run's, for their pictures.
        data: The main training text, which says what each language is like.
        batch_size: The most sentences to translate at once. By default, their length decides.
        compute_metrics: The user's further metrics.

    Attributes:
        outputs: The translations into each language in turn, starting with those from the first.
        references: What each should have been. With no translations given, the outputs are the round trips.
    """

    def __init__(
        self,
        translator: Translator,
        corpora: RunCorpora,
        data: TrainingData,
        batch_size: int | None = None,
        compute_metrics: Callable[[EvalPrediction], dict] | None = None,
    ) -> None:
        self.translator = translator
        self.corpora = corpora
        self.data = data
        self.options: dict[str, Any] = {"chunk_lines": batch_size} if batch_size else {}
        self.compute_metrics = compute_metrics
        self.outputs: list[str] = []
        self.references: list[str] = []

    def check(self, captions: Sequence[Captions], pairs: Sequence[Captions]) -> Checkup:
        """Score both directions.

        Args:
            captions: For each language, sentences to send there and back.
            pairs: For each language, its side of the translations. They may be empty, or be `captions`.
        """
        checkup = Checkup([self._check_direction(captions[lang], pairs, lang) for lang in (0, 1)])
        if self.compute_metrics:
            found = self.compute_metrics(EvalPrediction(*self.token_ids()))
            checkup.extra = {name.removeprefix("eval_"): _plain(value) for name, value in found.items()}
        return checkup

    def translate(self, captions: Captions, lang: int) -> list[str]:
        """Each caption in the other language.

        Args:
            captions: With their pictures' names.
            lang: The index of their language.
        """
        pictures = self.corpora.find_pictures(captions.images)
        source = self.corpora.languages[lang]
        found = self.translator.translate(
            captions.texts, source, images=pictures, check_languages=False, **self.options
        )
        return [translation.text for translation in found]

    def token_ids(self) -> tuple[np.ndarray, np.ndarray | None]:
        """`outputs` and `references` as `Seq2SeqTrainer` gives them: ids, of which the labels are padded with -100."""
        outputs = self._padded(self.outputs)
        if not self.references:
            return outputs, None
        references = self._padded(self.references)
        return outputs, np.where(references == PAD, IGNORED, references)

    def _check_direction(self, captions: Captions, pairs: Sequence[Captions], lang: int) -> DirectionCheckup:
        other = 1 - lang
        outputs = self.translate(captions, lang)
        # The way back is without pictures, or they could stand in for the translation.
        translated = Captions(outputs, [None] * len(outputs))
        returned = self.translate(translated, other)
        scores = self._round_trip_scores(captions.texts, outputs, returned, lang)
        scores |= self._content_scores(captions.texts, outputs, lang)
        faithfulness = (1 - scores.get("lost", 0)) * (1 - scores.get("invented", 0))
        scores["faithful_round_trip"] = faithfulness * scores["round_trip"]
        if pairs[lang]:
            hypotheses = outputs if pairs[lang] is captions else self.translate(pairs[lang], lang)
            references = pairs[other].texts
            scores["chrf"] = CHRF().corpus_score(hypotheses, [references]).score
            scores["loss"] = self._loss(pairs[lang], references, lang)
        else:
            hypotheses, references = returned, captions.texts
            scores["loss"] = self._loss(translated, references, other)
        self.outputs += hypotheses
        self.references += references
        name = f"{self.corpora.languages[lang]}-{self.corpora.languages[other]}"
        return DirectionCheckup(name, scores, list(zip(captions.texts[:SAMPLES], outputs, strict=False)))

    def _round_trip_scores(
        self, sources: list[str], outputs: list[str], returned: list[str], lang: int
    ) -> dict[str, float]:
        """`round_trip` is BLEU over tokens, in which a faulty translation earns nothing."""
        source_ids, output_ids, returned_ids = map(self._ordinary_ids, (sources, outputs, returned))
        rates = self.data.counts / self.data.counts.sum(1, keepdim=True)
        faults = find_faults(source_ids, output_ids, is_foreign=(rates[lang] > 10 * rates[1 - lang]).tolist())
        is_faulty = [any(found) for found in zip(*faults.values(), strict=True)]
        sound = [[] if faulty else ids for ids, faulty in zip(returned_ids, is_faulty, strict=True)]
        expected_length = sum(map(len, source_ids)) * self.data.length_ratios[lang]
        scores = {name: fmean(found) for name, found in faults.items()}
        scores["round_trip"] = BLEU(tokenize="none").corpus_score(_spelt(sound), [_spelt(source_ids)]).score
        scores["length_ratio"] = sum(map(len, output_ids)) / expected_length
        return scores

    def _content_scores(self, sources: list[str], outputs: list[str], lang: int) -> dict[str, float]:
        """By the lexicon, if the run has one. A round trip misses them: the way back may drop what was invented."""
        if not (tables := self.data.word_tables):
            return {}
        source_ids, output_ids = (torch.from_numpy(self._padded(texts)) for texts in (sources, outputs))
        return {
            "lost": tables[lang].unrendered_share(source_ids, output_ids),
            "invented": tables[1 - lang].unrendered_share(output_ids, source_ids),
        }

    def _loss(self, sources: Captions, targets: list[str], lang: int) -> float:
        """The mean over sentences of the cross-entropy for a token, where both sides fit the model."""
        encode = self.translator.tokenizer.encode_all
        limit = self.translator.model.config.max_position_embeddings
        lengths = [max(map(len, pair)) for pair in zip(encode(sources.texts), encode(targets), strict=True)]
        rows = [row for row, length in enumerate(lengths) if length <= limit]
        if not rows:
            return float("inf")
        likelihoods = self.translator.log_likelihood(
            [sources.texts[row] for row in rows],
            [targets[row] for row in rows],
            self.corpora.languages[lang],
            images=self.corpora.find_pictures([sources.images[row] for row in rows]),
        )
        return -fmean(likelihoods)

    def _ordinary_ids(self, texts: list[str]) -> list[list[int]]:
        rows = self.translator.tokenizer.encode_all(texts)
        return [[token for token in row if token >= FIRST_ORDINARY] for row in rows]

    def _padded(self, texts: list[str]) -> np.ndarray:
        return Sentences(self.translator.tokenizer.encode_all(texts)).padded(torch.arange(len(texts))).numpy()


def _spelt(rows: Sequence[list[int]]) -> list[str]:
    return [" ".join(map(str, row)) for row in rows]


def _plain(value: Any) -> Any:
    """A metric as JSON can hold it."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray | torch.Tensor) else value
