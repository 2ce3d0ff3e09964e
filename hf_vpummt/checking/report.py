"""The findings as text: in full, and in the few lines that training starts with."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..data.corpora import Corpora
from ..text.language_names import language_name
from ..vision.store import FeatureStore
from .advice import advice, problems
from .census import Census, LanguageCensus, pictures_at_hand, take_census
from .findings import Findings, Stability
from .outlook import Outlook, outlook

WIDTH = 100
LISTED_STRAYS = 10  # of each language
QUOTED_CHARACTERS = 60
NOTABLE_RATIO = 1.15
LEAST_SCRIPT_SHARE = 0.01

_MEANINGS = {  # from this much BLEU on
    0: "little more than some common words right",
    10: "rough translations, with the subject often right and the details often wrong",
    20: "the gist of most captions, with wrong words in many",
    35: "drafts that a speaker can correct",
}
_VERDICTS = {
    "stable": "Most common words should be translated rightly. Rare ones will often be wrong.",
    "partly stable": "Expect a good part of even the commonest words to be wrong.",
    "unstable": "Much of it is chance, and training would learn its mistakes.",
}


def short_form(
    corpora: Corpora,
    images: str | Path | None = None,
    features: str | Path | FeatureStore | None = None,
    is_new_model: bool = True,
) -> str:
    """A few lines on the data. No word is analysed, no picture opened, and `corpora` is left as it is.

    Args:
        corpora: As they were read, before pictures are attached.
        images: The folder of pictures.
        features: Or their store.
        is_new_model: Whether this is all that the model will have seen, so that its quality can be foretold.
    """
    census = take_census(corpora, pictures_at_hand(images, features))
    counts = (f"{side.captions:,} {_name(side)} ({side.pictured_share:.0%} pictured)" for side in census.languages)
    lines = [f"Captions: {' and '.join(counts)}.", *problems(census)]
    if not is_new_model:
        return "\n".join(lines)
    lines.append(f"Judging by measured runs of the default recipe, expect {_range(outlook(census))}.")
    lines += [f"What would help most: {best}" for best in islice(advice(census), 1)]
    return "\n".join([*lines, "`vpummt check` with the same data says more."])


def full_report(findings: Findings) -> str:
    """Everything, under headings.

    Args:
        findings: From `examine`.
    """
    census = findings.census
    sections = {
        "Problems": [*_bullets(findings.problems)] or ["None found."],
        "Lines that seem to be in the wrong language": [line for side in census.languages for line in _strays(side)],
        "Most repeated captions": [line for side in census.languages for line in _repeats(side)],
        "Differences between the two": _paragraph(" ".join(_differences(findings))),
        f"The dictionary is {findings.stability.verdict}{_without_pictures(findings.stability)}": _paragraph(
            _stability(findings.stability)
        ),
        "Quality to expect": _outlook(findings.outlook),
        "What would help most": [*_bullets(findings.advice)],
    }
    parts = ["\n".join(_table(findings)), _links(census)]
    parts += [f"{title}\n" + textwrap.indent("\n".join(lines), "  ") for title, lines in sections.items() if lines]
    return "\n\n".join(parts)


def _table(findings: Findings) -> Iterator[str]:
    columns = [_column(side, findings.words_per_caption[side.language]) for side in findings.census.languages]
    first, second = columns
    width = max(map(len, first.values())) + 3
    for label in first:
        yield f"{label:<20}{first[label]:<{width}}{second[label]}"


def _column(side: LanguageCensus, words_per_caption: float) -> dict[str, str]:
    scripts = {script: share for script, share in side.scripts.items() if share >= LEAST_SCRIPT_SHARE}
    return {
        "": _name(side),
        "Captions": f"{side.captions:,}",
        "With a picture": f"{side.pictured:,} ({side.pictured_share:.0%})",
        "Different pictures": f"{side.pictures:,}",
        "Words a caption": f"{words_per_caption:.1f}",
        "Script": ", ".join(f"{script} {share:.0%}" for script, share in scripts.items()),
        "Duplicates": f"{side.duplicates:,}",
        "Wrong language": f"{len(side.wrong_language):,}",
    }


def _links(census: Census) -> str:
    return (
        f"Translated sentences: {census.parallel_pairs:,}. Translated words: {census.word_list_entries:,}. "
        f"Pictures with captions in both languages: {census.shared_pictures:,}."
    )


def _strays(side: LanguageCensus) -> Iterator[str]:
    for line in side.wrong_language[:LISTED_STRAYS]:
        yield f"{line.place} ({line.reason}): {_quoted(line.text)}"
    if (more := len(side.wrong_language) - LISTED_STRAYS) > 0:
        yield f"and {more:,} more among the {_name(side)} captions; --json lists them all"


def _repeats(side: LanguageCensus) -> Iterator[str]:
    for repeat in side.most_repeated:
        yield f"{repeat.times:,} times, first in {repeat.places[0]}: {_quoted(repeat.text)}"


def _differences(findings: Findings) -> Iterator[str]:
    if larger := _leader(findings.census, findings.size_ratio):
        yield f"There are {larger[1]:.1f} times as many different {larger[0]} captions. The smaller side counts more."
    else:
        yield "They are of about the same size."
    if wordier := _leader(findings.census, findings.wordiness):
        yield f"The {wordier[0]} captions say about {wordier[1]:.1f} times as much. Training allows for that."
    else:
        yield "Their captions say about as much."


def _leader(census: Census, ratio: float) -> tuple[str, float] | None:
    """The language that has notably more of something, and by what factor."""
    first, second = map(_name, census.languages)
    if ratio >= NOTABLE_RATIO:
        return first, ratio
    return (second, 1 / ratio) if 0 < ratio <= 1 / NOTABLE_RATIO else None


def _without_pictures(stability: Stability) -> str:
    return " without its pictures" if stability.left_out_pictures else ""


def _stability(stability: Stability) -> str:
    measured = (
        "The captions were cut into two halves, and a dictionary was made from each. "
        f"They agree on {stability.agreement:.0%} of the commonest words."
    )
    if stability.left_out_pictures:
        return (
            f"{measured} That is from the text alone, since reading pictures takes minutes, and they usually add "
            "much. To include them, run `vpummt extract` and check again with --features."
        )
    return f"{measured} {_VERDICTS[stability.verdict]}"


def _outlook(expected: Outlook) -> list[str]:
    text = (
        f"Expect {_range(expected)}. BLEU, from 0 to 100, measures how closely translations match a person's. "
        "This holds for captions like yours; other text will fare much worse. It is a rough guide, and your "
        "languages may fall outside it. It rests on a few runs measured on Multi30k, which scored:"
    )
    beyond = ["You have far more captions than any of them, and may do better."] * expected.has_more_than_measured
    return [*_paragraph(text), *_bullets(expected.basis), *beyond]


def _meaning(score: int) -> str:
    return _MEANINGS[max(least for least in _MEANINGS if least <= score)]


def _range(expected: Outlook) -> str:
    worst = _meaning(expected.low)
    best = _meaning(expected.high - 1)
    meaning = best if worst == best else f"at worst {worst}; at best {best}"
    return f"BLEU of about {expected.low} to {expected.high}: {meaning}"


def _name(side: LanguageCensus) -> str:
    return language_name(side.language)


def _quoted(text: str) -> str:
    """Cut short, and without characters that a terminal would obey."""
    shown = "".join(character for character in text[:QUOTED_CHARACTERS] if unicodedata.category(character) != "Cc")
    return shown + "…" * (len(text) > QUOTED_CHARACTERS)


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, break_on_hyphens=False)


def _bullets(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from textwrap.wrap(
            text, WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
        )
