"""Lines a second from `Translator` with the shipped model, against CTranslate2 with the same weights.

python benchmarks/captions.py [ENGLISH_FILE]

There are no pictures, which CTranslate2 cannot take. Without a file, it makes up captions.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import torch
from ctranslate2_peer import ctranslate2_peer
from workload import SHIPPED_MODEL, best_seconds, english_captions

from hf_vpummt import Translator
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.export.conversion import as_ctranslate2

PEER_BATCH = 32


def compare(lines: list[str]) -> Iterator[list[str]]:
    exact, default = (Translator.from_pretrained(SHIPPED_MODEL, "cpu", dtype) for dtype in ("float32", None))
    tokenizer, settings = exact.tokenizer, exact.model.generation_config
    spec = as_ctranslate2(exact.model, tokenizer.convert_ids_to_tokens(range(len(tokenizer))), direction=(0, 1))

    def ours(translator: Translator, beams: int) -> list[str]:
        return [found.text for found in translator.translate(lines, num_beams=beams)]

    def theirs(translate_batch: Callable[..., list[list[str]]], beams: int) -> list[str]:
        source = [found.tokens for found in tokenizer.backend_tokenizer.encode_batch(lines)]
        options = {"beam_size": beams, "length_penalty": settings.length_penalty, "max_batch_size": PEER_BATCH}
        return list(map(tokenizer.backend_tokenizer.decoder.decode, translate_batch(source=source, **options)))

    with ctranslate2_peer(spec, inter_threads=torch.get_num_threads(), intra_threads=1) as peer:
        for beams in 1, settings.num_beams:
            jobs = {"ours fp32": partial(ours, exact, beams), "ours default": partial(ours, default, beams)}
            jobs["CTranslate2 int8"] = partial(theirs, peer, beams)
            seconds, expected = best_seconds(jobs, 3), ours(exact, beams)
            for name, taken in seconds.items():
                same = sum(map(str.__eq__, jobs[name](), expected)) / len(lines)
                ratio = seconds["CTranslate2 int8"] / taken
                yield [str(beams), name, f"{len(lines) / taken:.0f}", f"{ratio:.2f}", f"{same:.0%}"]


if __name__ == "__main__":
    heading = ["Beams", "System", "Lines/s", "Times CTranslate2", "Same as fp32"]
    print(align_columns([heading, *compare(english_captions(*sys.argv[1:]))]))
