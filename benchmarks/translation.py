"""Sentences a second, against stock Marian and CTranslate2."""

import copy
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import torch
from ctranslate2.converters.transformers import MarianMTLoader
from ctranslate2_peer import ctranslate2_peer
from workload import BATCH, OUTPUT, VOCABULARY, WORDS, best_seconds, marian, our_config, random_ids, source_length

from hf_vpummt import VPUMMTForConditionalGeneration
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.network.quantization import quantize
from hf_vpummt.runtime.devices import fast_dtype, has_int8

TOKENS = ["</s>", "<unk>", "<s>", *map(str, range(3, VOCABULARY - 1))]


def as_ctranslate2(model: Any) -> Any:
    """CTranslate2's description of a model.

    Args:
        model: A `MarianMTModel`.
    """
    spec = MarianMTLoader().get_model_spec(model)
    spec.register_source_vocabulary(TOKENS)
    spec.register_target_vocabulary(TOKENS)
    return spec


def compare(size: str, batches: list[int], rounds: int) -> Iterator[list[str]]:
    """A row of the table for each system, batch size and number of beams.

    Args:
        size: The recipe whose model is timed.
        batches: Sentences at a time.
        rounds: How often each is timed.
    """
    config = our_config(size)
    stock = marian(config)
    ours = {"ours fp32": VPUMMTForConditionalGeneration(config).eval()}
    if fast_dtype("cpu") == torch.bfloat16:
        ours["ours bf16"] = copy.deepcopy(ours["ours fp32"]).bfloat16()
    if has_int8("cpu"):
        ours["ours int8"] = quantize(copy.deepcopy(ours["ours fp32"]))
    with ctranslate2_peer(as_ctranslate2(stock), intra_threads=torch.get_num_threads()) as peer:
        for batch, beams in product(batches, (1, 8)):
            sources = random_ids(batch, source_length(config))
            (spec,) = config.feature_specs
            options = {"num_beams": beams, "min_new_tokens": OUTPUT, "max_new_tokens": OUTPUT}
            inputs = {"input_ids": sources[:, :WORDS], "pixel_features": torch.randn(batch, spec.count, spec.dim)}
            jobs = {"Marian fp32": partial(stock.generate, sources, **options)}
            words = [list(map(str, row)) for row in sources.tolist()]
            lengths = {"min_decoding_length": OUTPUT, "max_decoding_length": OUTPUT}
            jobs["CTranslate2 int8"] = partial(peer, source=words, beam_size=beams, **lengths)
            jobs |= {name: partial(model.generate, **inputs, **options) for name, model in ours.items()}
            seconds = best_seconds(jobs, rounds)
            for name, taken in seconds.items():
                ratios = (f"{seconds[other] / taken:.2f}" for other in ("Marian fp32", "CTranslate2 int8"))
                yield [size, str(batch), str(beams), name, f"{batch / taken:.1f}", *ratios]


if __name__ == "__main__":
    heading = ["Size", "Batch", "Beams", "System", "Sentences/s", "Times Marian", "Times CTranslate2"]
    print(align_columns([heading, *compare("paper", [BATCH], 2), *compare("default", [1, BATCH, 256], 3)]))
