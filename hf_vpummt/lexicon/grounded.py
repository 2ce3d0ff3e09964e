"""Evidence from a picture-and-text model, which reads the pictures of one language's stems as words of the other."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.grounding import Grounding
from ..text.analysis import Analysis
from .counts import CONTEXT_STEMS, dense, occurrences_of
from .meanings import whitened
from .pictures import imagined_pictures

FEW_PICTURES = 3
RIDGE = 5.0
UNSHOWN = 0.5  # the chance that a picture does not show a word of its caption


class PicturedStems:
    """The stems of the language that is not grounded, known only by their pictures.

    Args:
        analysis: Its captions.
        names: The picture of each caption, or None.
        grounding: Gives the pictures' vectors.

    Attributes:
        counts: [stems]: how many pictured captions hold each.
    """

    def __init__(self, analysis: Analysis, names: Sequence[str | None], grounding: Grounding) -> None:
        rows = [row for row, name in enumerate(names) if name]
        self._analysis = analysis
        self._occurrences = occurrences_of(analysis).tocsc()[:, rows]
        self._pictures = whitened(grounding.picture_vectors(list(filter(None, names))))
        self.counts = torch.from_numpy(self._occurrences.sum(1))
        gram = dense(self._occurrences @ self._occurrences.T)
        gram.diagonal().add_(RIDGE)
        self._effects = torch.cholesky_solve(self._summed(self._pictures), torch.linalg.cholesky(gram))

    def effect_similarity(self, words: Tensor) -> Tensor:
        """[stems, words]: the cosine between a word and what a stem adds to a picture, beyond the rest of its caption.

        Args:
            words: [words, dim], whitened.
        """
        certainty = (self.counts / (self.counts + FEW_PICTURES)).sqrt()
        return certainty[:, None] * normalize(self._effects) @ words.T

    def imagined_similarity(self, words: Tensor) -> Tensor:
        """[stems, words]: the cosine between a word and a stem's pictures, with those that its captions predict.

        Args:
            words: [words, dim], whitened.
        """
        imagined = imagined_pictures(self._analysis, self._effects[:CONTEXT_STEMS])
        return normalize(imagined + self._summed(self._pictures)) @ words.T

    def tag_similarity(self, words: Tensor, priors: Tensor) -> Tensor:
        """[stems, words]: how much likelier a stem's pictures make a word than others do, as a mean logarithm.

        Args:
            words: [words, dim], whitened.
            priors: [words]: how much each is expected. Words compete for a picture.
        """
        scores = self._pictures @ words.T
        lifts = (scores / scores.square().mean().sqrt().clamp(min=1e-6)).softmax(0)
        lifts /= (lifts @ normalize(priors, p=1, dim=0))[:, None]
        tags = lifts.mul_(1 - UNSHOWN).add_(UNSHOWN).log_()
        return self._summed(tags - tags.mean(0)) / (self.counts[:, None] + FEW_PICTURES)

    def _summed(self, values: Tensor) -> Tensor:
        return torch.from_numpy(self._occurrences @ values.numpy())
