"""The commands around training, as whole processes on small and large inputs.

python benchmarks/commands.py [MODEL FIRST_CORPUS SECOND_CORPUS]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from processes import COMMAND, HEADING, Workspace, measure, workspace

from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.data.sheets import write_sheet
from hf_vpummt.evaluation.tables import align_columns

CAPTIONS = 1_000, 100_000  # of each language
ANSWERS = 20, 500  # rows of a sheet


def rows(work: Workspace) -> Iterator[list[str]]:
    for size in CAPTIONS:
        mono = work.mono(size)
        jobs = {
            "check": mono,
            "lexicon": [*mono, "--out", work.folder / f"dictionary-{size}.xlsx"],
            "ask": [work.model, mono[1], "--out", work.folder / f"questions-{size}.xlsx"],
        }
        for name, arguments in jobs.items():
            yield measure(*COMMAND, name, *arguments).row(f"{name}, {size:,} captions")
    for size in ANSWERS:
        options = "--model", work.model, "--parallel", answers(work, size), "--out", work.folder / f"taught-{size}"
        yield measure(*COMMAND, "train", *options).row(f"train --model, {size:,} answers")
    yield measure(*COMMAND, "export", work.model, "--out", work.folder / "exported").row("export")


def answers(work: Workspace, size: int) -> Path:
    """A filled sheet. The model's own translations stand in for a speaker's, since only the time is measured.

    Args:
        work: The model and its corpora.
        size: The number of rows.
    """
    lang, _ = work.corpora
    sources = work.text(lang, size)
    translations = work.folder / "translations.txt"
    measure(*COMMAND, "translate", work.model, sources, "--from", lang, output=translations)
    sheet = work.folder / f"answers-{size}.csv"
    write_sheet(sheet, list(work.corpora), zip(read_lines(sources), read_lines(translations), strict=True))
    return sheet


if __name__ == "__main__":
    with workspace(sys.argv[1:]) as work:
        print(align_columns([HEADING, *rows(work)]))
