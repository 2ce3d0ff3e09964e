"""Training, translation and extraction, alone and beside one busy program. It downloads the default backbone.

python benchmarks/neighbour.py [MODEL FIRST_CORPUS SECOND_CORPUS]
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from processes import COMMAND, Workspace, measure, workspace
from workload import write_pictures

from hf_vpummt.evaluation.tables import align_columns


@contextmanager
def busy_program() -> Iterator[None]:
    """Meanwhile, another process takes all that it can get of one core."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as program:
        try:
            yield
        finally:
            program.kill()


def rows(work: Workspace) -> Iterator[list[str]]:
    lang, _ = work.corpora
    pictures = tempfile.mkdtemp(dir=work.folder)
    write_pictures(pictures, 160)
    jobs = {
        "train, 80 steps": ["train", *work.mono(3_000), "--max-steps=80"],
        "translate, 5,000 lines": ["translate", work.model, work.text(lang, 5_000)],
        "extract, 160 pictures": ["extract", pictures],
    }

    def seconds(arguments: list) -> float:
        return measure(*COMMAND, *arguments, "--out", f"{tempfile.mkdtemp(dir=work.folder)}/out").seconds

    for title, arguments in jobs.items():
        alone = seconds(arguments)
        with busy_program():
            beside = seconds(arguments)
        yield [title, f"{alone:.1f}", f"{beside:.1f}", f"{beside / alone:.2f}"]


if __name__ == "__main__":
    with workspace(sys.argv[1:]) as work:
        print(align_columns([["Job", "Seconds alone", "Beside a busy program", "Times as long"], *rows(work)]))
