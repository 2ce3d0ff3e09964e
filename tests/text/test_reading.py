import time

import pytest

from hf_vpummt import VPUMMTTokenizer
from hf_vpummt.text.cleaning import clean_text
from hf_vpummt.text.corpus_reading import ReadCorpus
from hf_vpummt.text.items import Case
from hf_vpummt.text.reading import Reading
from hf_vpummt.text.sentences import split_sentences
from hf_vpummt.text.spans import Span, find_spans

CORPORA = {
    "en": ["A dog is in the girl's cart.", "The dog sees an Asian man."],
    "tr": ["İki köpek var.", "Orada iki kedi var.", "Işık yanıyor.", "Bir ışık var."],
    "de": ["Ein Hund rennt im Schnee.", "Zwei Männer sehen den Hund."],
    "ru": ["Собака бежит по снегу.", "Кот спит."],
    "fa": ["یک سگ می\u200cدود.", "کودک بازی می\u200cکند."],
    "ug": ["بىر ئەر يۈگۈرۈۋاتىدۇ، ھاۋا ياخشى.", "ئىككى ئايال كەلدى."],
    "zh": ["一只狗在跑，猫在睡。"],
}


def tokenizer_of(*languages):
    return VPUMMTTokenizer.train([ReadCorpus(CORPORA[code] * 6, code) for code in languages])


@pytest.mark.parametrize(
    ("language", "typed", "read"),
    [
        ("en", "THE DOG SEES AN ASIAN MAN.", "the dog sees an Asian man."),
        ("en", "А dоg is in the girl’s саrt.", "a dog is in the girl's cart."),  # with Cyrillic letters
        ("tr", "İKİ IŞIK VAR.", "iki ışık var."),
        ("de", "ein hund rennt im schnee.", "ein Hund rennt im Schnee."),
        ("ru", "Coбaкa бeжит.", "собака бежит."),  # with Latin letters
        ("fa", "يك سگ مي\u200cدود.", "یک سگ می\u200cدود."),  # from an Arabic keyboard; the joiner stays
        ("ug", "ئیککی ئه\u200cر, هاۋا یاخشـی.", "ئىككى ئەر، ھاۋا ياخشى."),  # from a Persian one
        ("zh", "一只狗在跑,猫在睡.", "一只狗在跑，猫在睡。"),
    ],
)
def test_text_is_read_as_its_corpus_writes(language, typed, read):
    assert Reading.of_corpus(CORPORA[language] * 6, language).read(typed).text == read
    assert tokenizer_of(language).readings.all[0].read(typed).text == read


def test_training_text_is_read_too():
    corpus = ReadCorpus([*CORPORA["ug"] * 3, "ئىککى ئهر کهلدى."], "ug")
    assert corpus.word_counts[" ئىككى"] == corpus.word_counts[" ئەر"] == 4
    counts = ReadCorpus(CORPORA["tr"], "tr").word_counts
    assert (counts[" iki"], counts[" ışık"]) == (2, 2)


def test_letters_that_only_look_alike_stay_apart_in_a_language_that_unicode_does_not_know():
    assert Reading.of_corpus(CORPORA["tr"], "qaa").read("iki ışık").text == "iki ışık"


def test_a_presentation_form_of_ae_is_not_heh():
    assert clean_text("ﺋﯜﺳﺘﻪﻟﺪﻩ") == "ئۈستەلدە"
    assert clean_text("ﻭﺟﻪ") == "وجه"


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("İki kedi var.", "İki kedi var."),
        ("iki kedi var.", "iki kedi var."),
        ("İKİ KEDİ www.a.org VAR.", "İKİ KEDİ www.a.org VAR."),
        ("Orada İki Kedi Var.", "Orada İki Kedi Var."),
    ],
)
def test_output_gets_the_case_of_its_source(typed, written):
    tokenizer = tokenizer_of("en", "tr")
    reading = tokenizer.readings.choose(typed)
    sentence = reading.read(typed)
    assert tokenizer.codec.write(tokenizer.codec.encode_sentences([sentence])[0], reading, sentence.case) == written


def test_capitals_that_tell_words_apart_are_kept():
    reading = Reading.of_corpus(["Ein Junge sieht eine junge Frau.", *CORPORA["de"]] * 6, "de")
    assert reading.read("Eine junge Frau sieht den Junge.").text == "eine junge Frau sieht den Junge."


def test_german_nouns_do_not_make_a_title():
    assert Reading.of_corpus(CORPORA["de"] * 6, "de").read("Zwei Männer im Schnee.").case is Case.SENTENCE


@pytest.mark.parametrize(
    ("source", "target", "name"), [("en", "de", "Okafor"), ("en", "ug", "Okafor"), ("ru", "en", "Anton")]
)
def test_a_name_is_kept_unless_it_can_be_spelt_in_the_other_script(source, target, name):
    tokenizer = tokenizer_of(source, target)
    text = {"en": "The dog sees Okafor.", "ru": "Собака Антон спит."}[source]
    assert name in tokenizer.decode(tokenizer(text, src_lang=source)["input_ids"])


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("at -15°C, 50% off €3,50 or 10 000", ["-15°C", "50%", "€3,50", "10 000"]),
        ("a 3-year-old on 1/2/2020 with an A4 and COVID-19", ["3", "1/2/2020", "A4", "COVID-19"]),
        ("see https://a.org/x_(y), a.b@c.de or photo.jpg.", ["https://a.org/x_(y)", "a.b@c.de", "photo.jpg"]),
        (
            "%s, %1$d, ${a}, {{ b }}, @ann, user_id, &amp;",
            ["%s", "%1$d", "${a}", "{{ b }}", "@ann", "user_id", "&amp;"],
        ),
        ("a [link](a.html) and 'quoted' dogs' bowls, e.g. <mask>", ["[", "](a.html)", "'", "'"]),
        ("the U.S. 10km on the 3rd", ["U.S.", "10km", "3rd"]),
        ("有3只狗（黑色）", ["3", "（", "）"]),
    ],
)
def test_spans_are_found_whole(text, spans):
    assert [part.text for part in find_spans(text) if isinstance(part, Span)] == spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["A dog is approx. 5 m long.", "The man sees it."],
        ["The dog sees approx. five men."],
        ["A dog is in www.Example.Com.", "<b>The</b> man sees it."],
        ['"A dog is in the cart.', 'The man sees it."'],
    ],
)
def test_abbreviations_and_addresses_end_no_sentence(sentences):
    reading = Reading.of_corpus(CORPORA["en"] * 6, "en")
    assert split_sentences(" ".join(sentences), "en", reading.knows) == sentences


@pytest.mark.parametrize("unit", ["a", "a.", "<a ", "{", "1-", "a_", "'a ", "(", '"', "/a", "a@", "www."])
def test_the_longest_line_of_anything_is_read_quickly(unit):
    reading, line = Reading.of_corpus(CORPORA["en"], "en"), unit * (10_000 // len(unit))
    started = time.process_time()
    for sentence in split_sentences(line, "en", reading.knows):
        reading.read(sentence)
    assert time.process_time() - started < 2
