"""Each way to translate, and training on a store of pictures, as whole processes on small and large inputs.

python benchmarks/interfaces.py [MODEL FIRST_CORPUS SECOND_CORPUS]
"""

import sys
from collections.abc import Iterator

import torch
from processes import COMMAND, HEADING, Workspace, measure, workspace

from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.vision.features import FeatureSpec, plain_rows
from hf_vpummt.vision.store import write_store

READ = "import sys, hf_vpummt, transformers; model, lines = sys.argv[1], open(sys.argv[2], encoding='utf-8'); "
INTERFACES = {
    "command": [*COMMAND, "translate"],
    "Translator": ["-c", READ + "sum(1 for _ in hf_vpummt.Translator.from_pretrained(model).translate(lines))"],
    "pipeline": ["-c", READ + "list(transformers.pipeline('multimodal-translation', model)(lines))"],
}


def rows(work: Workspace) -> Iterator[list[str]]:
    yield measure(*COMMAND, "--help").row("vpummt --help")
    lang, _ = work.corpora
    for size, names in (1, INTERFACES), (10_000, INTERFACES), (40_000, ["command"]):
        text = work.text(lang, size)
        for name in names:
            yield measure(*INTERFACES[name], work.model, text).row(f"{name}, {size:,} lines")
    picture = plain_rows(torch.randn(36, 1536), torch.rand(36, 4))
    for size in 300, 10_000:
        with write_store(work.folder / "store", [FeatureSpec("region", 36, 1536)]) as writer:
            for number in range(size):
                writer.add(f"p{number}", "", picture)
        options = "--features", work.folder / "store", "--max-steps=30", "--out", work.folder / f"model-{size}"
        usage = measure(*COMMAND, "train", *work.mono(14_500, size), *options)
        yield usage.row(f"30 steps, store of {size:,} pictures")


if __name__ == "__main__":
    with workspace(sys.argv[1:]) as work:
        print(align_columns([HEADING, *rows(work)]))
