"""A sheet of the program's own guesses, of which only those count that a speaker confirmed or corrected."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...errors import InputError
from ...text.cleaning import clean_text
from .cells import as_text
from .columns import is_language_heading, language_column, table_languages
from .tables import Table, heading_key

logger = logging.getLogger(__name__)

SUGGESTED = "suggested"  # heads a copy of each guess, which shows whether the guess itself was typed over

_REVIEW_HEADING = re.compile(r"confirm_or_correct[\W_]*(\w*?)[\W_]*$")
_YES = {"yes", "y", "ok", "okay", "true", "right", "correct", "confirm", "confirmed", "1", "+", *"✓✔☑✅√👍"}
_NO = {"no", "n", "false", "wrong", "0", "?", "؟", *"-–—✗✘×❌"}
_CROSS = "x"  # Some tick with it, and others strike out.
_MOST_REPEATS = 3  # A correction that most rows share, and more than these, is a speaker's own word for yes or no.


def review_heading(language: str) -> str:
    """The heading of the column in which a speaker answers.

    Args:
        language: The code that heads the guesses.
    """
    return f"confirm or correct ({language})"


def is_review_heading(cell: str) -> bool:
    """Whether `review_heading` made a heading.

    Args:
        cell: Its text.
    """
    return bool(_REVIEW_HEADING.fullmatch(heading_key(cell)))


def reviewed(table: Table) -> Table:
    """The table with each guess confirmed, corrected or blanked. One with no column for answers is left as it is.

    Args:
        table: Any table.
    """
    heading = next(filter(is_review_heading, table.header), None)
    if heading is None:
        _check_unreviewed(table)
        return table
    language = _REVIEW_HEADING.sub(r"\1", heading_key(heading)) or table_languages(table)[1]
    column = language_column(table, language)
    guesses = _texts(table, table.header[column])
    answers = _texts(table, heading)
    originals = _texts(table, SUGGESTED) or guesses
    _check_marks(table, answers)
    translations = list(map(_translation, guesses, answers, originals))
    kept = sum(map(bool, translations))
    logger.info(f"{table.source}: {kept:,} of {sum(map(any, table.rows)):,} rows are confirmed or corrected, and count")
    rows = [[*row[:column], text, *row[column + 1 :]] for row, text in zip(table.rows, translations, strict=True)]
    return replace(table, rows=rows)


def _check_unreviewed(table: Table) -> None:
    """A dictionary whose column of answers was renamed or removed must not pass for a list of known translations."""
    keys = set(map(heading_key, table.header))
    has_two_languages = sum(map(is_language_heading, table.header)) > 1
    if has_two_languages and SUGGESTED in keys:
        raise InputError(
            f"{table.place()}: holds the program's guesses, but no column headed `confirm or correct`; "
            f"head the answers so. If every row is right, remove the `{SUGGESTED}` column, which a workbook hides"
        )
    if {"probability", "count"} <= keys:  # Release 0.1.0's table, which was corrected in place. Stored runs have it.
        logger.warning(f"{table.source}: has no `confirm or correct` column, so every row counts as right.")


def _translation(guess: str, answer: str, original: str) -> str:
    mark = _as_mark(answer)
    if mark in _YES:
        return guess
    if answer and mark not in _NO:
        return answer
    return guess if guess.casefold() != original.casefold() else ""


def _check_marks(table: Table, answers: Sequence[str]) -> None:
    marks = list(map(_as_mark, answers))
    counts = Counter(filter(None, marks))
    for mark, count in counts.items():
        if mark in _YES or mark in _NO:
            continue
        is_repeated = count > _MOST_REPEATS and 2 * count > counts.total()
        if is_repeated or mark == _CROSS or not any(map(str.isalnum, mark)):
            row = marks.index(mark)
            raise InputError(
                f"{table.place(row)}: `{answers[row]}` may mean right or wrong; write yes, no or the right translation"
            )


def _as_mark(answer: str) -> str:
    """Without case, full-width forms, a closing stop or an emoji's variation selector."""
    return unicodedata.normalize("NFKC", answer).casefold().rstrip(".!\ufe0f")


def _texts(table: Table, heading: str) -> list[str]:
    column = table.find([heading])
    cells = [] if column is None else table.column(column)
    return [clean_text(as_text(cell, table, row)) for row, cell in enumerate(cells)]
