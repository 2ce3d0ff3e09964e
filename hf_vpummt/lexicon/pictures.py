"""The bridge: two stems are alike if the pictures of their captions are."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..text.analysis import Analysis
from ..vision.features import Picture
from ..vision.store import FeatureStore
from .counts import CONTEXT_STEMS, dense, occurrences_of, shared_sentences

COMPONENTS = 256
PICTURES_AT_A_TIME = 4096
FEW_PICTURES = 5
RIDGE = 10.0


class Signatures(NamedTuple):
    """What one language's stems look like. Pictures are centred."""

    seen: Tensor  # [stems, dim]: the sum of a stem's pictures
    imagined: Tensor  # [stems, dim]: the sum, over all of its captions, of the pictures that their words predict
    pictures: Tensor  # [stems, 1]: how many were seen
    scatter: Tensor  # [dim, dim]


def picture_similarity(
    analyses: Sequence[Analysis], names: Sequence[Sequence[str | None]], store: FeatureStore
) -> tuple[Tensor, Tensor]:
    """Cosines, [first stems, second stems], between seen pictures and between imagined ones, partly whitened.

    Args:
        analyses: Each language's captions.
        names: For each language, the picture of each caption or None.
        store: Holds the pictures.
    """
    if not all(map(any, names)):
        nothing = torch.zeros(*map(len, analyses))
        return nothing, nothing
    sides = [_signatures(analysis, own, store) for analysis, own in zip(analyses, names, strict=True)]
    variances, axes = torch.linalg.eigh(sides[0].scatter + sides[1].scatter)
    variances = variances[-COMPONENTS:].abs()
    whitening = axes[:, -COMPONENTS:] / (variances + 1e-3 * variances.mean() + 1e-9) ** 0.3
    seen = [normalize(side.seen @ whitening) * (1 + FEW_PICTURES / side.pictures).rsqrt() for side in sides]
    imagined = [normalize(side.imagined @ whitening) for side in sides]
    return seen[0] @ seen[1].T, imagined[0] @ imagined[1].T


def imagined_pictures(analysis: Analysis, effects: Tensor) -> Tensor:
    """[stems, dim]: the sum, over all of a stem's captions, of the centred pictures that their words predict.

    Args:
        analysis: One language's captions.
        effects: [context stems, dim]: what each adds to a picture.
    """
    shared = shared_sentences(analysis)
    by_chance = torch.from_numpy(occurrences_of(analysis).sum(1)).outer(shared.diagonal()) / len(analysis.lengths)
    return (shared - by_chance) @ effects


def _signatures(analysis: Analysis, names: Sequence[str | None], store: FeatureStore) -> Signatures:
    rows = [row for row, name in enumerate(names) if name]
    occurrences = occurrences_of(analysis).tocsc()[:, rows]
    scatter = total = seen = torch.zeros(())
    for start in range(0, len(rows), PICTURES_AT_A_TIME):
        part = slice(start, start + PICTURES_AT_A_TIME)
        summaries = {name: _summarise(store[str(name)]) for name in {names[row] for row in rows[part]}}
        vectors = torch.stack([summaries[names[row]] for row in rows[part]])
        scatter = scatter + vectors.T @ vectors
        total = total + vectors.sum(0)
        seen = seen + torch.from_numpy(occurrences[:, part] @ vectors.numpy())
    pictures = torch.from_numpy(occurrences.sum(1))[:, None]
    seen = seen - pictures * total / len(rows)

    # Most captions may have no picture. A ridge regression from words to pictures lets them count too.
    context = occurrences[:CONTEXT_STEMS]
    gram = dense(context @ context.T)
    effects = torch.linalg.solve(gram + RIDGE * torch.eye(len(gram)), seen[:CONTEXT_STEMS])
    imagined = imagined_pictures(analysis, effects) + seen
    return Signatures(seen, imagined, pictures, scatter - total.outer(total) / len(rows))


def _summarise(picture: Picture) -> Tensor:
    """The whole picture: each row counts by its area and by the detector's confidence."""
    areas = (picture.boxes[:, 2:] - picture.boxes[:, :2]).prod(1).clamp(min=0.01)
    return normalize((areas * picture.scores) @ normalize(picture.features), dim=0)
