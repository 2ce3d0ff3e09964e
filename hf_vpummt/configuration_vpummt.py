"""The model's settings."""

from dataclasses import asdict
from typing import Any, Literal

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from .auto import MODULE, FromInstalledPackage
from .errors import InputError
from .runtime.saved_files import NamesDamagedFiles
from .text.token_ids import BOS, EOS, MASK, PAD
from .vision.features import FeatureSpec

# Format 1 has no `fusion`, word detectors, slots or thresholds, and its features name no revision of their backbone.
FORMAT_VERSION = 2
AUTO_CLASSES = {
    "AutoConfig": "VPUMMTConfig",
    "AutoModel": "VPUMMTForConditionalGeneration",
    "AutoModelForSeq2SeqLM": "VPUMMTForConditionalGeneration",
    "AutoModelForPreTraining": "VPUMMTForPreTraining",
}


@strict
class VPUMMTConfig(FromInstalledPackage, NamesDamagedFiles, PreTrainedConfig):
    """The defaults are the paper's model. Sizes have BART's names.

    Args:
        languages: Language codes. If no direction is named and the text does not tell, the first is the source.
        picture_features: A `FeatureSpec`, as a dict, for each kind of feature in `pixel_features`, in order.
            An empty list makes a text-only model.
        use_concatenation: Encode the picture's regions together with the words (Eq 1).
        use_gate: Mix the picture into the encoder's output through the fusion.
        fusion: The name of a `Fusion` class. "gate" is the attention gate of Eq 2-4.
        use_alignment: Add the alignment loss (Eq 5-7), times `alignment_weight`, on rows that have a picture.
        alignment_temperature: Divides the cosines of Eq 5.
        alignment_mse_weight: Lambda 1 of Eq 7.
        use_word_detectors: Add to the logits what the picture says for or against each word.
        fills_masks: Guess the word for each mask in a source before translating it. Training sets this.
        baseline: Recurrent layers in place of the Transformer's: "text", "img_d" or "dad". Of the sizes, these
            use only `d_model`.
        use_source_offsets: The encoder adds an offset to each token's embedding, so that a word can be read anew
            and still be written as before. Teaching turns it on.
        slot_token_ids: The tokens that stand for carried numbers and words. A search writes them only if its
            source has them.
        doubt_thresholds: For each source language, when a word counts as missing and a line as doubtful.
            Training calibrates them.
        training_summary: What `VPUMMTTrainer` records: data sizes, the criterion that chose the weights, scores.
    """

    model_type = "vpummt"
    keys_to_ignore_at_inference = ["cache", "encoder_last_hidden_state", "row_losses", "alignment_loss"]
    attribute_map = {
        "num_attention_heads": "encoder_attention_heads",
        "hidden_size": "d_model",
        "num_hidden_layers": "encoder_layers",
    }

    vocab_size: int = 10_000
    max_position_embeddings: int = 256
    d_model: int = 512
    encoder_layers: int = 6
    encoder_ffn_dim: int = 2048
    encoder_attention_heads: int = 8
    decoder_layers: int = 6
    decoder_ffn_dim: int = 2048
    decoder_attention_heads: int = 8
    activation_function: str = "gelu"
    dropout: float | int = 0.2
    init_std: float = 0.02

    languages: list[str] | tuple[str, ...] = ("en", "ug")
    picture_features: list[dict[str, Any]] | None = None
    use_concatenation: bool = True
    use_gate: bool = True
    fusion: str = "gate"
    use_alignment: bool = True
    alignment_weight: float | int = 1.0
    alignment_temperature: float | int = 0.1
    alignment_mse_weight: float | int = 1.0
    use_word_detectors: bool = False
    fills_masks: bool = False
    baseline: Literal["text", "img_d", "dad"] | None = None

    bos_token_id: int = BOS
    pad_token_id: int = PAD
    eos_token_id: int = EOS
    mask_token_id: int = MASK
    decoder_start_token_id: int = BOS
    is_encoder_decoder: bool = True
    tie_word_embeddings: bool = True
    use_cache: bool = True
    use_source_offsets: bool = False
    slot_token_ids: list[int] | tuple[int, ...] = ()
    doubt_thresholds: list[dict[str, float]] | None = None
    format_version: int = FORMAT_VERSION
    training_summary: dict[str, Any] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(f"This model has format {self.format_version}. Upgrade hf-vpummt to open it.")
        self.languages = list(self.languages)
        self.slot_token_ids = list(self.slot_token_ids)
        if self.picture_features is None:
            self.picture_features = [asdict(FeatureSpec("region", count=36, dim=1536, num_labels=601))]
        super().__post_init__(**kwargs)
        self.auto_map = {auto_class: f"{MODULE}.{name}" for auto_class, name in AUTO_CLASSES.items()}

    @property
    def feature_specs(self) -> list[FeatureSpec]:
        """`picture_features`, as objects."""
        return [FeatureSpec(**spec) for spec in self.picture_features or []]

    @property
    def uses_pictures(self) -> bool:
        """Whether a picture can change the output."""
        return self.embeds_pictures or self.detects_words

    @property
    def detects_words(self) -> bool:
        """Whether the model has word detectors."""
        return bool(self.picture_features) and self.use_word_detectors

    @property
    def embeds_pictures(self) -> bool:
        """Whether a picture enters the layers, so that training needs it."""
        has_a_way_in = self.baseline != "text" if self.baseline else self.use_concatenation or self.use_gate
        return bool(self.picture_features) and has_a_way_in


AutoConfig.register(VPUMMTConfig.model_type, VPUMMTConfig)
