import csv
import json

import numpy as np
import pytest
from openpyxl import load_workbook

from hf_vpummt.evaluation.human.ratings import krippendorff_alpha


@pytest.fixture
def export(command, write, tmp_path):
    """A sheet for two systems whose translations start with "good" and "weak"."""
    systems = [write(f"system-{word}", [f"{word} {line}" for line in range(40)]) for word in ("good", "weak")]
    source = write("source", [f"source {line}" for line in range(40)])
    arguments = ("human", "export", *systems, "--source", source, "--sentences", 20, "--out", tmp_path / "out")
    command(*arguments)
    return arguments


def fill(folder, name, rate):
    book = load_workbook(folder / "out/sheet.xlsx")
    for row in book.active.iter_rows(min_row=2):
        for cell, rating in zip(row[4:], rate(row[3].value), strict=True):
            cell.value = rating
    book.save(folder / name)
    return folder / name, "--key", folder / "out/key.json"


def test_the_sheet_is_blind_and_shuffled(export, tmp_path):
    rows = list(load_workbook(tmp_path / "out/sheet.xlsx").active.values)[1:]
    assert len(rows) == 40
    assert "system" not in repr(rows)
    assert {row[3].split()[0] for row in rows[::2]} == {"good", "weak"}
    lines = [int(row[1].split()[1]) for row in rows]
    assert lines == [int(row[3].split()[1]) for row in rows] != sorted(lines)


def test_a_sheet_is_never_overwritten(export, refusal):
    assert "already holds" in refusal(*export)


def test_cells_stay_text(command, write, tmp_path):
    texts = ["=1+1", "+1", "@SUM(A1)", "007", "#N/A", "1/2", "ئىت"]
    file = write("texts", [*texts, "bell\a"])
    command("human", "export", file, "--source", file, "--reference", file, "--out", tmp_path / "out")
    cells = [cell for row in load_workbook(tmp_path / "out/sheet.xlsx").active["B2:D9"] for cell in row]
    assert {cell.value for cell in cells} == {*texts, "bell "}
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert {cell.value for cell in cells if cell.alignment.readingOrder == 2} == {"ئىت"}


def test_ratings_go_back_to_their_systems(export, command, tmp_path):
    first, *key = fill(tmp_path, "a.xlsx", lambda text: ("9,0", 1, None) if "good" in text else (4, 6, None))
    second, *_ = fill(tmp_path, "b.xlsx", lambda text: (" 8", "２，５", 7) if "good" in text else (3, None, 7))
    result = json.loads(command("human", "summarise", first, second, *key, "--json"))
    values = {system: [score["value"] for score in row.values()] for system, row in result["systems"].items()}
    assert values == {"system-good": [8.5, 1, 7], "system-weak": [3.5, 6, 7]}  # The half-rated ambiguity is left out.
    assert result["systems"]["system-weak"]["completeness"]["p_value"] < 0.01
    assert result["agreement"]["completeness"] > 0.9
    assert result["agreement"]["fluency"] is None
    assert "8.50" in command("human", "summarise", first, second, *key)


@pytest.mark.parametrize(
    "rating, complaint", [(11, "row 2: completeness is '11'"), ("fine", "0 to 10"), (-1, "0 to 10"), (None, "fill")]
)
def test_bad_ratings_are_refused(export, refusal, tmp_path, rating, complaint):
    assert complaint in refusal("human", "summarise", *fill(tmp_path, "a.xlsx", lambda _: [rating] * 3))


def test_wrong_files_are_refused(export, command, refusal, tmp_path):
    sheet, _, key = fill(tmp_path, "a.xlsx", lambda _: [5] * 3)
    command(*export[:-1], tmp_path / "other", "--seed", 1)
    assert "not in the key" in refusal("human", "summarise", sheet, "--key", tmp_path / "other/key.json")
    assert "not a key" in refusal("human", "summarise", sheet, "--key", sheet)
    assert ".xlsx" in refusal("human", "summarise", key, "--key", key)
    for content in "[" * 100_000, '{"systems": ["a"], "items": {"#1": [1, "b"]}}', '{"systems": 1, "items": []}':
        key.write_text(content)
        assert "key.json is not a key" in refusal("human", "summarise", sheet, "--key", key)


def test_a_sheet_that_comes_back_as_csv_gives_the_same_summary(export, command, tmp_path):
    sheet, *key = fill(tmp_path, "a.xlsx", lambda text: (len(text), 1.5, None))
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([["Ratings of May"], *load_workbook(sheet).active.values])
    assert command("human", "summarise", tmp_path / "a.csv", *key) == command("human", "summarise", sheet, *key)


def test_agreement_follows_its_pairwise_definition():
    generator = np.random.default_rng(0)
    ratings = np.where(generator.random((3, 12)) < 0.3, np.nan, generator.integers(0, 4, (3, 12)) + np.arange(12) / 2)
    items = [values for column in ratings.T if len(values := column[~np.isnan(column)]) > 1]
    pooled = np.concatenate(items)

    def disagreement(values):
        return sum((a - b) ** 2 for a in values for b in values) / (len(values) - 1)

    assert krippendorff_alpha(ratings) == pytest.approx(1 - sum(map(disagreement, items)) / disagreement(pooled))
