from pathlib import Path

import pytest

from hf_vpummt import Translator


@pytest.fixture(scope="session")
def released():
    return Path(__file__).parents[1] / "format_1" / "en-ug"


@pytest.fixture(scope="session")
def translator(released):
    return Translator.from_pretrained(released, "cpu", "float32")
