"""Set a model's thresholds of doubt from captions alone, with no references."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from .honesty import Thresholds
from .segments import Segment, SegmentTranslator
from .translator import Translator

# Where each threshold lies, from what an unrelated translation typically scores (0) to what the model's own does (1).
SUPPORT_LEVEL = 0.68
CONFIDENCE_LEVEL = 0.7
SOUND_CONFIDENCE = 0.85  # From here on, a round trip is nearly certain.
SOUND_MARGIN = 0.1
USUAL_LOSS_QUANTILE = 0.67  # This share of held-out captions lose too little to be doubted for it.
MOST_LOST_SHARE = 0.5


@torch.inference_mode()
def calibrate(translator: Translator, captions: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    """The value of `config.doubt_thresholds`.

    Each caption is scored against its own translation and against another caption's, which renders few of its words.
    The thresholds lie between the two. A model that seldom loses a word is doubted whenever it does.

    Args:
        translator: Holds the model.
        captions: For each language, some that the model has not trained on.
    """
    thresholds = []
    for source, texts in enumerate(captions):
        one_way = translator.one_way((source, 1 - source))
        segments = [segment for text in texts for segment in one_way.split(text) if segment.words]
        thresholds.append(_thresholds(one_way, segments) if len(segments) > 1 else Thresholds())
    return [{name: round(float(value), 4) for name, value in each._asdict().items()} for each in thresholds]


def _thresholds(translator: SegmentTranslator, own: list[Segment]) -> Thresholds:
    translator.encode(own)
    translator.search(own, {"num_beams": 1})
    unrelated = [replace(segment, output=own[index - 1].output) for index, segment in enumerate(own)]
    translator.judge(own + unrelated, confidence=True)

    # Words that the other caption has too are not absent from its translation.
    shared = [{word.stem for word in own[index - 1].words} for index in range(len(own))]
    low = _typical_support(translator, unrelated, shared)
    support = low + SUPPORT_LEVEL * (_typical_support(translator, own, [set()] * len(own)) - low)
    sound = [min(segment.supports) for segment in own if segment.confidence > SOUND_CONFIDENCE]
    if len(sound) > len(own) / 2:  # A model whose way back is mostly certain has lost nothing in those captions.
        support = min(support, min(sound) - SOUND_MARGIN)
    low, high = (np.mean([np.log(segment.confidence) for segment in each]) for each in (unrelated, own))
    confidence = np.exp(low + CONFIDENCE_LEVEL * (high - low))
    translator.thresholds = Thresholds(support=support)
    usual_loss = np.quantile([translator.lost_share(segment) for segment in own], USUAL_LOSS_QUANTILE)
    return Thresholds(support, min(float(usual_loss), MOST_LOST_SHARE), confidence)


def _typical_support(translator: SegmentTranslator, segments: list[Segment], left_out: list[set[str]]) -> float:
    """The mean over words, each counted by how much it says."""
    total = weight = 0.0
    for segment, stems in zip(segments, left_out, strict=True):
        for word, support in zip(segment.words, segment.supports, strict=True):
            information = 0.0 if word.stem in stems else translator.check.information(word)
            total += information * support
            weight += information
    return total / weight if weight else Thresholds().support
