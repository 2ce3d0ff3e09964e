import gzip
import io
import os
import sys

import pytest

from hf_vpummt.data.readers.lines import MAX_LINE_CHARACTERS, read_lines
from hf_vpummt.errors import InputError

LINES = [" Ein  Café ", "", "a\u2028b\x85c\x0cd", "ئىت"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("final", [True, False])
@pytest.mark.parametrize("saved_as, read_as", [("utf-8", "utf-8"), ("utf-8-sig", "cp1252"), ("utf-16", "utf-8")])
@pytest.mark.parametrize("name, pack", [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_lines_come_back_unchanged(tmp_path, end, final, saved_as, read_as, name, pack):
    (tmp_path / name).write_bytes(pack((end.join(LINES) + end * final).encode(saved_as)))
    assert list(read_lines(tmp_path / name, read_as)) == LINES


def test_standard_input_is_read_and_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é\n\nb".encode("cp1252"))))
    assert list(read_lines(None, "cp1252")) == ["é", "", "b"]
    assert not sys.stdin.closed


@pytest.mark.parametrize(
    "name, content, encoding, message",
    [
        ("a.txt", "one\ncafé\n".encode("cp1252"), "utf-8", r"a.txt, line 2: .*--encoding"),
        ("a.txt", "one\n".encode("utf-16-le"), "utf-8", r"a.txt, line 1, at a NUL: .*--encoding"),
        ("a.txt", b"one", "utf-16", r"a.txt.*--encoding"),
        ("a.txt", b"one", "klingon", "no such encoding"),
        ("a.gz", gzip.compress(b"one\n" * 99, mtime=0)[:-9], "utf-8", "not a whole gzip file"),
    ],
)
def test_unreadable_text_names_its_cause(tmp_path, name, content, encoding, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / name, encoding))


def test_the_longest_line_passes_and_a_longer_one_is_refused(tmp_path):
    longest = "x" * MAX_LINE_CHARACTERS
    (tmp_path / "a").write_text(f"{longest}\n{longest}x\n", "utf-8-sig")
    lines = read_lines(tmp_path / "a")
    assert next(lines) == longest
    with pytest.raises(InputError, match="line 2: longer than 10,000"):
        next(lines)


def test_a_line_of_a_pipe_is_yielded_before_the_next_arrives(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as pipe, os.fdopen(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", pipe)
        writer.write(b"one\r\ntw")
        assert next(read_lines(None)) == "one"
