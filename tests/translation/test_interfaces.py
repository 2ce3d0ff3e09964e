"""Directions, streams and saved forms, through the translator, the pipeline and the command."""

import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import DataCollatorForSeq2Seq, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from hf_vpummt import InputError, Translator, VPUMMTForConditionalGeneration, VPUMMTTokenizer
from hf_vpummt.translation import loading
from hf_vpummt.translation.streaming import Arrivals

SHIPPED = Path(__file__).parents[2] / "model_cards" / "en-ug"
ENGLISH, UYGHUR = "Two children are playing in the snow.", "بىر ئىت چىملىقتا يۈگۈرۈۋاتىدۇ."


@pytest.fixture(scope="module")
def translate():
    return pipeline("multimodal-translation", str(SHIPPED), device="cpu")


@pytest.fixture(scope="module")
def expected(translator):
    return [next(translator.translate(text, lang)).text for text, lang in [(ENGLISH, "en"), (UYGHUR, "ug")]]


def texts_of(results):
    return [found["translation_text"] if isinstance(found, dict) else found.text for found in results]


def test_each_text_shows_or_is_given_its_own_direction(translator, translate, expected, caplog):
    assert "dog" in expected[1]
    assert texts_of(translator.translate([ENGLISH, UYGHUR])) == expected
    assert texts_of(translator.translate([ENGLISH, UYGHUR], tgt_lang=["ug", "en"])) == expected
    assert texts_of(translate([ENGLISH, UYGHUR])) == expected
    assert not caplog.text


def test_a_direction_that_the_text_contradicts_is_reported(translator, caplog):
    list(translator.translate([ENGLISH, UYGHUR, "12"], "en"))
    assert "Line 2 seems to be in ug, not in en" in caplog.text


def test_the_pipeline_answers_before_a_stream_ends(translate, expected):
    taken = itertools.count()
    results = translate(ENGLISH for _ in taken)
    assert next(results)["translation_text"] == expected[0]
    assert next(taken) == 1


def test_the_pipeline_takes_a_data_set_and_its_columns(translate, expected):
    data = Dataset.from_dict({"text": [ENGLISH, UYGHUR], "image": [None, None]})
    for inputs in data, data["text"], data[:], KeyDataset(data, "text"), data.to_iterable_dataset():
        assert texts_of(translate(inputs)) == expected
    assert texts_of(translate(data["text"], images=data["image"], batch_size=8)) == expected


def test_a_saved_pipeline_keeps_its_processor(translate, tmp_path):
    translate.save_pretrained(tmp_path)
    reloaded = pipeline("multimodal-translation", str(tmp_path))
    assert reloaded.processor.picture_features == translate.processor.picture_features != []


def test_an_adapter_is_opened_and_changes_the_scores(translator, tmp_path):
    torch.manual_seed(0)
    config = LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules="all-linear", init_lora_weights=False)
    adapted = get_peft_model(VPUMMTForConditionalGeneration.from_pretrained(SHIPPED), config)
    adapted.save_pretrained(tmp_path)
    pair = [ENGLISH], [UYGHUR]
    scores = Translator.from_pretrained(tmp_path, "cpu", "float32").log_likelihood(*pair)
    assert scores == pytest.approx(
        Translator(adapted.get_base_model(), translator.processor).log_likelihood(*pair), abs=1e-3
    )
    assert scores != pytest.approx(translator.log_likelihood(*pair), abs=1e-2)


def test_an_adapter_whose_base_has_moved_is_named(tmp_path):
    LoraConfig(base_model_name_or_path="moved").save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"adapter_config\.json.*'moved'.*base_model_name_or_path"):
        Translator.from_pretrained(tmp_path)


def test_without_int8_operators_translation_goes_on(monkeypatch, expected, caplog):
    monkeypatch.setattr(loading, "has_int8", lambda device: False)
    assert texts_of(Translator.from_pretrained(SHIPPED, "cpu", "int8").translate(ENGLISH)) == expected[:1]
    assert "float32" in caplog.text


def test_a_truncated_tokenizer_is_named(tmp_path):
    shutil.copy(SHIPPED / "tokenizer_config.json", tmp_path)
    (tmp_path / "tokenizer.json").write_bytes((SHIPPED / "tokenizer.json").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"tokenizer\.json: is cut short"):
        VPUMMTTokenizer.from_pretrained(tmp_path)


def test_the_tokenizer_sets_the_direction_for_the_stock_collator(translator, tmp_path):
    VPUMMTTokenizer.from_pretrained(SHIPPED, src_lang="ug").save_pretrained(tmp_path)
    tokenizer = VPUMMTTokenizer.from_pretrained(tmp_path)
    pairs = [(UYGHUR, ENGLISH), ("بىر ئىت.", "A dog.")]
    batch = DataCollatorForSeq2Seq(tokenizer)([tokenizer(source, text_target=target) for source, target in pairs])
    assert (batch["src_lang_ids"].tolist(), batch["tgt_lang_ids"].tolist()) == ([1, 1], [0, 0])
    assert tokenizer.batch_decode(batch["labels"], skip_special_tokens=True) == [ENGLISH, "A dog."]
    assert translator.model(**batch).loss.isfinite()
    tokenizer.src_lang = "en"
    assert tokenizer(ENGLISH, return_tensors="pt")["tgt_lang_ids"].tolist() == [1]


def test_lines_that_have_arrived_come_as_one_chunk_and_before_an_error():
    def lines():
        yield from "abc"
        raise InputError("line 4")

    arrivals = Arrivals(lines())
    received = []
    with pytest.raises(InputError, match="line 4"):
        received.extend(arrivals)
    assert received == ["a", "b", "c"]


def test_a_pipe_gets_each_answer_while_it_is_open_and_may_stop_reading(expected):
    command = [sys.executable, "-m", "hf_vpummt", "translate", SHIPPED, "--dtype=float32"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        for source, translation in zip([ENGLISH, UYGHUR], expected, strict=True):
            print(source, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{translation}\n"
        process.stdout.close()
        print(ENGLISH, file=process.stdin, flush=True)
        assert process.wait(60) == 141, process.stderr.read()
