import numpy as np
import torch
from torch.nn.functional import normalize

from hf_vpummt.lexicon.matching import final_scores
from hf_vpummt.lexicon.meanings import predicted_similarity, regression
from hf_vpummt.text.analysis import Analysis


def test_a_stem_without_evidence_inherits_from_one_that_begins_as_it_does():
    first = Analysis(["bicycle", "guitar", "window"] * 9 + ["guitarra"] * 3)
    second = Analysis(["fahrrad", "gitarre", "fenster"] * 9)
    assert first.stems == ["bicycle", "guitar", "window", "guitarra"]
    assert final_scores(torch.eye(4, 3), [first, second]).argmax(1).tolist() == [0, 1, 2, 1]


def test_contexts_find_the_stems_that_the_lexicon_lacks():
    torch.manual_seed(0)
    meanings = normalize(torch.randn(200, 24))
    order = torch.randperm(200)
    own = (meanings @ meanings.T).fill_diagonal_(0)  # Similar words keep company.
    other = own[order][:, order] + 0.05 * torch.randn(200, 200)
    scores = torch.eye(200)[:, order]
    scores[:, 150:] = 0
    found = predicted_similarity(meanings, [own], [other], scores).argmax(0)
    assert (found == order)[150:].float().mean() > 0.9


def test_the_regression_is_least_squares_with_a_penalty():
    torch.manual_seed(0)
    inputs = torch.randn(30, 5)
    targets = torch.randn(30, 2)
    penalty = (2 * inputs.square().sum(0).mean()).sqrt() * torch.eye(5)
    expected = np.linalg.lstsq(torch.cat([inputs, penalty]), torch.cat([targets, torch.zeros(5, 2)]))[0]
    assert np.allclose(regression(inputs, targets, 2.0), expected, atol=1e-5)
