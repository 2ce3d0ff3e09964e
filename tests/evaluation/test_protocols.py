from html import unescape
from pathlib import Path

import pytest

from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.errors import InputError
from hf_vpummt.evaluation.metrics import corpus_score
from hf_vpummt.evaluation.metrics.protocols import Protocol
from hf_vpummt.text.languages import parse_language, text_direction

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_multi30k = pytest.mark.skipif(not DATA.is_dir(), reason="Multi30k may not be redistributed")


@needs_multi30k
@pytest.mark.parametrize(
    "lang, file, tokens",
    [
        ("en", "english/test_2016_flickr.en.gz", 12_968),
        ("ug", "uyghur/test_2016_flickr.uy.gz", 11_834),
        ("zh", "chinese/test_2016_flickr.zh.gz", 12_110),
    ],
)
def test_the_paper_protocol_gives_the_known_token_counts(lang, file, tokens):
    protocol = Protocol(lang, "paper")
    assert sum(len(protocol.words(line)) for line in read_lines(DATA / "multi30k-distant/multi30k" / file)) == tokens


@needs_multi30k
@pytest.mark.parametrize("lang", ["en", "de"])
def test_the_paper_protocol_is_multi30ks_tokenisation(lang):
    task = DATA / "multi30k/data/task1"
    official = map(unescape, read_lines(task / f"tok/test_2016_flickr.lc.norm.tok.{lang}"))
    ours = map(Protocol(lang, "paper").split, read_lines(task / f"raw/test_2016_flickr.{lang}.gz"))
    assert list(ours) == list(official)


def test_the_paper_protocol_lowers_normalises_and_does_not_escape():
    assert Protocol("en", "paper").split("The man’s “Big” dog & cat.") == 'the man \'s " big " dog & cat .'
    assert Protocol("zh", "paper").words("３个男人，跑步") == ["3", "个", "男人", ",", "跑步"]
    pair = ["A DOG runs in the park ."], ["a dog runs in the park."]
    assert corpus_score("bleu", *pair, "en", "paper") == pytest.approx(100)
    assert corpus_score("bleu", *pair, "en") < 70


def test_text_that_is_already_tokenised_can_be_left_alone():
    assert Protocol("en", "paper", tokenize="none").words("The man 's dog.") == ["the", "man", "'s", "dog."]


@pytest.mark.parametrize("code, expected", [("uig", "ug"), ("ger", "de"), ("pt_BR", "pt"), ("qtz", "qtz")])
def test_any_iso_code_is_accepted(code, expected):
    assert parse_language(code)[0] == expected


@pytest.mark.parametrize("code", ["uy", "english", "", "und", "zzzz"])
def test_a_wrong_code_lists_the_valid_ones(code):
    with pytest.raises(InputError, match=r"de, .*en, .*ug, .*zh"):
        Protocol(code)


def test_direction_goes_by_most_letters():
    assert text_direction("BMW ماشىنىسى تۇرىدۇ") == "rtl"
    assert text_direction("ئىت means dog") == text_direction("") == "ltr"
