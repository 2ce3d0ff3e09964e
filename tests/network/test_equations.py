"""Each equation against a calculation in plain loops."""

import math

import numpy as np
import pytest
import torch

from hf_vpummt import VPUMMTConfig, VPUMMTForPreTraining
from hf_vpummt.network.dropout import add_dropped
from hf_vpummt.network.fusion import Gate, alignment_loss, attend_to_picture

pytestmark = pytest.mark.filterwarnings("ignore:The source of row")  # Random ids are in no language.
IDS = torch.tensor([[5, 6, 7, 8, 2], [9, 10, 2, 1, 1]])


def softmax(values):
    return np.exp(values) / np.exp(values).sum()


def test_equation_1_encodes_regions_with_the_words(random_model):
    pictures = torch.randn(2, 3, 8, generator=torch.Generator().manual_seed(0))
    pictures[1] = 0
    encoder = random_model(use_gate=False).encoder
    joint, alone = encoder(IDS, pixel_features=pictures), encoder(IDS)
    assert joint.attention_mask.int().tolist() == [[1] * 8, [1, 1, 1, 0, 0, 0, 0, 0]]
    assert not torch.allclose(joint.last_hidden_state[0, :5], alone.last_hidden_state[0], atol=1e-2)
    torch.testing.assert_close(joint.last_hidden_state[1, :3], alone.last_hidden_state[1, :3])


@torch.no_grad()
def test_equations_2_to_4_attend_and_gate():
    torch.manual_seed(0)
    encoded, regions = torch.randn(1, 4, 6), torch.randn(1, 3, 6)
    region_mask = torch.tensor([[True, True, False]])
    gate = Gate(VPUMMTConfig(d_model=6))
    attended, _ = attend_to_picture(encoded, regions, region_mask)
    fused, _ = gate(encoded, attended, regions, region_mask)
    present = regions[0, :2].numpy()
    for place, word in enumerate(encoded[0].numpy()):
        seen = softmax(np.array([word @ region / math.sqrt(6) for region in present])) @ present
        opening = 1 / (1 + np.exp(-gate.encoded_proj.weight.numpy() @ word - gate.attended_proj.weight.numpy() @ seen))
        np.testing.assert_allclose(fused[0, place], (1 - opening) * word + opening * seen, atol=1e-5)


def test_equations_5_to_7_align_and_ignore_padding():
    torch.manual_seed(0)
    encoded, attended = torch.randn(2, 1, 5, 6)
    loss = alignment_loss(encoded, attended, torch.tensor([[True] * 3 + [False] * 2]), temperature=0.5, mse_weight=2)
    words, seen = encoded[0, :3].numpy(), attended[0, :3].numpy()
    cosines = np.array([[e @ h / np.linalg.norm(e) / np.linalg.norm(h) for h in seen] for e in words]) / 0.5
    contrastive = -np.mean([np.log(softmax(cosines[i])[i]) + np.log(softmax(cosines[:, i])[i]) for i in range(3)]) / 2
    assert float(loss) == pytest.approx(contrastive + 2 * np.mean((words - seen) ** 2) / 2, rel=1e-5)


@torch.no_grad()
def test_equations_9_14_and_17_are_cross_entropy_plus_alignment(random_model):
    model, labels = random_model(alignment_weight=0.3), torch.tensor([[11, 12, 2], [13, 2, -100]])
    pictures = torch.randn(2, 3, 8)
    output = model(IDS, pixel_features=pictures, labels=labels)
    places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
    cross_entropy = -np.mean([np.log(softmax(output.logits[place].numpy())[labels[place]]) for place in places])
    alignment = model.encoder(IDS, pixel_features=pictures, output_alignment_loss=True).alignment_loss.mean()
    assert alignment > 0
    assert float(output.loss) == pytest.approx(cross_entropy + 0.3 * float(alignment), rel=1e-5)
    model.config.use_alignment = False
    assert float(model(IDS, pixel_features=pictures, labels=labels).loss) == pytest.approx(cross_entropy, rel=1e-5)


@torch.no_grad()
def test_equations_15_and_16_predict_masked_words_and_regions(random_model):
    model, pictures = random_model(VPUMMTForPreTraining), torch.randn(2, 3, 8)
    labels, region_labels = torch.full((2, 5), -100), torch.full((2, 3), -100)
    labels[0, 1], region_labels[1, 2] = 20, 4
    output = model(IDS, pixel_features=pictures, labels=labels, region_labels=region_labels)
    region = model.region_heads[0](model.encoder(IDS, pixel_features=pictures).last_hidden_state[1, 5 + 2])
    expected = -np.log(softmax(output.logits[0, 1].numpy())[20]) - np.log(softmax(region.numpy())[4])
    assert float(output.loss) == pytest.approx(expected + float(output.alignment_loss), rel=1e-5)


def test_dropout_keeps_its_rate_and_the_mean():
    torch.manual_seed(0)
    dropped = add_dropped(torch.zeros(100_001), torch.ones(100_001), 0.3)
    assert float((dropped == 0).float().mean()) == pytest.approx(0.3, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)


@torch.no_grad()
@pytest.mark.parametrize("output_logits", [True, False])
def test_equation_17_as_training_uses_it(talker, inputs, output_logits):
    """With weights on rows, smoothed labels, a sampled softmax and each language's own vocabulary."""
    model = talker(alignment_weight=0.3)
    labels = torch.randint(15, 30, (12, 8)).masked_fill(torch.arange(8) > torch.arange(12)[:, None] % 4, -100)
    weights = torch.rand(12)
    chances = torch.cat([torch.full((15,), 0.5), torch.ones(15), torch.zeros(10)])
    logits = model(**inputs, labels=labels).logits.numpy()
    expected = np.zeros(12)
    for row, place in (labels != -100).nonzero().tolist():
        writable = model.encoder.embeddings.vocabularies[inputs["tgt_lang_ids"][row]]
        tokens = [token for token in range(40) if writable[token] and chances[token]]
        costs = -np.log(softmax(logits[row, place, tokens] - np.log(chances[tokens].numpy())))
        expected[row] += 0.9 * costs[tokens.index(labels[row, place])] + 0.1 * costs.mean()
    options = {"row_weights": weights, "label_smoothing": 0.1, "token_chances": chances, "num_items_in_batch": 7}
    output = model(**inputs, labels=labels, output_logits=output_logits, **options)
    np.testing.assert_allclose(output.row_losses, expected, rtol=1e-4)
    assert float(output.loss) == pytest.approx(
        weights.numpy() @ expected / 7 + 0.3 * output.alignment_loss.item(), rel=1e-4
    )
