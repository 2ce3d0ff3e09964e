"""Timing whole processes, start-up included, and the inputs that they are given."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hf_vpummt.data.corpus import read_corpus

os.environ.pop("GOMP_SPINCOUNT", None)  # Our commands set it themselves, and an earlier commit must not inherit it.

COMMAND = ["-m", "hf_vpummt"]
HEADING = ["Job", "Seconds", "CPU seconds", "Peak MB"]


class Usage(NamedTuple):
    """What a process took. Its peak memory is never below that of the benchmark which started it."""

    seconds: float
    cpu_seconds: float
    megabytes: float

    def row(self, title: str) -> list[str]:
        """The cells under `HEADING`.

        Args:
            title: The job's.
        """
        return [title, f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", f"{self.megabytes:.0f}"]


class Workspace(NamedTuple):
    """A temporary folder, a trained model, and a corpus for each of its languages by code."""

    folder: Path
    model: str
    corpora: dict[str, str]

    def mono(self, size: int, pictures: int = 0) -> list[str]:
        """The `--mono` options for both languages.

        Args:
            size, pictures: As for `text`.
        """
        return [f"--mono={lang}={self.text(lang, size, pictures)}" for lang in self.corpora]

    def text(self, lang: str, size: int, pictures: int = 0) -> Path:
        """A file of captions. Past the corpus's own, each joins the start of one to the end of another.

        Args:
            lang: Their language's code.
            size: How many.
            pictures: If any, each caption names one of that many, as p0, p1 and so on.
        """
        generator = random.Random(0)
        texts = read_corpus(self.corpora[lang]).data["text"].to_pylist()[:size]
        words = [text.split() for text in texts]
        while len(texts) < size:
            start, end = generator.choices(words, k=2)
            texts.append(" ".join(start[: len(start) // 2] + end[len(end) // 2 :]))
        path = self.folder / f"{lang}-{size}.{'jsonl' if pictures else 'txt'}"
        if pictures:
            texts = [json.dumps({"text": text, "image": f"p{generator.randrange(pictures)}"}) for text in texts]
        path.write_text("\n".join(texts), encoding="utf-8")
        return path


@contextmanager
def workspace(given: list[str]) -> Iterator[Workspace]:
    """What a benchmark's arguments name.

    Args:
        given: A model's folder, and a corpus for each of its languages in order. Without them, the demo's are made.
    """
    with tempfile.TemporaryDirectory() as folder:
        if not given:
            given = [f"{folder}/demo", *(f"{folder}/demo/demo-data/{lang}.jsonl" for lang in ("en", "qaa"))]
            print(f"vpummt demo took {measure(*COMMAND, 'demo', '--out', given[0]).seconds:.0f} s.")
        model, *corpora = given
        languages = json.loads(Path(model, "config.json").read_bytes())["languages"]
        yield Workspace(Path(folder), model, dict(zip(languages, corpora, strict=True)))


def measure(*arguments: object, checkout: Path | None = None, output: str | Path = os.devnull) -> Usage:
    """Run Python. If it fails, so does the benchmark.

    Args:
        arguments: Python's.
        checkout: The working folder, from which `-m` takes the package.
        output: The file for its standard output.
    """
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors, Path(output).open("w") as printed:
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=printed, stderr=errors, cwd=checkout)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**10)
