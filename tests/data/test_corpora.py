import datasets
import pytest
import torch

from hf_vpummt.data.corpora import Corpora
from hf_vpummt.errors import InputError
from hf_vpummt.vision.features import FeatureSpec, plain_rows
from hf_vpummt.vision.store import write_store

ENGLISH = [f"a cafe {number}" for number in range(60)]
GERMAN = [f"ein Café {number}" for number in range(60)]


def pictured(heading, texts):
    return [f"text,{heading}", *(f"{text},{number}" for number, text in enumerate(texts))]


@pytest.fixture
def store(tmp_path):
    with write_store(tmp_path / "store", [FeatureSpec("global", 1, 2)]) as writer:
        for number in range(50):
            writer.add(f"{number}.jpg", "", plain_rows(torch.full((1, 2), float(number)), torch.ones(1, 4)))
    return tmp_path / "store"


def test_the_fingerprint_is_the_one_that_stored_checkpoints_have(write, store, tmp_path):
    paired = {"en": write("a.en", ENGLISH), "de": write("a.de", GERMAN)}
    corpora = Corpora(
        mono={"en": write("b.en", [f"more {text}" for text in ENGLISH]), "de": write("b.de", GERMAN[:9])},
        parallel=paired,
        comparable={
            "en": write("en.csv", pictured("image", ENGLISH)),
            "de": write("de.csv", pictured("image", GERMAN)),
        },
        validation=paired,
        word_list=write("words", ["de\ten\tprobability\tcount", "ein\ta\t0.9\t60"]),
    )
    corpora.attach_pictures(None, store, tmp_path, None)
    corpora.hold_out()
    assert corpora.fingerprint() == "ad24b063eb705069c7f1e4f9c589b551a5e31f2010facbd1ef21478118ff2036"


def test_a_language_may_have_several_files(write):
    whole = {"en": write("en", ENGLISH), "de": write("de", GERMAN)}
    parts = {
        "en": [write("1.en", ENGLISH[:9]), write("2.en", ENGLISH[9:])],
        "de": [write("1.de", GERMAN[:9]), write("2.de", GERMAN[9:])],
    }
    assert Corpora(parts).fingerprint() == Corpora(whole).fingerprint()
    assert Corpora(parallel=parts).fingerprint() == Corpora(parallel=whole).fingerprint()
    with pytest.raises(InputError, match="has 9 lines but"):
        Corpora(parallel=parts | {"de": parts["de"][::-1]})


def test_a_sheet_is_a_parallel_corpus_or_a_validation_set(write):
    files = {"en": write("en", ENGLISH), "de": write("de", GERMAN)}
    sheet = write("sheet.csv", ["en,de", "not yet,", *map(",".join, zip(ENGLISH, GERMAN, strict=True))])
    translations = [{"de": de, "en": en} for en, de in zip(ENGLISH, GERMAN, strict=True)]
    dataset = datasets.Dataset.from_dict({"translation": translations})
    expected = Corpora(parallel=files, validation=files).fingerprint()
    assert Corpora(parallel=sheet, validation=dataset).fingerprint() == expected
    assert len(Corpora(files, parallel=[sheet, datasets.DatasetDict(train=dataset)]).parallel) == 120


def test_training_and_validation_take_their_own_split(write):
    rows = [f"{en},{de},train" for en, de in zip(ENGLISH, GERMAN, strict=True)]
    sheet = write("sheet.csv", ["en,de,split", *rows, "a dog,ein Hund,dev", "a cat,eine Katze,test"])
    corpora = Corpora(parallel=sheet, validation=sheet)
    assert corpora.train[0].texts == ENGLISH
    assert corpora.validation[1].texts == ["ein Hund"]


@pytest.mark.parametrize("encoding", ["de=cp1252", "cp1252,fr=utf-8", {"de": "cp1252"}])
def test_an_encoding_may_be_for_one_language(write, tmp_path, encoding):
    french = [f"un café {number}" for number in range(60)]
    (tmp_path / "de").write_text("\n".join(GERMAN), "cp1252")
    sources = {"fr": write("fr", french), "de": tmp_path / "de"}
    assert [captions.texts for captions in Corpora(sources, encoding=encoding).train] == [french, GERMAN]
    with pytest.raises(InputError, match="--encoding names ug"):
        Corpora(sources, encoding="ug=cp1256")


def test_a_picture_column_that_was_not_recognised_is_refused(write, store, tmp_path):
    english = write("en.csv", pictured("image", ENGLISH))
    corpora = Corpora({"en": english, "de": write("de.csv", pictured("Bild", GERMAN))})
    with pytest.raises(InputError, match=r"de\.csv: .* `Bild` seems to name pictures"):
        corpora.attach_pictures(None, store, tmp_path, None)


def test_missing_pictures_are_reported(write, store, tmp_path, caplog):
    corpora = Corpora({"en": write("en.csv", pictured("image", ENGLISH)), "de": write("de", GERMAN)})
    corpora.attach_pictures(None, store, tmp_path, None)
    assert corpora.summary()["pictured_captions"] == {"en": 50, "de": 0}
    assert "lacks 10 of 60 pictures" in caplog.text
    assert "No caption in de has a picture" in caplog.text


def test_training_rows_are_not_taken_for_validation(write):
    sheet = write(
        "a.csv", ["en,de,split", *(f"{one},{other},train" for one, other in zip(ENGLISH, GERMAN, strict=True))]
    )
    with pytest.raises(InputError, match="no validation rows"):
        Corpora(parallel=sheet, validation=sheet)


def test_every_caption_of_a_picture_is_compared_though_the_first_is_repeated(write):
    def table(texts):
        rows = (f"{text} {kind},{number}.jpg" for number, text in enumerate(texts) for kind in "aaaaab")
        return ["text,image", *rows]

    corpora = Corpora(comparable={"en": write("en.csv", table(ENGLISH)), "de": write("de.csv", table(GERMAN))})
    assert {corpora.train[0].texts[row][-1] for row in corpora.comparable[:, 0]} == {"a", "b"}


def test_a_line_in_brackets_can_be_found_again(write):
    corpora = Corpora(mono={"en": write("a.en", [*ENGLISH, '["A dog."]']), "de": write("a.de", GERMAN)})
    (places,) = corpora.reader.origins.places("en", ['["A dog."]']).values()
    assert places[0].endswith("61")
