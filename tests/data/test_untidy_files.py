"""Files as people really save them give the clean result, or a message that names the cause."""

import json
from pathlib import Path

import datasets
import openpyxl
import pytest

from hf_vpummt.data.corpus import read_corpus, read_parallel
from hf_vpummt.data.readers.tables import read_table
from hf_vpummt.data.readers.word_list import read_word_list, read_word_sheet
from hf_vpummt.errors import InputError

CASES = Path(__file__).with_name("cases")
ANIMALS = [("A dog runs.", "dog.jpg"), ("A cat sleeps.", "cat.jpg")]
PAIRS = [("A dog.", "Ein Hund.", None), ("A cat.", "Eine Katze.", None)]
WORDS = [("dog", "Hund"), ("cat", "Katze")]


def rows(corpus):
    return [tuple(row.values()) for row in corpus]


@pytest.fixture
def save(tmp_path):
    """Text becomes a file, and a dictionary of worksheets a workbook."""

    def save(name, content):
        if isinstance(content, str):
            (tmp_path / name).write_text(content, "utf-8")
            return tmp_path / name
        book = openpyxl.Workbook()
        for title, cells in content.items():
            sheet = book.create_sheet(title)
            for row in cells:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "name, expected",
    [
        ("comment_column.csv", [("A dog runs.", "a.jpg"), ("A cat sleeps.", "b.jpg")]),
        ("photo_column.csv", [("A dog.", "a.jpg")]),
        ("no_header.csv", ANIMALS),
        ("no_header.txt", ANIMALS),
        ("name_space_caption.txt", ANIMALS),
        ("caption_first.txt", ANIMALS),
        ("blank_first_line.txt", [("A child .", "a.jpg"), ("people", "b.jpg")]),
        ("name_with_two_marks.txt", [("一只狗在草地上跑。", "100_0a1b2c.jpg")]),
        ("line_without_name.txt", [("A child .", "a.jpg"), ("A caption without a picture", None), ("people", "b.jpg")]),
        ("tab_in_cell.csv", [("A dog runs.", "a.jpg"), ("A cat.", "b.jpg")]),
        ("list_cell.csv", [("A dog.", "a.jpg"), ("A hound.", "a.jpg")]),
        ("karpathy.json", [("A dog.", "a.jpg")]),
        ("workbook.xls", [("بىر ئىت", "397133"), ("NA", None)]),
        ("workbook.ods", [("بىر ئىت", "397133"), ("NA", None)]),
        ("excel_unicode.txt", [("بىر ئىت, يۈگۈرىدۇ", "dog.jpg"), ("A cat.", "cat.jpg")]),
    ],
)
def test_saved_cases(name, expected):
    assert rows(read_corpus(CASES / name)) == expected


@pytest.mark.parametrize(
    "name, message",
    [
        ("two_text_columns.csv", "line 1: 2 columns are headed `text`"),
        ("unclosed_quote.csv", "line 2: a quotation mark"),
        ("rich_text.rtf", "not plain text"),
    ],
)
def test_saved_cases_that_are_ambiguous(name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_corpus(CASES / name)


def karpathy(**splits):
    images = [
        {"filename": name, "split": split, "sentences": [{"raw": text}]} for split, (text, name) in splits.items()
    ]
    return json.dumps({"images": images})


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", "Bild,text\ndog.jpg,A dog runs.\ncat.jpg,A cat sleeps.\n"),
        ("a.txt", "Bild,text\ndog.jpg,A dog runs.\ncat.jpg,A cat sleeps.\n"),
        ("a.txt", "My captions\n\nimage\tdescription\ndog.jpg\tA dog runs.\ncat.jpg\tA cat sleeps.\n"),
        ("a.csv", "image_name| comment_number| comment\ndog.jpg| 0| A dog runs.\ncat.jpg| 0| A cat sleeps.\n"),
        ("a.csv", '0;dog.jpg;4;"A dog runs."\n1;cat.jpg;4;A cat sleeps.\n'),
        ("a.csv", "A dog runs.,dog.jpg\nA cat sleeps.,cat.jpg\n"),
        ("a.csv", "sep=,\nMy captions,\ndog.jpg,A dog runs.\ncat.jpg,A cat sleeps.\n"),
        ("a.txt", "A dog runs. dog.jpg\nA cat sleeps. cat.jpg\n"),
        ("a.csv", "raw,split,filename\nA dog runs.,train,dog.jpg\nA cow.,test,cow.jpg\nA cat sleeps.,,cat.jpg\n"),
        ("a.json", karpathy(train=ANIMALS[0], val=("A cow.", "cow.jpg"), restval=ANIMALS[1])),
        ("a.json", '{"dog.jpg": ["A dog runs."], "cat.jpg": "A cat sleeps."}'),
        ("a.jsonl", '{"text": "A dog runs.", "image": "dog.jpg"}\n{"Caption": "A cat sleeps.", "img": "cat.jpg"}'),
        (
            "a.xlsx",
            {"Notes": [["by Ada"]], "Data": [["Title"], [], [None, "Text", "Foto"], *([None, *r] for r in ANIMALS)]},
        ),
        ("a.xlsx", {"Data": ANIMALS}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_layouts_give_the_same_captions(save, name, content):
    assert rows(read_corpus(save(name, content))) == ANIMALS


@pytest.mark.parametrize(
    "name, content, expected",
    [
        (
            "a.txt",
            "my dog.jpg,3,000 dogs, running\nb.jpg,A cat.\n",
            [("3,000 dogs, running", "my dog.jpg"), ("A cat.", "b.jpg")],
        ),
        ("a.txt", "a.jpg Dogs, cats; cows\n", [("Dogs, cats; cows", "a.jpg")]),
        ("a.txt", "Save it as a.jpg\n['so']\n", [("Save it as a.jpg", None), ("['so']", None)]),
        ("a.csv", "text\n['a' \"b's\"]\n[sic]\n", [("a", None), ("b's", None), ("[sic]", None)]),
        ("a.csv", 'image,text\na.jpg,"One,\ntwo, three"\n', [("One, two, three", "a.jpg")]),
        ("a.xlsx", {"Data": [["image_id", "text"], [397133, "NA"]]}, [("NA", "397133")]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_text_stays_as_it_was_written(save, name, content, expected):
    assert rows(read_corpus(save(name, content))) == expected


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", "image,english,comment\na.jpg,A dog.,blurry\n", "`english` or under `comment`"),
        ("a.csv", "left,right,text\na.jpg,b.jpg,A dog.\n", "both `left` and `right`"),
        ("a.csv", "Bild,Beschreibung\na.jpg,Ein Hund.\n", "no `text` column"),
        ("a.txt", "a.jpg\tA dog.\tEin Hund.\n", "several columns of text"),
        ("a.csv", 'text,image\n"open,1.jpg\n"a, b",2.jpg\n', "line 2: a quotation mark"),
        ("a.csv", 'id,text\n1,"A dog.\n2,A cat.\n3,A TV of 42"\n', "line 2: a quotation mark"),
        ("a.csv", 'image,text\na.jpg,A dog.\nb.jpg,"A cut', "line 3: a quotation mark"),
        ("a.txt", "{\\rtf1\\ansi A dog.}", "rich text"),
        ("a.docx", "PK", "not plain text"),
        ("a.jsonl", '{"text": "a"}\n' + "[" * 100_000, "line 2: the JSON is nested too deeply"),
        ("a.xlsx", {"One": [["text"], ["a"]], "Two": [["text"], ["b"]]}, "`One` and `Two`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_ambiguous_files_name_the_cause(save, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_corpus(save(name, content))


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", "id,en,de,note\n1,A dog.,Ein Hund.,\n2,A cow.,,later\n,,,\n3,A cat.,Eine Katze.,\n"),
        ("a.txt", "Sheet 1\nEN\tDE\nA dog.\tEin Hund.\nA cat.\tEine Katze.\n"),
        ("a.xlsx", {"Data": [["en", "de"], PAIRS[0], ["A cow."], PAIRS[1]]}),
        ("a.jsonl", "".join(json.dumps({"translation": {"en": en, "de": de}}) + "\n" for en, de, _ in PAIRS)),
        ("a.csv", "translation\n" + "".join(f"\"{{'en': '{en}', 'de': '{de}'}}\"\n" for en, de, _ in PAIRS)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_sheet_holds_both_languages(save, name, content):
    path = save(name, content)
    assert rows(read_parallel(path)) == PAIRS
    assert rows(read_parallel(path, languages=["de", "en"])) == [(de, en, None) for en, de, _ in PAIRS]
    assert rows(read_corpus(path, language="de")) == [("Ein Hund.", None), ("Eine Katze.", None)]


def test_a_data_set_holds_both_languages():
    nested = datasets.Dataset.from_list([{"id": 1, "translation": {"en": en, "de": de}} for en, de, _ in PAIRS])
    flat = datasets.Dataset.from_list([{"en": en, "de": de, "features": [0.5]} for en, de, _ in PAIRS])
    assert rows(read_parallel(nested, languages=["en", "de"])) == rows(read_parallel(flat)) == PAIRS


def test_a_sheet_must_say_which_languages_it_holds(save):
    path = save("a.csv", "en,de,fr\na,b,c\n")
    with pytest.raises(InputError, match="cannot tell the two languages"):
        read_parallel(path)
    with pytest.raises(InputError, match="no `ug` column"):
        read_parallel(path, languages=["en", "ug"])
    assert rows(read_parallel(path, path, languages=["fr", "en"])) == [("c", "a", None)]


@pytest.mark.parametrize(
    "name, content",
    [("a.csv", "Title\nid;Name\n\n7;a\n"), ("a.xlsx", {"S": [["Title"], ["id", "Name"], [], [7, "a"]]})],
)
def test_a_table_knows_where_its_cells_are(save, name, content):
    table = read_table(save(name, content), headings=["name"])
    assert table.header_line == 2
    assert list(table.lines) == [3, 4]
    assert table.rows == [["", ""], ["7", "a"]]
    assert table.column(table.find(["name"])) == ["", "a"]


def test_saved_word_lists():
    assert read_word_list(CASES / "words_with_index.csv") == read_word_list(CASES / "words_with_equals.txt") == WORDS
    phrases = [("dog", "Hund"), ("well, then", "nun"), ("hot dog", "Hotdog")]
    assert read_word_list(CASES / "words_with_phrases.csv") == [*phrases, ("bank", "Bank"), ("bank", "Ufer")]
    sheet = read_word_sheet(CASES / "words_with_phrases.csv")
    assert sheet.pairs(split_senses=False) == [*phrases, ("bank", "Bank; Ufer")]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.txt", "dog Hund\n\ncat\tKatze\n"),
        ("a.txt", "dog - Hund\ncat: Katze\n"),
        ("a.csv", "1;dog;Hund\n2;cat;Katze\n3;cow;\n"),
        ("a.csv", "word,translation\ndog,Hund\ncat,Katze\n"),
        ("a.tsv", "de\ten\tprobability\tcount\nHund\tdog\t0.9\t12\nKatze\tcat\t0.8\t9\n"),
        (
            "a.xlsx",
            {"Words": [["Mine"], ["note", "de", "en"], ["pet", "Hund", "dog"], [None, "Kuh"], [None, "Katze", "cat"]]},
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_word_lists_give_the_same_entries(save, name, content):
    assert read_word_list(save(name, content), languages=["en", "de"]) == WORDS


@pytest.mark.parametrize("content", ["dog Hund\nhot dog Hotdog\n", "dog,Hund\nwell, then,nun\ncat,Katze\n"])
def test_a_phrase_is_not_cut_into_an_entry(save, content):
    with pytest.raises(InputError, match="line 2"):
        read_word_list(save("a.txt", content))


def test_the_example_in_the_docs_runs(save, tmp_path, monkeypatch):
    save("en.csv", "text,image\nA dog.,dog.jpg\n")
    save("train.en", "A dog.\n")
    save("train.ug", "ئىت\n")
    save("sheet.xlsx", {"Data": [["ug", "en"], ["مۈشۈك", "A cat."]]})
    for language in ("en", "de"):
        save(f"{language}.jsonl", json.dumps({"text": language, "image": "dog.jpg"}))
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    names = {}
    exec(page.partition("```python")[2].partition("```")[0], names)
    assert rows(names["pairs"]) == [("A cat.", "مۈشۈك", None)]
