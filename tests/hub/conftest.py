import shutil
from pathlib import Path

import pytest

from .stand_in import serving

RELEASED = Path(__file__).parents[1] / "format_1" / "en-ug"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(tmp_path, monkeypatch) as stand_in:
        yield stand_in


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")
