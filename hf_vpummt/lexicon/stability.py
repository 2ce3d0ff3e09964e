"""Whether a lexicon is chance: the captions are cut into two halves, and each half induces its own."""

import zlib
from collections import Counter
from copy import copy
from itertools import compress

import numpy as np
import torch

from ..data.corpora import MIN_CAPTIONS, Captions, Corpora, renumbered
from ..text.corpus_reading import ReadCorpus
from .induction import Lexicon, induce_lexicon

MATCHED_STEMS = 400  # So few take about a second.
COMPARED_STEMS = 100


def induce_from_halves(corpora: Corpora) -> list[Lexicon]:
    """Two lexicons of the commonest stems that share no caption. Stems keep the ids that they have in `corpora`.

    Args:
        corpora: The captions, with any pictures and pairs. A word list is left out.
    """
    hashes = _caption_hashes(corpora)
    lexicons = []
    for parity in 0, 1:
        is_kept = [values % 2 == parity for values in hashes]
        half = subset(corpora, is_kept)
        half.analyses = list(map(_common_stems, corpora.analyses, is_kept))
        half.word_list = []
        lexicons.append(induce_lexicon(half))
    return lexicons


def agreement(first: Lexicon, second: Lexicon) -> float:
    """The share of the first language's commonest stems to which two lexicons give the same best match.

    Args:
        first, second: Of the same stems, or of the commonest of them.
    """
    best = [lexicon.scores[:COMPARED_STEMS].argmax(1) for lexicon in (first, second)]
    return float((best[0] == best[1]).float().mean())


def sample(corpora: Corpora, captions: int) -> Corpora:
    """A fixed choice of captions, which keeps pairs and the captions of one picture together.

    Args:
        corpora: The whole.
        captions: About how many of each language to keep.
    """
    return subset(corpora, [values / 2**32 * len(values) < captions for values in _caption_hashes(corpora)])


def subset(corpora: Corpora, is_kept: list[np.ndarray]) -> Corpora:
    """Some of the captions, with their pictures and pairs.

    Args:
        corpora: The whole, which is left as it is.
        is_kept: For each caption of each language.
    """
    part = copy(corpora)
    vars(part).pop("analyses", None)  # cached
    part.train = [
        Captions(list(compress(captions.texts, kept)), list(compress(captions.images, kept)))
        for captions, kept in zip(corpora.train, is_kept, strict=True)
    ]
    part.parallel = renumbered(corpora.parallel, is_kept)
    part.comparable = renumbered(corpora.comparable, is_kept)
    return part


def _caption_hashes(corpora: Corpora) -> list[np.ndarray]:
    """Equal for repeats, translations and a picture's captions. Halves that shared those would agree anyway."""
    hashes = []
    for captions in corpora.train:
        picture_of = dict(zip(captions.texts, captions.images, strict=True))
        sizes = Counter(picture_of.values())
        groups = {name for name, size in sizes.items() if name and size * MIN_CAPTIONS <= len(picture_of)}
        keys = (str(picture_of[text]) if picture_of[text] in groups else text for text in captions.texts)
        hashes.append(np.array([zlib.crc32(key.encode()) for key in keys], np.int64))
    hashes[1][corpora.parallel[:, 1]] = hashes[0][corpora.parallel[:, 0]]
    return hashes


def _common_stems(analysis: ReadCorpus, is_kept: np.ndarray) -> ReadCorpus:
    """The kept captions, read with the commonest stems of the whole."""
    part = copy(analysis)
    part.information = analysis.information
    part.stems = analysis.stems[:MATCHED_STEMS]
    part.headwords = analysis.headwords[:MATCHED_STEMS]
    part.lengths = analysis.lengths[is_kept]
    part.sentence_ids = np.repeat(np.arange(len(part.lengths)), part.lengths)
    words = is_kept[analysis.sentence_ids]
    part.stem_ids = np.where(analysis.stem_ids < MATCHED_STEMS, analysis.stem_ids, -1)[words]
    part.affix_ids = analysis.affix_ids[words]
    counts = np.bincount(part.stem_ids[part.stem_ids >= 0], minlength=len(part))
    part.counts = torch.from_numpy(counts).float().clamp(min=0.5)  # A stem may be all in the other half.
    part.rates = part.counts / len(part.lengths)
    return part
