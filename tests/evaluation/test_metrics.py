import math
import random
from types import SimpleNamespace

import pytest
from nltk.stem.snowball import SnowballStemmer
from nltk.translate.meteor_score import meteor_score
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.lib_ter import translation_edit_rate

from hf_vpummt.errors import InputError
from hf_vpummt.evaluation.hf_metrics import TranslationMetrics
from hf_vpummt.evaluation.metrics import available_metrics, corpus_score
from hf_vpummt.evaluation.metrics.protocols import spell
from hf_vpummt.evaluation.metrics.ribes import sentence_ribes, word_order
from hf_vpummt.evaluation.metrics.ter import count_edits
from hf_vpummt.evaluation.scores import Scorer

CHINESE = ["一只黑狗在草地上奔跑。", "两个孩子在3号门前玩球"], ["一只黑色的狗在草地上跑。", "两个小孩在3号门前踢球。"]
UYGHUR = ["بىر ئىت، بىر مۈشۈك يۈگۈرۈۋاتىدۇ."], ["بىر قارا ئىت ، بىر مۈشۈك يۈگۈرۈۋاتىدۇ؟"]


@pytest.mark.parametrize("name, theirs", [("bleu", BLEU()), ("chrf", CHRF()), ("ter", TER())])
@pytest.mark.parametrize("files", [["first"], ["first", "second"]])
def test_scores_and_signatures_are_sacrebleus(corpus, name, theirs, files):
    references = [corpus[file] for file in files]
    ours = Scorer("en", [name], resamples=0).score({"x": corpus["poor"]}, list(zip(*references, strict=True)))["x"]
    assert ours[name].value == pytest.approx(theirs.corpus_score(corpus["poor"], references).score)
    assert ours[name].signature.startswith(str(theirs.get_signature()))


@pytest.mark.parametrize(
    "name, lang, texts, theirs",
    [
        ("bleu", "zh", CHINESE, BLEU(tokenize="zh")),
        ("bleu", "cmn", CHINESE, BLEU(tokenize="zh")),
        ("ter", "zh-TW", CHINESE, TER(normalized=True, asian_support=True)),
        ("bleu", "ug", UYGHUR, BLEU(tokenize="intl")),
        ("bleu", "qaa", UYGHUR, BLEU(tokenize="13a")),
    ],
)
def test_each_script_gets_its_tokeniser(name, lang, texts, theirs):
    hypotheses, references = texts
    assert corpus_score(name, *texts, lang) == pytest.approx(theirs.corpus_score(hypotheses, [references]).score)


def test_japanese_is_scored_in_mecab_words():
    pytest.importorskip("MeCab")
    hypotheses, references = ["黒い犬が公園を走っている。"], ["白い犬が公園を走っている。"]
    expected = BLEU(tokenize="ja-mecab").corpus_score(hypotheses, [references]).score
    assert corpus_score("bleu", hypotheses, references, "ja") == pytest.approx(expected)
    assert corpus_score("ter", hypotheses, references, "ja") == pytest.approx(100 / 9)


def test_japanese_without_mecab_names_the_extra(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    with pytest.raises(InputError, match=r"sacrebleu\[ja\]"):
        corpus_score("bleu", ["犬"], ["犬"], "ja")
    assert corpus_score("chrf", ["犬"], ["犬"], "ja") == 100


@pytest.mark.parametrize("longest, vocabulary, cases", [(8, 3, 400), (24, 12, 100), (70, 150, 12)])
def test_ter_edits_are_sacrebleus_on_random_sentences(longest, vocabulary, cases):
    generator = random.Random(longest)
    for _ in range(cases):
        pair = [[str(generator.randrange(vocabulary)) for _ in range(generator.randint(0, longest))] for _ in "hr"]
        assert count_edits(*spell(*pair)) == translation_edit_rate(*pair)[0], pair


def test_ter_keeps_sacrebleus_band_where_the_best_path_leaves_it():
    shared = [f"w{number}" for number in range(40)]
    pair = ["x"] * 60 + shared, shared + ["y"] * 30
    assert count_edits(*spell(*pair)) == translation_edit_rate(*pair)[0]


# The three worked examples of Isozaki et al. (2010), whose ranks count from 1.
@pytest.mark.parametrize(
    "hypothesis, reference, ranks, expected",
    [
        (
            "he read the book because he was interested in world history",
            "he was interested in world history because he read the book",
            [8, 9, 10, 11, 7, 1, 2, 3, 4, 5, 6],
            21 / 55,
        ),
        ("Bob hit John yesterday", "John hit Bob yesterday", [3, 2, 1, 4], 3 / 6),
        ("the book was read by the boy", "the boy read the book", [4, 5, 3, 1, 2], 2 / 10 * (5 / 7) ** 0.25),
    ],
)
def test_ribes_on_the_published_examples(hypothesis, reference, ranks, expected):
    assert [place + 1 for place in word_order(hypothesis.split(), reference.split())] == ranks
    assert corpus_score("ribes", [hypothesis], [reference], "en") == pytest.approx(100 * expected)


def test_ribes_penalises_brevity_and_accepts_a_single_right_word():
    assert sentence_ribes(list("ab"), list("abcd")) == pytest.approx(math.exp(1 - 4 / 2) ** 0.1)
    assert sentence_ribes(["a"], ["a"]) == 1
    assert sentence_ribes(["a"], ["a", "b"]) == 0


def test_ribes_alignment_follows_its_definition_on_repetitive_sentences():
    def starts(context, words):
        return [start for start in range(len(words)) if words[start : start + len(context)] == context]

    def place(position, hypothesis, reference):
        for width in range(len(hypothesis)):
            for start in (position, position - width):
                context = hypothesis[start : start + width + 1]
                fits = 0 <= start < len(hypothesis) - width
                if fits and len(starts(context, hypothesis)) == len(found := starts(context, reference)) == 1:
                    return [found[0] + position - start]
        return []

    generator = random.Random(0)
    for _ in range(300):
        pair = [generator.choices("abc", k=generator.randint(0, 10)) for _ in "hr"]
        assert word_order(*pair) == [found for position in range(len(pair[0])) for found in place(position, *pair)]


def test_meteor_is_nltks_without_synonyms(corpus):
    def words(text):
        return BLEU().tokenizer(text).split()

    references = list(zip(corpus["first"], corpus["second"], strict=True))
    settings = {"stemmer": SnowballStemmer("english"), "wordnet": SimpleNamespace(synsets=lambda word: [])}
    expected = [
        meteor_score(list(map(words, texts)), words(hypothesis), **settings)
        for hypothesis, texts in zip(corpus["poor"], references, strict=True)
    ]
    assert corpus_score("meteor", corpus["poor"], references, "en") == pytest.approx(100 * sum(expected) / 60)


def test_a_language_gets_only_the_metrics_that_suit_it():
    assert available_metrics("ug") == ["bleu", "chrf", "ter", "ribes"]
    with pytest.raises(InputError, match="choose from bleu, chrf, ter, ribes, gender"):
        corpus_score("meteor", ["狗"], ["狗"], "zh")


@pytest.mark.parametrize(
    "lang, hypotheses, references, expected",
    [
        ("en", ["She's with his dog", "he sits", "the shed"], ["She walks her dog", "They sit", "He is here"], 100 / 3),
        ("zh", ["她在弹吉他", "他和其他人"], ["他在弹吉他", "他和他们"], 50),
    ],
)
def test_gender_accuracy_counts_the_references_pronouns(lang, hypotheses, references, expected):
    assert corpus_score("gender", hypotheses, references, lang) == pytest.approx(expected)


def test_gender_accuracy_is_left_out_without_pronouns():
    assert "gender" not in Scorer("en").score({"x": ["he runs"]}, ["a dog runs"])["x"]
    with pytest.raises(InputError, match="no gendered pronoun"):
        Scorer("en", ["gender"]).score({"x": ["he runs"]}, ["a dog runs"])


@pytest.mark.parametrize("protocol", ["standard", "paper"])
def test_empty_output_scores_nothing(corpus, protocol):
    scores = Scorer("en", protocol=protocol, resamples=10).score({"x": [""] * 60}, corpus["first"])["x"]
    assert {name: score.value for name, score in scores.items()} == dict.fromkeys(scores, 0) | {"ter": 100}


def test_a_blank_reference_is_a_missing_one():
    score = Scorer("en", ["ter"]).score({"x": ["a b", "c d"]}, [["a x", ""], ["c d", "c e"]])["x"]["ter"]
    assert score.value == 25
    assert score.signature.startswith("nrefs:var")


@pytest.mark.parametrize(
    "hypotheses, references, complaint",
    [
        (["a", "b", "c"], [["a", "b", "c"]], "3 translations but 1"),
        ("abc", "abc", "lists of sentences"),
        (["a"], [[["a"]]], "sentence 1"),
        (["a", None], ["a", "b"], "sentence 2"),
        ([], [], "no sentences"),
    ],
)
def test_references_in_the_wrong_shape_are_refused(hypotheses, references, complaint):
    with pytest.raises(InputError, match=complaint):
        corpus_score("bleu", hypotheses, references, "en")


def test_the_evaluate_module_gathers_batches(corpus):
    hypotheses, references = corpus["close"], corpus["first"]
    module = TranslationMetrics("en", resamples=50)
    module.add(prediction=hypotheses[0], reference=references[0])
    module.add_batch(predictions=hypotheses[1:], references=[[text] for text in references[1:]])
    result = module.compute()
    assert result == module.compute(predictions=hypotheses, references=references)
    assert result["ribes"] == pytest.approx(corpus_score("ribes", hypotheses, references, "en"))
    assert result["bleu_interval"][0] < result["bleu"] < result["bleu_interval"][1]
    assert "tok:13a" in result["bleu_signature"]
    with pytest.raises(InputError, match="60 translations but 1"):
        module.compute(predictions=hypotheses, references=[references])
