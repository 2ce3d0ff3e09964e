"""Corpora as objectives read them: token ids, statistics and pictures."""

import logging
import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import torch
from torch import Tensor

from ..configuration_vpummt import VPUMMTConfig
from ..data.batching import Sentences
from ..data.corpora import Corpora
from ..errors import InputError
from ..lexicon.induction import Lexicon, induce_lexicon
from ..text.analysis import wordiness
from ..text.scripts import SPACED_LETTER
from ..text.token_ids import FIRST_TEXT
from ..tokenization_vpummt import VPUMMTTokenizer
from ..vision.features import Picture, stack_pictures
from ..vision.read_ahead import Names, ReadAhead
from .noise import blur
from .slots import Slots
from .splicing import missing_lengths, splice
from .word_table import WordTable

logger = logging.getLogger(__name__)

ALIKE_WORDINESS = 0.03


class TrainingData:
    """Each list holds one item for each language.

    Args:
        corpora: The captions, their pairs and their pictures.
        tokenizer: Turns the captions into ids.
        config: The model's, which limits a caption's length and may have no use for pictures.
        held_out: Texts that judge the model, and so must not be learned from.

    Attributes:
        sentences: Every caption's ids and picture name.
        usable: The rows of `sentences` that may be learned from.
        counts: [languages, vocabulary]: how often each token occurs.
        mean_lengths: A caption's mean number of tokens.
        wordiness: How many times as much the first language's captions say as the second's.
        are_alike: Whether the corpora say as much as each other, and neither has needed splices.
        length_ratios: The tokens of a translation for each token of its source, from each language.
        word_tables: The lexicon in terms of tokens, from each language, once an objective has provided it.
        slots: Puts slots into translated pairs, once an objective has provided it.
    """

    def __init__(
        self, corpora: Corpora, tokenizer: VPUMMTTokenizer, config: VPUMMTConfig, held_out: Collection[str] = ()
    ) -> None:
        self.corpora = corpora
        self.tokenizer = tokenizer
        self.store = corpora.store if config.embeds_pictures else None
        self.sentences = [
            Sentences(tokenizer.encode_all(side.texts, code), side.images)
            for code, side in zip(corpora.languages, corpora.train, strict=True)
        ]
        self.counts = torch.stack([side.token_counts(config.vocab_size) for side in self.sentences])
        self.mean_lengths = [float(side.lengths.float().mean()) for side in self.sentences]
        self.wordiness = wordiness(*corpora.analyses)
        self.are_alike = math.isclose(self.wordiness, 1, rel_tol=ALIKE_WORDINESS)
        ratio = self.wordiness * self.mean_lengths[1] / self.mean_lengths[0]
        self.length_ratios = [ratio, 1 / ratio]
        self.word_tables: list[WordTable] = []
        self.slots: Slots | None = None
        self._reader = None if self.store is None else ReadAhead(self.store)
        self._longest = config.max_position_embeddings
        self._is_allowed = []
        for lang, captions in enumerate(corpora.train):
            is_held_out = torch.tensor([text in held_out for text in captions.texts])
            self._is_allowed.append(self._fitting(lang, config.max_position_embeddings) & ~is_held_out)
        self.usable = [is_allowed.nonzero()[:, 0] for is_allowed in self._is_allowed]

    @cached_property
    def lexicon(self) -> Lexicon:
        """The dictionary that these corpora imply."""
        logger.info("Inducing the lexicon")
        return induce_lexicon(self.corpora)

    @cached_property
    def is_suffix(self) -> Tensor:
        """[tokens]: whether each goes on with the word before it."""
        return torch.tensor([bool(SPACED_LETTER.match(piece)) for piece in self._pieces])

    @cached_property
    def has_letters(self) -> Tensor:
        """[tokens]: whether each spells some of a word. The names of special tokens and bytes do not count."""
        has_letters = torch.tensor([any(map(str.isalpha, piece)) for piece in self._pieces])
        has_letters[:FIRST_TEXT] = False
        return has_letters

    @property
    def _pieces(self) -> list[str]:
        return self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))

    def usable_pairs(self, pairs: Tensor) -> Tensor:
        """Those pairs of which both captions may be learned from.

        Args:
            pairs: [pairs, 2]: a row of each language.
        """
        first, second = self._is_allowed
        return pairs[first[pairs[:, 0]] & second[pairs[:, 1]]]

    def keep(self, kept: Sequence[Tensor]) -> None:
        """Narrow `usable` and the statistics to some captions. Pairs stay as they are.

        Args:
            kept: For each language, a mask over its captions.
        """
        for lang, (sentences, is_kept) in enumerate(zip(self.sentences, kept, strict=True)):
            self.usable[lang] = self.usable[lang][is_kept[self.usable[lang]]]
            self.mean_lengths[lang] = float(sentences.lengths[is_kept].float().mean())
            tokens = sentences.tokens[is_kept.repeat_interleave(sentences.lengths)]
            self.counts[lang] = tokens.bincount(minlength=self.counts.shape[1])

    def epoch_size(self, max_imbalance: float | None) -> int:
        """How many captions of each language make one epoch: those of the larger corpus.

        Args:
            max_imbalance: Count no more than this many times the smaller one, or that would be learned by heart.
        """
        smaller, larger = sorted(map(len, self.corpora.train))
        return min(larger, round(max_imbalance * smaller)) if max_imbalance else larger

    def add_splices(self, size: int) -> None:
        """Give each language captions of the lengths that only the other has. They have no picture.

        Args:
            size: The least number of captions that each should then have.
        """
        lengths = [side.lengths[rows] for side, rows in zip(self.sentences, self.usable, strict=True)]
        for lang, (real, rows) in enumerate(zip(self.sentences, self.usable, strict=True)):
            translated = lengths[1 - lang] * self.length_ratios[1 - lang]
            wanted = missing_lengths(lengths[lang], translated, min(size, max(map(len, lengths))), self._longest)
            if not wanted.any() or not (made := splice(real, rows, wanted)):
                continue
            logger.info(f"{self.corpora.languages[lang]}: spliced {len(made):,} captions to match the other language")
            self.are_alike = False
            added = Sentences(made)
            self.sentences[lang] = real + added
            self.usable[lang] = torch.cat([rows, len(real) + torch.arange(len(added))])
            self.mean_lengths[lang] = float(self.sentences[lang].lengths[self.usable[lang]].float().mean())
            self.counts[lang] += added.token_counts(self.counts.shape[1])

    def pictures(self, names: Iterable[str | None], noise: float = 0.0) -> Picture | None:
        """A batch of pictures on the CPU, or None if no row has one.

        Args:
            names: For each row, its picture's name or None.
            noise: How much to blur the features, relative to their size.
        """
        if self._reader is None:
            return None
        found = self._reader.read(names)
        if noise:
            found = [blur(picture, noise) if picture else None for picture in found]
        return stack_pictures(found)

    def expect_pictures(self, batches: Iterable[Names]) -> None:
        """Have a thread read pictures before `pictures` is asked for them.

        Args:
            batches: The names in each batch to come.
        """
        if self._reader is not None:
            self._reader.expect(batches)

    def _fitting(self, lang: int, limit: int) -> Tensor:
        fits = self.sentences[lang].lengths <= limit
        if not fits.all():
            example = self.corpora.train[lang].texts[int(fits.int().argmin())]
            problem = (
                f"{self.corpora.languages[lang]}: {int((~fits).sum()):,} of {len(fits):,} captions have more than "
                f"{limit} tokens and are not trained on, such as {example[:40]!r}...; "
                "split them into sentences, or raise max_position_embeddings under the recipe's `model`"
            )
            if not fits.any():
                raise InputError(problem)
            logger.warning(problem)
        return fits
