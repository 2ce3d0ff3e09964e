"""The pieces that a tokenizer makes of one language's words."""

from collections import Counter

from tokenizers import Tokenizer, models, trainers

from .analysis import MIN_COUNT, Analysis
from .casing import plain

WHOLE_WORD_COUNT = 30  # A word this common is one token, suffix and all.


def count_pieces(analysis: Analysis) -> Counter[str]:
    """Common words whole, others as stem and suffix, and rare stems in pieces learned by byte-pair encoding.

    Args:
        analysis: The language's captions.
    """
    morphs: Counter[str] = Counter()
    for word, count in analysis.word_counts.items():
        suffix = analysis.morphs[plain(word)].suffix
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
