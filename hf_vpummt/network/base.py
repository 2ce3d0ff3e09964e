"""What the models share with their encoder and decoder: how weights start, and what the library may ask of them."""

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers import initialization as init

from ..configuration_vpummt import VPUMMTConfig
from .attention import BY_DEVICE
from .embeddings import VPUMMTEmbeddings
from .fusion import Fusion
from .word_detectors import WordDetectors


class VPUMMTModule(PreTrainedModel):
    """A model or a part of one. The outermost calls `post_init`, which initialises all."""

    config_class = VPUMMTConfig
    config: VPUMMTConfig
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _supports_attention_backend = True
    _no_split_modules = ["EncoderLayer", "DecoderLayer"]

    def get_correct_attn_implementation(self, requested_attention: str | None, is_init_check: bool = False) -> str:
        """By default, the attention that is faster on the device.

        Args:
            requested_attention: `attn_implementation`.
            is_init_check: Whether the model is being built.
        """
        return super().get_correct_attn_implementation(requested_attention or BY_DEVICE, is_init_check)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, VPUMMTEmbeddings):
            init.zeros_(module.output_bias)
            init.ones_(module.vocabularies)
        elif isinstance(module, WordDetectors):
            for buffer in module.buffers():
                init.zeros_(buffer)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.7 * self.config.d_model**-0.5)
        elif isinstance(module, Fusion):
            # Only its constructor knows how a bare tensor starts, and `from_pretrained` discards what that made.
            for name, tensor in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
                init.copy_(tensor, getattr(type(module)(self.config), name))
