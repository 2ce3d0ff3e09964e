"""Lines a second with the shipped model, against CTranslate2 with the same weights and tokenizer.

python benchmarks/captions.py [ENGLISH_FILE]

There are no pictures, which CTranslate2 cannot take. Without a file, it makes up captions.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import torch
from ctranslate2_peer import ctranslate2_peer
from transformers import pipeline
from workload import SHIPPED_MODEL, best_seconds, english_captions

from hf_vpummt import Translator
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.export.conversion import as_ctranslate2
from hf_vpummt.runtime.devices import keep_freed_memory

PEER = "CTranslate2, int8"
PEER_BATCH = 32
GENERATE_BATCH = 256


def compare(lines: list[str]) -> Iterator[list[str]]:
    exact, fastest = (Translator.from_pretrained(SHIPPED_MODEL, "cpu", dtype) for dtype in ("float32", None))
    tokenizer = exact.tokenizer
    settings = exact.model.generation_config
    spec = as_ctranslate2(exact.model, tokenizer.convert_ids_to_tokens(range(len(tokenizer))), direction=(0, 1))
    piped = pipeline("multimodal-translation", fastest.model, processor=fastest.processor)

    def translate(translator: Translator, beams: int) -> list[str]:
        return [found.text for found in translator.translate(lines, "en", num_beams=beams)]

    def pipe(beams: int) -> list[str]:
        return [found["translation_text"] for found in piped(lines, src_lang="en", num_beams=beams)]

    def generate(beams: int) -> list[str]:
        outputs = {}
        by_length = sorted(lines, key=len)
        for start in range(0, len(lines), GENERATE_BATCH):
            batch = by_length[start : start + GENERATE_BATCH]
            inputs = fastest.processor(text=batch, src_lang="en", return_tensors="pt")
            sequences = fastest.model.generate(**inputs, num_beams=beams)
            outputs |= zip(batch, tokenizer.batch_decode(sequences, skip_special_tokens=True), strict=True)
        return [outputs[line] for line in lines]

    def theirs(translate_batch: Callable[..., list[list[str]]], beams: int) -> list[str]:
        backend = tokenizer.backend_tokenizer
        source = [list(map(backend.id_to_token, ids)) for ids in tokenizer.encode_all(lines, "en")]
        options = {"beam_size": beams, "length_penalty": settings.length_penalty, "max_batch_size": PEER_BATCH}
        return list(map(backend.decoder.decode, translate_batch(source=source, **options)))

    with ctranslate2_peer(spec, inter_threads=torch.get_num_threads(), intra_threads=1) as peer:
        for beams in 1, settings.num_beams:
            jobs = {
                "Translator, float32": partial(translate, exact, beams),
                f"Translator, {fastest.precision}": partial(translate, fastest, beams),
                f"pipeline, {fastest.precision}": partial(pipe, beams),
                f"generate, {fastest.precision}": partial(generate, beams),
                PEER: partial(theirs, peer, beams),
            }
            seconds = best_seconds(jobs, 2)
            for name, taken in seconds.items():
                yield [str(beams), name, f"{len(lines) / taken:.0f}", f"{seconds[PEER] / taken:.2f}"]


if __name__ == "__main__":
    keep_freed_memory()  # as the command does
    heading = ["Beams", "System", "Lines/s", "Times CTranslate2"]
    print(align_columns([heading, *compare(english_captions(*sys.argv[1:]))]))
