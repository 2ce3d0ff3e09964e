from pathlib import Path

import pytest

from hf_vpummt import Translator


@pytest.fixture(scope="session")
def shipped():
    return Path(__file__).parents[2] / "model_cards" / "en-ug"


@pytest.fixture(scope="session")
def translator(shipped):
    return Translator.from_pretrained(shipped, "cpu", "float32")
