"""Scores for one system or several, with intervals and paired tests."""

from collections.abc import Mapping, Sequence

from ..errors import InputError
from .metrics import available_metrics, build_metric, signature
from .protocols import Protocol
from .references import References, pair_references
from .significance import RESAMPLES, Measure, Scores, bootstrap

MAX_WORDS = 500  # a line; the time that TER and RIBES take grows faster than the line does


class Scorer:
    """Scores translations into one language. By default it uses every metric that the language has."""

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

    def score(self, systems: Mapping[str, Sequence[str]], references: References) -> Scores:
        """Score each system's translations, and test each against the first system's."""
        if not (scores := bootstrap(self.measure(systems, references), self.resamples)):
            raise InputError("the references have no gendered pronoun, so gender accuracy is undefined; add a metric")
        return scores

    def measure(self, systems: Mapping[str, Sequence[str]], references: References) -> dict[str, Measure]:
        if not systems:
            raise InputError("there is no system to score")
        for system, hypotheses in systems.items():
            paired = pair_references(hypotheses, references)
            self.check_lengths(system, hypotheses)
        self.check_references(paired)
        return {
            name: Measure(
                {system: metric.statistics(hypotheses, paired) for system, hypotheses in systems.items()},
                metric.score,
                signature(metric, self.protocol, paired),
            )
            for name, metric in self.metrics.items()
        }

    def check_references(self, references: list[list[str]]) -> None:
        """Refuse now what would fail later: an over-long line, or a tokeniser that is not installed."""
        self.check_lengths("the references", [max(texts, key=len) for texts in references])
        for metric in self.metrics.values():
            metric.settings()

    def check_lengths(self, name: str, lines: Sequence[str]) -> None:
        if not {"ter", "ribes"} & self.metrics.keys():
            return
        for number, line in enumerate(lines, 1):
            if len(line) > MAX_WORDS and len(self.protocol.words(line)) > MAX_WORDS:
                raise InputError(
                    f"{name}, line {number}: more than {MAX_WORDS} words, the limit for TER and RIBES; "
                    "put one sentence on each line, or pass --metrics bleu chrf"
                )
