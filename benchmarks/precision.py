"""What lower precision costs the shipped model: python benchmarks/precision.py data/multi30k/val"""

import sys
from collections.abc import Iterator

from workload import SHIPPED_MODEL

from hf_vpummt import Translator
from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.evaluation.scores import Scorer
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.network import quantization
from hf_vpummt.runtime.devices import has_int8


def translators() -> Iterator[tuple[str, Translator]]:
    for dtype in "float32", "bfloat16":
        yield dtype, Translator.from_pretrained(SHIPPED_MODEL, "cpu", dtype)
    if has_int8("cpu"):
        yield "int8", Translator.from_pretrained(SHIPPED_MODEL, "cpu", "int8")
        quantization.LEAST_WEIGHTS = 0  # as for a model of the paper's size
        yield "int8 throughout", Translator.from_pretrained(SHIPPED_MODEL, "cpu", "int8")


def bleu(translator: Translator, lines: dict[str, list[str]], source: str, target: str) -> str:
    outputs = [found.text for found in translator.translate(lines[source], source, target)]
    scores = Scorer(target, ["bleu"], "paper", resamples=0).score({"ours": outputs}, lines[target])
    return f"{scores['ours']['bleu'].value:.2f}"


if __name__ == "__main__":
    lines = {lang: list(read_lines(f"{sys.argv[1]}.{lang}")) for lang in ("en", "ug")}
    rows = [[name, bleu(model, lines, "en", "ug"), bleu(model, lines, "ug", "en")] for name, model in translators()]
    print(align_columns([["Precision", "en-ug", "ug-en"], *rows]))
