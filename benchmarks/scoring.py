"""Time `vpummt score` against sacreBLEU's command, each as a whole process, and check that their scores agree.

python benchmarks/scoring.py [HYPOTHESES REFERENCES]

Without files it scores made-up English captions against garbled copies. Files are repeated to ten times their size.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from string import ascii_lowercase

from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.evaluation.tables import align_columns

SHARED_METRICS = ("bleu", "chrf", "ter")


def made_up_corpus(size: int) -> tuple[list[str], list[str]]:
    """Captions of about 13 words with Zipf's frequencies. A third of the words change, and a phrase moves."""
    generator = random.Random(0)
    vocabulary = ["a", "in", "the", "his", "her"]
    vocabulary += ["".join(generator.choices(ascii_lowercase, k=generator.randint(2, 7))) for _ in range(3000)]
    weights = [1 / rank for rank in range(2, len(vocabulary) + 2)]
    stream = iter(generator.choices(vocabulary, weights, k=100 * size))
    hypotheses, references = [], []
    for _ in range(size):
        reference = [next(stream) for _ in range(min(40, round(generator.lognormvariate(2.45, 0.3))))]
        words = [next(stream) if generator.random() < 1 / 3 else word for word in reference]
        start, end = sorted(generator.sample(range(len(words)), 2))
        hypotheses.append(" ".join(words[:start] + words[end:] + words[start:end]).capitalize() + ".")
        references.append(" ".join(reference).capitalize() + ".")
    return hypotheses, references


def timed(command: list[str]) -> tuple[float, float, str]:
    """Seconds on the clock and on the processor, and the output."""
    cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-m", *command], env=environment)
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, output.decode()


def compare(hypotheses: list[str], references: list[str], repeats: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/hypotheses", f"{folder}/references"]
        for file, lines in zip(files, (hypotheses, references), strict=True):
            Path(file).write_text("\n".join(lines) + "\n", encoding="utf-8")
        ours = ["hf_vpummt", "score", *files, "--lang", "en", "--json"]
        theirs = ["sacrebleu", files[1], "-i", files[0], "-m", *SHARED_METRICS, "-w", "4"]
        commands = {
            "vpummt, all metrics, 1,000 resamples": ours,
            "vpummt, three metrics, 1,000 resamples": [*ours, "--metrics", *SHARED_METRICS],
            "sacrebleu, three metrics": theirs,
            "sacrebleu, three metrics, 1,000 resamples": [*theirs, "--confidence"],
        }
        rounds = [[timed(command) for command in commands.values()] for _ in range(repeats)]
    our_scores, their_scores = json.loads(rounds[0][0][2]), json.loads(rounds[0][2][2])
    for name, expected in zip(SHARED_METRICS, their_scores, strict=True):
        if abs(our_scores[name] - expected["score"]) > 1e-3:
            sys.exit(f"{name} differs: {our_scores[name]} against {expected['score']}")
    return {name: min(runs)[:2] for name, *runs in zip(commands, *rounds, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="English hypotheses and references")
    files = parser.parse_args().files
    if files:
        small = [list(read_lines(file)) for file in files]
        # A distinct last word keeps the tokenisers' caches from answering for the copies.
        large = [[f"{line} {copy}" for copy in range(10) for line in lines] for lines in small]
    else:
        large = list(made_up_corpus(10_000))
        small = [lines[:1000] for lines in large]
    rows = [["Sentences", "Command", "Seconds", "CPU seconds", "Times plain sacrebleu's", "Growth"]]
    first = compare(*small, repeats=5)
    for size, times in ((len(small[0]), first), (len(large[0]), compare(*large, repeats=1))):
        for name, (wall, cpu) in times.items():
            share = wall / times["sacrebleu, three metrics"][0]
            growth = "" if times is first else f"{wall / first[name][0]:.1f}"
            rows.append([str(size), name, f"{wall:.2f}", f"{cpu:.2f}", f"{share:.2f}", growth])
    print(align_columns(rows))


if __name__ == "__main__":
    main()
