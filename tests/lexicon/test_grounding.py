"""Grounded runs, with a tiny random SigLIP. Where words must mean something, its text half is stood in for."""

import json
import shutil
import zlib
from dataclasses import replace

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn.functional import normalize

from hf_vpummt import VPUMMTTokenizer
from hf_vpummt.data import grounding
from hf_vpummt.data.corpora import Corpora
from hf_vpummt.data.synthetic import COLOURS, LANGUAGES, SHAPES
from hf_vpummt.errors import InputError
from hf_vpummt.hub.ancestry import ancestors_of
from hf_vpummt.hub.card import build_card, updated
from hf_vpummt.lexicon import one_language, picturable, synonyms
from hf_vpummt.lexicon.calibration import CalibratedLexicon
from hf_vpummt.lexicon.grounded import PicturedStems
from hf_vpummt.lexicon.induction import induce_lexicon
from hf_vpummt.translation.translator import Translator
from hf_vpummt.vision.backbones import feature_specs
from hf_vpummt.vision.features import grid_boxes, plain_rows
from hf_vpummt.vision.store import write_store
from hf_vpummt.vision.text_tower import TextTower

WIDTH = 32
MEANINGS = [*COLOURS, *SHAPES]
ALIKE = {"ruby": "red", "sphere": "ball"}
OTHER_WORDS = ["policy", "although", "theory", "perhaps", "finance", "during"]


@pytest.fixture(scope="module")
def siglip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-siglip")
    torch.manual_seed(0)
    tiny = {"hidden_size": WIDTH, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = tiny | {"vocab_size": 40, "max_position_embeddings": 8, "bos_token_id": None, "eos_token_id": None}
    config = transformers.SiglipConfig(text_config=text, vision_config=tiny | {"image_size": 32, "patch_size": 8})
    transformers.SiglipModel(config).save_pretrained(folder)
    words = ["<unk>", "</s>", "a", "photo", "of", *MEANINGS, *OTHER_WORDS]
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.TokenizersBackend(tokenizer_object=backend, pad_token="</s>").save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def own_cache_and_model(monkeypatch, tmp_path, siglip):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")
    monkeypatch.setattr(grounding, "GROUNDING_BACKBONE", f"{siglip}:global,grid=2")
    for module in one_language, synonyms:
        monkeypatch.setattr(module, "common_words", lambda _: [*OTHER_WORDS, *MEANINGS, *ALIKE])


def meaning(word):
    word = ALIKE.get(word, word)
    word = next((known for known in MEANINGS if word.startswith(known)), word)
    return torch.randn(WIDTH, generator=torch.Generator().manual_seed(zlib.crc32(word.encode())))


@pytest.fixture
def embedded(monkeypatch):
    """Makes the text half give each word its `meaning`, and lists the words that it was given."""
    seen = []

    def embed(_, words):
        seen.extend(words)
        return normalize(torch.stack(list(map(meaning, words))))

    monkeypatch.setattr(TextTower, "_embed", embed)
    return seen


@pytest.fixture(scope="module")
def captions(world, siglip, tmp_path_factory):
    """300 captions of each language, of which only the invented one's have pictures, and a store of their meanings."""
    folder = tmp_path_factory.mktemp("captions")
    rows = {lang: list(map(json.loads, world.mono[lang].read_text("utf-8").splitlines()[:300])) for lang in LANGUAGES}
    (folder / "en.txt").write_text("".join(f"{row['text']}\n" for row in rows["en"]), "utf-8")
    (folder / "qaa.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows["qaa"]))
    with write_store(folder / "store", feature_specs(f"{siglip}:global")) as store:
        for row in rows["qaa"]:
            shown = [word for word, translation in (COLOURS | SHAPES).items() if translation in row["text"]]
            store.add(row["image"], "", plain_rows(sum(map(meaning, shown))[None], grid_boxes(1)))
    return {"en": folder / "en.txt", "qaa": folder / "qaa.jsonl"}, folder / "store"


def attached(mono, store, ground="en"):
    corpora = Corpora(mono, ground=ground)
    corpora.attach_pictures(None, store, store, None)
    return corpora


def right_entries(lexicon):
    best = lexicon.scores.argmax(1)
    entries = (COLOURS | SHAPES).items()
    return sum(
        lexicon.second.headwords[best[lexicon.first.find(word)]].startswith(english) for english, word in entries
    )


@pytest.mark.parametrize("order", [1, -1])
def test_words_are_matched_though_the_grounded_language_has_no_picture(captions, embedded, order):
    mono, store = captions
    lexicon = induce_lexicon(attached(dict(list(mono.items())[::order]), store))
    assert right_entries(lexicon.flipped() if order == 1 else lexicon) == len(MEANINGS)
    assert set(COLOURS) < set(embedded)
    assert all(map(str.isascii, embedded))  # The other language is in Georgian letters.


def test_a_strict_run_cannot_match_them_and_embeds_no_word(captions, embedded):
    assert right_entries(induce_lexicon(attached(*captions, ground=None)).flipped()) <= 5
    assert not embedded


def test_captions_in_one_language_are_enough_for_a_lexicon(captions, embedded, monkeypatch):
    mono, store = captions
    monkeypatch.setattr(one_language, "common_words", lambda _: [*OTHER_WORDS, *MEANINGS])
    corpora = attached({"qaa": mono["qaa"]}, store)
    assert corpora.languages == ["qaa", "en"]
    assert right_entries(induce_lexicon(corpora)) == len(MEANINGS)
    assert all(map(str.isascii, embedded))


def test_a_lexicon_from_one_language_is_less_sure_on_the_same_evidence(captions, embedded, monkeypatch):
    mono, store = captions
    monkeypatch.setattr(one_language, "common_words", lambda _: [*OTHER_WORDS, *MEANINGS])
    lexicon = CalibratedLexicon.induce(attached({"qaa": mono["qaa"]}, store))
    as_if_two = replace(lexicon, has_one_language=False)
    assert lexicon.candidates().probabilities.mean() < as_if_two.candidates().probabilities.mean()


def test_the_command_writes_such_a_lexicon(captions, embedded, command):
    mono, store = captions
    table = command("lexicon", "--mono", f"qaa={mono['qaa']}", "--features", store, "--ground", "en")
    assert f"{COLOURS['blue']}\tblue\t" in table


def test_stems_without_pictures_give_no_evidence(captions, embedded):
    corpora = attached(*captions)
    stems = PicturedStems(corpora.analyses[1], [None] * len(corpora.train[1]), corpora.grounding)
    words = corpora.grounding.word_vectors(MEANINGS)
    assert not stems.effect_similarity(words).any()
    assert not stems.imagined_similarity(words).any()
    assert not stems.tag_similarity(words, torch.ones(len(words))).any()


def test_the_shortlist_finds_picturable_words_among_rare_ones(monkeypatch):
    for name, value in {"CHOSEN_WORDS": 500, "COMMONEST_WORDS": 50, "SAMPLED_WORDS": 100, "ROUND": 150}.items():
        monkeypatch.setattr(picturable, name, value)
    torch.manual_seed(0)
    is_picturable = torch.arange(2000) % 7 == 0
    vectors = torch.randn(2000, 2, 8) * torch.stack([is_picturable, ~is_picturable], dim=1)[:, :, None]
    tokens = torch.randn(2000, 8) + 3 * is_picturable[:, None]

    class Tower:
        def token_vectors(self, words):
            return tokens[words]

        def word_vectors(self, words):
            return vectors[words].flatten(1)

    pictures = torch.cat([torch.randn(200, 8), torch.zeros(200, 8)], dim=1)
    chosen = picturable.picturable_words(list(range(2000)), pictures, Tower())
    assert len(chosen) == 500
    assert chosen[:50] == list(range(50))
    assert is_picturable[chosen].sum() > 0.6 * is_picturable.sum()  # The commonest 500 hold a quarter.


def test_common_words_are_those_of_the_very_language():
    assert picturable.common_words("en-GB")[0] == "the"
    assert picturable.common_words("ug") == []


def test_word_vectors_are_the_models_own_and_are_computed_once(siglip, tmp_path):
    spec = feature_specs(f"{siglip}:global")[0]
    ids = torch.tensor([[2, 3, 4, word, 1, 1, 1, 1] for word in (5, 6)])  # padded, and with no mask
    expected = normalize(transformers.SiglipModel.from_pretrained(siglip).text_model(ids).pooler_output)
    vectors = TextTower(spec).word_vectors(["red", "blue"])
    assert torch.allclose(vectors, expected, atol=0.02)
    again = TextTower(spec)
    assert torch.equal(again.word_vectors(["blue", "red", "blue"]), vectors[[1, 0, 1]])
    assert "_model" not in vars(again)
    [cached] = (tmp_path / "assets").rglob("*.safetensors")
    cached.write_bytes(b"damaged")
    assert torch.equal(TextTower(spec).word_vectors(["red", "blue"]), vectors)


def test_a_grounded_model_says_so_and_translates_without_the_text_half(world, captions, embedded, siglip, tmp_path):
    mono, store = captions
    trainer = world.trainer(tmp_path / "out", 2, {"train_dataset": mono, "features": store, "ground": "en"})
    trainer.train()
    assert all(map(str.isascii, embedded))
    record = {"language": "en", "model": siglip.name}
    assert trainer.model.config.training_summary["grounded"] == record
    card = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert f"grounded in `en` by `{siglip.name}`" in card
    assert "- grounded\n" in card

    embedded.clear()
    shutil.rmtree(tmp_path / "assets")
    translator = Translator.from_pretrained(tmp_path / "out")
    assert ancestors_of(translator.model)[0]["grounded"] == record
    assert translator.tokenizer.synonyms == {"en": ALIKE}
    unusual, usual = translator.translate(["A ruby sphere floats.", "A red ball floats."], "en")
    assert unusual.text == usual.text
    assert unusual.unknown == ["ruby", "sphere"]
    assert not embedded


def test_only_sources_are_read_with_synonyms(world):
    corpora = Corpora(world.mono)
    tokenizer = VPUMMTTokenizer.train(corpora.analyses, synonyms={"en": {"ruby": "red", "blue": "red"}})
    unusual, usual, known = (f"A {colour} ball." for colour in ("ruby", "red", "blue"))
    sources = tokenizer([unusual, usual, known], src_lang="en").input_ids
    assert sources[0] == sources[1] != sources[2]
    targets = tokenizer(text_target=[unusual, usual], tgt_lang="en").input_ids
    assert targets[0] != targets[1]
    assert tokenizer.encode_all([unusual], "en") != tokenizer.encode_all([usual], "en")


def test_the_tag_follows_the_weights_and_their_ancestors():
    record = {"grounded": {"language": "en", "model": "owner/siglip"}}
    strict, descendant = (
        build_card({"languages": ["en", "ug"], "training_summary": summary})
        for summary in ({}, {"ancestors": [record]})
    )
    assert "grounded" in descendant.metadata["tags"]
    assert "grounded" not in updated(descendant, strict).metadata["tags"]


def test_grounding_changes_the_fingerprint(captions):
    assert attached(*captions).fingerprint() != attached(*captions, ground=None).fingerprint()


@pytest.mark.parametrize("has_own_backbone", [False, True])
def test_pictures_are_encoded_twice_only_for_another_backbone(world, write, siglip, tmp_path, has_own_backbone):
    mono = {lang: write(path.name, path.read_text("utf-8").splitlines()[:70]) for lang, path in world.mono.items()}
    corpora = Corpora(mono, ground="en")
    specs = feature_specs(world.backbone) if has_own_backbone else None
    corpora.attach_pictures(world.pictures, None, tmp_path / "features", specs)
    assert (corpora.grounding.store is not corpora.store) == has_own_backbone
    assert corpora.grounding.tower.name == str(siglip)
    assert corpora.grounding.picture_vectors(corpora.train[1].images).shape == (70, WIDTH)


def test_what_cannot_be_grounded_is_refused(world, captions, siglip, tmp_path, monkeypatch):
    mono, store = captions
    with pytest.raises(InputError, match="give --images instead"):
        attached(world.mono, world.features)
    with pytest.raises(InputError, match="add --images"):
        Corpora(mono, ground="en").attach_pictures(None, None, tmp_path, None)
    with pytest.raises(InputError, match="name one of those"):
        Corpora(mono, ground="de")
    with pytest.raises(InputError, match="pictures of the captions in en"):
        attached(mono, store, ground="qaa")
    with pytest.raises(InputError, match="Training needs captions in en"):
        world.trainer(tmp_path, data={"train_dataset": {"qaa": mono["qaa"]}, "ground": "en"})
    monkeypatch.setattr(grounding, "DEFAULT_MODEL", str(siglip))
    with pytest.raises(InputError, match="knows English only"):
        attached(mono, store, ground="qaa")
