import copy
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hf_vpummt import VPUMMTTokenizer

CORPORA = [
    ["A dog runs, and the man's dogs ran.", "Two dogs (black) run!"] * 5,
    ["بىر ئىت يۈگۈرۈۋاتىدۇ، ئىككى ئىت ئوينايدۇ.", "一只狗在草地上奔跑。", "犬が芝生の上を走っています。"] * 5,
]


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    VPUMMTTokenizer.train(CORPORA).save_pretrained(folder)
    return VPUMMTTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    "text", [*CORPORA[0][:2], *CORPORA[1][:3], "Ünseen 🐕 ξ spaced .", 'A <b>dog</b> ran "3.5" <pad>and']
)
def test_text_survives_a_round_trip(tokenizer, text):
    assert tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True) == text


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(categories=["Ll", "Nd", "P", "S", "Zs"], max_codepoint=0x24F)))
def test_no_letter_or_digit_of_any_text_is_lost(tokenizer, text):
    decoded = tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True)
    assert sum(map(str.isalnum, decoded)) >= sum(character.isalnum() for character in text if character.isascii())
    assert re.findall(r"\d", decoded) == re.findall(r"\d", text)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([" ", " dog", "s", "'", "草地", "<mask>", "</s>", *"\t\u200b\u0301\ufdfa"]) | st.text())
)
def test_encoding_word_by_word_changes_no_id(tokenizer, parts):
    text = "".join(parts)
    sentence = tokenizer.readings.choose(text).read(text, spell_name=str)
    assume(not sentence.names)
    assert tokenizer.codec.encode_sentences([sentence]) == [tokenizer(text)["input_ids"]]


def test_a_reloaded_tokenizer_gives_the_same_ids(tokenizer):
    texts = CORPORA[0] + CORPORA[1]
    assert tokenizer(texts) == VPUMMTTokenizer.train(CORPORA)(texts) == copy.deepcopy(tokenizer)(texts)


def test_the_model_reads_only_the_slots_of_a_source(tokenizer, random_model):
    model, text = random_model(vocab_size=len(tokenizer)), "Two <b>dogs</b> ran 12 and {x} run."
    labels = tokenizer(text_target=text, return_tensors="pt")["input_ids"]
    assert [token for token in tokenizer.convert_ids_to_tokens(labels[0]) if "<" in token] == ["<#1>", "<@1>", "</s>"]
    spelt = model(**tokenizer(text, return_tensors="pt"), labels=labels).loss
    assert spelt.item() == pytest.approx(model(labels, labels=labels).loss.item(), rel=1e-5)


def test_a_search_writes_no_slot_that_its_source_lacks(tokenizer, random_model):
    model = random_model(vocab_size=len(tokenizer), slot_token_ids=tokenizer.slot_token_ids)
    model.encoder.embeddings.output_bias.data[:, tokenizer.slot_token_ids] = 50
    for options in {}, {"num_beams": 2}, {"do_sample": True}:
        generated = model.generate(
            **tokenizer(["A dog runs.", "7 dogs run."], padding=True, return_tensors="pt"), **options
        )
        slots = [[token for token in row if token in tokenizer.slot_token_ids] for row in generated.tolist()]
        assert slots == [[], tokenizer.slot_token_ids[:1]]


def test_common_words_are_single_tokens_in_unspaced_scripts_too():
    tokenizer = VPUMMTTokenizer.train([CORPORA[0], ["一只狗在草地上奔跑。"] * 5])
    assert {"草地", " dog"} <= set(tokenizer.tokenize("在草地上 dog"))


@pytest.mark.parametrize("text", ["<mask>", "A <mask> dog.", "A <mask>, (<mask>)", "一只<mask>在草地上"])
def test_a_mask_is_one_token(tokenizer, text):
    for ids in tokenizer(text)["input_ids"], tokenizer.encode_all([text])[0]:
        assert ids.count(tokenizer.mask_token_id) == text.count("<mask>")
    assert tokenizer.tokenize("dog <mask> runs") == [" dog", "<mask>", " runs"]


def test_an_added_word_is_read_and_not_carried(tokenizer):
    larger = copy.deepcopy(tokenizer)
    assert len(tokenizer) not in larger("A dog runs to Kashgar.")["input_ids"]
    larger.add_tokens(["Kashgar"])
    ids = larger("A dog runs to KASHGAR.")["input_ids"]
    assert len(tokenizer) in ids
    assert larger.decode(ids, skip_special_tokens=True).endswith(" Kashgar.")
