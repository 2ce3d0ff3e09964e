from dataclasses import replace

import pytest
import torch
from datasets import Dataset
from transformers import DataCollatorForSeq2Seq

from hf_vpummt import InputError, VPUMMTForConditionalGeneration, VPUMMTProcessor
from hf_vpummt.vision import backbones
from hf_vpummt.vision.features import FeatureSpec, grid_boxes, plain_rows, with_origin

TEXTS = ["A dog runs.", "A man in a red shirt is sitting on a bench.", "ئىت"]
TARGETS = ["ئىت يۈگۈرۈۋاتىدۇ.", "بىر ئەر", "A dog"]
LANGUAGES = ["en", "en", "ug"]


@pytest.fixture
def picture(shipped):
    """As a store holds it: the whole picture, then a grid."""
    whole, grid = shipped.config.feature_specs
    features = torch.randn(1 + grid.count, whole.dim, generator=torch.Generator().manual_seed(0))
    return plain_rows(features, torch.cat([grid_boxes(1), grid_boxes(round(grid.count**0.5))]))


@torch.no_grad()
def test_features_without_boxes_get_those_of_training(gated_folder):
    model = VPUMMTForConditionalGeneration.from_pretrained(gated_folder)
    processor = VPUMMTProcessor.from_pretrained(gated_folder)
    picture = plain_rows(torch.linspace(-1, 1, 40).view(5, 8), torch.cat([grid_boxes(1), grid_boxes(2)]))
    expected = processor("A ball.", images=picture, text_target="ზუ ჯამარი.")
    found = processor("A ball.", pixel_features=picture.features, text_target="ზუ ჯამარი.")
    assert torch.equal(found.pixel_boxes, expected.pixel_boxes)
    del found["pixel_boxes"]
    assert model(**found).loss == model(**expected).loss
    assert model(**found, pixel_boxes=0 * expected.pixel_boxes).loss != model(**expected).loss


def test_boxes_that_cannot_be_known_are_asked_for(random_model, processor):
    features = torch.ones(1, 3, 8)
    detector = VPUMMTProcessor(processor.tokenizer, picture_features=[FeatureSpec("region", 3, 8, "detector")])
    with pytest.raises(InputError, match="pixel_boxes"):
        detector("A dog", pixel_features=features)
    model = random_model(training_summary={"chosen_step": 1})
    with pytest.raises(InputError, match="pixel_boxes"):
        model.generate(torch.tensor([[7, 2]]), pixel_features=features)
    with pytest.raises(InputError, match=r"must be \[1, 3, 4\]"):
        model.generate(torch.tensor([[7, 2]]), pixel_features=features, pixel_boxes=torch.ones(1, 4))


def test_features_from_other_preprocessing_are_refused(shipped, processor, picture):
    specs = shipped.config.feature_specs
    assert "pixel_features" in processor("A dog", images=with_origin(picture, specs, "ours"))
    resized = [replace(spec, preprocessing=spec.preprocessing | {"size": 56}) for spec in specs]
    with pytest.raises(InputError, match=r"theirs holds.*56"):
        processor("A dog", images=with_origin(picture, resized, "theirs"))


def test_the_backbone_follows_the_device(processor, picture, monkeypatch):
    devices = []
    monkeypatch.setattr(
        backbones, "PictureEncoder", lambda _, device, __: devices.append(device) or (lambda _: [picture])
    )
    for device in "cpu", "cpu", "meta":
        processor.to(device).encode_pictures(["dog.jpg"])
    assert [device.type for device in devices] == ["cpu", "meta"]


@torch.no_grad()
@pytest.mark.parametrize("batch_size", [None, 1, 3])
def test_the_stock_collator_batches_pictures_and_languages(shipped, processor, picture, batch_size):
    pictures = [None, picture, None]

    def encode(rows, places):
        images = pictures[places] if batch_size is None else [pictures[place] for place in places]
        return processor(**rows, images=images, padding=False, return_tensors=None)

    table = Dataset.from_dict({"text": TEXTS, "text_target": TARGETS, "src_lang": LANGUAGES})
    options = {"batched": batch_size is not None, "batch_size": batch_size, "new_fingerprint": "encoded"}
    rows = table.map(encode, with_indices=True, remove_columns=table.column_names, **options)
    batch = DataCollatorForSeq2Seq(processor, model=shipped)(list(rows))
    expected = processor(TEXTS, pictures, LANGUAGES, text_target=TARGETS)
    torch.testing.assert_close({name: batch[name] for name in expected}, dict(expected))
    assert shipped(**batch).loss == shipped(**expected).loss


def test_rows_without_a_picture_may_lack_its_inputs(processor, picture):
    rows = [processor("A dog", return_tensors=None), processor("A dog", images=picture, return_tensors=None)]
    batch = processor.pad(rows, return_tensors="pt")
    assert batch.pixel_features.flatten(1).any(1).tolist() == [False, True]


def test_labels_decode(processor):
    labels = processor(TEXTS, text_target=TARGETS).labels
    assert processor.batch_decode(labels, skip_special_tokens=True) == TARGETS
