"""The direction of translation, however it is named."""

import pytest
import torch

pytestmark = pytest.mark.filterwarnings("error:The source of row")
ENGLISH = "A dog is running on the grass."
UYGHUR = "بىر ئىت چىملىقتا يۈگۈرۈۋاتىدۇ."


def test_the_text_decides_when_no_language_is_named(shipped, processor):
    named = processor([ENGLISH, UYGHUR], src_lang=["en", "ug"], text_target=[UYGHUR, ENGLISH])
    bare = processor([ENGLISH, UYGHUR], text_target=[UYGHUR, ENGLISH])
    expected = shipped.generate(**named)
    assert "dog" in processor.decode(expected[1])
    assert torch.equal(shipped.generate(**bare), expected)
    assert torch.equal(shipped.generate(bare.input_ids, no_repeat_ngram_size=20), expected)
    assert shipped(**bare).loss == shipped(**named).loss


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("dog", 0),
        ("ئىت", 1),
        ("Quantum chromodynamics", 0),
        ("NBA توپ ئويناۋاتىدۇ", 1),
        ("He wrote سالام on a wall", 0),
    ],
)
def test_short_rare_and_mixed_texts_are_told_apart(shipped, processor, text, language):
    assert shipped.detect_languages(processor(text).input_ids).tolist() == [language]


def test_a_text_in_neither_language_is_a_tie(shipped, processor):
    ids = processor(["123", "...", "你好"]).input_ids
    assert shipped.language_shares(ids).tolist() == [[0.5, 0.5]] * 3
    assert shipped.detect_languages(ids).tolist() == [0] * 3
    assert not shipped.contradicts_languages(ids, torch.ones(3, dtype=torch.long)).any()


@pytest.mark.parametrize("named", [{"src_lang": "en"}, {"tgt_lang": "ug"}])
def test_a_direction_that_the_text_contradicts_is_reported(shipped, processor, named):
    inputs = processor([ENGLISH, UYGHUR], text_target=[UYGHUR, UYGHUR], **named)
    for call in shipped.generate, shipped.forward:
        with pytest.warns(UserWarning, match="row 1 is taken as en, but looks like ug"):
            call(**inputs)
    shipped.generate(**inputs, check_languages=False)


@pytest.mark.parametrize("named", [{"src_lang_ids": [1]}, {"src_lang_ids": torch.tensor([1])}, {"tgt_lang_ids": [0]}])
def test_one_side_alone_means_the_other_language(shipped, processor, named):
    ids = processor([UYGHUR, "12"]).input_ids
    assert torch.equal(shipped.generate(ids, **named), shipped.generate(ids, src_lang="ug", tgt_lang="en"))


def test_encoder_outputs_keep_their_language_and_length_and_obey_a_named_one(shipped, processor):
    ids = processor(" ".join([UYGHUR] * 5)).input_ids
    encoded = shipped.get_encoder()(ids)
    options = {"min_length": 25, "no_repeat_ngram_size": 30}
    assert torch.equal(shipped.generate(encoder_outputs=encoded, **options), shipped.generate(ids, **options))
    same = shipped.generate(encoder_outputs=encoded, tgt_lang="ug")
    assert torch.equal(same, shipped.generate(ids, src_lang="ug", tgt_lang="ug"))
    assert shipped.detect_languages(same).tolist() == [1]
