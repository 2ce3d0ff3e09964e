"""The shipped model on sentences as people type them. The cases are model-written."""

import json
import re
from pathlib import Path

import pytest
import torch
from transformers import pipeline

from hf_vpummt import InputError

CASES = list(map(json.loads, Path(__file__).with_name("sentences.jsonl").read_bytes().splitlines()))
SPANS = {
    "Children aged 3 to 12 play in the snow.": ["3", "12"],
    "A man pays $1,299.50 for a bike at 17:30 on 2021-03-15.": ["$1,299.50", "17:30", "2021-03-15"],
    "A girl reads https://example.org/a_b?x=1&y=2 with %(name)s.": ["https://example.org/a_b?x=1&y=2", "%(name)s"],
    'A <a href="x.html"><b>red</b> dog</a> runs 👩‍👩‍👧 here.': ['<a href="x.html">', "<b>", "</b>", "</a>", "👩‍👩‍👧"],
    "Zbigniew walks through Lake Okeechobee with a dog.": ["Zbigniew", "Lake Okeechobee"],
    "Dogs 11, 22, 33, 44, 55 and 66 are running.": ["11", "22", "33", "44", "55", "66"],
}


def words(text):
    return re.findall(r"\w+", text.casefold())


@pytest.fixture(scope="module")
def translations(translator):
    requests = sorted({(text, case["from"]) for case in CASES for text in [case["source"], *case.get("like", [])]})
    texts, languages = zip(*requests, strict=True)
    return dict(zip(requests, translator.translate(texts, languages, confidence=True), strict=True))


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in CASES}))
def test_each_kind_of_sentence_holds(translations, kind):
    for case in (case for case in CASES if case["kind"] == kind):
        found = translations[case["source"], case["from"]]
        if "like" in case:
            assert words(found.text) == words(
                " ".join(translations[clean, case["from"]].text for clean in case["like"])
            )
        elif "keeps" in case:
            assert re.search(".*".join(map(re.escape, case["keeps"])), found.text)
        elif "matches" in case:
            assert re.search(case["matches"], found.text)
        else:
            assert re.search(case["matches_or_is_doubtful"], found.text) or found.is_doubtful, case["source"]


@pytest.mark.parametrize(
    "options",
    [{}, {"num_beams": 1}, {"do_sample": True, "temperature": 2.0}, {"max_new_tokens": 2}, {"num_return_sequences": 2}],
)
def test_every_search_of_plain_generate_writes_each_span_once(translator, options):
    torch.manual_seed(0)
    generated = translator.model.generate(**translator.processor(list(SPANS)), **options)
    outputs = translator.processor.batch_decode(generated, skip_special_tokens=True)
    for index, output in enumerate(outputs):
        for span in list(SPANS.values())[index * len(SPANS) // len(outputs)]:
            assert len(re.findall(rf"(?<!\d){re.escape(span)}(?!\d)", output)) == 1, output


def test_the_fast_and_the_stock_search_carry_alike_whatever_the_batch(translator):
    def generate(texts, **options):
        generated = translator.model.generate(**translator.processor(texts), **options)
        return translator.processor.batch_decode(generated, skip_special_tokens=True)

    texts = [*SPANS, "A dog runs."]
    assert generate(texts) == generate(texts, no_repeat_ngram_size=99) == [generate([text])[0] for text in texts]


def test_marks_follow_their_words_when_the_order_changes(translator):
    (found,) = translator.translate("A <i>man</i> in a <b>red</b> shirt is riding a bike.")
    assert "<b>قىزىل</b>" in found.text
    assert "<i>ئەر</i>" in found.text
    assert (
        re.sub("</?[ib]>", "", found.text) == next(translator.translate("A man in a red shirt is riding a bike.")).text
    )


def test_line_breaks_quotes_and_questions_come_back(translator):
    first, second = (found.text for found in translator.translate(["A dog runs.", "Two men sit on a bench."]))
    (found,) = translator.translate("“A dog runs. Two men sit on a bench.”\r\n\r\n- A dog runs.")
    assert found.text == f"“{first} {second}”\r\n\r\n- {first}"
    assert next(translator.translate("A dog is running?")).text.endswith(("?", "؟"))


def test_a_glossary_forces_words_and_phrases(translator, shipped):
    glossary = {"golden retriever": "ئالتۇن ئىت", "golden": "X", "Route 66": "66-يول", "dog": "KÖPEK"}
    text = "A Golden Retriever runs on Route 66 near dog.example.com."
    (found,) = translator.translate(text, glossary=glossary)
    assert [found.text.count(term) for term in [*glossary.values(), "dog.example.com"]] == [1, 0, 1, 0, 1]
    assert next(translator.translate("dog", glossary=glossary)).text == "KÖPEK"
    generated = translator.model.generate(**translator.processor("A dog runs.", glossary=glossary))
    assert "KÖPEK" in translator.processor.decode(generated[0])
    assert (
        "KÖPEK"
        in pipeline("multimodal-translation", str(shipped))("A dog runs.", glossary=glossary)[0]["translation_text"]
    )
    with pytest.raises(InputError, match="blank"):
        list(translator.translate(text, glossary={"dog": " "}))


def test_lost_and_unknown_words_are_named_as_they_were_typed(translator):
    texts = ["A dog is running on the grass.", "A GIRL IS NOT RIDING A BIKE.", "A man feeds a zebu."]
    sound, negated, strange = translator.translate(texts)
    assert (sound.missing, sound.unknown, sound.is_doubtful) == ([], [], False)
    assert (negated.missing, negated.unknown, negated.is_doubtful) == (["NOT"], [], True)
    assert ("zebu" in strange.unknown, strange.is_doubtful) == (True, True)


@pytest.mark.parametrize(("text", "script"), [("Собака бежит, а кот спит.", "Cyrillic"), ("一只狗在跑。", "Han")])
def test_an_unseen_script_is_named_and_passed_through(translator, text, script):
    (found,) = translator.translate(text)
    assert (found.text, found.unseen_script, found.is_doubtful) == (text, script, True)
