import subprocess
import sys

import pytest
import torch
from PIL import Image
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, AutoTokenizer, pipeline

from hf_vpummt import InputError, Translator, VPUMMTProcessor, VPUMMTTokenizer
from hf_vpummt.data.synthetic import COLOURS, SHAPES
from hf_vpummt.text.sentences import split_sentences, split_until
from hf_vpummt.vision.store import FeatureStore


@pytest.fixture(scope="module")
def translator(trained):
    return Translator.from_pretrained(trained)


def test_generate_the_pipeline_and_the_translator_agree(trained, world, translator):
    texts, images = (
        world.captions("en")[:3],
        [world.pictures / "en-0.png", None, Image.open(world.pictures / "en-1.png")],
    )
    processor, model = AutoProcessor.from_pretrained(trained), AutoModelForSeq2SeqLM.from_pretrained(trained)
    assert isinstance(processor, VPUMMTProcessor)
    assert isinstance(AutoTokenizer.from_pretrained(trained), VPUMMTTokenizer)
    inputs = processor(text=texts, images=images, src_lang="en", tgt_lang="qaa", return_tensors="pt")
    assert inputs["pixel_features"].any(2).any(1).tolist() == [True, False, True]
    expected = processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)
    assert expected[1] == world.captions("qaa")[1]
    assert [found.text for found in translator.translate(texts, "en", "qaa", images)] == expected
    translate = pipeline("multimodal-translation", str(trained))
    assert [found["translation_text"] for found in translate(texts, images=images, src_lang="en")] == expected
    assert translate({"text": texts[0], "image": images[0]}) == [
        {"translation_text": expected[0], "is_doubtful": False, "missing": [], "unknown": []}
    ]


def test_the_processor_gives_the_features_of_the_store(trained, world):
    inputs = VPUMMTProcessor.from_pretrained(trained)("A ball.", world.pictures / "en-5.png")
    torch.testing.assert_close(
        inputs["pixel_features"][0], FeatureStore(world.features)["en-5.png"].features, rtol=0.02, atol=0.02
    )


def test_the_auto_classes_work_without_importing_the_package(trained, tmp_path):
    program = (
        "import sys, transformers as t\n"
        "for auto in t.AutoProcessor, t.AutoModelForSeq2SeqLM:\n"
        "    print(type(auto.from_pretrained(sys.argv[1], trust_remote_code=True)).__name__)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, trained], cwd=tmp_path, text=True)
    assert printed.split() == ["VPUMMTProcessor", "VPUMMTForConditionalGeneration"]


def test_a_long_line_is_translated_sentence_by_sentence(translator, world):
    (whole,) = translator.translate([" ".join(world.captions("en"))])
    assert whole.text == " ".join(found.text for found in translator.translate(world.captions("en")))


def test_an_endless_input_streams(translator, world):
    found = translator.translate(iter(lambda: world.captions("en")[0], None), chunk_lines=4)
    assert next(found).text == world.captions("qaa")[0]


def test_foreign_text_is_doubtful(translator, world):
    texts = [world.captions("en")[0], "The committee postponed its quarterly budget review."]
    assert [found.is_doubtful for found in translator.translate(texts, confidence=True)] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], "de"), "Choose from: en, qaa"),
        ((["a"], "en", "en"), "Both languages"),
        ((["a", "b"], "en", "qaa", [None]), "only 1 pictures"),
        ((["a" * 10_001],), "10,000 characters"),
    ],
)
def test_bad_input_is_named(translator, arguments, message):
    with pytest.raises(InputError, match=message):
        list(translator.translate(*arguments))


def test_training_calibrates_the_doubts_so_that_any_lost_word_counts(translator, world):
    assert [each["lost_share"] for each in translator.model.config.doubt_thresholds] == [0, 0]
    captions = world.captions("en")
    assert not any(found.is_doubtful for found in translator.translate(captions, confidence=True))
    cut_short = list(translator.translate(captions, max_new_tokens=2))  # the time and the shape
    assert sum(found.is_doubtful and bool(found.missing) for found in cut_short) > 0.8 * len(captions)
    assert not any(scene.shape in found.missing for scene, found in zip(world.scenes, cut_short, strict=True))


def test_sentences_end_where_readers_expect():
    line = 'Mr. Li ran 3.5 km. He said "Go!" Then left. 狗在跑。猫在睡。'
    assert split_sentences(line) == ["Mr. Li ran 3.5 km.", 'He said "Go!"', "Then left.", "狗在跑。", "猫在睡。"]


@pytest.mark.parametrize("text", ["one two, three four five " * 9, "字" * 99])
def test_an_overlong_sentence_loses_nothing(text):
    parts = list(split_until(lambda part: len(part) <= 20, text))
    assert max(map(len, parts)) <= 20
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


def test_a_single_word_of_the_drawn_world_is_looked_up(translator):
    words = COLOURS | SHAPES
    found = translator.translate(words.values(), "qaa")
    assert all(line.text.startswith(word) for line, word in zip(found, words, strict=True))
