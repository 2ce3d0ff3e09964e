"""A lossless tokenizer whose pieces are stems and suffixes."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer, BatchEncoding, TokenizersBackend
from transformers.utils import CONFIG_NAME, cached_file

from .auto import MODULE, FromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .errors import InputError, naming_damaged_files
from .text.analysis import Analysis
from .text.cleaning import clean_text
from .text.directions import direction_ids
from .text.pieces import count_pieces
from .text.token_ids import BYTE_TOKENS, EOS, IGNORED, PAD, SPECIAL_TOKENS, UNK
from .text.words import WORD_PATTERN

_HUB_OPTIONS = {"cache_dir", "local_files_only", "revision", "subfolder", "token"}


class VPUMMTTokenizer(FromInstalledPackage, TokenizersBackend):
    """Decoding gives back the text, case and spacing included. Unseen characters are spelt in bytes.

    Args:
        languages: The model's language codes.
        src_lang, tgt_lang: With either set, encoding also returns `src_lang_ids` and `tgt_lang_ids`.
        kwargs: As for `TokenizersBackend`.
    """

    model_input_names = ["input_ids", "attention_mask"]
    _auto_map = {"AutoTokenizer": [None, f"{MODULE}.VPUMMTTokenizer"]}

    def __init__(
        self, languages: Sequence[str] = (), src_lang: str | None = None, tgt_lang: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(languages=list(languages), src_lang=src_lang, tgt_lang=tgt_lang, **kwargs)
        self.languages = list(languages)
        self.src_lang = src_lang
        self.tgt_lang = tgt_lang

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` whole. A subclass with a constructor would otherwise get only its vocabulary."""
        return TokenizersBackend.convert_to_native_format(trust_remote_code, **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: Any, **kwargs: Any) -> "VPUMMTTokenizer":
        """Load a saved tokenizer.

        Args:
            pretrained_model_name_or_path: A model's folder or Hub id.
            args, kwargs: As for any tokenizer, and `src_lang` and `tgt_lang`.
        """
        path, place = pretrained_model_name_or_path, {name: kwargs[name] for name in _HUB_OPTIONS & kwargs.keys()}
        with naming_damaged_files(path, **place):
            tokenizer = super().from_pretrained(path, *args, **kwargs)
            if not tokenizer.languages:  # Format 1 names them only in the model's config.
                config = cached_file(path, CONFIG_NAME, _raise_exceptions_for_missing_entries=False, **place)
                tokenizer.languages = json.loads(Path(config).read_bytes())["languages"] if config else []
        return tokenizer

    @classmethod
    def train(cls, corpora: Sequence[Sequence[str] | Analysis], vocab_size: int = 10_000) -> "VPUMMTTokenizer":
        """Learn one vocabulary from each language's sentences. Its alphabet is kept whole, even past `vocab_size`."""
        analyses = [c if isinstance(c, Analysis) else Analysis(list(map(clean_text, c))) for c in corpora]
        pieces = sum(map(count_pieces, analyses), Counter[str]())
        alphabet = {character for piece in pieces for character in piece} | set(" 0123456789")
        room = max(0, vocab_size - len(SPECIAL_TOKENS) - len(BYTE_TOKENS) - len(alphabet))
        longer = [piece for piece, _ in pieces.most_common() if len(piece) > 1][:room]
        total = pieces.total()
        vocabulary = [(token, 0.0) for token in [*SPECIAL_TOKENS.values(), *BYTE_TOKENS]]
        vocabulary += [(piece, math.log((pieces[piece] + 1) / total)) for piece in [*sorted(alphabet), *longer]]

        backend = Tokenizer(models.Unigram(vocabulary, unk_id=UNK, byte_fallback=True))
        backend.normalizer = normalizers.Sequence([normalizers.Prepend(" "), normalizers.Replace(" <mask>", "<mask>")])
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(f"<mask>|{WORD_PATTERN}"), "isolated")
        backend.decoder = decoders.Sequence(
            [decoders.ByteFallback(), decoders.Fuse(), decoders.Replace(Regex("^ "), "")]
        )
        backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", EOS)])
        return cls(tokenizer_object=backend, split_special_tokens=True, **SPECIAL_TOKENS)

    def __call__(self, text: Any = None, *args: Any, **kwargs: Any) -> BatchEncoding:
        """Encode as any tokenizer does, and add the direction if a language is set.

        Args:
            text: A sentence, or several.
            args, kwargs: As for any tokenizer.
        """
        encoded = super().__call__(text, *args, **kwargs)
        if text is None or not (self.src_lang or self.tgt_lang):
            return encoded
        if not self.languages:
            raise InputError("This tokenizer does not know its model's languages. Set its `languages`.")
        tensor_type, rows = kwargs.get("return_tensors"), encoded["input_ids"]
        is_batch = tensor_type is not None or (bool(rows) and isinstance(rows[0], list))
        directions = direction_ids(self.languages, self.src_lang, self.tgt_lang, len(rows) if is_batch else 1)
        encoded.update({name: ids if is_batch else ids[0] for name, ids in directions.items()})
        return encoded.convert_to_tensors(tensor_type)

    def _decode(self, token_ids: int | list[int], *args: Any, **kwargs: Any) -> str:
        ids = [token_ids] if isinstance(token_ids, int) else token_ids
        return super()._decode([PAD if token == IGNORED else token for token in ids], *args, **kwargs)

    def _encode_plus(self, text: Any, *args: Any, **kwargs: Any) -> Any:
        return super()._encode_plus(_cleaned(text), *args, **kwargs)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """Ids alone, unpadded. No token crosses a space, so each distinct word is encoded only once."""
        self.backend_tokenizer.no_padding()
        self.backend_tokenizer.no_truncation()
        words = list({word for text in texts for word in text.split(" ")})
        encodings = self.backend_tokenizer.encode_batch_fast(_cleaned(words), add_special_tokens=False)
        ids_of, end = {word: encoding.ids for word, encoding in zip(words, encodings, strict=True)}, self.eos_token_id
        return [[*chain.from_iterable(map(ids_of.__getitem__, text.split(" "))), end] for text in texts]


def _cleaned(text: Any) -> Any:
    if isinstance(text, str):
        return clean_text(text)
    return [_cleaned(item) for item in text] if isinstance(text, list | tuple) else text


AutoTokenizer.register(VPUMMTConfig, tokenizer_class=VPUMMTTokenizer)
