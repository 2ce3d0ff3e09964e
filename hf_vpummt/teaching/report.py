"""What a lesson changed: each entry is tried in a sentence that was not trained on, before and after."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sacrebleu import CHRF

from ..translation.translator import Translator
from .lesson import Row
from .plan import Plan
from .probing import written_senses
from .senses import Sense, Verdict

SAMPLED_SENTENCES = 100
# In chrF. A right correction lowers round trips too, since the two directions had agreed on the mistake.
NOTABLE_LOSSES = {"validation": 1.0, "round trips": 8.0}

TOOK = "took"
CARRIED = "took, as a fixed term"
FAILED = "did not take"
OTHER_SENSE = "another sense is written"
KEPT = "the captions' own translation is kept"


class Change(NamedTuple):
    """A figure before the lesson and after it."""

    before: float
    after: float


@dataclass
class Report:
    """The outcome of a lesson. `str` gives it as text.

    Args:
        languages: The model's.
        outcomes: For each entry, what became of it from each language.
        unusable: Rows that taught nothing, each with the reason.
        figures: By their descriptions.
        warnings: What got worse.
    """

    languages: Sequence[str]
    outcomes: list[tuple[Row, list[str]]]
    unusable: list[tuple[Row, str]]
    figures: dict[str, Change]
    warnings: list[str]

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        for row, outcomes in sorted(self.outcomes, key=lambda item: item[1].count(FAILED)):
            both = "; ".join(f"from {code}: {outcome}" for code, outcome in zip(self.languages, outcomes, strict=True))
            yield f"{row.place}: {' = '.join(row.texts)}: {outcomes[0] if outcomes[0] == outcomes[1] else both}"
        for row, reason in self.unusable:
            yield f"{row.place}: unusable: {reason}"
        for lang, code in enumerate(self.languages if self.outcomes else ()):
            counts = Counter(outcomes[lang] for _, outcomes in self.outcomes)
            yield f"Entries from {code}: " + ", ".join(f"{name}: {count:,}" for name, count in counts.most_common())
        if any({KEPT, FAILED} & set(outcomes) for _, outcomes in self.outcomes):
            yield "To insist on a translation, give it to `vpummt translate --glossary`."
        if self.unusable:
            yield f"Unusable rows: {len(self.unusable):,}"
        width = max(map(len, self.figures))
        yield f"{'':{width}}  before   after"
        for name, (before, after) in self.figures.items():
            yield f"{name:{width}}  {before:6.1f}  {after:6.1f}"
        yield from (f"Warning: {warning}" for warning in self.warnings)


def examine(plan: Plan, translators: Sequence[Translator], validation: Sequence[Sequence[str]]) -> Report:
    """Compare the model as it was with the model as it is.

    Args:
        plan: The lesson's.
        translators: Before and after.
        validation: Each language's side of some translations that were not taught. They may be empty.
    """
    lesson = plan.lesson
    figures = {}
    warnings = []
    outcomes = []
    for source, code in enumerate(lesson.languages):
        other = lesson.languages[1 - source]
        senses = plan.entry_senses(source)
        tried = list(dict.fromkeys(sense for sense in senses if sense.verdict is not Verdict.KEEP))
        before, after = (written_senses(plan, translator, tried, source) for translator in translators)
        if tried:
            shares = (100 * len(written) / len(tried) for written in (before, after))
            figures[f"{code}-{other}: entries written, %"] = Change(*shares)
        terms = plan.tokenizer.readings.all[source].terms
        targets = [entry[1 - source] for entry in plan.entries]
        outcomes.append(
            [
                _outcome(sense, target, after, plan.words.pieces[sense.source[0]] in terms)
                for sense, target in zip(senses, targets, strict=True)
            ]
        )

        taught = [[row.texts[lang] for row in lesson.sentences[:SAMPLED_SENTENCES]] for lang in (0, 1)]
        for name, sides in ("the taught sentences", taught), ("the validation sentences", validation):
            if sides[source]:
                scores = (_chrf(_translated(each, sides[source], code), sides[1 - source]) for each in translators)
                figures[f"{code}-{other}: chrF on {name}"] = Change(*scores)
        captions = plan.invented_captions(source)[:SAMPLED_SENTENCES]
        returned = (_translated(each, _translated(each, captions, code), other) for each in translators)
        figures[f"{code}-{other}: chrF of round trips of other captions"] = Change(
            *(_chrf(r, captions) for r in returned)
        )
    for name, (before_lesson, after_lesson) in figures.items():
        if any(kind in name and before_lesson - after_lesson > loss for kind, loss in NOTABLE_LOSSES.items()):
            warnings.append(f"{name} fell, so the earlier model may be better. Check the sheet for wrong rows")
    by_entry = list(zip(lesson.entries, map(list, zip(*outcomes, strict=True)), strict=True))
    return Report(lesson.languages, by_entry, lesson.unusable, figures, warnings)


def _outcome(sense: Sense, target: Sequence[int], written: set[Sense], is_term: bool) -> str:
    if sense.verdict is Verdict.KEEP:
        return KEPT
    if sense.target[0] != target[0]:
        return OTHER_SENSE
    if sense not in written:
        return FAILED
    return CARRIED if is_term else TOOK


def _translated(translator: Translator, texts: Sequence[str], code: str) -> list[str]:
    return [found.text for found in translator.translate(texts, code, check_languages=False)]


def _chrf(outputs: Sequence[str], references: Sequence[str]) -> float:
    return CHRF().corpus_score(outputs, [references]).score
