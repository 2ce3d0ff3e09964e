"""Masked pre-training of the encoder (Eq 15-16)."""

from typing import Any

from torch import Tensor

from ..data.batching import Examples
from ..errors import InputError
from ..modeling_vpummt import VPUMMTForPreTraining
from .base import Objective
from .noise import mask_regions, mask_words


class EncoderObjective(Objective):
    """Trains the model's encoder on real captions, with heads of its own. A subclass needs only `inputs`."""

    translates = False
    network: VPUMMTForPreTraining

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.network = VPUMMTForPreTraining(self.model.config)
        self.network.encoder = self.model.encoder

    def make(self, drawn: Tensor, lang: int) -> Examples:
        return self.captions(drawn, lang)

    def state_dict(self) -> dict[str, Any]:
        return {"region_heads": self.network.region_heads.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.region_heads.load_state_dict(state["region_heads"])


class Masked(EncoderObjective):
    """Eq 16: predict masked words and masked regions."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if self.model.config.baseline:
            raise InputError("a recurrent baseline has no `masked` objective; leave out that stage")

    def inputs(self, batch: Examples, lang: int) -> dict[str, Any]:
        input_ids, labels = mask_words(batch.targets, self.settings.mask_rate)
        inputs = {"input_ids": input_ids, "labels": labels, "src_lang_ids": batch.source_langs, "output_logits": False}
        pictures = self.data.pictures(batch.images)
        return inputs if pictures is None else inputs | mask_regions(pictures, self.settings.mask_rate)

    def loss_terms(self, inputs: dict[str, Any], output: Any, is_own: Tensor) -> dict[str, Tensor]:
        share = is_own.float().mean()
        return {f"{self.name}_words": share * output.word_loss, f"{self.name}_regions": share * output.region_loss}
