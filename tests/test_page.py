import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect, sync_playwright

from hf_vpummt import Translator
from hf_vpummt.translation.page import build_page


@pytest.fixture(scope="module")
def address(trained):
    page = build_page(Translator.from_pretrained(trained))
    yield page.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True)[1]
    page.close()


def test_eight_clients_at_once_each_get_their_own_answer(address, trained, world):
    def ask(row):
        client = Client(address, verbose=False, analytics_enabled=False)
        picture = handle_file(world.pictures / f"en-{row}.png") if row % 2 else None
        return client.predict(world.captions("en")[row], "en", picture, api_name="/translate")

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, range(8)))
    expected = Translator.from_pretrained(trained).translate(world.captions("en")[:8])
    assert [answer[1] for answer in answers] == [found.text for found in expected]
    assert [answer[3] is not None for answer in answers] == [False, True] * 4


def test_the_doubts_have_an_address_of_their_own(address):
    found = Client(address, verbose=False, analytics_enabled=False).predict(
        "A red zebu floats.", "en", api_name="/check"
    )
    assert (found["unknown"], found["is_doubtful"]) == (["zebu"], True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_in_a_browser(address, world):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        page.get_by_label("Sentence").fill(world.captions("en")[0])
        page.locator("input[type=file]").set_input_files(world.pictures / "en-0.png")
        expect(page.locator("img[src*='en-0']")).to_be_visible(timeout=30_000)
        page.get_by_role("button", name="Translate").click()
        expect(page.get_by_label("Without the picture")).to_have_value(world.captions("qaa")[0], timeout=30_000)
        expect(page.locator("img[src*='image.webp']")).to_be_visible()

        page.get_by_label("Sentence").fill("<b id=made>X</b> بىر ئىت چىملىقتا يۈگۈرۈۋاتىدۇ.")
        expect(page.get_by_label("Sentence")).to_have_attribute("dir", "rtl")
        page.get_by_role("button", name="Translate").click()
        expect(page.get_by_label("Without the picture")).not_to_have_value(world.captions("qaa")[0], timeout=30_000)
        expect(page.get_by_label("Doubts")).to_have_value(re.compile("Doubtful.*Arabic script"))
        assert not page.locator("#made").count()
