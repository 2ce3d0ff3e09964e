"""`vpummt lexicon`: its probabilities, its sheets and its page."""

import json
import shutil

import openpyxl
import pytest
from lxml import html

from hf_vpummt.cli import main
from hf_vpummt.data.corpora import Corpora
from hf_vpummt.data.readers.word_list import read_word_list
from hf_vpummt.data.synthetic import COLOURS, SHAPES
from hf_vpummt.dictionary import gallery
from hf_vpummt.lexicon.stability import sample
from hf_vpummt.vision.thumbnails import thumbnail_uri

MARKUP = '=zebra <img src=x onerror="window.ran=1"></script>'
TRUTH = COLOURS | SHAPES


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def guesses(table):
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    return [(TRUTH[word] == other, float(chance)) for word, other, chance, *_ in rows if word in TRUTH]


@pytest.fixture(scope="module")
def written(world, tmp_path_factory):
    """A folder with the dictionary in each format. The second language is in Hebrew letters, from right to left."""
    folder = tmp_path_factory.mktemp("dictionary")
    hebrew = {0x10D0 + index: 0x5D0 + index % 27 for index in range(33)}
    (folder / "he.jsonl").write_text(
        "\n".join(json.dumps(row | {"text": row["text"].translate(hebrew)}) for row in rows_of(world.mono["qaa"]))
    )
    (folder / "more.txt").write_text("\n".join(f"{MARKUP} {number}" for number in range(3)))
    options = [world.options[0], f"--mono=en={folder}/more.txt", f"--mono=he={folder}/he.jsonl", world.options[2]]
    options += [f"--out={folder}/d.{suffix}" for suffix in ("tsv", "csv", "xlsx", "html")]
    assert main(["lexicon", *options, f"--thumbnails={world.pictures}"]) == 0
    return folder


def test_only_what_the_pictures_show_is_sure(command, world):
    """Without pictures, the colours and shapes can only be matched by chance."""
    assert all(is_right and chance > 0.8 for is_right, chance in guesses(command("lexicon", *world.options)))
    wrong = [chance for is_right, chance in guesses(command("lexicon", *world.options[:2])) if not is_right]
    assert len(wrong) > 5 and max(wrong) < 0.9


def test_nothing_is_near_certain_with_sixty_captions(command, world, write):
    files = {
        code: write(code, sorted({row["text"] for row in rows_of(path)})[::3][:60]) for code, path in world.mono.items()
    }
    table = command("lexicon", *(f"--mono={code}={path}" for code, path in files.items()))
    assert max(float(line.split("\t")[2]) for line in table.splitlines()[1:]) < 0.7


def test_a_sample_keeps_pairs_together(write):
    numbers = range(400)
    files = {"en": write("en", [f"one {n}" for n in numbers]), "de": write("de", [f"eins {n}" for n in numbers])}
    part = sample(Corpora(parallel=files), 100)
    assert 70 < len(part.parallel) == len(part.train[0]) == len(part.train[1]) < 130
    assert all(part.train[0].texts[a][4:] == part.train[1].texts[b][5:] for a, b in part.parallel)


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx"])
def test_an_untouched_dictionary_holds_no_known_translation(written, suffix):
    assert read_word_list(written / f"d.{suffix}", languages=["en", "he"]) == []


def test_a_speakers_answers_come_back_and_stay_confirmed(command, world, tmp_path):
    first, second = tmp_path / "first.xlsx", tmp_path / "second.csv"
    command("lexicon", *world.options, "--out", first)
    book = openpyxl.load_workbook(first)
    rows = {row[0].value: row for row in book.active.iter_rows()}
    rows["red"][4].value = "yes"
    rows["ball"][4].value = "დიდი ბურთი; ბურთი"
    rows["blue"][1].value = "ლურჯი"
    rows["ring"][4].value = "no"
    book.active.append(["hot dog", None, None, None, "ძეხვი"])
    book.save(first)
    answers = {
        ("red", COLOURS["red"]),
        ("ball", "დიდი ბურთი"),
        ("ball", "ბურთი"),
        ("blue", "ლურჯი"),
        ("hot dog", "ძეხვი"),
    }
    assert set(Corpora(world.mono, word_list=first).word_list) == answers
    command("lexicon", *world.options, "--word-list", first, "--out", second)
    assert set(read_word_list(second)) == answers


def test_the_page_shows_each_word_with_its_own_pictures(written, world):
    page = html.fromstring((written / "d.html").read_bytes())
    red = {
        thumbnail_uri(world.pictures / row["image"], gallery.SIDE)
        for row in rows_of(world.mono["en"])
        if " red " in row["text"]
    }
    (entry,) = page.xpath("//article[.//h2/span='red']")
    pictures = [
        page.get_element_by_id(image.get("id") or f"p{image.get('data-same')}") for image in entry[0].iter("img")
    ]
    assert len({image.get("src") for image in pictures} & red) == 3
    assert [mark.text for mark in entry[0].iter("mark")] == ["red", "red"]
    assert [word.get("dir") for word in entry.xpath(".//h3/span")] == ["rtl"] * 3
    assert all(source.startswith("data:") for source in page.xpath("//@src | //@href"))
    assert MARKUP in page.text_content() and not page.xpath("//@onerror")


def test_the_pictures_keep_to_their_budget(command, world, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_BYTES", 10_000)
    command("lexicon", *world.options, "--thumbnails", world.pictures, "--out", tmp_path / "d.html")
    sizes = list(map(len, html.parse(tmp_path / "d.html").xpath("//@src")))
    assert 10_000 <= sum(sizes) < 10_000 + max(sizes)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_can_be_searched_on_a_phone(written):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.goto((written / "d.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.fill("input", "LADDERS")
        entry = page.locator("article:visible")
        expect(entry.locator("h2 span")).to_have_text(["ladder"])
        expect(entry.locator("img[src]")).to_have_count(6)
        page.fill("input", entry.locator("h3 span").first.text_content())
        assert "ladder" in entry.locator("h2 span").all_text_contents()
        page.fill("input", "nothing")
        expect(page.locator("output")).to_have_text("No word matches.")
        assert page.evaluate("window.ran") is None
