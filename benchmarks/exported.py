"""How closely the shipped model's export agrees with `Translator`: python benchmarks/exported.py data/multi30k/val"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import compress, product
from pathlib import Path
from statistics import mean

from processes import COMMAND, measure
from workload import SHIPPED_MODEL, bleu

from hf_vpummt import Translator
from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.export import standalone
from hf_vpummt.text.segments import Segmenter
from hf_vpummt.text.spans import Span

HEADING = ["Direction", "Beams", "Same, all lines", "Same, plain lines", "BLEU, Translator", "BLEU, export"]
# CTranslate2 imports torch and transformers if they are installed, as here they are.
ONE_LINE = """
import sys
sys.modules |= dict.fromkeys(["torch", "transformers"])
from vpummt_export import Translator
print(*Translator(".", "en").translate("A dog runs on the grass."))
"""


def has_spans(line: str, segmenter: Segmenter) -> bool:
    return any(isinstance(item, Span) for segment in segmenter.split(line) for item in segment.sentence.items)


def rows(folder: str, lines: dict[str, list[str]]) -> Iterator[list[str]]:
    full = Translator.from_pretrained(SHIPPED_MODEL, "cpu", "float32")
    for beams, (source, target) in product((1, 4), (("en", "ug"), ("ug", "en"))):
        expected = [found.text for found in full.translate(lines[source], source, target, num_beams=beams)]
        export = standalone.Translator(folder, source, target)
        exported = list(export.translate(lines[source], beams))
        is_same = list(map(str.__eq__, expected, exported))
        is_plain = [not has_spans(line, export.segmenter) for line in lines[source]]
        shares = (f"{mean(some):.1%}" for some in (is_same, compress(is_same, is_plain)))
        scores = (f"{bleu(outputs, lines[target], target):.1f}" for outputs in (expected, exported))
        yield [f"{source}-{target}", str(beams), *shares, *scores]


if __name__ == "__main__":
    lines = {lang: list(read_lines(f"{sys.argv[1]}.{lang}")) for lang in ("en", "ug")}
    with tempfile.TemporaryDirectory() as folder:
        measure(*COMMAND, "export", SHIPPED_MODEL, "--out", folder)
        print(align_columns([HEADING, *rows(folder, lines)]))
        seconds = min(measure("-c", ONE_LINE, checkout=Path(folder)).seconds for _ in range(3))
    print(f"One line takes {seconds:.2f} s from start to exit.")
