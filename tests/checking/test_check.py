"""`vpummt check`."""

import json
import random
from pathlib import Path

import pytest

from hf_vpummt.checking import outlook as measured
from hf_vpummt.checking.advice import advice
from hf_vpummt.checking.census import Census, LanguageCensus
from hf_vpummt.checking.report import short_form
from hf_vpummt.checking.strays import Stray, Vocabularies
from hf_vpummt.data.corpora import Corpora
from hf_vpummt.data.synthetic import Scene
from hf_vpummt.errors import InputError
from hf_vpummt.vision.backbones import PictureEncoder


def captions(language, count=200):
    generator = random.Random(language)
    return list(dict.fromkeys(Scene.at_random(generator).caption(language) for _ in range(2 * count)))[:count]


def census(first, second, pictured=0.25, pairs=0, shared=0):
    sides = []
    for code, count in ("en", first), ("ug", second):
        pictures = int(count * pictured)
        sides.append(LanguageCensus(code, count, 0, count, pictures, pictured, pictures, 0, {}, [], []))
    return Census(sides, shared, pairs, 0, 0)


def test_pictures_make_the_dictionary_stable(command, world):
    found = json.loads(command("check", *world.options, "--json"))
    assert found["stability"]["verdict"] == "stable"
    for side in found["census"]["languages"]:
        rows = [json.loads(line) for line in world.mono[side["language"]].read_text("utf-8").splitlines()]
        assert side["captions"] == len(rows)
        assert side["pictured"] == sum(bool(row["image"]) for row in rows)
        assert side["duplicates"] == len(rows) - len({row["text"] for row in rows})
        assert not side["wrong_language"]
    assert [side["scripts"] for side in found["census"]["languages"]] == [{"Latin": 1}, {"Georgian": 1}]
    without = json.loads(command("check", *world.options[:2], "--json"))
    assert without["stability"]["agreement"] < found["stability"]["agreement"] - 0.2
    assert any("--images" in step for step in without["advice"])


def test_a_folder_of_pictures_is_counted_and_not_encoded(command, refusal, world, monkeypatch, tmp_path):
    monkeypatch.delattr(PictureEncoder, "load")
    report = command("check", *world.options[:2], "--images", world.pictures)
    assert "(100%)" in report and "without its pictures" in report
    assert "none of the pictures" in refusal("check", *world.options[:2], "--images", tmp_path)


def test_strays_and_repeats_are_named_by_file_and_line(command, write):
    english, other = captions("en"), captions("qaa")
    first = write("a.jsonl", ["", *(json.dumps({"text": text}) for text in [*english[:100], other[0], "@@\x1b"])])
    second = write("b.csv", ["My captions", "id,text", *(f"1,{text}" for text in english[100:]), f"2,{english[0]}"])
    options = f"--mono=en={first}", f"--mono=en={second}", f"--mono=qaa={write('c.txt', other)}"
    side = json.loads(command("check", *options, "--json"))["census"]["languages"][0]
    assert [(line["place"], line["reason"]) for line in side["wrong_language"]] == [
        (f"{first}, line 102", "the other language"),
        (f"{first}, line 103", "no words"),
    ]
    assert side["most_repeated"][0]["places"] == [f"{first}, line 2", f"{second}, line 103"]
    assert (side["captions"], side["duplicates"], side["usable"]) == (203, 1, 200)
    report = command("check", *options)
    assert f"{first}, line 102" in report and "\x1b" not in report


def test_each_kind_of_stray_is_told_from_an_unusual_caption():
    german = [f"Ein {animal} läuft über die {place}." for animal in ("Hund", "Kind") for place in ("Wiese", "Straße")]
    strays = {
        "Ein Pferd läuft über die Wiese.": Stray.OTHER_LANGUAGE,
        "Собака бежит.": Stray.OTHER_SCRIPT,
        "Pieni tyttö juoksee puistossa koiransa kanssa.": Stray.UNKNOWN_WORDS,
    }
    unusual = ["A red ball floats over Αθήνα.", "Sunset.", "A zebra floats over the sea."]
    assert Vocabularies([[*captions("en"), *unusual, *strays], german]).strays(0) == strays


def test_swapped_files_are_refused(write):
    files = write("a", captions("qaa")), write("b", captions("en"))
    with pytest.raises(InputError, match="the en text is in Georgian script, and the ka text in Latin"):
        Corpora(dict(zip(("en", "ka"), files, strict=True)))
    assert Corpora(dict(zip(("en-Geor", "ka-Latn"), files, strict=True))).languages == ["en-Geor", "ka-Latn"]


def test_the_short_form_notices_an_unusual_script_and_changes_nothing(write):
    corpora = Corpora({"en": write("a", captions("qaa")), "de": write("b", captions("en"))})
    before = set(vars(corpora))
    text = short_form(corpora)
    assert "200 English (0% pictured) and 200 German" in text
    assert "in Georgian script, but English is usually written in Latin" in text
    assert set(vars(corpora)) == before  # An analysis cached now would include the held-out captions.


def test_every_quoted_score_is_in_the_results():
    results = (Path(__file__).parents[2] / "docs/results.md").read_text("utf-8")
    runs = [value for value in vars(measured).values() if isinstance(value, measured.Run)]
    assert len(runs) > 5
    assert [scores for run in runs for scores in run.scores if "{} / {}".format(*scores) not in results] == []


@pytest.mark.parametrize(
    "data, run",
    [
        (census(2_000, 2_000), measured.SMALL),
        (census(3_500, 3_500), measured.MEDIUM),
        (census(14_500, 14_500), measured.FULL),
        (census(14_500, 3_534), measured.UNEQUAL),
        (census(14_500, 14_500, pictured=0), measured.NO_PICTURES),
        (census(14_800, 14_800, pairs=300), measured.SOME_PAIRS),
        (census(29_000, 29_000, pairs=29_000), measured.ALL_PAIRS),
    ],
    ids=lambda value: getattr(value, "description", ""),
)
def test_the_range_for_a_measured_run_holds_its_scores(data, run):
    expected = measured.outlook(data)
    assert expected.low <= run.low and run.high <= expected.high <= run.high + 20
    assert str(run) in expected.basis


def test_little_or_unstable_data_is_promised_nothing():
    assert measured.outlook(census(500, 500)).low == measured.outlook(census(9_000, 9_000), is_unstable=True).low == 0


@pytest.mark.parametrize(
    "data, first_step",
    [
        (census(14_500, 3_000), "more captions in Uyghur"),
        (census(14_500, 14_500, pictured=0), "Add pictures"),
        (census(14_500, 14_500, shared=3_000), "--comparable"),
        (census(14_500, 14_500), "speaker translate"),
    ],
)
def test_the_advice_starts_with_what_is_lacking(data, first_step):
    assert first_step in next(advice(data))
