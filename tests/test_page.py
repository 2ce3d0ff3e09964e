import gzip
import json
import random
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from openpyxl import load_workbook
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from hf_vpummt import Translator
from hf_vpummt.data.pairs import pair_by_row
from hf_vpummt.data.readers.sources import open_sheet
from hf_vpummt.data.readers.tables import read_table
from hf_vpummt.data.sheets import write_sheet
from hf_vpummt.data.synthetic import COLOURS, LANGUAGES, Scene
from hf_vpummt.errors import InputError
from hf_vpummt.text.occurrences import whole_words
from hf_vpummt.translation.page import build_page, limits
from hf_vpummt.translation.page.examples import choose_examples

UYGHUR = "بىر ئىت چىملىقتا يۈگۈرۈۋاتىدۇ."


@pytest.fixture(scope="module")
def translator(trained):
    return Translator.from_pretrained(trained)


@pytest.fixture(scope="module")
def address(translator, world):
    page = build_page(translator, [world.captions("qaa")[1]])
    yield page.launch(prevent_thread_lock=True, quiet=True)[1]
    page.close()


@pytest.fixture(scope="module")
def client(address):
    return Client(address, verbose=False, analytics_enabled=False)


@pytest.fixture(scope="module")
def post(address):
    with httpx2.Client(base_url=f"{address}page/", timeout=60) as session:
        yield session.post


def test_it_listens_on_this_machine_only_and_promises_no_login(address, translator):
    assert address.startswith("http://127.0.0.1:")
    with pytest.raises(InputError, match="no login"):
        build_page(translator).launch(auth=("name", "word"))


def test_eight_requests_at_once_each_get_their_own_answer(client, translator, world):
    def ask(row):
        picture = handle_file(world.pictures / f"en-{row}.png") if row % 2 else None
        return client.predict(world.captions("en")[row], "en", picture, api_name="/translate")

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, range(8)))
    assert [answer[1] for answer in answers] == [found.text for found in translator.translate(world.captions("en")[:8])]
    assert [answer[3] is not None for answer in answers] == [False, True] * 4


def test_the_api_tells_its_doubts_and_what_it_cannot_read(client, write):
    found = client.predict("A red zebu floats.", "en", api_name="/check")
    assert (found["unknown"], found["is_doubtful"]) == (["zebu"], True)
    assert client.predict("", "en", api_name="/translate")[:3] == ("", "", None)
    with pytest.raises(AppError, match=r"^notes\.jpg: not a picture"):
        client.predict("A ball.", "en", handle_file(write("notes.jpg", ["text"])), api_name="/translate")


@pytest.mark.parametrize("text", ["12 !", "zebu", "Привет мир"])
def test_what_is_only_copied_has_no_confidence(text, post):
    page = post("text", data={"text": text}).text
    assert "Nothing was translated" in page
    assert not re.search(r"confidence\S*\s*\d", page)


def test_a_named_direction_is_obeyed_and_questioned(post, world):
    page = post("text", data={"text": world.captions("qaa")[0], "from": "en"}).text
    assert "English → qaa" in page
    assert "looks like qaa, not English" in page


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("empty.txt", b"\n \n", "There is no text"),
        ("many.txt", b"A ball.\n" * (limits.LINES + 1), "up to 5,000 lines"),
        ("wordy.txt", (b"ball " * 1000 + b"\n") * 101, "500,000 characters"),
        ("large.txt", b"a" * (limits.FILE_BYTES + 1), "large.txt is larger than 5 MB"),
        ("packed.txt.gz", gzip.compress(b"A ball."), "packed.txt.gz is compressed"),
        ("../old.txt", "Ein Bär".encode("cp1252"), r"old.txt, line 1: not utf-8 text; save it as UTF-8$"),
        ("letter.docx", b"PK", "letter.docx: a .docx file is not plain text"),
        ("broken.xlsx", b"PK", "broken.xlsx: not a whole workbook"),
        ("table.csv", b"id,caption\n1,A ball.\n", "table.csv is a table. Choose the column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_by_its_own_name(name, content, message, post):
    response = post("file", files={"file": (name, content)})
    assert response.status_code == 400
    assert re.search(message, response.text)


def test_a_workbook_is_measured_unpacked(post, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.UNPACKED_BYTES + 1))
    assert "a.xlsx is too large" in post("columns", files={"file": ("a.xlsx", (tmp_path / "a.xlsx").read_bytes())}).text


def test_a_picture_with_too_many_pixels_is_refused(post, tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    response = post("picture", files={"picture": ("huge.png", (tmp_path / "huge.png").read_bytes())})
    assert re.match("huge.png: .*more than 80,000,000 pixels", response.text)


def test_subtitles_come_back_as_subtitles(post):
    file = {"file": ("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\nA red ball.\n")}
    assert "Line 3" in post("file", files=file).text
    copy = post("copy", files=file, data={"translations": json.dumps(["Mended."])})
    assert copy.text == "1\n00:00:01,000 --> 00:00:02,000\nMended.\n"


def test_examples_are_the_cards_or_else_single_words(translator, trained, world, tmp_path):
    sentences, words = choose_examples(translator)
    assert not sentences
    for lang, own in words.items():
        assert len(own) > 3
        assert set(own) <= set(re.findall(r"\w+", " ".join(world.captions(lang)).lower()))
    folder = shutil.copytree(trained, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))
    (folder / "README.md").write_text("---\nwidget:\n- text: A red ball.\n---\n", encoding="utf-8")
    assert choose_examples(Translator.from_pretrained(folder)) == (["A red ball."], {})


def test_lost_words_are_found_whole():
    assert whole_words(["a", "cat"]).split("a cats, a-cat") == ["", "a", " cats, ", "a", "-", "cat", ""]
    assert whole_words(["狗"]).split("一只狗在跑") == ["一只", "狗", "在跑"]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    """At a small phone's width. Every test also shows that it fits, throws nothing and asks no other host."""
    expect.set_options(timeout=30_000)
    with browser.new_context(viewport={"width": 320, "height": 640}) as context:
        page = context.new_page()
        page.asked = []
        errors = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        assert all(url.startswith((address, f"blob:{address}")) for url in page.asked)
        assert not errors


def translate(page, text=None):
    if text is not None:
        page.get_by_label("Text to translate").fill(text)
    page.get_by_role("button", name="Translate", exact=True).click()
    page.wait_for_selector("article, #message:not([hidden])")
    return page.locator("article")


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    path = Path(folder, download.value.suggested_filename)
    download.value.save_as(path)
    return path


def test_each_line_goes_its_own_way_and_is_copied_in_its_place(page, world):
    english, invented = world.captions("en"), world.captions("qaa")
    expect(page.locator("header")).to_contain_text("translates captions")
    rows = translate(page, f"{english[0]}\n\n{invented[2]}\nA red zebu floats.")
    expect(rows.nth(0)).to_contain_text("English → qaa")
    expect(rows.nth(1)).to_contain_text("Line 3 · qaa → English")
    assert ["Doubtful" in text for text in rows.all_text_contents()] == [False, False, True]
    expect(rows.nth(2)).to_contain_text("Words that the model does not know: zebu")
    assert "picture" not in page.locator("#results").text_content()

    page.get_by_role("button", name="Copy").click()
    page.get_by_label("Text to translate").fill("")
    page.keyboard.press("ControlOrMeta+V")
    assert page.get_by_label("Text to translate").input_value().split("\n")[:3] == [invented[0], "", english[2]]

    page.get_by_role("button", name=invented[1]).click()
    expect(rows.locator("textarea")).to_have_value(english[1])


def test_typing_asks_nothing_and_no_result_outlives_its_input(page, world):
    assert not translate(page, " ").count()
    expect(page.get_by_role("alert")).to_contain_text("There is no text")
    page.get_by_label("Text to translate").press_sequentially("A ball")
    assert len(page.asked) == 1
    for change in (
        lambda: page.get_by_label("Text to translate").press("s"),
        lambda: page.get_by_label("Direction").select_option("en"),
        lambda: page.get_by_label("Picture, if").set_input_files(world.pictures / "en-0.png"),
        lambda: page.get_by_role("button", name="Remove the picture").click(),
    ):
        rows = translate(page)
        assert rows.count() == 1
        change()
        assert not rows.count()

    held = []
    page.route("**/page/text", lambda route: held.append(route))
    with page.expect_event("requestfailed"):  # An answer that is still on its way is given up.
        with page.expect_request("**/page/text"):
            page.get_by_role("button", name="Translate", exact=True).click()
        page.get_by_label("Text to translate").press("x")
    assert not page.locator("#results").text_content()


def test_a_bad_picture_gets_a_message_and_a_good_one_never_expires(page, world, write, tmp_path):
    chooser = page.get_by_label("Picture, if")
    chooser.set_input_files(write("notes.jpg", ["text"]))
    expect(page.get_by_role("alert")).to_contain_text("notes.jpg: not a picture that can be read")
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(limits.PICTURE_BYTES + 1)
    chooser.set_input_files(tmp_path / "huge.jpg")
    expect(page.get_by_role("alert")).to_contain_text("huge.jpg is larger than 100 MB")

    picture = Path(shutil.copy(world.pictures / "en-0.png", tmp_path))
    chooser.set_input_files(picture)
    expect(page.get_by_alt_text("The chosen picture")).to_be_visible()
    picture.unlink()
    expect(translate(page, world.captions("en")[0])).to_contain_text(re.compile("The picture (did not change|changed)"))

    page.route("**/page/text", lambda route: route.abort())
    translate(page)
    expect(page.get_by_role("alert")).to_contain_text("The translator does not answer")


def test_a_word_that_the_picture_supplied_is_framed_where_it_was_seen(page, translator, tmp_path):
    source = Scene(1, "red", "ball", "grass", "at noon").caption("qaa").replace(COLOURS["red"], "<mask>")
    for colour in COLOURS:  # The model guesses one of them without the picture.
        Scene(1, colour, "ball", "grass", "at noon").picture(random.Random(0)).save(tmp_path / "ball.png")
        look = translator.look(source, "qaa", tmp_path / "ball.png")
        if colour in look.words:
            break
    assert colour in look.words

    page.get_by_label("Picture, if").set_input_files(tmp_path / "ball.png")
    expect(translate(page, source)).to_contain_text("The picture made the model lean towards these words")
    assert page.locator("figcaption").all_text_contents() == look.words
    assert not page.get_by_label("This is right").count()
    page.locator("figure").first.scroll_into_view_if_needed()
    picture, frame = (page.locator(f".frame {part}").first.bounding_box() for part in ("img", "div"))
    corner = [(frame["x"] - picture["x"]) / picture["width"], (frame["y"] - picture["y"]) / picture["height"]]
    assert corner == pytest.approx(look.boxes[np.argmax(look.attention[0])][:2], abs=0.01)


def test_only_corrected_and_confirmed_rows_reach_the_sheet(page, world, tmp_path):
    english, invented = world.captions("en"), world.captions("qaa")
    rows = translate(page, "\n".join([english[0], invented[1], *english[2:6]]))
    rows.nth(0).get_by_label("This is right").check()
    rows.nth(1).locator("textarea").fill("=1+1 <b>mended</b>")
    rows.nth(3).locator("textarea").fill(f"{invented[3]} ")
    rows.nth(4).locator("textarea").fill("a slip")
    rows.nth(4).get_by_role("button", name="Go back to it").click()
    rows.nth(5).locator("textarea").fill("")

    page.reload()
    expect(page.locator("#sheet")).to_contain_text("2 translations corrected or confirmed")
    expect(translate(page, invented[1]).locator("textarea")).to_have_value("=1+1 <b>mended</b>")
    expected = [[english[0], invented[0]], ["=1+1 <b>mended</b>", invented[1]]]
    workbook = downloaded(page, "Download as a workbook", tmp_path)
    assert {cell.data_type for row in load_workbook(workbook).active for cell in row} == {"s"}
    table = downloaded(page, "Download as CSV", tmp_path)
    assert "\n'=1+1" in table.read_text(encoding="utf-8")
    for sheet in workbook, table:  # as `vpummt train --parallel` reads them
        pairs = pair_by_row(open_sheet(sheet, languages=LANGUAGES), LANGUAGES)
        assert [list(pair[:2]) for pair in pairs] == expected

    page.get_by_text("Show them").click()
    expect(page.locator("#pairs")).to_contain_text("<b>mended</b>")
    page.get_by_role("button", name="Remove", exact=True).last.click()
    expect(page.get_by_label("This is right")).not_to_be_checked()


def test_a_column_of_a_workbook_comes_back_with_its_corrections(page, world, tmp_path):
    english, invented = world.captions("en"), world.captions("qaa")
    write_sheet(tmp_path / "photos.xlsx", ["id", "caption"], [["a", english[0]], ["b", ""], ["c", english[1]]])
    page.get_by_label("A file", exact=True).check()
    page.get_by_label("File to translate").set_input_files(tmp_path / "photos.xlsx")
    page.get_by_label("Column to translate").select_option("caption")
    translate(page).last.locator("textarea").fill("mended")
    copy = downloaded(page, "Download the translated file", tmp_path)
    assert copy.name == "photos.translated.xlsx"
    assert read_table(copy).rows == [["a", invented[0]], ["b", ""], ["c", "mended"]]


def test_text_stays_text_and_runs_its_own_way(page):
    markup = "</textarea><img id=made src=x> A red ball {{ 1 }} &amp; " + "x" * 80
    rows = translate(page, f"{markup}\nBMW {UYGHUR}")
    assert rows.locator(".source").all_text_contents() == [markup, f"BMW {UYGHUR}"]
    assert not page.locator("#made").count()
    expect(rows.last.locator(".source")).to_have_css("direction", "rtl")
    expect(rows.last).to_contain_text("cannot read Arabic letters")
