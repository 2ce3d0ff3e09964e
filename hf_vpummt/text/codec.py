"""From sentences as read to token ids, and from ids to text. An exported model uses this without Transformers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from tokenizers import Tokenizer

from .items import Case, Sentence
from .notation import split_contents, to_notation, write
from .reading import Reading
from .spans import Kind, Span
from .token_ids import EOS, FIRST_BYTE


@dataclass(frozen=True)
class Codec:
    """A vocabulary, with each language's way of writing.

    Args:
        backend: Cuts text into pieces.
        readings: One for each language.
        slots: The tokens that may stand for a number, and for a word.
        starts_with_capitals: For each language, whether decoding gives a sentence a capital. Format 1 has none.
    """

    backend: Tokenizer
    readings: Sequence[Reading]
    slots: Mapping[Kind, Sequence[str]]
    starts_with_capitals: Sequence[bool] | None

    def encode_sentences(self, sentences: Iterable[Sentence], contents: bool = True) -> list[list[int]]:
        """Unpadded ids. No token crosses a space, so each distinct word is encoded only once.

        Args:
            sentences: From one of the `readings`.
            contents: Whether to spell the spans.
        """
        self.backend.no_padding()
        self.backend.no_truncation()
        texts = [to_notation(sentence, self.slots, contents).split(" ") for sentence in sentences]
        words = list(set(chain.from_iterable(texts)))
        encodings = self.backend.encode_batch_fast(words, add_special_tokens=False)
        ids_of = {word: encoding.ids for word, encoding in zip(words, encodings, strict=True)}
        return [[*chain.from_iterable(map(ids_of.__getitem__, text)), EOS] for text in texts]

    def write(
        self, ids: Sequence[int], reading: Reading, case: Case = Case.SENTENCE, skip_special_tokens: bool = True
    ) -> str:
        """Decode a sentence.

        Args:
            ids: Its tokens.
            reading: That of its language.
            case: The case to write in. Spans keep their own.
            skip_special_tokens: Leave out padding and the like.
        """
        anchor = FIRST_BYTE + ord(".")  # keeps the space that the decoder would take off the first word

        def decode(run: list[int]) -> str:
            return self.backend.decode([anchor, *run], skip_special_tokens)[1:]

        parts = [part if isinstance(part, Span) else decode(part) for part in split_contents(ids)]
        if self.starts_with_capitals is None:  # In format 1, the first capital is among the tokens.
            is_as_it_stands = case is Case.SENTENCE
        else:
            has_capitals = self.starts_with_capitals[self.readings.index(reading)]
            is_as_it_stands = case is Case.LOWER or (case is Case.SENTENCE and not has_capitals)
        return write(parts, None if is_as_it_stands else case, reading.language)
