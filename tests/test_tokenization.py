import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_vpummt import VPUMMTTokenizer
from hf_vpummt.text.cleaning import clean_text

CORPORA = [
    ["A dog runs, and the man's dogs ran.", "Two dogs (black) run!"] * 5,
    ["بىر ئىت يۈگۈرۈۋاتىدۇ، ئىككى ئىت ئوينايدۇ.", "一只狗在草地上奔跑。", "犬が芝生の上を走っています。"] * 5,
]


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    VPUMMTTokenizer.train(CORPORA).save_pretrained(folder)
    return VPUMMTTokenizer.from_pretrained(folder)


@pytest.mark.parametrize("text", [*CORPORA[0][:2], *CORPORA[1][:3], "Ünseen 🐕 ξ , spaced .", "a </s> <pad> b"])
def test_text_survives_a_round_trip(tokenizer, text):
    assert tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True) == text


@settings(derandomize=True, deadline=None, database=None)
@given(st.text())
def test_any_text_survives_a_round_trip(tokenizer, text):
    assert tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True) == clean_text(text)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([" ", " dog", "s", "'", "草地", "<mask>", "</s>", *"\t\u200b\u0301\ufdfa"]) | st.text())
)
def test_encoding_word_by_word_changes_no_id(tokenizer, parts):
    assert tokenizer.encode_all(["".join(parts)]) == [tokenizer("".join(parts))["input_ids"]]


def test_a_reloaded_tokenizer_gives_the_same_ids(tokenizer):
    texts = CORPORA[0] + CORPORA[1]
    assert tokenizer(texts)["input_ids"] == VPUMMTTokenizer.train(CORPORA).encode_all(texts)


def test_common_words_are_single_tokens_in_unspaced_scripts_too():
    tokenizer = VPUMMTTokenizer.train([CORPORA[0], ["一只狗在草地上奔跑。"] * 5])
    assert {"草地", " dog"} <= set(tokenizer.tokenize("在草地上 dog"))
