import json
import os
import subprocess
import sys
import unicodedata

import pytest
from sacrebleu import corpus_bleu

from hf_vpummt.evaluation.evaluation_set import name_systems


def test_json_has_the_scores_and_the_paired_test(command, write, corpus):
    close, poor, first, second = (write(name, corpus[name]) for name in ("close", "poor", "first", "second"))
    result = json.loads(command("score", close, first, second, "--lang", "en", "--compare", poor, "--json"))
    assert result["bleu"] == pytest.approx(corpus_bleu(corpus["close"], [corpus["first"], corpus["second"]]).score)
    assert {"chrf", "ter", "ribes", "meteor", "gender"} < result.keys()
    assert result["systems"]["poor"]["bleu"]["p_value"] < 0.05
    assert result["systems"]["close"]["ribes"]["signature"].startswith("nrefs:2|")


def test_the_table_shows_scores_and_signatures(command, write, corpus):
    text = command("score", write("h", corpus["poor"]), write("r", corpus["first"]), "--lang", "en")
    assert f"{corpus_bleu(corpus['poor'], [corpus['first']]).score:.2f}" in text
    assert "synonyms:no" in text


def test_windows_files_score_the_same(command, write, tmp_path, corpus):
    windows = tmp_path / "windows"
    windows.write_text("\r\n".join(corpus["first"]), encoding="utf-8-sig", newline="")
    result = json.loads(command("score", windows, write("r", corpus["first"]), "--lang", "en", "--json"))
    assert (result["chrf"], result["ter"]) == (100, 0)


def test_bad_input_is_one_line_that_says_why(refusal, write):
    two, three, long = write("two", "ab"), write("three", "abc"), write("long", ["a", "a " * 501])
    assert "two has 2 lines but" in (complaint := refusal("score", two, three, "--lang", "en"))
    assert "three has 3" in complaint
    assert "three has 3" in refusal("score", two, two, three, "--lang", "en")
    assert "did you mean 'ug'" in refusal("score", two, two, "--lang", "uy")
    assert "blank is empty" in refusal("score", two, write("blank", ["", ""]), "--lang", "en")
    assert "long, line 2: more than 500 words" in refusal("score", long, two, "--lang", "en")
    assert "--images" in refusal("score", two, two, "--lang", "en", "--image-list", two)


def test_scoring_imports_no_deep_learning_library(write, tmp_path):
    file = str(write("a", ["a dog"]))
    arguments = ["score", file, file, "--lang", "en", "--report", str(tmp_path / "report.html")]
    command = [sys.executable, "-m", "hf_vpummt", *arguments]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr.split()
    assert {"sacrebleu", "torch", "transformers", "datasets"} & set(imports) == {"sacrebleu"}


def test_systems_get_short_distinct_names():
    assert name_systems(["runs/a/out.txt", "runs/b.txt"]) == ["out.txt", "b.txt"]
    assert name_systems(["runs/a/out.txt", "runs/b/out.txt"]) == ["a/out.txt", "b/out.txt"]
    assert name_systems(["a", "a"]) == ["a", "a (2)"]


def test_a_report_replaces_a_file_only_when_told_to_and_never_an_input(command, refusal, write):
    lines = write("lines", ["a dog"])
    report = write("report.html", ["mine"])
    arguments = "score", lines, lines, "--lang", "en", "--report"
    assert "report.html: exists already" in refusal(*arguments, report)
    assert "reads that file" in refusal(*arguments, lines, "--overwrite")
    assert (report.read_text(), lines.read_text()) == ("mine\n", "a dog\n")
    command(*arguments, report, "--overwrite")
    assert "<html" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("hypothesis_end", "reference_end", "form", "encoding"),
    [("", "\n\n \n", "NFC", "utf-8"), ("\n\n\n", "\n\n", "NFC", "cp1252"), ("", "", "NFD", "utf-8")],
)
def test_how_files_were_saved_changes_no_score(hypothesis_end, reference_end, form, encoding, command, write):
    lines = ["Ein großer Hund läuft.", "Zwei Männer sitzen."]
    arguments = "score", write("h", lines), write("r", lines), "--lang", "de"
    expected = command(*arguments)
    text = "\n".join(lines)
    arguments[1].write_bytes((text + hypothesis_end).encode(encoding))
    arguments[2].write_bytes(unicodedata.normalize(form, text + reference_end).encode(encoding))
    assert command(*arguments, f"--encoding=de={encoding}") == expected
