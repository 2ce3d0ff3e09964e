"""The sources that a user names for two languages, opened and paired."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..text.languages import parse_language
from .pairs import Pair, filled_captions, pair_by_line, pair_by_picture, pair_by_row
from .readers.captions import Caption
from .readers.columns import language_column, picture_column, sample_cells, table_languages, text_column
from .readers.encodings import Encoding, check_encoding_languages
from .readers.origins import Origins
from .readers.sources import Source, open_corpus, open_sheet
from .readers.tables import Table

Sources = Mapping[str, Source | Sequence[Source]]  # each language's source, or its several
Parallel = Sources | Source | Sequence[Sources | Source]  # A source by itself is a sheet that holds both languages.


class CorpusReader:
    """Settles the two languages, and then reads sources in their order.

    Args:
        training: Every argument that holds training text: the monolingual, the parallel and the comparable.
        encoding: That of text files without a byte-order mark, or one for each language.
        model_languages: Those of a model that training goes on from, whose order is kept.

    Attributes:
        origins: Where the training captions were read.
    """

    def __init__(
        self, training: Sequence[Parallel | None], encoding: Encoding, model_languages: Sequence[str] | None = None
    ) -> None:
        self._encoding = encoding
        self.origins = Origins()
        self._unread_columns: list[tuple[str, str, list[Any]]] = []  # source, heading and first cells
        parts = [part for sources in training for part in _parts(sources)]
        named = list(dict.fromkeys(code for part in parts if _is_by_language(part) for code in part))
        sheets = [part for part in parts if not _is_by_language(part)]
        if sheets and len(named) < 2:
            headed = model_languages or table_languages(open_sheet(sheets[0], encoding))
            named = list(dict.fromkeys([*named, *headed]))
        for code in named:
            parse_language(code)
        if len(named) != 2:
            raise InputError(
                f"Training needs exactly two languages, such as --mono en=FILE --mono ug=FILE; got {named}"
            )
        self.languages = named
        if model_languages:
            self._check_languages("model", model_languages)
            self.languages = list(model_languages)
        check_encoding_languages(encoding, self.languages)

    def mono(self, sources: Sources, language: str) -> list[Caption]:
        """One language's captions.

        Args:
            sources: Each language's sources, which need not include this one.
            language: Its code.
        """
        return filled_captions(self._tables(sources, language), language)

    def parallel(self, sources: Parallel | None, split: str = "train") -> list[Pair]:
        """Translations, from sheets and from files that pair by line.

        Args:
            sources: A sheet, each language's sources, or a list of those.
            split: "train", or "validation" for those that choose the checkpoint.
        """
        pairs = []
        for part in _parts(sources):
            if not _is_by_language(part):
                sheet = open_sheet(part, self._encoding, self.languages)
                pairs += pair_by_row(sheet, self.languages, split)
                self._note(sheet, {code: language_column(sheet, code) for code in self.languages}, split)
                continue
            self._check_languages("parallel" if split == "train" else split, list(part))
            first, second = (self._tables(part, language, split) for language in self.languages)
            if len(first) != len(second):
                raise InputError(
                    f"{' and '.join(self.languages)} have {len(first)} and {len(second)} files of translations; "
                    "give each file its partner, in the same order"
                )
            for left, right in zip(first, second, strict=True):
                pairs += pair_by_line(left, right, self.languages, split)
        return pairs

    def comparable(self, sources: Sources) -> tuple[list[Caption], list[Caption]]:
        """Each language's captions of the same pictures.

        Args:
            sources: Each language's sources.
        """
        self._check_languages("comparable", list(sources))
        first, second = (self._tables(sources, language) for language in self.languages)
        return pair_by_picture(first, second, self.languages)

    def check_unread_columns(self, pictures: Container[str], place: str | Path) -> None:
        """Refuse a source that was read without pictures although one of its columns names some.

        Args:
            pictures: The folder or the store.
            place: Its path, for the message.
        """
        for source, heading, cells in self._unread_columns:
            if any(str(cell) in pictures for cell in cells):
                raise InputError(
                    f"{source}: has no `image` column, but `{heading}` seems to name pictures of {place}; "
                    "head it `image`, or add an empty `image` column if it does not"
                )

    def _tables(self, sources: Sources, language: str, split: str = "train") -> list[Table]:
        own = sources.get(language, [])
        tables = [open_corpus(source, self._encoding, language) for source in _as_list(own)]
        for table in tables:
            if table.rows:
                self._note(table, {language: text_column(table, language)}, split)
        return tables

    def _note(self, table: Table, read: Mapping[str, int], split: str) -> None:
        """Remember the columns that were read, and any others that may name pictures."""
        if split == "train":
            for language, column in read.items():
                self.origins.add(language, table, column)
        if picture_column(table) is None:
            unread = [column for column in range(len(table.header)) if column not in read.values()]
            self._unread_columns += [(table.source, table.header[i], sample_cells(table, i)) for i in unread]

    def _check_languages(self, kind: str, codes: Sequence[str]) -> None:
        if set(codes) != set(self.languages):
            raise InputError(
                f"The training text is in {' and '.join(self.languages)}, but the {kind} languages are {list(codes)}"
            )


def _parts(sources: Parallel | None) -> list[Any]:
    return [part for part in _as_list(sources) if part is not None and part != {}]


def _as_list(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _is_by_language(part: Any) -> bool:
    """A `DatasetDict` is a mapping too, but of splits."""
    return isinstance(part, Mapping) and "train" not in part
