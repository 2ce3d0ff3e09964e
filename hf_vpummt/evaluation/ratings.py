"""Filled sheets of a human evaluation, unblinded and summarised."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from openpyxl import load_workbook
from openpyxl.utils.exceptions import InvalidFileException

from ..errors import InputError
from .sheets import BEST, CRITERIA
from .significance import RESAMPLES, Measure, Scores, bootstrap, mean


class Summary(NamedTuple):
    scores: Scores
    sentences: dict[str, int]  # by criterion: how many were rated
    agreement: dict[str, float | None]  # by criterion: Krippendorff's alpha


def summarise_sheets(sheets: Sequence[Path], key_path: Path, resamples: int = RESAMPLES) -> Summary:
    """Each sheet is one rater's. A rater's sentence counts once all of its translations are rated."""
    systems, items = _read_key(key_path)
    lines = {line: place for place, line in enumerate(dict.fromkeys(line for line, _ in items.values()))}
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
            system: np.c_[column, np.ones(len(means))] for system, column in zip(systems, means.T, strict=True)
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
    """For an interval scale, from [raters, items] with NaN for gaps. None without two raters, or without any spread."""
    shared = ratings[:, (~np.isnan(ratings)).sum(0) > 1]
    if not shared.size or not (spread := np.nanvar(shared, ddof=1)):
        return None
    return float(1 - np.average(np.nanvar(shared, 0, ddof=1), weights=(~np.isnan(shared)).sum(0)) / spread)


def _read_key(path: Path) -> tuple[list[str], dict[str, Any]]:
    try:
        key = json.loads(path.read_bytes())
        return key["systems"], key["items"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a key; pass the key.json that was exported with the sheet") from None


def _read_ratings(path: Path, items: dict[str, Any]) -> Iterator[tuple[str, str, float]]:
    seen = set()
    for number, row in _read_rows(path):
        item = str(row["item"]).strip()
        if item not in items or item in seen:
            problem = (
                "is there twice; delete one row" if item in seen else "is not in the key; use this sheet's own key"
            )
            raise InputError(f"{path}, row {number}: item {item!r} {problem}")
        seen.add(item)
        for criterion in CRITERIA:
            if row[criterion] is not None and (text := str(row[criterion]).strip()):
                if not (text.replace(".", "", 1).isdecimal() and float(text) <= BEST):
                    raise InputError(f"{path}, row {number}: {criterion} is {text!r}; give a number from 0 to {BEST}")
                yield item, criterion, float(text)


def _read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The rows under the headings. Raters may sort rows, move columns and add their own."""
    try:
        sheet = load_workbook(path, data_only=True).worksheets[0]
    except (InvalidFileException, BadZipFile, KeyError):
        raise InputError(f"{path} is not an Excel workbook; save the filled sheet as .xlsx") from None
    rows = enumerate(sheet.values, 1)
    for _, cells in rows:
        headings = [str(cell).strip().lower() for cell in cells]
        if {"item", *CRITERIA} <= set(headings):
            break
    else:
        raise InputError(f"{path}: no row has the headings item, {', '.join(CRITERIA)}; restore them")
    for number, cells in rows:
        row = dict(zip(headings, cells, strict=True))
        if row["item"] is not None:
            yield number, row
