"""A model's weights as CTranslate2 describes a Transformer: one direction, and no pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from ctranslate2.specs import Activation, TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec
from torch import Tensor, nn

from ..errors import InputError
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..text.token_ids import FIRST_ORDINARY

NEVER = -1e4  # the bias of a token that CTranslate2 needs in a vocabulary, but that the language does not write
ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_new": Activation.GELUTanh,
    "gelu_pytorch_tanh": Activation.GELUTanh,
    "silu": Activation.SWISH,
    "swish": Activation.SWISH,
}


def as_ctranslate2(
    model: VPUMMTForConditionalGeneration, pieces: Sequence[str], direction: tuple[int, int]
) -> TransformerSpec:
    """The validated description, in float32. Its output layer has only the target language's tokens.

    Args:
        model: A Transformer, neither quantised nor with an unmerged adapter.
        pieces: Each token's text, in the order of the ids.
        direction: The indices of the source and target languages.
    """
    config = model.config
    if config.baseline:
        raise InputError(
            f"this is the recurrent baseline {config.baseline!r}, and CTranslate2 runs only Transformers; "
            "hand over the model's own folder, or export one of another recipe"
        )
    if config.activation_function not in ACTIVATIONS:
        raise InputError(
            f"the activation {config.activation_function!r} cannot be exported; "
            f"hand over the model's own folder, or train with one of {', '.join(ACTIVATIONS)}"
        )
    activation = ACTIVATIONS[config.activation_function]
    spec = TransformerSpec(
        TransformerEncoderSpec(config.encoder_layers, config.encoder_attention_heads, activation=activation),
        TransformerDecoderSpec(config.decoder_layers, config.decoder_attention_heads, activation=activation),
    )
    spec.config.layer_norm_epsilon = model.encoder.norm.eps
    table = model.encoder.embeddings
    source, target = direction
    for theirs, ours, language in (spec.encoder, model.encoder, source), (spec.decoder, model.decoder, target):
        # CTranslate2 has no embedding of the language, and scales only that of the word.
        places = table.positions.weight.float() + table.languages.weight[language].float()
        theirs.position_encodings.encodings = _array(places * table.scale)
        _copy_layers(theirs, ours)

    writable = table.vocabularies[target, : len(pieces)]  # The table may have rows to spare.
    written = [token for token, is_writable in enumerate(writable.tolist()) if is_writable or token < FIRST_ORDINARY]
    spec.encoder.embeddings[0].weight = _array(table.as_source(torch.arange(len(pieces), device=model.device)))
    spec.decoder.embeddings.weight = _array(table.tokens.weight[written])
    spec.decoder.projection.weight = _array(table.tokens.weight[written])
    spec.decoder.projection.bias = _array(table.output_bias[target, written].where(writable[written], NEVER))
    spec.register_source_vocabulary(list(pieces))
    spec.register_target_vocabulary([pieces[token] for token in written])
    spec.validate()
    return spec


def _copy_layers(theirs: Any, ours: Any) -> None:
    _copy_norm(theirs, ours)
    for their, our in zip(theirs.layer, ours.layers, strict=True):
        _copy_norm(their.ffn, our.feed_forward)
        _copy_products([their.ffn.linear_0, their.ffn.linear_1], [our.feed_forward.fc1, our.feed_forward.fc2])
        _copy_norm(their.self_attention, our.self_attn)
        _copy_products(their.self_attention.linear, [our.self_attn.qkv_proj, our.self_attn.out_proj])
        if cross := getattr(our, "cross_attn", None):
            _copy_norm(their.attention, cross)
            _copy_products(their.attention.linear, [cross.q_proj, cross.kv_proj, cross.out_proj])


def _copy_norm(theirs: Any, ours: Any) -> None:
    theirs.layer_norm.gamma = _array(ours.norm.weight)
    theirs.layer_norm.beta = _array(ours.norm.bias)


def _copy_products(theirs: Sequence[Any], ours: Sequence[nn.Linear]) -> None:
    for their, our in zip(theirs, ours, strict=True):
        their.weight = _array(our.weight)


def _array(weights: Tensor) -> np.ndarray:
    """A copy, since CTranslate2 quantises in place."""
    return weights.detach().float().cpu().numpy().copy()
