import threading

import pytest
import torch

from hf_vpummt.vision.features import FeatureSpec, plain_rows
from hf_vpummt.vision.read_ahead import ReadAhead
from hf_vpummt.vision.store import FeatureStore, write_store


def test_expected_pictures_are_read_once_by_another_thread_and_the_rest_at_once(tmp_path):
    with write_store(tmp_path, [FeatureSpec("region", 1, 2)]) as writer:
        for value, name in enumerate("abc"):
            writer.add(name, "", plain_rows(torch.full([1, 2], float(value)), torch.zeros(1, 4)))
    readings = []

    class Watched(FeatureStore):
        def read(self, names):
            readings.extend((name, threading.current_thread() is threading.main_thread()) for name in names)
            return super().read(names)

    pictures = ReadAhead(Watched(tmp_path))
    pictures.expect([["b", None], ["a", "b"]])
    found = pictures.read(["a", None, "c", "b", "a"])
    assert [picture and int(picture.features[0, 0]) for picture in found] == [0, None, 2, 1, 0]
    assert sorted(readings) == [("a", False), ("b", False), ("c", True)]
    pictures.expect([["lost"]])
    with pytest.raises(KeyError):
        pictures.read(["lost"])
