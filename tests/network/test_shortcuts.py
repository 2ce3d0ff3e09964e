"""The faster ways to compute on a CPU, against the plain ones."""

import pytest
import torch
from torch.nn import functional as F

from hf_vpummt.network.losses import cross_entropy
from hf_vpummt.network.packing import ChosenRows
from hf_vpummt.network.ranking import top
from hf_vpummt.runtime.shapes import bucket_size


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_cross_entropy_and_its_gradient_are_torchs(smoothing):
    logits = (3 * torch.randn(9, 50)).requires_grad_()
    targets = torch.randint(50, [9]).index_fill(0, torch.tensor([2, 5]), -100)
    weights = torch.randn(9)
    ours = cross_entropy(logits, targets, smoothing)
    expected = F.cross_entropy(logits, targets, reduction="none", label_smoothing=smoothing)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits, weights) for loss in (ours, expected)))


@pytest.mark.parametrize("count", [1, 4, 8, 16, 20])
@pytest.mark.parametrize("width", [300, 5000])
def test_the_best_of_many_scores_are_topks(count, width):
    scores = torch.randperm(40 * width).view(40, width).float()
    torch.testing.assert_close(top(scores.clone(), count), tuple(scores.topk(count)))


def test_no_possible_token_is_ranked_twice_among_impossible_ones():
    scores = torch.full([4, 5000], -torch.inf)
    scores[:, :3] = torch.tensor([1.0, 3.0, 2.0])
    values, places = top(scores, 8)
    assert places[:, :3].tolist() == [[1, 2, 0]] * 4
    assert values[:, 3:].isneginf().all()


def test_sizes_are_few_and_waste_little():
    sizes = {count: bucket_size(count, 32) for count in range(1, 4097)}
    assert all(count <= size < max(count + 32, 1.125 * count) for count, size in sizes.items())
    assert len(set(sizes.values())) < 50


def test_rows_that_fill_a_bucket_change_neither_values_nor_gradients():
    is_chosen = torch.arange(20) % 4 == 1
    values = torch.randn(20, 3, requires_grad=True)
    rows = ChosenRows(is_chosen)
    assert len(rows.take(values)) > is_chosen.sum()
    doubled = rows.put(2 * rows.take(values))
    doubled.sum().backward()
    torch.testing.assert_close(doubled, 2 * values * is_chosen[:, None])
    torch.testing.assert_close(values.grad, 2.0 * is_chosen[:, None].expand(20, 3))
