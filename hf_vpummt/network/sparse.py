"""Products of each query with a few rows of a table. On a CPU, a batch of tiny dense products is far slower."""

import warnings

import torch
from torch import Tensor


class ChosenProducts:
    """`queries @ table.T`, only where it is wanted.

    Args:
        places: [queries, count]: each query's rows of the table, rising.
        added: To the products: as many values as `places`, in their order.
        table_rows: How many rows the table has.
    """

    def __init__(self, places: Tensor, added: Tensor, table_rows: int) -> None:
        self.shape = places.shape
        starts = torch.arange(0, places.numel() + 1, places.shape[1], dtype=places.dtype, device=places.device)
        size = len(places), table_rows
        values = added.contiguous().flatten()
        self.pattern = torch.sparse_csr_tensor(starts, places.flatten(), values, size, check_invariants=False)

    def __call__(self, queries: Tensor, table: Tensor, scale: float = 1.0) -> Tensor:
        return torch.sparse.sampled_addmm(self.pattern, queries, table.T, alpha=scale).values().view(self.shape)


with warnings.catch_warnings(action="ignore"):  # Torch calls these tensors "beta" once, at their first use.
    torch.eye(1, device="cpu").to_sparse_csr()
