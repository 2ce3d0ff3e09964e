import csv
import gzip
import io
import json
import unicodedata
from pathlib import Path

import datasets
import pytest
from PIL import Image

from hf_vpummt.data.corpus import read_comparable, read_corpus, read_parallel
from hf_vpummt.data.readers import arrow
from hf_vpummt.errors import InputError

ROWS = [
    ('"Stop", she said; he did.', "007.jpg"),
    ("NA", None),
    ("", "dropped.jpg"),
    ("1.50", "sub/a b.png"),
    ("Un café noir", "0012"),
    ("ئىت سالام", "ئىت.jpg"),
]
EXPECTED = [row for row in ROWS if row[0]]


def rows(corpus):
    return [tuple(row.values()) for row in corpus]


def delimited(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([("text", "image"), *rows])
    return text.getvalue()


def records(rows):
    return [{"text": text, "image": image} for text, image in rows]


def coco(rows):
    return {
        "images": [{"id": number, "file_name": image} for number, (_, image) in enumerate(rows)][::-1],
        "annotations": [{"image_id": number, "caption": text} for number, (text, _) in enumerate(rows)],
    }


FORMATS = {
    "a.en": lambda rows: "".join(f"{text}\n" for text, _ in rows),
    "a.csv": lambda rows: delimited(rows, ","),
    "semicolons.csv": lambda rows: delimited(rows, ";"),
    "a.tsv": lambda rows: delimited(rows, "\t"),
    "unquoted.tsv": lambda rows: "text\timage\n" + "".join(f"{text}\t{image or ''}\n" for text, image in rows),
    "table.txt": lambda rows: delimited(rows, ","),
    "a.jsonl": lambda rows: "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in records(rows)),
    "lines.json": lambda rows: "".join(json.dumps(row) + "\n" for row in records(rows)),
    "list.json": lambda rows: json.dumps(records(rows), indent=2),
    "coco.json": lambda rows: json.dumps(coco(rows)),
}
SAVINGS = {
    "clean": ("", str.encode),
    "windows": ("", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
    "no final newline": ("", lambda text: text.removesuffix("\n").encode()),
    "trailing blank lines": ("", lambda text: f"{text}\n\n".encode()),
    "gzipped": (".gz", lambda text: gzip.compress(text.encode())),
}


def typed_carelessly(text):
    text = unicodedata.normalize("NFD", text).replace("لا", "\ufefc").replace("ت ", "ت\u200f ")
    return text.replace("Un ", " Un\xa0").replace(" noir", "\u2028noir ")


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_format_gives_the_same_corpus(tmp_path, write, name, saving):
    suffix, save = SAVINGS[saving]
    write("a.images", "".join(f"{image or ''}\n" for _, image in ROWS))
    path = tmp_path / (name + suffix)
    path.write_bytes(save(FORMATS[name]([(typed_carelessly(text), image) for text, image in ROWS])))
    assert rows(read_corpus(path)) == EXPECTED


@pytest.mark.parametrize("name", ["a.en", "a.csv", "a.jsonl"])
def test_another_encoding_must_be_named(tmp_path, name):
    (tmp_path / name).write_bytes(FORMATS[name]([("café", None)]).encode("cp1252"))
    with pytest.raises(InputError, match=rf"{name}, line \d: .*--encoding"):
        read_corpus(tmp_path / name)
    assert rows(read_corpus(tmp_path / name, "cp1252")) == [("café", None)]


def test_data_sets_in_memory_and_on_disk(tmp_path):
    dataset = datasets.Dataset.from_list(records(ROWS)).rename_column("text", "Caption")
    dataset.to_parquet(tmp_path / "a.parquet")
    datasets.DatasetDict(train=dataset).save_to_disk(tmp_path / "saved")
    for source in (dataset, dataset.to_iterable_dataset(), tmp_path / "a.parquet", tmp_path / "saved"):
        assert rows(read_corpus(source)) == EXPECTED
    assert rows(read_corpus(dataset.select([4, 1]))) == [ROWS[4], ROWS[1]]


def test_a_data_set_repository_is_read_by_split(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    for split, part in {"train": ROWS, "test": ROWS[:1]}.items():
        datasets.Dataset.from_list(records(part)).to_parquet(tmp_path / "repository" / f"{split}.parquet")
    assert rows(read_corpus(f"hf:{tmp_path}/repository")) == EXPECTED
    assert rows(read_corpus(f"hf:{tmp_path}/repository@test")) == ROWS[:1]


def test_pictures_inside_a_data_set_become_files(tmp_path, monkeypatch):
    monkeypatch.setattr(arrow, "PICTURE_CACHE", tmp_path / "cache")
    red = Image.new("RGB", (4, 4), "red")
    dataset = datasets.Dataset.from_dict({"text": ["a", "b", "c"], "image": [red, None, red]})
    dataset.to_parquet(tmp_path / "a.parquet")
    for source in (dataset, tmp_path / "a.parquet"):
        corpus = read_corpus(source)
        first, absent, again = corpus["image"]
        assert Path(first).is_absolute() and absent is None and first == again
        assert Image.open(first).getpixel((0, 0)) == (255, 0, 0)


def test_an_image_folder_names_its_own_files(tmp_path, write):
    table = write("train/metadata.csv", "file_name,text\nsub/1.png,A dog.\n,No picture.\n")
    assert rows(read_corpus(tmp_path)) == [("A dog.", str(tmp_path / "train/sub/1.png")), ("No picture.", None)]
    assert read_corpus(table)["image"][0] == "sub/1.png"


@pytest.mark.parametrize(
    "name, content, expected",
    [
        ("a.csv", "Text\n\n Image ;ID; TEXT ;;\n;;;;\n1.jpg;1;a, b;;\n", [("a, b", "1.jpg")]),
        ("a.csv", 'text,image\n"two\nlines",1.jpg\nshort\n', [("two lines", "1.jpg"), ("short", None)]),
        ("a.tsv", 'text\timage\n"open\t1.jpg\nshut"\t2.jpg\n', [('"open', "1.jpg"), ('shut"', "2.jpg")]),
        ("a.tsv", "text\na, b\n", [("a, b", None)]),
        ("a.csv", "text,image\na,1.jpg\ntext,image\nb,2.jpg#4\n", [("a", "1.jpg"), ("b", "2.jpg")]),
        ("a.jsonl", '{"text": 1.50, "image": 12}\n\n{"text": "b"}\n', [("1.50", "12"), ("b", None)]),
        ("a.jsonl", '{"captions": ["a", "b"], "file_name": "1.jpg"}', [("a", "1.jpg"), ("b", "1.jpg")]),
        ("flickr.token", "1.jpg#0\ta\n\n1.jpg#1\tb\tc\n", [("a", "1.jpg"), ("b c", "1.jpg")]),
        ("a.txt", "text\nimage, a\n", [("text", None), ("image, a", None)]),
    ],
)
def test_untidy_tables(write, name, content, expected):
    assert rows(read_corpus(write(name, content))) == expected


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.txt", "\n \n", "holds no text"),
        ("a.csv", "", "holds no text"),
        ("a.csv", "english,photo\na,b\n", "no `text` column among .*english"),
        ("a.csv", "text,image\na, b,1.jpg\n", "line 2: 3 cells under 2"),
        ("a.jsonl", '{"english": "a"}', "no `text` column"),
        ("a.jsonl", '{"text": "a"}\n{"text": b}', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": {"en": "a"}}', "row 1: holds a dict"),
        ("a.jsonl", json.dumps({"text": "x" * 10_001}), "row 1: longer than"),
        ("a.json", '["a"]', "expected an object"),
        ("a.json", '{"images": [], "annotations": [{"image_id": 1}]}', "lacks 'caption'"),
        ("a.parquet", "text", "not a whole Parquet file"),
        ("a.xlsx", "", "not a whole workbook"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_get_one_line(write, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_corpus(write(name, content))
    assert name in str(error.value) and "\n" not in str(error.value)


def test_a_picture_list_must_match_and_can_be_given(write):
    text = write("a.en", "a\nb\n")
    write("a.images", "1.jpg\n")
    with pytest.raises(InputError, match=r"a\.en has 2 lines but .*a\.images has 1"):
        read_corpus(text)
    assert rows(read_corpus(text, image_list=write("list", "\n2.jpg\n"))) == [("a", None), ("b", "2.jpg")]


def test_parallel_rows_stay_with_their_pictures(write):
    write("a.images", "1.jpg\n2.jpg\n3.jpg\n4.jpg\n")
    pairs = read_parallel(write("a.en", "a\n\nc\nd\n\n"), write("b.de", "A\nB\n \nD"))
    assert list(pairs) == [
        {"first": "a", "second": "A", "image": "1.jpg"},
        {"first": "d", "second": "D", "image": "4.jpg"},
    ]


@pytest.mark.parametrize("second, message", [("A\n\nB\n", "has 2 lines but .* has 3"), ("a\nb\n", "the same text")])
def test_bad_parallel_files_are_refused(write, second, message):
    with pytest.raises(InputError, match=message):
        read_parallel(write("a.en", "a\nb\n"), write("a.de", second))


def test_comparable_corpora_share_one_spelling_of_each_picture(write):
    first = write("en.csv", "text,image\na,001.jpg#0\nb,002.jpg\n")
    _, second = read_comparable(first, write("de.csv", "text,image\nA,1\nC,3\nD,\n"))
    assert rows(second) == [("A", "001.jpg"), ("C", "3"), ("D", None)]
    with pytest.raises(InputError, match=r"names 2 pictures and .* 1, with none in common"):
        read_comparable(first, write("de.csv", "text,image\nC,3\n"))
