"""The dictionary as a table, with a column in which a speaker confirms or corrects each guess."""

from pathlib import Path

from ..data.readers.review import SUGGESTED, review_heading
from ..data.sheets import Row, write_sheet
from .concordance import Word
from .entries import Dictionary

GUIDE = (
    "These translations are guesses, made from pictures and from how the words are used.",
    "`probability` is the chance that a guess is right. `count` is how often the captions use the word.",
    "In the tinted column, write yes if the guess is right, or else the right translation. Put ; between several.",
    "Leave a row empty, or write no, if you are not sure. Such rows are never used.",
    "Start at the top: the commonest words matter most.",
    "Give the saved file to `vpummt train --word-list` or `vpummt translate --glossary`.",
)


def table(dictionary: Dictionary, candidates: int, with_examples: bool = False) -> tuple[list[str], list[Row]]:
    """The header, and a row for each word and translation.

    Args:
        dictionary: The entries.
        candidates: How many translations of each word.
        with_examples: Whether to add a caption for each of the two words.
    """
    languages = dictionary.corpora.languages
    header = [*languages, "probability", "count", review_heading(languages[1]), SUGGESTED]
    if with_examples:
        header += [f"example ({code})" for code in languages]
    rows: list[Row] = []
    for entry in dictionary.entries:
        for candidate in entry.shown(candidates):
            word, translation = entry.word, candidate.word
            answer = "yes" if candidate.is_listed else ""
            row: Row = [word.text, translation.text, candidate.probability, word.count, answer, translation.text]
            rows.append([*row, _example(word), _example(translation)] if with_examples else row)
    return header, rows


def write_table(dictionary: Dictionary, path: Path, candidates: int) -> None:
    """Write the table. Files for spreadsheets have examples.

    Args:
        dictionary: The entries.
        path: As for `write_sheet`.
        candidates: How many translations of each word.
    """
    header, rows = table(dictionary, candidates, with_examples=path.suffix.lower() in (".csv", ".xlsx"))
    to_fill = [review_heading(dictionary.corpora.languages[1])]
    write_sheet(path, header, rows, GUIDE, to_fill, hidden=[SUGGESTED])


def _example(word: Word) -> str:
    return "".join(word.examples[0]) if word.examples else ""
