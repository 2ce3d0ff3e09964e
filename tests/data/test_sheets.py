"""Sheets that go to a speaker and come back."""

import csv

import openpyxl
import pytest

from hf_vpummt.data.pairs import pair_by_row
from hf_vpummt.data.readers.review import SUGGESTED, review_heading
from hf_vpummt.data.readers.sources import open_sheet
from hf_vpummt.data.readers.word_list import read_word_list
from hf_vpummt.data.sheets import write_sheet
from hf_vpummt.errors import InputError

SUFFIXES = ".csv", ".tsv", ".xlsx"
REVIEW = ["en", "de", "probability", review_heading("de"), SUGGESTED]


def as_parallel(path, languages):
    return [pair[:2] for pair in pair_by_row(open_sheet(path, languages=languages), languages)]


def as_word_list(path, languages):
    return read_word_list(path, languages=languages)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("read", [as_parallel, as_word_list])
def test_a_half_filled_sheet_with_hints_gives_its_filled_rows(tmp_path, suffix, read):
    rows = [
        ["word", "ئىت", "dog", "as in: a; b; c\nor: d; e"],
        ["word", "مۈشۈك", "", 'hint: "cat"; pet'],
        ["word", "=1+1", "-ish, so", "a = b"],
        ["word", "'=x", "'tis", "@a: b"],
    ]
    path = tmp_path / f"sheet{suffix}"
    write_sheet(path, ["kind", "ug", "en", "hint"], rows, guide=["Fill in en."], to_fill=["en"])
    assert read(path, ["en", "ug"]) == [("dog", "ئىت"), ("-ish, so", "=1+1"), ("'tis", "'=x")]


def test_text_is_never_a_formula(tmp_path):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1"]
    for suffix in ".csv", ".xlsx":
        write_sheet(tmp_path / f"a{suffix}", ["=en", "n"], [[text, -1] for text in texts])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0][0] for row in rows] == ["'"] * 7
    assert rows[1][1] == "-1"
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert (sheet["A2"].value, sheet["B2"].value) == ("=1+1", -1)


def test_a_format_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.ods file cannot be written"):
        write_sheet(tmp_path / "a.ods", ["en", "de"], [])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("read", [as_parallel, as_word_list])
def test_only_confirmed_and_corrected_guesses_come_back(tmp_path, suffix, read):
    rows = [
        ["dog", "Hund", 0.9, "Yes.", "Hund"],
        ["cow", "Kuh", 0.99, "", "Kuh"],
        ["cat", "Maus", 0.4, "Katze", "Maus"],
        ["red", "blau", 0.4, "no", "blau"],
        ["sun", "Sonne", 0.3, "", "Mond"],
        ["sea", "Meer", 0.3, "✗", "Sand"],
        ["hat", "Hut", 0.3, "✔️", "Hut"],
    ]
    path = tmp_path / f"dictionary{suffix}"
    write_sheet(path, REVIEW, rows)
    right = [("dog", "Hund"), ("cat", "Katze"), ("sun", "Sonne"), ("sea", "Meer"), ("hat", "Hut")]
    assert read(path, ["en", "de"]) == read_word_list(path) == right
    assert read(path, ["de", "en"]) == [entry[::-1] for entry in right]
    with pytest.raises(InputError):
        read(path, ["en", "ug"])


@pytest.mark.parametrize("answers", [["yes", "x"], ["", "ja", "ja", "ja", "ja"], ["yes", "*"]])
def test_a_mark_that_may_mean_right_or_wrong_is_refused(tmp_path, answers):
    write_sheet(tmp_path / "a.csv", REVIEW, [["dog", "Hund", 0.9, answer, "Hund"] for answer in answers])
    with pytest.raises(InputError, match=r"line 3: .* may mean right or wrong"):
        as_word_list(tmp_path / "a.csv", ["en", "de"])


@pytest.mark.parametrize("read", [as_parallel, as_word_list])
def test_a_changed_heading_lets_no_guess_through(write, read):
    rows = "dog,Hund,0.9,yes,Hund", "cow,Maus,0.9,,Maus"
    for heading in "Confirm or correct", "confirm or correct （de）":
        assert read(write("a.csv", [f"en,de,probability,{heading},suggested", *rows]), ["en", "de"]) == [
            ("dog", "Hund")
        ]
    for others in "probability,richtig?,suggested", "sure,richtig?,suggested":
        with pytest.raises(InputError, match="no column headed `confirm or correct`"):
            read(write("a.csv", [f"en,de,{others}", *rows]), ["en", "de"])


def test_a_cross_may_be_a_tick_or_strike_out(tmp_path):
    write_sheet(tmp_path / "a.csv", REVIEW, [["dog", "Hund", 0.9, "X", "Hund"], ["cow", "Kuh", 0.9, "", "Kuh"]])
    with pytest.raises(InputError, match="line 2: `X` may mean right or wrong"):
        as_word_list(tmp_path / "a.csv", ["en", "de"])


def test_a_dictionary_keeps_its_phrases_and_senses(write):
    path = write(
        "a.csv", ["Uyghur,English", "ئات,name", "ئات,horse", "كۈن,day; sun", "ئاق ئېيىق,polar bear", "ئىت ئوۋ"]
    )
    assert as_word_list(path, ["en", "ug"]) == [
        *[("name", "ئات"), ("horse", "ئات"), ("day", "كۈن"), ("sun", "كۈن")],
        ("polar bear", "ئاق ئېيىق"),
    ]


def test_a_list_of_other_languages_is_refused(write):
    with pytest.raises(InputError, match=r"line 1: .* en and ug"):
        as_word_list(write("a.csv", ["en,de", "dog,Hund"]), ["en", "ug"])


@pytest.mark.parametrize("lines", [["word,translation", "dog,Hund"], ["translation,word", "Hund,dog"]])
def test_general_headings_say_which_column_is_the_source(write, lines):
    assert read_word_list(write("a.csv", lines)) == [("dog", "Hund")]


def test_a_row_of_a_translation_column_may_lack_a_language(write):
    rows = ['"{""en"": ""A dog."", ""de"": ""Ein Hund.""}"', '"{""en"": ""A cat.""}"']
    assert as_parallel(write("a.csv", ["translation", *rows]), ["en", "de"]) == [("A dog.", "Ein Hund.")]
