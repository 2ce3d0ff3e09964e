"""`vpummt train` with files as users have them."""

import logging
import time
from pathlib import Path

import openpyxl
import torch
from peft import LoraConfig, get_peft_model

from hf_vpummt import VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTTokenizer
from hf_vpummt.trainer import reporting
from hf_vpummt.trainer.corpora import RunCorpora


def test_sheets_several_files_and_encodings_reach_the_model(world, small_corpus, tmp_path, command):
    book = openpyxl.Workbook()
    for row in [("qaa", "en"), *zip(world.captions("qaa")[:20], world.captions("en"), strict=False), (None, "Later.")]:
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")
    (tmp_path / "more.en").write_text("A café floats.\n" * 30, "cp1252")
    (tmp_path / "more.qaa").write_text("Köşk uçar.\n" * 30, "utf-8")
    options = [f"--mono={lang}={path}" for lang, path in small_corpus["train_dataset"].items()]
    options += [f"--mono={lang}={tmp_path}/more.{lang}" for lang in ("en", "qaa")]
    options += [f"--parallel={tmp_path}/sheet.xlsx", "--encoding=en=cp1252", f"--features={small_corpus['features']}"]
    command("train", *options, "--recipe=demo", "--max-steps=3", "--out", tmp_path / "out")

    assert VPUMMTConfig.from_pretrained(tmp_path / "out").training_summary["parallel_pairs"] == 20
    pieces = "".join(VPUMMTTokenizer.from_pretrained(tmp_path / "out").get_vocab())
    assert "café" in pieces and "uçar" in pieces


def test_training_goes_on_from_an_adapter(quick, tmp_path):
    quick(1, out=tmp_path / "base").train()
    base = VPUMMTForConditionalGeneration.from_pretrained(tmp_path / "base")
    adapted = get_peft_model(base, LoraConfig(target_modules=["fc1"], init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "adapter")

    trainer = quick(1, {"model": tmp_path / "adapter"})
    torch.testing.assert_close(trainer.model.state_dict(), adapted.merge_and_unload().state_dict())
    trainer.train()
    tuned, first = VPUMMTConfig.from_pretrained(tmp_path / "out").training_summary["ancestors"]
    assert (tuned["parallel_pairs"], first["parallel_pairs"]) == (None, 0)  # What the adapter saw is not known.


def test_words_that_further_training_met_are_no_longer_unknown(write, tmp_path, command):
    shipped = Path(__file__).parents[2] / "model_cards" / "en-ug"
    before = VPUMMTTokenizer.from_pretrained(shipped)
    english = before.readings.all[0]
    word = next(word for word in english.synonyms if f" {word}" in english.counts and not english.knows(word))
    en = write("en.txt", [f"A man sees the {word} {number} times." for number in range(80)])
    ug = write("ug.txt", [f"بىر ئەر {number} قېتىم كۆردى." for number in range(80)])
    options = f"--mono=en={en}", f"--mono=ug={ug}", "--max-steps=3", "--batch-size=8"
    command("train", "--model", shipped, *options, "--out", tmp_path / "out")
    after = VPUMMTTokenizer.from_pretrained(tmp_path / "out")
    assert after.readings.all[0].knows(word) and after.readings.all[0].knows("dog")
    assert before.synonyms["en"].keys() - after.synonyms["en"].keys() == {word}


def test_a_bad_starting_model_is_found_before_any_work(quick, small_corpus, tmp_path, refusal, capsys):
    quick(1, out=tmp_path / "base").train()
    capsys.readouterr()
    (tmp_path / "base/tokenizer.json").write_text('{"version"')
    options = [f"--mono={lang}={path}" for lang, path in small_corpus["train_dataset"].items()]
    for name, complaint in ("base", "tokenizer.json: is cut short"), ("mistyped", "holds no finished model"):
        assert complaint in refusal("train", *options, "--model", tmp_path / name, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_each_slow_part_before_the_first_step_is_announced(quick, monkeypatch, caplog):
    read = RunCorpora.__init__

    def read_slowly(*args):
        time.sleep(0.2)
        read(*args)

    monkeypatch.setattr(RunCorpora, "__init__", read_slowly)
    monkeypatch.setattr(reporting, "PATIENCE", 0)
    caplog.set_level(logging.INFO, "hf_vpummt")
    quick(1, recipe={"stages": [{"name": "warm start", "share": 1, "objectives": {"word_by_word": 1}}]}).train()
    before = caplog.text.partition("Step 1")[0]
    for activity in "Reading the corpora", "Learning the tokenizer", "Tokenising", "lexicon":
        assert activity in before
