"""A tokenizer that reads text as its corpus wrote it, and whose pieces are stems and suffixes."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer, BatchEncoding, TokenizersBackend
from transformers.utils import CONFIG_NAME, cached_file

from .auto import MODULE, FromInstalledPackage
from .configuration_vpummt import VPUMMTConfig
from .errors import InputError
from .runtime.saved_files import naming_damaged_files
from .text.casing import plain
from .text.codec import Codec
from .text.corpus_reading import ReadCorpus
from .text.directions import Codes, direction_ids
from .text.glossary import Glossary
from .text.notation import TOKEN_NAME, to_notation
from .text.pieces import count_pieces
from .text.reading import Reading
from .text.readings import Readings
from .text.spans import Kind
from .text.token_ids import BYTE_TOKENS, EOS, FIRST_PIECE, IGNORED, NUMBER_SLOTS, PAD, SPECIAL_TOKENS, UNK, WORD_SLOTS
from .text.vocabulary import LEARNED_COUNT
from .text.words import TIE, WORD_PATTERN

_HUB_OPTIONS = {"cache_dir", "local_files_only", "revision", "subfolder", "token"}
_SLOTS = {Kind.NUMBER: NUMBER_SLOTS, Kind.WORD: WORD_SLOTS}
# Format 1 has no slots, but its models were trained to copy digits.
_DIGITS_AS_SLOTS = {Kind.NUMBER: [" 5", " 6", " 4", " 9"], Kind.WORD: [" 8", " 3", " 1"]}


class VPUMMTTokenizer(FromInstalledPackage, TokenizersBackend):
    """Gives the same tokens whatever a text's case and keyboard, and marks what must be carried through.

    A number, an address, a name that the model does not know or a glossary's term becomes a slot, followed by its
    bytes. Markup, brackets and emoji become bytes alone. The model does not read those bytes, and `generate` puts
    them into the translation. Targets have only the slots.

    Args:
        languages: The model's language codes.
        src_lang, tgt_lang: With either set, encoding also returns `src_lang_ids` and `tgt_lang_ids`.
        piece_counts: For each language, how often its corpus has each piece. Format 1 has none.
        starts_with_capitals: For each language, whether decoding gives a sentence a capital.
        synonyms: By language, the known word that each of some unknown ones is read as in a source.
        terms: By language, the translation that is carried through for each of some pieces. Lessons set them.
        kwargs: As for `TokenizersBackend`.
    """

    model_input_names = ["input_ids", "attention_mask"]
    _auto_map = {"AutoTokenizer": [None, f"{MODULE}.VPUMMTTokenizer"]}

    def __init__(
        self,
        languages: Sequence[str] = (),
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        piece_counts: list[dict[str, int]] | None = None,
        starts_with_capitals: list[bool] | None = None,
        synonyms: dict[str, dict[str, str]] | None = None,
        terms: dict[str, dict[str, str]] | None = None,
        **kwargs: Any,
    ) -> None:
        # A keyword that the base class has seen is saved, with the value that its attribute then has.
        saved = ["languages", "src_lang", "tgt_lang", "piece_counts", "starts_with_capitals", "synonyms", "terms"]
        super().__init__(**dict.fromkeys(saved), **kwargs)
        self.languages = list(languages)
        self.src_lang = src_lang
        self.tgt_lang = tgt_lang
        self.piece_counts = piece_counts
        self.starts_with_capitals = starts_with_capitals
        self.synonyms = synonyms
        self.terms = terms
        self.slots = _SLOTS if piece_counts else _DIGITS_AS_SLOTS
        self._is_reading_targets = False
        self._readings: Readings | None = None
        backend = self.backend_tokenizer
        named_tokens_have_no_space = normalizers.Replace(Regex(f" (?={TOKEN_NAME})"), "")
        backend.normalizer = normalizers.Sequence([normalizers.Prepend(" "), named_tokens_have_no_space])
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(f"{TOKEN_NAME}|{WORD_PATTERN}"), "isolated")

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` whole. A subclass with a constructor would otherwise get only its vocabulary.

        Args:
            trust_remote_code, kwargs: As the library passes them.
        """
        return TokenizersBackend.convert_to_native_format(trust_remote_code, **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: Any, **kwargs: Any) -> "VPUMMTTokenizer":
        """Load a saved tokenizer.

        Args:
            pretrained_model_name_or_path: A model's folder or Hub id.
            args, kwargs: As for any tokenizer, and `src_lang` and `tgt_lang`.
        """
        path = pretrained_model_name_or_path
        place = {name: kwargs[name] for name in _HUB_OPTIONS & kwargs.keys()}
        with naming_damaged_files(path, **place):
            tokenizer = super().from_pretrained(path, *args, **kwargs)
            if not tokenizer.languages:  # Format 1 names them only in the model's config.
                config = cached_file(path, CONFIG_NAME, _raise_exceptions_for_missing_entries=False, **place)
                tokenizer.languages = json.loads(Path(config).read_bytes())["languages"] if config else []
        return tokenizer

    @classmethod
    def train(
        cls,
        corpora: Sequence[Sequence[str] | ReadCorpus],
        vocab_size: int = 10_000,
        synonyms: dict[str, dict[str, str]] | None = None,
    ) -> "VPUMMTTokenizer":
        """Learn one vocabulary, and each language's way of writing.

        Args:
            corpora: Each language's sentences, in the order of the model's languages.
            vocab_size: The most tokens. The alphabet is kept whole, even past it.
            synonyms: As for the constructor.
        """
        read = [corpus if isinstance(corpus, ReadCorpus) else ReadCorpus(corpus) for corpus in corpora]
        counts = [count_pieces(corpus) for corpus in read]
        pieces = sum(counts, Counter[str]())
        reserved = [*SPECIAL_TOKENS.values(), *BYTE_TOKENS, *NUMBER_SLOTS, *WORD_SLOTS]
        alphabet = {character for corpus in read for word in corpus.word_counts for character in word} | {" "}
        room = max(0, vocab_size - len(reserved) - len(alphabet))
        longer = [piece for piece, _ in pieces.most_common() if len(piece) > 1][:room]
        total = pieces.total()
        scores = {piece: math.log((pieces[piece] + 1) / total) for piece in [*sorted(alphabet), *longer]}

        vocabulary = [*((token, 0.0) for token in reserved), *scores.items()]
        backend = Tokenizer(models.Unigram(vocabulary, unk_id=UNK, byte_fallback=True))
        backend.decoder = _decoder()
        backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", EOS)])
        return cls(
            languages=[corpus.language for corpus in read if corpus.language],
            piece_counts=[{piece: count for piece, count in own.items() if piece in scores} for own in counts],
            starts_with_capitals=[corpus.starts_with_capitals for corpus in read],
            synonyms=synonyms,
            terms=None,
            tokenizer_object=backend,
            split_special_tokens=True,
            **SPECIAL_TOKENS,
        )

    @property
    def readings(self) -> Readings:
        """How each language is read."""
        if self._readings is None or self._readings.languages != self.languages:
            scores = dict(json.loads(self.backend_tokenizer.model.__getstate__())["vocab"])
            added = {word: index for word, index in self.get_added_vocab().items() if index >= len(scores)}
            self._readings = Readings(self.languages, scores, self.piece_counts, added, self.synonyms, self.terms)
        return self._readings

    @property
    def codec(self) -> Codec:
        """Encodes sentences that have been read, and writes translations."""
        return Codec(self.backend_tokenizer, self.readings.all, self.slots, self.starts_with_capitals)

    @property
    def slot_token_ids(self) -> list[int]:
        """The tokens that are never anything but slots. Format 1 has none."""
        return self.convert_tokens_to_ids([*NUMBER_SLOTS, *WORD_SLOTS]) if self.piece_counts else []

    def add_pieces(self, counts: Sequence[Mapping[str, int]]) -> None:
        """Grow the vocabulary. A new piece gets the next id, and is one token from then on.

        Args:
            counts: For each language, pieces with how often they are to count as seen, at least. A piece that starts
                a word has a space before it, and a phrase has `TIE` between its words.
        """
        backend = self.backend_tokenizer
        state = json.loads(backend.model.__getstate__())
        scores = dict(state["vocab"])
        unseen = min(scores.values())
        for word, _ in sorted(self.get_added_vocab().items(), key=lambda added: added[1]):
            scores.setdefault(word, unseen)  # It keeps its id.
        for lang, own in enumerate(counts):
            for piece, count in own.items():
                parts = backend.model.tokenize(piece)
                in_parts = sum(scores.get(part.value) or unseen for part in parts) + 0.01 * (len(parts) > 1)
                scores[piece] = max(unseen + math.log(count + 1), in_parts)
                if self.piece_counts:
                    self.piece_counts[lang][piece] = max(count, self.piece_counts[lang].get(piece, 0))
        backend.model = models.Unigram(list(scores.items()), state["unk_id"], state["byte_fallback"])
        if any(TIE in piece for own in counts for piece in own):
            backend.decoder = _decoder(decoders.Replace(TIE, " "))
        self._readings = None

    def count_as_met(self, corpus: ReadCorpus, token_counts: Sequence[int]) -> None:
        """Note what further training has shown a model, so that it no longer reads those words as unknown.

        Args:
            corpus: The captions of one of its languages.
            token_counts: How often they have each token, by id.
        """
        if self.piece_counts:
            lang = self.languages.index(str(corpus.language))
            counts = self.readings.all[lang].counts
            for piece, index in self.readings.ids.items():
                if index >= FIRST_PIECE and token_counts[index] > counts.get(piece, 0):
                    self.piece_counts[lang][piece] = token_counts[index]
        synonyms = (self.synonyms or {}).get(str(corpus.language), {})
        for word, count in corpus.word_counts.items():
            if count >= LEARNED_COUNT:
                synonyms.pop(plain(word), None)
        self._readings = None

    def set_terms(self, language: str, translations: Mapping[str, str | None]) -> None:
        """Have some words carried through as their translations, as a glossary's terms are.

        Args:
            language: The code of the words' language.
            translations: By the words' pieces. None hands a word back to the model.
        """
        terms = self.terms or {}
        own = {**terms.get(language, {}), **translations}
        self.terms = terms | {language: {piece: text for piece, text in own.items() if text}}
        self._readings = None

    def __call__(
        self, text: Any = None, *args: Any, src_lang: Codes = None, tgt_lang: Codes = None, **kwargs: Any
    ) -> BatchEncoding:
        """Encode as any tokenizer does, and add the direction if a language is named.

        Args:
            text: A sentence, or several.
            src_lang, tgt_lang: A code, or one for each sentence, in place of the tokenizer's own.
            args, kwargs: As for any tokenizer, and `glossary`: the translation of each term that has a fixed one.
        """
        if src_lang is None and tgt_lang is None:
            src_lang = self.src_lang
            tgt_lang = self.tgt_lang
        if not (src_lang or tgt_lang):
            return super().__call__(text, *args, **kwargs)
        if not self.languages:
            raise InputError("This tokenizer does not know its model's languages. Set its `languages`.")
        texts: Any = kwargs.get("text_target") if text is None else text
        is_batch = not isinstance(texts, str) and not (kwargs.get("is_split_into_words") and isinstance(texts[0], str))
        directions = direction_ids(self.languages, src_lang, tgt_lang, len(texts) if is_batch else 1)
        encoded = super().__call__(text, *args, directions=list(zip(*directions.values(), strict=True)), **kwargs)
        if text is not None:
            tensor_type = kwargs.get("return_tensors")
            encoded.update({name: ids if is_batch or tensor_type else ids[0] for name, ids in directions.items()})
            encoded.convert_to_tensors(tensor_type)
        return encoded

    def encode_all(self, texts: Sequence[str], language: str | None = None) -> list[list[int]]:
        """Ids to train on or to score: unpadded, with the slots but not their contents.

        Args:
            texts: Sentences.
            language: Theirs. By default, each one's words tell.
        """
        sentences = (self.readings.choose(text, language).read(text) for text in texts)
        return self.codec.encode_sentences(sentences, contents=False)

    def _decode(self, token_ids: int | list[int], skip_special_tokens: bool = False, **kwargs: Any) -> str:
        ids = [token_ids] if isinstance(token_ids, int) else token_ids
        ids = [PAD if token == IGNORED else token for token in ids]
        reading = self.readings.of_pieces(self.convert_ids_to_tokens(ids))
        text = self.codec.write(ids, reading, skip_special_tokens=skip_special_tokens)
        return self.clean_up_tokenization(text) if kwargs.get("clean_up_tokenization_spaces") else text

    def _encode_plus(
        self,
        text: Any,
        *args: Any,
        directions: Sequence[tuple[int, int] | None] = (),
        glossary: Mapping[str, str] | None = None,
        is_split_into_words: bool = False,
        **kwargs: Any,
    ) -> Any:
        if isinstance(text, str) and text.isalpha() and text.islower() and kwargs.get("add_special_tokens") is False:
            return super()._encode_plus(text, *args, **kwargs)  # Not a sentence: `stop_strings` probes with such words.
        if is_split_into_words:
            text = " ".join(text) if isinstance(text[0], str) else list(map(" ".join, text))
        texts = [text] if isinstance(text, str) else text
        if not isinstance(texts, list | tuple) or not all(isinstance(each, str) for each in texts):
            raise InputError("Pass a string, or a list of strings.")
        glossaries = {reading: Glossary(glossary, reading) for reading in self.readings.all} if glossary else {}
        notations = [
            self._notation(each, direction, glossaries)
            for each, direction in zip(texts, directions or [None] * len(texts), strict=True)
        ]
        return super()._encode_plus(notations[0] if isinstance(text, str) else notations, *args, **kwargs)

    def _notation(self, text: str, direction: tuple[int, int] | None, glossaries: Mapping[Reading, Glossary]) -> str:
        readings = self.readings
        if self._is_reading_targets:
            reading = readings.all[direction[1]] if direction else readings.choose(text)
            return to_notation(reading.read(text, spell_name=str), self.slots, contents=False)
        source = readings.all[direction[0]] if direction else readings.choose(text)
        target = readings.all[direction[1]] if direction else readings.other_than(source)
        return to_notation(source.read_source(text, glossaries.get(source), target.alphabet.transliterate), self.slots)

    def _add_tokens(self, *args: Any, **kwargs: Any) -> int:
        self._readings = None
        return super()._add_tokens(*args, **kwargs)

    def _switch_to_input_mode(self) -> None:
        self._is_reading_targets = False

    def _switch_to_target_mode(self) -> None:
        self._is_reading_targets = True

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_readings": None}


def _decoder(*last_steps: decoders.Decoder) -> decoders.Decoder:
    return decoders.Sequence([decoders.ByteFallback(), decoders.Fuse(), decoders.Replace(Regex("^ "), ""), *last_steps])


AutoTokenizer.register(VPUMMTConfig, tokenizer_class=VPUMMTTokenizer)
