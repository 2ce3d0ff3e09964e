"""Lines a second from `Translator` with the shipped model, against CTranslate2 with the same weights.

python benchmarks/captions.py [ENGLISH_FILE]

There are no pictures, which CTranslate2 cannot take. Without a file, it makes up captions.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from ctranslate2.specs import TransformerSpec
from ctranslate2_peer import ctranslate2_peer
from workload import SHIPPED_MODEL, best_seconds, english_captions

from hf_vpummt import Translator
from hf_vpummt.evaluation.tables import align_columns

PEER_BATCH = 32


def as_ctranslate2(model: Any, pieces: list[str]) -> TransformerSpec:
    """Into the second language, with its vocabulary. CTranslate2 rounds weights in place, so it gets copies."""
    config, table = model.config, model.encoder.embeddings
    spec = TransformerSpec.from_config((config.encoder_layers, config.decoder_layers), config.encoder_attention_heads)
    written = table.vocabularies[1].clone()
    written[config.bos_token_id] = True
    for lang, (theirs, ours) in enumerate([(spec.encoder, model.encoder), (spec.decoder, model.decoder)]):
        theirs.position_encodings.encodings = (table.positions.weight + table.languages.weight[lang]) * table.scale
        copy_block(theirs, ours)
        for their, our in zip(theirs.layer, ours.layers, strict=True):
            own, feed = our.self_attn, our.feed_forward
            copy_block(their.self_attention, own, their.self_attention.linear, [own.qkv_proj, own.out_proj])
            copy_block(their.ffn, feed, [their.ffn.linear_0, their.ffn.linear_1], [feed.fc1, feed.fc2])
            if cross := getattr(our, "cross_attn", None):
                copy_block(
                    their.attention, cross, their.attention.linear, [cross.q_proj, cross.kv_proj, cross.out_proj]
                )
    spec.encoder.embeddings[0].weight = table.tokens.weight.clone()
    spec.decoder.embeddings.weight, spec.decoder.projection.weight = (table.tokens.weight[written] for _ in range(2))
    spec.decoder.projection.bias = table.output_bias[1].where(table.vocabularies[1], -1e4)[written]
    spec.config.layer_norm_epsilon = model.encoder.norm.eps
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary([piece for piece, is_written in zip(pieces, written, strict=True) if is_written])
    return spec


def copy_block(theirs: Any, ours: Any, their_products: Any = (), our_products: Any = ()) -> None:
    theirs.layer_norm.gamma, theirs.layer_norm.beta = ours.norm.weight, ours.norm.bias
    for their, our in zip(their_products, our_products, strict=True):
        their.weight = our.weight.clone()


def compare(lines: list[str]) -> Iterator[list[str]]:
    exact, default = (Translator.from_pretrained(SHIPPED_MODEL, "cpu", dtype) for dtype in ("float32", None))
    tokenizer, settings = exact.tokenizer, exact.model.generation_config
    spec = as_ctranslate2(exact.model.requires_grad_(False), tokenizer.convert_ids_to_tokens(range(len(tokenizer))))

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
