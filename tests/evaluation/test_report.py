import json
import math
import re
from html.parser import HTMLParser

import pytest
from PIL import Image
from sacrebleu import corpus_bleu, sentence_bleu, sentence_chrf, sentence_ter

from hf_vpummt.evaluation.evaluation_set import EvaluationSet
from hf_vpummt.evaluation.metrics.protocols import Protocol
from hf_vpummt.evaluation.probes.findings import LostWords, ModelFindings, Probe, Supply, Verdict, WordRecovery
from hf_vpummt.evaluation.report.buckets import bucket_systems
from hf_vpummt.evaluation.report.charts import Axis, bucket_charts, training_curves
from hf_vpummt.evaluation.report.page import write_report
from hf_vpummt.evaluation.report.results import Results
from hf_vpummt.evaluation.scores import Scorer
from hf_vpummt.translation.picture_use import SuppliedWord


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts[text] = self.tags[-1][1] if self.tags else {}


def test_the_report_holds_its_pictures_and_sets_each_script_its_own_way(command, write, tmp_path):
    Image.new("RGB", (900, 600), "red").save(tmp_path / "dog.png")
    uyghur = write("ug", ["بىر مۈشۈك", "BMW ماشىنىسى تۇرىدۇ"])
    pictures = ("--images", tmp_path, "--image-list", write("list", ["", "dog.png"]))
    report = ("--source", write("en", ["A cat", "A BMW"]), "--report", tmp_path / "r.html", "--examples", 1)
    command("score", uyghur, uyghur, "--lang", "ug", *pictures, *report)
    page = Page(tmp_path / "r.html")
    assert page.texts["BMW ماشىنىسى تۇرىدۇ"] == {"dir": "rtl", "lang": "ug"}
    assert page.texts["A BMW"]["dir"] == "ltr"
    assert "A cat" not in page.texts
    links = [value for _, attributes in page.tags for name, value in attributes.items() if name in ("src", "href")]
    assert [link[:23] for link in links] == ["data:image/jpeg;base64,"]


def test_users_text_stays_text(tmp_path):
    text = "</td></title></script><blink a='\">{{ 1 }}&amp;"
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    supply = Supply(text, text, [SuppliedWord(text, 0.9, [0.5, 0, 1, 0.25])])
    log = [{"step": step, "stage": text, text: step} for step in (1, 2)]
    model = ModelFindings([text], supplied={0: supply}, training_log=log, lost_words=[LostWords([text], [text])])
    scorer, systems = Scorer("en", resamples=5), {text: [text]}
    model.verdict = Verdict(text)
    model.probes = {
        "recovered": Probe(text, 1, scorer.score(systems, [text]), [WordRecovery(text, text, 1, {text: 1})])
    }
    data = EvaluationSet([text], [[text]], [text])
    results = Results(data, scorer.protocol, systems, scorer.score(systems, [text]), {text: model})
    write_report(results, tmp_path / "r.html", {text: tmp_path / "a.png"}, 1)
    page = Page(tmp_path / "r.html")
    assert text in page.texts
    assert "blink" not in dict(page.tags)
    assert dict(page.tags)["img"]["alt"] == text
    (frame,) = (attributes["style"] for tag, attributes in page.tags if tag == "div" and "style" in attributes)
    assert frame.split() == ["inset:", "0.0%", "0.0%", "75.0%", "50.0%"]


def test_buckets_agree_with_sacrebleu(corpus):
    pairs = list(zip(corpus["close"], corpus["first"], strict=True))
    protocol = Protocol("en")
    buckets = bucket_systems({"x": corpus["close"]}, [[text] for text in corpus["first"]], protocol)
    tens = [min(9, round(sentence_bleu(hypothesis, [reference]).score, 6) // 10) for hypothesis, reference in pairs]
    assert buckets["sentence_bleu"].values["x"] == [tens.count(ten) for ten in range(10)]
    hypotheses, references = zip(*(pair for pair in pairs if 10 <= len(protocol.words(pair[1])) < 15), strict=True)
    by_length = dict(zip(buckets["length"].labels, buckets["length"].values["x"], strict=True))
    assert by_length[f"10…14 (n={len(references)})"] == pytest.approx(corpus_bleu(hypotheses, [references]).score)


def test_length_gaps_fall_under_their_labels():
    gaps = bucket_systems({"x": ["a", "a b c", "a b c d e f"]}, [["a b c"]] * 3, Protocol("en"))["length_gap"]
    assert [label for label, count in zip(gaps.labels, gaps.values["x"], strict=True) if count] == ["-2…-1", "0", "3…5"]


def test_each_logged_number_that_changes_gets_a_curve():
    log = [
        {"step": 10, "minutes": 1, "stage": "a", "loss": 4.0, "flat": 0.004, "zero": 0, "eval_round_trip": 5},
        {"step": 20, "minutes": 2, "stage": "a", "loss": math.nan, "flat": 0.0040000001, "eval_round_trip": 7},
        {"step": 30, "minutes": 3, "stage": "b", "loss": 2.0, "one dot": 3, "zero": 0},
    ]
    loss, round_trip = training_curves({"x": log})
    (x1, y1), (x2, y2) = loss.lines["x"]
    assert x1 < x2 and y1 < y2  # A falling loss goes down the page.
    assert loss.marks == [(x1, "x: a"), (x2, "x: b")]
    assert round_trip.title == "eval_round_trip"
    assert not training_curves({"x": log[:1], "y": log[2:]})


def test_one_bar_is_no_chart():
    buckets = bucket_systems({"x": ["a b", "a c"]}, [["a b"]] * 2, Protocol("en"))
    assert [chart.title for chart in bucket_charts([buckets["length"], buckets["sentence_bleu"]])] == [
        "Sentences by their BLEU"
    ]


def test_the_json_has_each_sentences_scores(command, write, corpus):
    files = write("close", corpus["close"]), write("first", corpus["first"])
    rows = json.loads(command("score", *files, "--lang=en", "--resamples=0", "--json"))["sentences"]["close"]
    assert [row["line"] for row in rows] == list(range(1, 61))
    for row, hypothesis, reference in zip(rows, corpus["close"], corpus["first"], strict=True):
        for metric, score in ("bleu", sentence_bleu), ("chrf", sentence_chrf), ("ter", sentence_ter):
            assert row[metric] == pytest.approx(score(hypothesis, [reference]).score)
        assert (row["gender"] is None) == {"he", "she", "his", "her"}.isdisjoint(reference.split())


def test_the_worst_are_those_of_the_whole_set(command, write, tmp_path):
    references = ["A dog runs."] * 150 + ["", "Two zebras graze.", "A red dog runs."]
    outputs = ["A dog runs."] * 150 + ["No reference.", "Two fish.", "A dog runs."]
    report = "--report", tmp_path / "r.html", "--metrics=bleu", "--resamples=0"
    command("score", write("out.txt", outputs), write("gold.txt", references), "--lang=en", *report)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    worst = page[page.index("<details") : page.index("</details>")]
    assert re.findall(r"Line (\d+)", worst) == ["152", "153"]
    assert re.findall("<mark><bdi>(.*?)<", worst) == ["zebras", "graze", "red"]
    assert {"Translations into English (en)", "out.txt", "gold.txt"} <= Page(tmp_path / "r.html").texts.keys()
    assert str(tmp_path) not in page


@pytest.mark.parametrize("values", [[0], [3, 3], [-2.5, 0.1], [1e-5, 3e-4], [0, 12345]])
def test_an_axis_spans_its_values(values):
    axis = Axis(values, 0, 100)
    assert all(0 <= axis.place(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks()) <= 7
