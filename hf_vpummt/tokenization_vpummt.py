"""A lossless tokenizer whose pieces are stems and suffixes."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer, TokenizersBackend

from .auto import MODULE, FromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .text.analysis import Analysis
from .text.cleaning import clean_text
from .text.pieces import count_pieces
from .text.token_ids import BYTE_TOKENS, EOS, SPECIAL_TOKENS, UNK
from .text.words import WORD_PATTERN


class VPUMMTTokenizer(FromInstalledPackage, TokenizersBackend):
    """Decoding gives back the text, case and spacing included. Unseen characters are spelt in bytes."""

    model_input_names = ["input_ids", "attention_mask"]
    _auto_map = {"AutoTokenizer": [None, f"{MODULE}.VPUMMTTokenizer"]}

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
