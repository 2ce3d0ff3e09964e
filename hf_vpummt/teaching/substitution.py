"""Put a word and its translation into a pair of sentences, in place of a linked pair that is like them."""

import random
from collections import Counter
from collections.abc import Sequence

import torch

from .senses import Sense
from .words import Frame, Tokens, Words

SHARPNESS = 8  # of the preference for a similar word's place
BALANCING_ROUNDS = 10
ENDING_RATE = 0.3  # at which a word takes the ending of the one that it replaces


class Substitution:
    """For translation into one language.

    Args:
        words: The model's vocabulary.
        frames: The sentences.
        senses: What to put in.
        lang: The index of the targets' language.
        rate: The share of the links that are exchanged.
    """

    def __init__(self, words: Words, frames: Sequence[Frame], senses: Sequence[Sense], lang: int, rate: float) -> None:
        self.frames = frames
        self.senses = senses
        self.lang = lang
        self.rate = rate
        self._taught = {sense.source[0]: sense for sense in senses if sense.is_trained}
        hosts = Counter(sides[lang][link[lang]][0] for sides, links in frames for link in links)
        self._chances = {}
        if not hosts or not senses:
            return
        stems = torch.tensor([(sense.source[0], sense.target[0]) for sense in senses])
        chances = (SHARPNESS * words.vectors[list(hosts)] @ words.vectors[stems].sum(1).T).exp()
        wanted = torch.tensor([1.0 if sense.is_trained else 0.3 for sense in senses])
        offered = torch.tensor(list(hosts.values()))[:, None]
        for _ in range(BALANCING_ROUNDS):  # so that every word has its turn, however unlike the others
            chances *= wanted / chances.sum(0)
            chances *= offered / chances.sum(1, keepdim=True)
        self._chances = dict(zip(hosts, chances.cumsum(1).numpy(), strict=True))

    def __call__(self, frame: Frame, generator: random.Random) -> tuple[list[int], list[int]]:
        """The source and the target, with some words exchanged.

        Args:
            frame: One of `frames`.
            generator: The source of chance.
        """
        source = list(frame.sides[1 - self.lang])
        target = list(frame.sides[self.lang])
        for link in frame.links:
            read = link[1 - self.lang]
            written = link[self.lang]
            chances = self._chances.get(target[written][0])
            if chances is None or generator.random() > self.rate:
                continue
            sense = self.senses[chances.searchsorted(generator.random() * chances[-1])]
            if all(word[0] != sense.source[0] for word in source):
                source[read] = _inflected(sense.source, source[read], generator)
                target[written] = sense.target
        return [token for word in source for token in word], [token for word in target for token in word]

    def corrected(self, frame: Frame) -> Frame:
        """One of the model's own translations, with the taught words' translations in place of its earlier ones.

        Args:
            frame: Any.
        """
        sides = tuple(map(list, frame.sides))
        for link in frame.links:
            sense = self._taught.get(sides[1 - self.lang][link[1 - self.lang]][0])
            if sense and sense.target[0] != sides[self.lang][link[self.lang]][0]:
                sides[self.lang][link[self.lang]] = sense.target
        return Frame(sides, frame.links)


def _inflected(word: Tokens, host: Tokens, generator: random.Random) -> Tokens:
    return word[:1] + host[1:] if len(host) <= 2 and generator.random() < ENDING_RATE else word
