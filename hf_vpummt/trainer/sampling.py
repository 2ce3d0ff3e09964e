"""Which captions each objective reads next."""

import zlib
from collections import Counter

from torch import Tensor

from ..data.batching import shuffled_rows
from ..objectives import OBJECTIVES
from .curriculum import Curriculum


class Sampler:
    """Each objective reads its pool in shuffled epochs of its own. Processes take turns at the items.

    Args:
        curriculum: The objectives.
        seed: Decides every order.
        rank: This process's index.
        world_size: The number of processes.

    Attributes:
        drawn: How many items all processes have read, for each objective and language.
    """

    def __init__(self, curriculum: Curriculum, seed: int, rank: int, world_size: int) -> None:
        self.curriculum = curriculum
        self.seed = seed
        self.rank = rank
        self.world_size = world_size
        self.drawn: Counter[str] = Counter()

    def draw(self, key: str, lang: int, count: int) -> Tensor:
        """The next items of an objective's pool.

        Args:
            key: The objective's, in the curriculum.
            lang: The index of the targets' language.
            count: How many this process gets.
        """
        pool = self.curriculum.objectives[key].pool(lang)
        stream = list(OBJECTIVES).index(key) if key in OBJECTIVES else zlib.crc32(key.encode())
        start = self.drawn[f"{key}/{lang}"]
        self.drawn[f"{key}/{lang}"] += count * self.world_size
        places = shuffled_rows(len(pool), start, count * self.world_size, (self.seed, stream, lang))
        return pool[places[self.rank :: self.world_size]]

    @property
    def passes(self) -> float:
        """How often the smaller language's captions have been targets, in splices too."""
        captions = sum(min(map(len, data.corpora.train)) for data in self.curriculum.data)
        objectives = self.curriculum.objectives
        keys = [f"{key}/{lang}" for key in objectives if objectives[key].translates for lang in (0, 1)]
        return sum(self.drawn[key] for key in keys) / (2 * captions)
