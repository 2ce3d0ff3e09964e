import json
import re
import subprocess
import sys

import numpy as np
import pytest


def test_the_demo_learns_outside_the_checkout(tmp_path):
    printed = subprocess.check_output([sys.executable, "-m", "hf_vpummt", "demo"], cwd=tmp_path, encoding="utf-8")
    scores = [float(score) for score in re.findall(r"BLEU ([\d.]+)", printed)]
    assert len(scores) == 2 and min(scores) > 85


def test_translate_gives_a_line_for_each_line(command, trained, world, write, tmp_path):
    (first, second), expected = world.captions("qaa")[:2], world.captions("en")[:2]
    source = tmp_path / "source"
    source.write_bytes(f"\ufeff{first}\r\n\r\n{second.replace(' ', chr(0x2028), 1)}".encode())
    assert command("translate", trained, source, "--to", "en").split("\n") == [expected[0], "", expected[1], ""]
    names = write("names", ["en-0.png", "", ""])
    options = "--to", "en", "--image-list", names, "--confidence"
    from_pictures = command("translate", trained, source, "--images", world.pictures, *options)
    assert from_pictures.count("\t") == 3
    assert command("translate", trained, source, "--features", world.features, *options)[:30] == from_pictures[:30]


def test_translate_reads_standard_input_and_counts_doubtful_lines(trained, world):
    lines = f"{world.captions('en')[0]}\nQuarterly budgets were postponed.\n"
    done = subprocess.run(
        [sys.executable, "-m", "hf_vpummt", "translate", trained], input=lines, encoding="utf-8", capture_output=True
    )
    assert done.stdout.splitlines()[0] == world.captions("qaa")[0]
    assert "1 of 2 lines are doubtful" in done.stderr


def test_translate_refuses_bad_input_before_any_output(refusal, command, trained, world, write, tmp_path):
    source, names = write("source", ["A ball.", "A ring."]), write("names", ["a.png", "b.png"])
    assert "no finished model" in refusal("translate", tmp_path / "typo", source)
    assert "Choose from" in refusal("translate", trained, source, "--from", "de")
    assert "line 2" in refusal("translate", trained, write("long", ["a", "a" * 10_001]))
    assert "has 2 lines" in refusal(
        "translate", trained, source, "--images", world.pictures, "--image-list", write("one", ["a"])
    )
    assert "none of the pictures" in refusal(
        "translate", trained, source, "--images", world.pictures, "--image-list", names
    )
    np.save(tmp_path / "other.npy", np.ones((2, 7), np.float32))
    assert (
        subprocess.call(
            [
                sys.executable,
                "-m",
                "hf_vpummt",
                "extract",
                tmp_path / "other.npy",
                "--image-list",
                names,
                "--out",
                tmp_path / "other",
            ]
        )
        == 0
    )
    assert "other" in refusal("translate", trained, source, "--features", tmp_path / "other", "--image-list", names)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mono en={en} --mono qaa={empty}", "empty"),
        ("--mono en={en} --mono qaa={tiny}", "only 2 different captions"),
        ("--mono en={en} --mono qaa={en}", "same text"),
        ("--mono en={en} --mono uy={qaa}", "did you mean 'ug'"),
        ("--mono en={en}", "two languages"),
        ("--mono {en}", "give the language"),
        ("--parallel en={en},qaa={tiny}", "1,000"),
        ("--comparable en={en},qaa={qaa}", "in common"),
        ("--mono en={en} --mono qaa={qaa} --recipe transformer", "needs --parallel"),
        ("--mono en={en} --mono qaa={qaa} --images {folder}", "none of"),
    ],
)
def test_train_refuses_bad_input_in_one_line(refusal, world, write, tmp_path, options, message):
    files = world.mono | {"empty": write("empty", []), "tiny": write("tiny", ["a", "b"]), "folder": tmp_path}
    words = options.format(**files).split()
    assert message in refusal("train", *words, "--backbone", world.backbone, "--out", tmp_path / "out")


def test_evaluate_probes_pictures_and_writes_a_report(command, trained, world, write, tmp_path):
    rows = [json.loads(line) for line in world.mono["qaa"].read_text(encoding="utf-8").splitlines()[:40]]
    files = ["--source", write("en", world.captions("en")), "--reference", write("qaa", world.captions("qaa"))]
    pictures = ["--images", world.pictures, "--image-list", write("names", [row["image"] for row in rows])]
    printed = command(
        "evaluate", trained, "--from=en", "--to=qaa", *files, *pictures, "--mask=colour", "--out", tmp_path
    )
    assert "shuffled" in printed and "colour words masked" in printed
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["systems"][trained.name]["bleu"]["value"] > 50
    assert "The picture did not clearly help with whole sentences" in (tmp_path / "report.html").read_text("utf-8")


def test_lexicon_replaces_a_list_only_when_told_and_its_input_never(command, refusal, world, write):
    corrected = write("words.tsv", ["mine"])
    options = "lexicon", *world.options, "--device=cpu", "--out", corrected
    assert "--overwrite" in refusal(*options)
    assert "reads that file" in refusal(*options, "--overwrite", "--word-list", corrected)
    assert corrected.read_text() == "mine\n"
    command(*options, "--overwrite")
    assert corrected.read_text().startswith("en\tqaa\tprobability")


def test_extract_refuses_a_device_that_is_not_there(refusal, world, tmp_path):
    assert "not available" in refusal("extract", world.pictures, "--out", tmp_path / "store", "--device=cuda:99")
    assert not (tmp_path / "store").exists()
