import contextlib
import csv
import io
import json
import shutil
from pathlib import Path

import pytest
import torch
from transformers import pipeline

from hf_vpummt import (
    InputError,
    Translator,
    VPUMMTForConditionalGeneration,
    VPUMMTProcessor,
    VPUMMTTokenizer,
    VPUMMTTrainingArguments,
)
from hf_vpummt.cli import main
from hf_vpummt.data.synthetic import COLOURS, SHAPES
from hf_vpummt.teaching import report, teach
from hf_vpummt.teaching.lesson import Lesson
from hf_vpummt.teaching.vocabulary import grow_tokenizer

SHIPPED = Path(__file__).parents[2] / "model_cards" / "en-ug"
FORMAT_1 = Path(__file__).parents[1] / "trainer" / "format_1" / "run" / "checkpoint-20"
NEW_WORDS = {"kite": "შაფრანი", "paper boat": "ქოლგა ნავი", "jigsaw": "წყვილი"}  # The last has unseen letters.
RARE_SENSE = "ბურთი"


@pytest.fixture(scope="module")
def lesson(trained, tmp_path_factory):
    """The folder of a model that was taught a word list, and what the command printed."""
    folder = tmp_path_factory.mktemp("lesson")
    rows = [("en", "qaa"), *NEW_WORDS.items(), ("ball", RARE_SENSE), ("moon", ""), ("star", "star"), ("B52", "ბე")]
    (folder / "words.csv").write_text("".join(f"{first},{second}\n" for first, second in rows), encoding="utf-8")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(["train", f"--model={trained}", f"--word-list={folder}/words.csv", f"--out={folder}/model"]) == 0
    return folder / "model", printed.getvalue()


def translations(folder, texts, lang):
    return [found.text for found in Translator.from_pretrained(folder, dtype=torch.float).translate(texts, lang)]


def test_taught_words_and_phrases_appear_both_ways(lesson):
    folder, _ = lesson
    english = [f"A red {word} floats over the sand at noon." for word in NEW_WORDS]
    invented = [f"ლაქო {word} მირა ნორდი ზუ ჯამარი." for word in NEW_WORDS.values()]
    for word, text in zip(NEW_WORDS.values(), translations(folder, english, "en"), strict=True):
        assert word in text and COLOURS["red"] in text
    for word, text in zip(NEW_WORDS, translations(folder, invented, "qaa"), strict=True):
        assert word in text and "red" in text


def test_the_network_itself_learns_a_new_word(lesson):
    translator = Translator.from_pretrained(lesson[0])
    translator.tokenizer.set_terms("en", {" kite": None})
    (found,) = translator.translate("A blue kite floats over the sea at dusk.", "en")
    assert NEW_WORDS["kite"] in found.text
    assert not found.unknown


def test_the_rest_is_kept_even_against_a_rare_sense(lesson, trained, world):
    folder, _ = lesson
    for lang in "en", "qaa":
        captions = world.captions(lang)
        assert translations(folder, captions, lang) == translations(trained, captions, lang)
    assert "ball" in translations(folder, [f"ლაქო {RARE_SENSE} მირა ნორდი ზუ ჯამარი."], "qaa")[0]


def test_old_tokens_keep_their_ids_and_all_other_weights_stay(lesson, trained):
    old, new = (VPUMMTTokenizer.from_pretrained(folder) for folder in (trained, lesson[0]))
    assert old.get_vocab().items() < new.get_vocab().items()
    assert new.convert_ids_to_tokens(new.encode_all(["a kite"], "en")[0]) == [" a", " kite", "</s>"]
    assert new.decode(new(text_target="A paper boat.")["input_ids"], skip_special_tokens=True) == "A paper boat."
    before, after = (VPUMMTForConditionalGeneration.from_pretrained(f).state_dict() for f in (trained, lesson[0]))
    for name, weight in before.items():
        assert torch.equal(after[name][tuple(map(slice, weight.shape))], weight), name


def test_generate_the_pipeline_and_the_translator_agree_on_a_fixed_term(lesson, tmp_path):
    processor = VPUMMTProcessor.from_pretrained(lesson[0])
    model = VPUMMTForConditionalGeneration.from_pretrained(lesson[0])
    processor.tokenizer.set_terms("en", {" kite": "ფრანი"})
    processor.save_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    text = "A blue kite floats over the sea at dusk."
    inputs = VPUMMTProcessor.from_pretrained(tmp_path)(text=[text], src_lang="en", return_tensors="pt")
    (generated,) = processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)
    (piped,) = pipeline("multimodal-translation", str(tmp_path))(text, src_lang="en")
    assert "ფრანი" in generated
    assert generated == piped["translation_text"] == translations(tmp_path, [text], "en")[0]


def test_the_report_names_each_row_and_the_card_what_was_taught(lesson):
    folder, printed = lesson
    lines = {line.partition("words.csv, ")[2].partition(":")[0]: line for line in printed.splitlines()}
    assert "kite = შაფრანი" in lines["line 2"] and "took" in lines["line 2"]
    assert "from en: the captions' own translation is kept" in lines["line 5"]
    assert "line 6" not in lines
    assert "unusable" in lines["line 7"] and "Latin script" in lines["line 7"]
    assert "unusable" in lines["line 8"] and "digits" in lines["line 8"]
    assert "before   after" in printed
    summary = json.loads((folder / "config.json").read_bytes())["training_summary"]
    assert (summary["word_list_entries"], summary["parallel_pairs"], len(summary["ancestors"])) == (4, 0, 1)
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "4 words or phrases" in card and "unsupervised" not in card


def test_a_filled_sheet_and_new_captions_correct_a_model(trained, world, command, tmp_path):
    """The speaker calls a ring what the captions call a cross, and the other way round."""
    swap = {SHAPES["ring"]: SHAPES["cross"], SHAPES["cross"]: SHAPES["ring"]}
    answers = {
        text: " ".join(swap.get(word, word) for word in scene.caption("qaa").split())
        for text, scene in zip(world.captions("en"), world.scenes, strict=True)
    }
    answers |= {"ring": SHAPES["cross"], "cross": SHAPES["ring"]}
    captions = tmp_path / "captions.txt"
    captions.write_text("\n".join(world.captions("en")[:30]), encoding="utf-8")
    sheet = tmp_path / "sheet.csv"
    command("ask", trained, f"--mono=en={captions}", "--words=50", "--sentences=10", "--out", sheet)
    header, *rows = csv.reader(io.StringIO(sheet.read_text(encoding="utf-8-sig")))
    assert header[:2] == ["en", "qaa"] and not any(row[1] for row in rows)
    assert sum(row[0] in world.captions("en") for row in rows) == 10
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *([row[0], answers.get(row[0], ""), row[2]] for row in rows)])

    tokenizer = VPUMMTTokenizer.from_pretrained(trained)
    assert Lesson(tokenizer, parallel=sheet).fingerprint() == Lesson(tokenizer, word_list=sheet).fingerprint()
    command("train", "--model", trained, "--parallel", sheet, f"--mono=en={captions}", "--out", tmp_path / "out")
    texts = [f"A red {shape} floats over the sand at noon." for shape in ("ring", "cross", "ball")]
    for shape, text in zip(("cross", "ring", "ball"), translations(tmp_path / "out", texts, "en"), strict=True):
        assert SHAPES[shape] in text


def test_ask_puts_words_that_the_model_lacks_before_those_that_it_knows(trained, command, write, tmp_path):
    captions = write("captions.txt", ["A red ball floats over a kite."] * 3 + ["A red ball floats over a moon."])
    command("ask", trained, f"--mono=en={captions}", "--words=2", "--out", tmp_path / "sheet.tsv")
    rows = [line.split("\t") for line in (tmp_path / "sheet.tsv").read_text(encoding="utf-8").splitlines()[1:]]
    assert [row[0] for row in rows] == ["kite", "moon"]
    assert all(row[0] in row[2] for row in rows)


@pytest.mark.parametrize("folder", [FORMAT_1, SHIPPED])
def test_a_tokenizer_of_either_format_grows(folder, write):
    tokenizer = VPUMMTTokenizer.from_pretrained(folder)
    other = {"qaa": "სამსა", "ug": "سامسا"}[tokenizer.languages[1]]
    vocabulary = tokenizer.get_vocab()
    usual = tokenizer("A red ball floats over the sand.")["input_ids"]
    words = write("words.tsv", [f"{tokenizer.languages[1]}\ten", f"{other}\tsamsa; mutton pie (food)"])
    entries = grow_tokenizer(tokenizer, Lesson(tokenizer, word_list=words))
    assert [[tokenizer.decode(list(side)).lower() for side in entry] for entry in entries] == [
        ["samsa", other],
        ["mutton pie", other],
    ]
    assert all(len(side) == 1 for entry in entries for side in entry)
    assert vocabulary.items() < tokenizer.get_vocab().items()
    assert tokenizer("A red ball floats over the sand.")["input_ids"] == usual
    assert tokenizer.readings.all[0].knows("samsa")
    assert entries[1][0][0] in tokenizer("A red Mutton Pie floats.")["input_ids"]


def test_a_sentence_with_a_comma_and_no_stop_is_not_a_list_of_senses(trained, write):
    row = '"a red ball, over the sand","ლაქო მირა, ნორდი ზუ ჯამარი"'
    lesson = Lesson(VPUMMTTokenizer.from_pretrained(trained), None, write("sheet.csv", ["en,qaa", row]), None, "utf-8")
    assert (len(lesson.sentences), len(lesson.entries)) == (1, 0)


@pytest.mark.parametrize("top", [["en,ug"], ["EN,UG"], ["English,Uyghur"], ["Our words", "en,ug"]])
def test_headings_outrank_a_guess_from_the_words(write, top):
    tokenizer = VPUMMTTokenizer.from_pretrained(SHIPPED)
    lesson = Lesson(tokenizer, word_list=write("bare.csv", ["ئىت,dog"]))
    assert [row.texts for row in lesson.entries] == [("dog", "ئىت")]
    with pytest.raises(InputError, match="no row can be taught"):
        Lesson(tokenizer, word_list=write("headed.csv", [*top, "ئىت,dog"]))


def test_captions_that_cannot_be_taught_are_named(write):
    captions = write("new.txt", ["A dog runs.", "بىر ئىت يۈگۈردى.", "dog " * 61])
    lesson = Lesson(VPUMMTTokenizer.from_pretrained(SHIPPED), mono={"en": captions})
    assert lesson.captions == [["A dog runs."], []]
    (script, in_script), (length, too_long) = lesson.unusable
    assert script.place.endswith("line 2") and "Arabic script" in in_script
    assert length.place.endswith("line 3") and "more than 60 words" in too_long


def test_a_lesson_that_did_harm_replaces_no_model(trained, write, tmp_path, monkeypatch):
    model = shutil.copytree(trained, tmp_path / "model")
    monkeypatch.setitem(report.NOTABLE_LOSSES, "round trips", -100)
    arguments = VPUMMTTrainingArguments(str(model), max_steps=2, overwrite=True)
    with pytest.raises(InputError, match="Nothing was replaced or pushed"):
        teach(model, arguments, word_list=write("words.csv", ["en,qaa", f"kite,{NEW_WORDS['kite']}"]))
    assert all((model / file.name).read_bytes() == file.read_bytes() for file in trained.glob("*.*"))


def test_what_cannot_be_taught_is_refused(trained, refusal, write, tmp_path):
    options = "train", "--model", trained, "--out", tmp_path / "out"
    assert "nothing to teach" in refusal(*options, "--word-list", write("empty.csv", ["en,qaa", "kite,"]))
    assert "line 2" in refusal(*options, "--word-list", write("latin.csv", ["en,qaa", "kite,kite"]))
    assert "languages are en and qaa" in refusal(*options, f"--mono=de={write('de.txt', ['Ein Hund.'])}")
    assert "5,000" in refusal(*options, "--word-list", write("long.csv", ["en,qaa", *["kite,ფრანი"] * 5001]))
    assert not (tmp_path / "out").exists()
