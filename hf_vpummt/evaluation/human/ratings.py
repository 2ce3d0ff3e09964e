"""Filled sheets of a human evaluation, unblinded and summarised."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from ...data.readers.tables import read_table
from ...errors import InputError
from ..metrics.significance import RESAMPLES, Measure, Scores, bootstrap, mean
from .sheets import BEST, CRITERIA


class Summary(NamedTuple):
    """What the raters found.

    Args:
        scores: Mean ratings, by system and then by criterion.
        sentences: How many were rated, by criterion.
        agreement: Krippendorff's alpha, by criterion.
    """

    scores: Scores
    sentences: dict[str, int]
    agreement: dict[str, float | None]


def summarise_sheets(sheets: Sequence[Path], key_path: Path, resamples: int = RESAMPLES) -> Summary:
    """Unblind and average the ratings. A rater's sentence counts once all of its translations are rated.

    Args:
        sheets: One for each rater.
        key_path: The key that was exported with them.
        resamples: For intervals and paired tests.
    """
    systems, items = _read_key(key_path)
    sampled = dict.fromkeys(line for line, _ in items.values())
    lines = {line: place for place, line in enumerate(sampled)}
    # [raters, sentences, systems]
    ratings = {criterion: np.full((len(sheets), len(lines), len(systems)), np.nan) for criterion in CRITERIA}
    for rater, path in enumerate(sheets):
        for item, criterion, rating in _read_ratings(path, items):
            line, system = items[item]
            ratings[criterion][rater, lines[line], systems.index(system)] = rating

    summary = Summary({}, {}, {})
    for criterion, table in ratings.items():
        table[np.isnan(table).any(2)] = np.nan
        table = table[:, ~np.isnan(table).all((0, 2))]
        if not table.size:
            continue
        means = np.nanmean(table, 0)  # [sentences, systems]
        statistics = {
            system: np.column_stack([column, np.ones(len(means))])
            for system, column in zip(systems, means.T, strict=True)
        }
        measure = Measure(statistics, mean, f"scale:0-{BEST}|raters:{len(sheets)}|sentences:{len(means)}")
        for system, scores in bootstrap({criterion: measure}, resamples).items():
            summary.scores.setdefault(system, {}).update(scores)
        summary.sentences[criterion] = len(means)
        summary.agreement[criterion] = krippendorff_alpha(table.reshape(len(sheets), -1))
    if not summary.scores:
        raise InputError(f"{sheets[0]}: no sentence has a rating for each of its translations; fill the sheet in first")
    return summary


def krippendorff_alpha(ratings: np.ndarray) -> float | None:
    """Agreement on an interval scale. None without two raters, or without any spread.

    Args:
        ratings: [raters, items], with NaN for gaps.
    """
    raters = (~np.isnan(ratings)).sum(0)
    shared = ratings[:, raters > 1]
    if not shared.size or not (spread := np.nanvar(shared, ddof=1)):
        return None
    disagreement = np.average(np.nanvar(shared, 0, ddof=1), weights=raters[raters > 1])
    return float(1 - disagreement / spread)


class _Key(BaseModel):
    systems: list[str]
    items: dict[str, tuple[int, str]]  # the line and the system of each


def _read_key(path: Path) -> tuple[list[str], dict[str, tuple[int, str]]]:
    with suppress(ValueError, RecursionError):
        key = _Key.model_validate(json.loads(path.read_bytes()))
        if {system for _, system in key.items.values()} == set(key.systems):
            return key.systems, key.items
    raise InputError(f"{path} is not a key; pass the key.json that was exported with the sheet")


def _read_ratings(path: Path, items: dict[str, Any]) -> Iterator[tuple[str, str, float]]:
    """Raters may sort rows, move columns and add their own."""
    headings = ["item", *CRITERIA]
    table = read_table(path, headings=headings)
    columns = [column for heading in headings if (column := table.find([heading])) is not None]
    if len(columns) < len(headings):
        raise InputError(f"{path}: no row has the headings {', '.join(headings)}; pass a filled copy of sheet.xlsx")
    seen = set()
    for row, cells in enumerate(table.rows):
        item, *texts = (cells[column].strip() for column in columns)
        if not item:
            continue
        if item not in items:
            raise InputError(f"{table.place(row)}: item {item!r} is not in the key; use this sheet's own key")
        if item in seen:
            raise InputError(f"{table.place(row)}: item {item!r} is there twice; delete one row")
        seen.add(item)
        for criterion, text in zip(CRITERIA, texts, strict=True):
            if not text:
                continue
            figure = unicodedata.normalize("NFKC", text).replace(",", ".")  # A rating has no thousands to mark.
            if not (figure.replace(".", "", 1).isdecimal() and float(figure) <= BEST):
                raise InputError(f"{table.place(row)}: {criterion} is {text!r}; give a number from 0 to {BEST}")
            yield item, criterion, float(figure)
