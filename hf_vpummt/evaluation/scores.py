"""Scores for one system or several, with intervals and paired tests."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

from ..errors import InputError
from .metrics import available_metrics, build_metric, signature
from .metrics.protocols import Protocol
from .metrics.references import References, pair_references
from .metrics.significance import RESAMPLES, Measure, Scores, bootstrap

MAX_WORDS = 500  # a line; the time that TER and RIBES take grows faster than the line does


class Scorer:
    """Scores translations into one language.

    Args:
        lang: The code of the translations' language.
        metrics: Their names. By default, all that the language has.
        protocol: "standard" or "paper".
        tokenize: A sacreBLEU tokeniser to use in place of the protocol's own.
        resamples: For intervals and paired tests, or 0 for none.
    """

    def __init__(
        self,
        lang: str,
        metrics: Sequence[str] | None = None,
        protocol: str = "standard",
        tokenize: str | None = None,
        resamples: int = RESAMPLES,
    ) -> None:
        self.protocol = Protocol(lang, protocol, tokenize)
        names = metrics or available_metrics(self.protocol.lang)
        self.metrics = {name: build_metric(name, self.protocol) for name in names}
        self.resamples = resamples

    def with_metrics(self, metrics: Sequence[str]) -> Self:
        """A scorer with the same settings.

        Args:
            metrics: Their names, in place of this one's.
        """
        other = copy.copy(self)
        other.metrics = {name: build_metric(name, self.protocol) for name in metrics}
        return other

    def score(self, systems: Mapping[str, Sequence[str]], references: References) -> Scores:
        """Score each system's translations, and test each against the first system's.

        Args:
            systems: Each system's translations, by its name.
            references: For each sentence, its reference or a list of them.
        """
        return self.summarise(self.measure(systems, references))

    def summarise(self, measures: Mapping[str, Measure]) -> Scores:
        """The scores of whole systems.

        Args:
            measures: From `measure`.
        """
        if not (scores := bootstrap(measures, self.resamples)):
            raise InputError("the references have no gendered pronoun, so gender accuracy is undefined; add a metric")
        return scores

    def measure(self, systems: Mapping[str, Sequence[str]], references: References) -> dict[str, Measure]:
        """What each metric counts in each sentence, ready for `bootstrap`.

        Args:
            systems: Each system's translations, by its name.
            references: For each sentence, its reference or a list of them.
        """
        if not systems:
            raise InputError("there is no system to score")
        for system, hypotheses in systems.items():
            paired = pair_references(hypotheses, references)
            self.check_lengths(system, hypotheses)
        self.check_references(paired)
        measures = {}
        for name, metric in self.metrics.items():
            statistics = {system: metric.statistics(hypotheses, paired) for system, hypotheses in systems.items()}
            measures[name] = Measure(statistics, metric.score, signature(metric, self.protocol, paired))
        return measures

    def check_references(self, references: list[list[str]]) -> None:
        """Refuse now what would fail later: an over-long line, or a tokeniser that is not installed.

        Args:
            references: A list for each sentence.
        """
        self.check_lengths("the references", [max(texts, key=len) for texts in references])
        for metric in self.metrics.values():
            metric.settings()

    def check_lengths(self, name: str, lines: Sequence[str]) -> None:
        """Refuse a line that is too long for TER or RIBES.

        Args:
            name: Whose lines they are, for the message.
            lines: The sentences.
        """
        if not {"ter", "ribes"} & self.metrics.keys():
            return
        for number, line in enumerate(lines, 1):
            if len(line) > MAX_WORDS and len(self.protocol.words(line)) > MAX_WORDS:
                raise InputError(
                    f"{name}, line {number}: more than {MAX_WORDS} words, the limit for TER and RIBES; "
                    "put one sentence on each line, or pass --metrics bleu chrf"
                )
