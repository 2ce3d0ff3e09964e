"""Word detectors: what a picture says for or against each word of a translation."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_vpummt import VPUMMTConfig
from .pictures import region_counts

COMPONENTS = 128
MOST_EVIDENCE = 4.0  # in nats. Pictures are not Gaussian, so the discriminant overstates long odds.
RIDGE = 3.0  # A word accounts for half of its direction if its detector's squared length is this.
OPEN_GATE = 0.3  # Any wider, and a picture would overturn words that the source gives.


class WordDetectors(nn.Module):
    """A linear discriminant for each token. They are fitted in closed form, and no gradient moves them.

    Args:
        config: The model's settings.

    Attributes:
        centre: [width]: the mean of the pictures' summaries.
        whitening: [width, components].
        words: [vocabulary, components]: the mean whitened picture of the captions that have each token.
        placing: [components, width]: turns a row of `words` into weights that tell one region from another.
    """

    def __init__(self, config: VPUMMTConfig) -> None:
        super().__init__()
        self.specs = config.feature_specs
        width = sum(spec.dim for spec in self.specs)
        components = min(COMPONENTS, width)
        self.centre = nn.Buffer(torch.zeros(width))
        self.whitening = nn.Buffer(torch.zeros(width, components))
        self.words = nn.Buffer(torch.zeros(config.vocab_size, components))
        self.placing = nn.Buffer(torch.zeros(components, width))

    def forward(self, features: Tensor, present: Tensor, beside: Tensor | None = None) -> Tensor:
        """[batch, vocabulary]: how much likelier each picture makes each token, in nats. Zero without a picture.

        Args:
            features: [batch, regions, dim].
            present: [batch, regions].
            beside: [batch, length]: tokens that the caption has already. What they account for is no evidence, so
                a dog's picture does not speak for "brown" merely because most brown things are dogs.
        """
        with torch.autocast(features.device.type, enabled=False):
            pictures = (self.summarise(features, present) - self.centre.float()) @ self.whitening.float()
            words = self.words.float()
            log_odds = pictures @ words.T - words.square().sum(1) / 2
            if beside is not None:
                basis = _soft_basis(words[beside])
                along = basis @ words.T  # [batch, length, vocabulary]
                log_odds -= (along * (basis @ pictures[..., None] - along / 2)).sum(1)
        return MOST_EVIDENCE * torch.tanh(log_odds / MOST_EVIDENCE) * present.any(1, keepdim=True)

    def summarise(self, features: Tensor, present: Tensor) -> Tensor:
        """[batch, width]: the mean direction of each kind's rows, side by side.

        Args:
            features: [batch, regions, dim].
            present: [batch, regions].
        """
        kinds = zip(self.directions(features), present.split(self._counts(features), dim=1), strict=True)
        return torch.cat([(F.normalize(mask.float(), p=1)[..., None] * rows).sum(1) for rows, mask in kinds], dim=1)

    def locate(self, features: Tensor, tokens: Tensor) -> Tensor:
        """[tokens, regions]: where in a picture the evidence for each token lies. A row sums to one, or is all zeros.

        Args:
            features: [regions, dim]: one picture.
            tokens: Their ids.
        """
        weights = (self.words[tokens].float() @ self.placing.float()).split([spec.dim for spec in self.specs], 1)
        scores = [weight @ rows[0].T for weight, rows in zip(weights, self.directions(features[None]), strict=True)]
        # A kind of one row says nothing of place, and gets nothing here.
        above_average = torch.cat([kind - kind.mean(1, keepdim=True) for kind in scores], dim=1).clamp(min=0)
        return F.normalize(above_average.square(), p=1)

    def resize(self, vocab_size: int) -> None:
        """Follow the table of words. A picture says nothing of a new token.

        Args:
            vocab_size: The new number of tokens.
        """
        self.words = nn.Buffer(F.pad(self.words, (0, 0, 0, vocab_size - len(self.words))))

    def directions(self, features: Tensor) -> list[Tensor]:
        """Each kind's rows, of length one.

        Args:
            features: [batch, regions, dim].
        """
        kinds = features.float().split(self._counts(features), dim=1)
        return [F.normalize(rows[..., : spec.dim], dim=2) for spec, rows in zip(self.specs, kinds, strict=True)]

    def _counts(self, features: Tensor) -> list[int]:
        return region_counts(self.specs, features.shape[1])


def evidence_gate(evidence: Tensor, input_ids: Tensor) -> Tensor:
    """[batch]: the share of its evidence that joins the logits. It closes on a picture of something else.

    Args:
        evidence: [batch, vocabulary], from the detectors.
        input_ids: [batch, length]: the sources, with padding in the place of all that is not read.
    """
    return OPEN_GATE * (evidence.gather(1, input_ids).sum(1) / 2).sigmoid()


def _soft_basis(vectors: Tensor) -> Tensor:
    """B, like `vectors`, such that BᵀB is the ridge projection on the span of each batch item's rows."""
    gram = vectors @ vectors.mT + RIDGE * torch.eye(vectors.shape[1], device=vectors.device)
    return torch.linalg.solve_triangular(torch.linalg.cholesky(gram), vectors, upper=False)
