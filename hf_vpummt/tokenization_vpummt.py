"""A lossless tokenizer whose pieces are stems and suffixes."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer, TokenizersBackend

from .auto import MODULE, FromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .lexicon.analysis import MIN_COUNT, Analysis, plain
from .lexicon.words import WORD_PATTERN
from .text import clean_text

# In the order of their ids, which `VPUMMTConfig` repeats.
SPECIAL_TOKENS = {
    "bos_token": "<s>",
    "pad_token": "<pad>",
    "eos_token": "</s>",
    "unk_token": "<unk>",
    "mask_token": "<mask>",
}
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
WHOLE_WORD_COUNT = 30  # A word this common is one token, suffix and all.


class VPUMMTTokenizer(FromInstalledPackage, TokenizersBackend):
    """Decoding gives back the text, case and spacing included. Unseen characters are spelt in bytes."""

    model_input_names = ["input_ids", "attention_mask"]
    _auto_map = {"AutoTokenizer": [None, f"{MODULE}.VPUMMTTokenizer"]}

    @classmethod
    def train(cls, corpora: Sequence[Sequence[str] | Analysis], vocab_size: int = 10_000) -> "VPUMMTTokenizer":
        """Learn one vocabulary from each language's sentences. Its alphabet is kept whole, even past `vocab_size`."""
        analyses = [c if isinstance(c, Analysis) else Analysis(list(map(clean_text, c))) for c in corpora]
        pieces = sum(map(_count_pieces, analyses), Counter[str]())
        alphabet = {character for piece in pieces for character in piece} | set(" 0123456789")
        room = max(0, vocab_size - len(SPECIAL_TOKENS) - len(BYTE_TOKENS) - len(alphabet))
        longer = [piece for piece, _ in pieces.most_common() if len(piece) > 1][:room]
        total = pieces.total()
        vocabulary = [(token, 0.0) for token in [*SPECIAL_TOKENS.values(), *BYTE_TOKENS]]
        vocabulary += [(piece, math.log((pieces[piece] + 1) / total)) for piece in [*sorted(alphabet), *longer]]

        backend = Tokenizer(models.Unigram(vocabulary, unk_id=3, byte_fallback=True))
        backend.normalizer = normalizers.Sequence([normalizers.Prepend(" "), normalizers.Replace(" <mask>", "<mask>")])
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(f"<mask>|{WORD_PATTERN}"), "isolated")
        backend.decoder = decoders.Sequence(
            [decoders.ByteFallback(), decoders.Fuse(), decoders.Replace(Regex("^ "), "")]
        )
        backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 2)])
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


def _count_pieces(analysis: Analysis) -> Counter[str]:
    """Common words whole, others as stem and suffix, and rare stems in pieces learned by byte-pair encoding."""
    morphs: Counter[str] = Counter()
    for word, count in analysis.word_counts.items():
        suffix = plain(word).removeprefix(analysis.stem_of[plain(word)])
        if suffix and count < WHOLE_WORD_COUNT and word.endswith(suffix):
            morphs[word.removesuffix(suffix)] += count
            morphs[suffix] += count
        else:
            morphs[word] += count
    pieces = Counter({morph: count for morph, count in morphs.items() if count >= MIN_COUNT})
    rare = [morph for morph, count in morphs.items() if count < MIN_COUNT]
    splitter = Tokenizer(models.BPE())
    size = len({character for morph in rare for character in morph}) + len(rare) // 10
    splitter.train_from_iterator(rare, trainers.BpeTrainer(vocab_size=size, min_frequency=4, show_progress=False))
    pieces.update(piece for encoding in splitter.encode_batch(rare) for piece in encoding.tokens)
    return pieces


AutoTokenizer.register(VPUMMTConfig, tokenizer_class=VPUMMTTokenizer)
