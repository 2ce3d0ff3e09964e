"""Translate with an exported folder. This file is copied there, with all of our modules that it imports."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from ..text.codec import Codec
from ..text.items import Word
from ..text.placement import Content, put_back, slots_of, take_out_contents
from ..text.reading import Reading
from ..text.segments import Segment, Segmenter
from ..text.sentences import join_sentences
from ..text.spans import Kind
from ..text.token_ids import EOS

SETTINGS = "settings.json"
TOKENIZER = "tokenizer.json"
WORD_VECTORS = "word_vectors.npy"
SOURCE_VECTORS = "source_vectors.npy"  # only if they differ, as in a model that was taught
WORD_PRIORS = "word_priors.npy"

CHUNK_LINES = 2000
BATCH = 32
PATIENCE = 2  # With 1, CTranslate2 stops once as many sequences as beams have ended, though an open one may be better.

_Source = tuple[Segment, list[int], list[Content]]  # a segment, the tokens that the model reads, and its spans


def direction_name(src_lang: str, tgt_lang: str) -> str:
    """The name of the folder that holds one direction's model.

    Args:
        src_lang: The source's language.
        tgt_lang: The translations'.
    """
    return "".join(character if character.isalnum() else "-" for character in f"{src_lang}-{tgt_lang}")


class Translator:
    """Translates lines of text in one direction.

    Args:
        folder: What `vpummt export` wrote.
        src_lang: The source's language.
        tgt_lang: The translations'. By default, the other one.
        options: Those of `ctranslate2.Translator`, such as `compute_type` and `inter_threads`.
    """

    def __init__(self, folder: str | Path, src_lang: str, tgt_lang: str | None = None, **options: Any) -> None:
        self.folder = Path(folder).absolute()
        self.settings = json.loads((self.folder / SETTINGS).read_bytes())
        languages = self.settings["languages"]
        tgt_lang = tgt_lang or next(code for code in languages if code != src_lang)
        if src_lang == tgt_lang or not {src_lang, tgt_lang} <= set(languages):
            raise ValueError(f"Cannot translate {src_lang} into {tgt_lang}. Choose two of: {', '.join(languages)}.")
        self.model_folder = self.folder / direction_name(src_lang, tgt_lang)
        self.model = ctranslate2.Translator(str(self.model_folder), **options)
        self.tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER))
        self.tokenizer.encode_special_tokens = True  # A typed "</s>" is text. The file does not record this.
        direction = languages.index(src_lang), languages.index(tgt_lang)
        self.segmenter = Segmenter(self._codec(), direction, self.settings["positions"])

    def translate(self, lines: Iterable[str], num_beams: int | None = None) -> Iterator[str]:
        """One translation for each line, in order, blank for blank.

        Args:
            lines: A string, or any iterable of them. A line break inside one counts as a space.
            num_beams: By default, the model's own number.
        """
        remaining = iter([lines] if isinstance(lines, str) else lines)
        while chunk := [list(self.segmenter.split(line)) for line in islice(remaining, CHUNK_LINES)]:
            segments = [segment for segment in chain(*chunk) if segment.words]
            self.segmenter.encode(segments)
            self._search([segment for segment in segments if not segment.is_one_word], num_beams)
            for segment in segments:
                if segment.is_one_word:
                    segment.output = [self._look_up(segment.words[0]), EOS]
            yield from (join_sentences([self.segmenter.write(segment) for segment in line]) for line in chunk)

    def _codec(self) -> Codec:
        settings = self.settings
        by_language = "piece_counts", "languages", "synonyms", "terms"
        readings = [
            Reading(counts, language, settings["characters"], settings["capital_first"], synonyms, terms)
            for counts, language, synonyms, terms in zip(*(settings[name] for name in by_language), strict=True)
        ]
        slots = {Kind[name]: tokens for name, tokens in settings["slots"].items()}
        return Codec(self.tokenizer, readings, slots, settings["starts_with_capitals"])

    def _search(self, segments: list[Segment], num_beams: int | None) -> None:
        """CTranslate2's options hold for a whole batch, so one has sources of the same length and slots."""
        groups: dict[tuple[int, frozenset[int]], list[_Source]] = defaultdict(list)
        for segment in segments:
            source, contents = take_out_contents(segment.ids)
            groups[len(source), frozenset(slots_of(source, contents))].append((segment, source, contents))

        piece = self.tokenizer.id_to_token
        pending: list[tuple[_Source, ctranslate2.AsyncTranslationResult]] = []
        for (length, slots), group in groups.items():
            results = self.model.translate_batch(
                [list(map(piece, source)) for _, source, _ in group],
                asynchronous=True,
                max_batch_size=BATCH,
                beam_size=num_beams or self.settings["num_beams"],
                patience=PATIENCE,
                length_penalty=self.settings["length_penalty"],
                min_decoding_length=0,
                max_decoding_length=min(3 * length + 10, self.settings["positions"]),
                suppress_sequences=[[piece(slot)] for slot in self.settings["slot_token_ids"] if slot not in slots],
            )
            pending += zip(group, results, strict=True)
        for (segment, source, contents), result in pending:
            output = [self._id(token) for token in result.result().hypotheses[0]]
            segment.output = put_back(source, output, contents, self._vectors) if contents else output

    def _look_up(self, word: Word) -> int:
        return int((self._vectors @ self._source_vectors[self._id(word.stem)] + self._priors).argmax())

    def _id(self, piece: str) -> int:
        return self.tokenizer.token_to_id(piece) or 0

    @cached_property
    def _vectors(self) -> np.ndarray:
        return np.load(self.folder / WORD_VECTORS)

    @cached_property
    def _source_vectors(self) -> np.ndarray:
        return np.load(self.folder / SOURCE_VECTORS) if self.settings["has_source_vectors"] else self._vectors

    @cached_property
    def _priors(self) -> np.ndarray:
        return np.load(self.model_folder / WORD_PRIORS)
