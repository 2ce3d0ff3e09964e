import shutil
from pathlib import Path

import pytest

from .stand_in import serving

SHIPPED = Path(__file__).parents[2] / "model_cards" / "en-ug"
FORMAT_1 = Path(__file__).parents[1] / "format_1" / "model"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(tmp_path, monkeypatch) as stand_in:
        yield stand_in


@pytest.fixture
def shipped(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "shipped")
