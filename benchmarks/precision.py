"""What lower precision and pruned beams cost the shipped model: python benchmarks/precision.py data/multi30k/val"""

import sys
from collections.abc import Iterator

from workload import SHIPPED_MODEL, bleu

from hf_vpummt import Translator
from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.network import quantization
from hf_vpummt.runtime.devices import has_int8


def row(title: str, dtype: str | None, lines: dict[str, list[str]], prune_beams: bool = True) -> list[str]:
    translator = Translator.from_pretrained(SHIPPED_MODEL, "cpu", dtype)
    cells = [title]
    for source, target in ("en", "ug"), ("ug", "en"):
        outputs = [found.text for found in translator.translate(lines[source], source, prune_beams=prune_beams)]
        cells.append(f"{bleu(outputs, lines[target], target):.2f}")
    return cells


def rows(lines: dict[str, list[str]]) -> Iterator[list[str]]:
    yield row("float32, unpruned", "float32", lines, prune_beams=False)
    for dtype in "float32", "bfloat16":
        yield row(dtype, dtype, lines)
    yield row("the default", None, lines)
    if has_int8("cpu"):
        yield row("int8", "int8", lines)
        quantization.LEAST_WEIGHTS = 0  # as for a model of the paper's size
        yield row("int8 throughout", "int8", lines)


if __name__ == "__main__":
    lines = {lang: list(read_lines(f"{sys.argv[1]}.{lang}")) for lang in ("en", "ug")}
    print(align_columns([["Precision", "en-ug", "ug-en"], *rows(lines)]))
