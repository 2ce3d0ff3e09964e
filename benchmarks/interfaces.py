"""Each interface that users call, as a whole process, on small and large inputs.

python benchmarks/interfaces.py [MODEL FIRST_CORPUS SECOND_CORPUS]

The corpora are in the model's two languages. Without arguments, it uses the demo's model and its synthetic corpus.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from hf_vpummt.data.corpus import read_corpus
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.vision.features import FeatureSpec, plain_rows
from hf_vpummt.vision.store import write_store

COMMAND = ["-m", "hf_vpummt"]
READ = "import sys, hf_vpummt, transformers; model, lines = sys.argv[1], open(sys.argv[2], encoding='utf-8'); "
PYTHON = READ + "sum(1 for _ in hf_vpummt.Translator.from_pretrained(model).translate(lines))"
PIPELINE = READ + "transformers.pipeline('multimodal-translation', model)(lines)"
PREPARATION = """
import sys, time
from hf_vpummt import VPUMMTTokenizer
from hf_vpummt.data.corpora import Corpora
from hf_vpummt.lexicon.induction import induce_lexicon
marks = [time.perf_counter()]
corpora = Corpora(dict(zip(["qaa", "qab"], sys.argv[1:]))); marks.append(time.perf_counter())
VPUMMTTokenizer.train(corpora.analyses); marks.append(time.perf_counter())
induce_lexicon(corpora); marks.append(time.perf_counter())
print("loading {:.1f} s, tokenizer {:.1f} s, lexicon {:.1f} s".format(*map(float.__sub__, marks[1:], marks)))
"""


def measure(title: str, *arguments: object, keep_output: bool = False) -> list[str]:
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=errors, text=True)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    note = child.stdout.read().strip() if child.stdout else ""
    return [title, f"{time.perf_counter() - started:.1f}", f"{usage.ru_maxrss / 2**10:.0f}", note]


def grow(corpus: str, size: int, path: Path, pictures: int = 0) -> Path:
    """`size` lines. Past the corpus's own, each joins the start of one caption to the end of another."""
    generator = random.Random(0)
    texts = read_corpus(corpus).data["text"].to_pylist()[:size]
    words = [text.split() for text in texts]
    while len(texts) < size:
        start, end = generator.choices(words, k=2)
        texts.append(" ".join(start[: len(start) // 2] + end[len(end) // 2 :]))
    if pictures:
        texts = [json.dumps({"text": text, "image": f"p{generator.randrange(pictures)}"}) for text in texts]
    path.write_text("\n".join(texts), encoding="utf-8")
    return path


def rows(folder: Path, model: str, *corpora: str) -> Iterator[list[str]]:
    yield measure("vpummt --help", *COMMAND, "--help")
    for size in 1, 10_000, 100_000:
        text = grow(corpora[0], size, folder / "text")
        yield measure(f"command, {size:,} lines", *COMMAND, "translate", model, text)
        yield measure(f"Python, {size:,} lines", "-c", PYTHON, model, text)
        yield measure(f"pipeline, {size:,} lines", "-c", PIPELINE, model, text)
    for size in 14_500, 145_000:
        files = [grow(corpus, size, folder / f"{side}") for side, corpus in enumerate(corpora)]
        yield measure(f"preparation, {size:,} lines a language", "-c", PREPARATION, *files, keep_output=True)
    picture = plain_rows(torch.randn(36, 1536), torch.rand(36, 4))
    for size in 300, 30_000:
        with write_store(folder / "store", [FeatureSpec("region", 36, 1536)]) as writer:
            for number in range(size):
                writer.add(f"p{number}", "", picture)
        mono = [
            f"--mono=qa{side}={grow(corpus, 14_500, folder / f'{side}.jsonl', size)}"
            for side, corpus in zip("ab", corpora, strict=True)
        ]
        options = "--features", folder / "store", "--max-steps=30", "--out", folder / f"model-{size}"
        yield measure(f"30 steps, store of {size:,} pictures", *COMMAND, "train", *mono, *options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        given = sys.argv[1:] or [f"{folder}/demo", *(f"{folder}/demo/demo-data/{lang}.jsonl" for lang in ("en", "qaa"))]
        demo = [] if sys.argv[1:] else [measure("vpummt demo", *COMMAND, "demo", "--out", given[0])]
        print(align_columns([["Job", "Seconds", "Peak MB", "Of which"], *demo, *rows(Path(folder), *given)]))
