import dataclasses
import gzip
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from hf_vpummt.cli import main
from hf_vpummt.data.corpus import read_comparable, read_corpus, read_parallel
from hf_vpummt.data.public import multi30k, repositories
from hf_vpummt.data.public.repositories import Repository

PICTURES = {
    "train": [f"{number}.jpg" for number in range(100, 120)],
    "val": ["200.jpg", "201.jpg"],
    "test_2016_flickr": ["300.jpg"],
    "test_2017_mscoco": [f"COCO_val2014_{number:012}.jpg#9" for number in (1, 2)],
}


def source_lines(path):
    """Each line names its file and its picture, so that a shift would show."""
    name = path.rpartition("/")[2]
    if "Data/" in path:
        return [("1" if "valid" in path else "2") if "Index" in path else "矢印"]
    pictures = next(pictures for part, pictures in PICTURES.items() if name.startswith(part))
    return pictures if "image_splits" in path else [f" {name} {picture}" for picture in pictures]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Small copies of the pinned repositories, laid out as GitHub serves them."""
    root, copies = tmp_path_factory.mktemp("github"), {}
    for name in ("multi30k", "distant", "jaencoco"):
        pinned = Repository.pinned(name)
        folder, checksums = root / pinned.repository / pinned.commit, {}
        for path in pinned.files:
            content = "\r\n".join(source_lines(path)).encode()
            content = gzip.compress(content) if path.endswith(".gz") else content
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
            checksums[path] = hashlib.sha256(content).hexdigest()
        copies[name] = dataclasses.replace(pinned, files=checksums, folder=folder)
    return root, copies


@pytest.fixture
def prepare(sources, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    local = [f"--{name}={copy.folder}" for name, copy in sources[1].items()]
    return lambda arguments: main(["prepare", "--out=out", *local, *arguments.split()])


@pytest.fixture
def mirror(sources, tmp_path, monkeypatch):
    monkeypatch.setattr(repositories, "DOWNLOAD_CACHE", tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=sources[0])) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def captions(tmp_path):
    for language, prefix in {"en": "", "ja": "COCO_val2014_"}.items():
        images = [{"id": number, "file_name": f"{prefix}{number:012}.jpg"} for number in range(1, 9)]
        annotations = [{"image_id": i, "caption": f"{language} {i} {n}"} for n in range(3) for i in range(1, 9)]
        (tmp_path / f"{language}.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return "--captions en=en.json --captions ja=ja.json"


def pictures_of(path):
    return set(read_corpus(path)["image"])


def test_halves_are_disjoint_and_captions_keep_their_pictures(prepare, tmp_path):
    assert prepare("multi30k") == 0
    first, second = pictures_of("out/en.jsonl"), pictures_of("out/ug.jsonl")
    assert len(first) == len(second) == 10 and first | second == set(PICTURES["train"])
    assert pictures_of("out/zh.jsonl") == first == set((tmp_path / "out/half_a.txt").read_text().split())
    assert all(row["text"] == f"train.uy.gz {row['image']}" for row in read_corpus("out/ug.jsonl"))
    expected = {"first": "val.en.gz 201.jpg", "second": "val.jp.gz 201.jpg", "image": "201.jpg"}
    assert read_parallel("out/val.en", "out/val.ja")[1] == expected


def test_misaligned_uyghur_is_dropped_without_a_shift(prepare, monkeypatch):
    monkeypatch.setattr(multi30k, "_MISALIGNED_UYGHUR", range(2, 4))
    prepare("multi30k")
    pairs = read_parallel("out/parallel/train.en", "out/parallel/train.ug")
    assert pairs["image"][:2] == ["100.jpg", "103.jpg"]
    assert all(pair["second"].endswith(pair["image"]) for pair in pairs)


def test_a_given_half_and_the_pictures_at_hand(prepare, tmp_path):
    (tmp_path / "half").write_text("101.jpg\n102\n\n")
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/102.jpg").touch()
    prepare("multi30k --half-a de --half-b en --half-list half --images pictures")
    assert list(read_corpus("out/de.jsonl")["image"]) == [None, "102.jpg"]
    assert (tmp_path / "out/val.images").read_text() == "\n\n"


def test_another_split_does_not_overwrite_the_first(prepare):
    assert prepare("multi30k") == prepare("multi30k") == 0
    before = pictures_of("out/en.jsonl")
    assert prepare("multi30k --seed 1") == 1
    assert pictures_of("out/en.jsonl") == before


def test_task2_has_five_captions_a_picture_and_the_halves_of_task1(prepare):
    prepare("task2")
    prepare("multi30k --out task1")
    assert list(map(len, read_comparable("out/comparable/en.jsonl", "out/comparable/de.jsonl"))) == [100, 100]
    assert pictures_of("out/de.jsonl") == pictures_of("task1/de.jsonl")
    for name, language, source in ("de-independent", "de", "train.2.de.gz"), ("en-wordy", "en", "train.1.en.gz"):
        names = read_corpus(f"task1/{language}.jsonl")["image"]
        assert list(read_corpus(f"out/{name}.jsonl")) == [{"text": f"{source} {n}", "image": n} for n in names]


def test_the_default_halves_stay_those_behind_the_published_figures(prepare):
    prepare("multi30k")
    assert sorted(pictures_of("out/en.jsonl")) == [
        f"{n}.jpg" for n in (100, 102, 103, 109, 110, 111, 114, 116, 117, 118)
    ]


def test_comparable_captions_keep_their_pairing_where_pictures_are_missing(prepare, tmp_path):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/100.jpg").touch()
    prepare("task2 --images pictures")
    assert pictures_of("out/comparable/de.jsonl") == set(PICTURES["train"])


@pytest.mark.parametrize("option, count", [("", 20), ("--all-pairs", 80)])
def test_japanese_is_paired_with_captions_that_it_does_not_translate(prepare, monkeypatch, option, count):
    def translations(self, part, language):
        lines = {"en": "train.3.en.gz {}", "ja": "犬が, 1.5 km 走る."}
        return [lines[language].format(name) for name in self.pictures(part)]

    monkeypatch.setattr(multi30k.Multi30k, "translations", translations)
    prepare(f"multi30k-ja {option}")
    english, japanese = read_comparable("out/comparable/en.jsonl", "out/comparable/ja.jsonl")
    assert len(english) == count
    assert all(row["image"] in row["text"] and "train.3" not in row["text"] for row in english)
    assert set(japanese["text"]) == {"犬が、1.5 km走る。"}


def test_coco_halves_leave_out_ambiguous_coco(prepare, captions):
    prepare(f"coco {captions}")
    first, second = pictures_of("out/en.jsonl"), pictures_of("out/ja.jsonl")
    assert len(first) == len(second) == 3 and first | second == {f"{number:012}.jpg" for number in range(3, 9)}


@pytest.mark.parametrize("option, count", [("", 6), ("--all-pairs", 54)])
def test_coco_and_stair_pair_by_picture(prepare, captions, option, count):
    prepare(f"coco-stair {captions} {option}")
    pairs = read_parallel("out/en.jsonl", "out/ja.jsonl")
    assert len({(pair["first"], pair["second"]) for pair in pairs}) == len(pairs) == count
    assert all(pair["first"][3] == pair["second"][3] == pair["image"][11] for pair in pairs)
    (test,) = read_parallel("out/test.en", "out/test.ja")
    assert test["image"] == "COCO_val2014_000000000002.jpg" and test["image"] in test["first"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("multi30k --half-a fr", "Multi30k has no fr"),
        ("multi30k --half-a en --half-b en", "both halves"),
        ("multi30k --distant .", "takes a clone"),
        ("multi30k --images .", "none of this data set's pictures"),
        ("multi30k --half-list a.csv", "line 1: text,image is not a training picture"),
        ("task2 --half-b ug", "task2 has no ug"),
        ("coco --captions en=a.csv", "each half needs a language"),
        ("coco --captions a.csv", "give the language"),
        ("coco --captions en=a.csv --captions de=a.csv", "would share a picture"),
    ],
)
def test_bad_requests_write_nothing(prepare, tmp_path, capsys, arguments, message):
    (tmp_path / "a.csv").write_text("text,image\na,dog.jpg\nb,dog\n")
    assert prepare(arguments) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_downloads_are_cached_and_repaired(sources, mirror, tmp_path):
    repository = dataclasses.replace(sources[1]["multi30k"], folder=None, mirror=mirror)
    path = "data/task1/image_splits/val.txt"
    assert repository.lines(path) == PICTURES["val"]
    assert dataclasses.replace(repository, mirror=f"{mirror}/gone").lines(path) == PICTURES["val"]
    next((tmp_path / "cache").rglob("val.txt")).write_text("damaged")
    assert repository.lines(path) == PICTURES["val"]


@pytest.mark.parametrize("path, message", [("", "checksum is wrong"), ("/gone", "cannot be downloaded")])
def test_a_bad_download_is_refused_and_not_kept(mirror, tmp_path, capsys, path, message):
    assert main(["prepare", "multi30k", f"--mirror={mirror}{path}", f"--out={tmp_path}/out"]) == 1
    assert message in capsys.readouterr().err and not any(tmp_path.iterdir())
