"""The metrics as a module of the `evaluate` library. Nothing is downloaded."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from .metrics.references import References, pair_references
from .scores import Scorer


class TranslationMetrics(evaluate.Metric):
    """Gives scores from 0 to 100 under each metric's name, and its settings as `<name>_signature`.

    Args:
        lang: The code of the translations' language.
        metrics: Their names. By default, all that the language has.
        protocol: "standard" or "paper".
        tokenize: A sacreBLEU tokeniser to use in place of the protocol's own.
        resamples: With more than 0, it also gives `<name>_interval`.
        kwargs: Those of `evaluate.Metric`.
    """

    def __init__(
        self,
        lang: str,
        metrics: Sequence[str] | None = None,
        protocol: str = "standard",
        tokenize: str | None = None,
        resamples: int = 0,
        **kwargs: Any,
    ) -> None:
        self.scorer = Scorer(lang, metrics, protocol, tokenize, resamples)
        # Across processes `evaluate` gathers the batches in files; one process needs none.
        super().__init__(**{"keep_in_memory": kwargs.get("num_process", 1) == 1, **kwargs})

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        features = datasets.Features({"predictions": text, "references": datasets.List(text)})
        return evaluate.MetricInfo(description=self.__doc__ or "", citation="", features=features)

    def add(self, *, prediction: str, reference: str | Sequence[str]) -> None:
        """Add one translation.

        Args:
            prediction: The translation.
            reference: Its reference, or a list of them.
        """
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Sequence[str], references: References) -> None:
        """Add several translations.

        Args:
            predictions: The translations.
            references: For each, its reference or a list of them.
        """
        super().add_batch(predictions=list(predictions), references=pair_references(predictions, references))

    def _compute(self, predictions: list[str], references: list[list[str]]) -> dict[str, Any]:
        scores = self.scorer.score({"predictions": predictions}, references)
        result: dict[str, Any] = {}
        for name, score in scores["predictions"].items():
            result |= {name: score.value, f"{name}_signature": score.signature}
            if self.scorer.resamples:
                result[f"{name}_interval"] = (score.low, score.high)
        return result
