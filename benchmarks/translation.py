"""Sentences a second, against stock Marian and CTranslate2."""

import copy
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters.transformers import MarianMTLoader
from workload import BATCH, OUTPUT, VOCABULARY, WORDS, best_seconds, marian, our_config, random_ids, source_length

from hf_vpummt import VPUMMTForConditionalGeneration
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.hardware import fast_dtype, has_int8
from hf_vpummt.network.quantization import quantize

TOKENS = ["</s>", "<unk>", "<s>", *map(str, range(3, VOCABULARY - 1))]


def start_ctranslate2(model: Any, folder: str) -> subprocess.Popen:
    spec = MarianMTLoader().get_model_spec(model)
    spec.register_source_vocabulary(TOKENS)
    spec.register_target_vocabulary(TOKENS)
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(folder)
    command = [sys.executable, Path(__file__).with_name("ctranslate2_peer.py"), folder, str(torch.get_num_threads())]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(peer: Any, sources: torch.Tensor, beams: int) -> None:
    lengths = {"min_decoding_length": OUTPUT, "max_decoding_length": OUTPUT}
    request = {"source": [list(map(str, row)) for row in sources.tolist()], "beam_size": beams, **lengths}
    print(json.dumps(request), file=peer.stdin, flush=True)
    if int(peer.stdout.readline()) != len(sources):
        sys.exit("CTranslate2 lost some sentences")


def compare(size: str, batches: list[int], rounds: int) -> Iterator[list[str]]:
    config = our_config(size)
    stock, ours = marian(config), {"ours fp32": VPUMMTForConditionalGeneration(config).eval()}
    if fast_dtype("cpu") == torch.bfloat16:
        ours["ours bf16"] = copy.deepcopy(ours["ours fp32"]).bfloat16()
    if has_int8("cpu"):
        ours["ours int8"] = quantize(copy.deepcopy(ours["ours fp32"]))
    with tempfile.TemporaryDirectory() as folder, start_ctranslate2(stock, folder) as peer:
        for batch, beams in ((batch, beams) for batch in batches for beams in (1, 8)):
            sources, spec = random_ids(batch, source_length(config)), config.feature_specs[0]
            options = {"num_beams": beams, "min_new_tokens": OUTPUT, "max_new_tokens": OUTPUT}
            inputs = {"input_ids": sources[:, :WORDS], "pixel_features": torch.randn(batch, spec.count, spec.dim)}
            jobs = {"Marian fp32": partial(stock.generate, sources, **options)}
            jobs["CTranslate2 int8"] = partial(ask, peer, sources, beams)
            jobs |= {name: partial(model.generate, **inputs, **options) for name, model in ours.items()}
            seconds = best_seconds(jobs, rounds)
            for name, taken in seconds.items():
                ratios = (f"{seconds[other] / taken:.2f}" for other in ("Marian fp32", "CTranslate2 int8"))
                yield [size, str(batch), str(beams), name, f"{batch / taken:.1f}", *ratios]


if __name__ == "__main__":
    heading = ["Size", "Batch", "Beams", "System", "Sentences/s", "Times Marian", "Times CTranslate2"]
    print(align_columns([heading, *compare("paper", [BATCH], 2), *compare("default", [1, BATCH, 256], 3)]))
