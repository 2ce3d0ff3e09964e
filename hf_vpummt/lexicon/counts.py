"""Counts of where stems occur, as matrices."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ..text.analysis import Analysis

CONTEXT_STEMS = 1200  # The commonest stems, by which all others are described.


def occurrences_of(analysis: Analysis) -> sparse.csr_array:
    """[stems, sentences], of zeros and ones.

    Args:
        analysis: One language's captions.
    """
    return tally(analysis, analysis.sentence_ids, len(analysis.lengths)).sign()


def shared_sentences(analysis: Analysis) -> Tensor:
    """[stems, context stems]: how many sentences hold both.

    Args:
        analysis: One language's captions.
    """
    occurrences = occurrences_of(analysis)
    return dense(occurrences @ occurrences[:CONTEXT_STEMS].T)


def tally(analysis: Analysis, columns: np.ndarray, width: int) -> sparse.csr_array:
    """[stems, width]: how often each stem meets each value.

    Args:
        analysis: One language's captions.
        columns: A value for each running word.
        width: Values from here on, and negative ones, are left out.
    """
    return count_cells(analysis.stem_ids, columns, (len(analysis), width))


def count_cells(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each cell of a matrix is named.

    Args:
        rows, columns: The cells. Those outside the matrix are left out.
        shape: Of the matrix.
    """
    inside = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
    ones = np.ones(inside.sum(), np.float32)
    return sparse.csr_array((ones, (rows[inside], columns[inside])), shape=shape)


def dense(matrix: sparse.csr_array) -> Tensor:
    """A tensor of the same values.

    Args:
        matrix: A sparse one.
    """
    return torch.from_numpy(matrix.toarray())
