"""What a speaker's time buys: BLEU against the words on a sheet. The speaker is simulated.

It answers from parallel training text: a sentence with its translation there, and a word with the word that IBM
Model 1 most often links it to. A word that has no usual link is left empty, and still counts.

python training/speaker.py MODEL --data data/multi30k --lang ug --words 1000 3500 --dictionary en-ug.csv
"""

import argparse
import logging
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from lexicon_accuracy import LEAST_LINK, mutual_links

from hf_vpummt import InputError, Translator, VPUMMTTrainingArguments
from hf_vpummt.data.batching import Sentences
from hf_vpummt.data.corpus import read_corpus, read_parallel
from hf_vpummt.data.readers.word_list import read_word_list
from hf_vpummt.data.sheets import write_sheet
from hf_vpummt.evaluation.scores import Scorer
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.lexicon.alignment import FIRST_STEM
from hf_vpummt.teaching import teach
from hf_vpummt.teaching.asking import choose_sentences, choose_words
from hf_vpummt.text.analysis import MAX_STEMS, Analysis
from hf_vpummt.text.casing import plain
from hf_vpummt.text.words import split_words

LEAST_LINKED_SHARE = 0.4  # of a word's occurrences
SHEETS = {  # the share of the sheet that is single words, and whether `ask` chooses them
    "half-words": (0.5, True),
    "half-random-words": (0.5, False),
    "words": (1.0, True),
    "random-words": (1.0, False),
    "sentences": (0.0, True),  # what `ask` writes by default
}


class Speaker:
    """Translates from one language into the other.

    Args:
        asked, answers: Parallel text in the two.
    """

    def __init__(self, asked: Sequence[str], answers: Sequence[str]) -> None:
        self.sides = asked, answers
        self.sentences = dict(zip(asked, answers, strict=True))

    @cached_property
    def words(self) -> dict[str, str]:
        """The translation of each word that has one."""
        analyses = list(map(Analysis, self.sides))
        stems = [Sentences(np.split(each.stem_ids + FIRST_STEM, each.lengths.cumsum()[:-1])) for each in analyses]
        links = mutual_links(stems, MAX_STEMS + FIRST_STEM).numpy()
        links[:FIRST_STEM] = links[:, :FIRST_STEM] = 0
        counts: Counter[str] = Counter()
        linked: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence, translation in zip(*map(split_words, self.sides), strict=True):
            rows = [analyses[0].find(word) + FIRST_STEM for word in sentence]
            columns = [analyses[1].find(word) + FIRST_STEM for word in translation]
            for word, scores in zip(map(plain, sentence), links[np.ix_(rows, columns)], strict=True):
                counts[word] += 1
                if scores.max() > LEAST_LINK:
                    linked[word][plain(translation[scores.argmax()])] += 1
        usual = {word: found for word, found in linked.items() if found.total() >= LEAST_LINKED_SHARE * counts[word]}
        return {word: found.most_common(1)[0][0] for word, found in usual.items()}


class Study:
    """Teaches one model in several ways.

    Args:
        args: The script's options.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.start = Translator.from_pretrained(args.model)
        (other,) = set(self.start.model.config.languages) - {args.lang}
        self.languages = [args.lang, other]
        self.test = self._read(args.data / args.test_set)
        tested = {text for side in self.test for text in side}
        pairs = [
            pair for pair in zip(*self._read(args.data / "parallel/train"), strict=True) if tested.isdisjoint(pair)
        ]
        self.speaker = Speaker(*zip(*pairs, strict=True))
        captions = read_corpus(args.captions or args.data / f"{args.lang}.jsonl")["text"]
        self.captions = [caption for caption in captions if caption in self.speaker.sentences]

    def sheet(self, kind: str, size: int) -> list[tuple[str, str]]:
        """A filled sheet.

        Args:
            kind: One of `SHEETS`.
            size: How many words it asks about, in all of its rows.
        """
        share, is_chosen = SHEETS[kind]
        words = self._questions if share else []
        if not is_chosen:
            words = random.Random(self.args.seed).sample(words, len(words))
        rows = [(word, self.speaker.words.get(plain(word), "")) for word in words[: round(share * size)]]
        size -= len(rows)
        for sentence in choose_sentences(self.captions, self.args.seed) if share < 1 else []:
            size -= len(self.start.tokenizer.readings.choose(sentence, self.args.lang).words(sentence))
            if size < 0:
                break
            rows.append((sentence, self.speaker.sentences[sentence]))
        return rows

    def taught(self, rows: Iterable[Sequence[str]]) -> tuple[Translator, float]:
        """The model after a lesson, and that lesson's CPU seconds.

        Args:
            rows: Its sheet's.
        """
        started = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            sheet = Path(folder, "sheet.csv")
            write_sheet(sheet, self.languages, rows)
            arguments = VPUMMTTrainingArguments(f"{folder}/model", seed=self.args.seed, disable_tqdm=True)
            teach(self.args.model, arguments, parallel=sheet)
            return Translator.from_pretrained(arguments.output_dir), time.process_time() - started

    def bleu(self, translator: Translator) -> list[float]:
        """Into the asked language and from it, under the paper's protocol.

        Args:
            translator: Holds the model.
        """
        scores = []
        for source, target in (1, 0), (0, 1):
            outputs = [found.text for found in translator.translate(self.test[source], self.languages[source])]
            scorer = Scorer(self.languages[target], ["bleu"], "paper", resamples=0)
            scores.append(scorer.score({"row": outputs}, self.test[target])["row"]["bleu"].value)
        return scores

    def uptake(self, translator: Translator, entries: Sequence[Sequence[str]], source: int) -> str:
        """How many of the words that the model did not know are translated as taught, in a test caption.

        Each takes the place of a word that the dictionary has too, and so mostly of a noun.

        Args:
            translator: Holds the model.
            entries: Each sense, in the order of `languages`.
            source: The index there of the captions' language.
        """
        code = self.languages[source]
        senses = defaultdict(list)
        for entry in entries:
            senses[entry[source]].append(entry[1 - source].lower())
        reading = self.start.tokenizer.readings.choose("", code)
        new = [word for word in senses if not all(map(reading.knows, word.split()))]
        captions = [caption.split() for caption in self.test[source]]
        places = [(words, place) for words in captions for place, word in enumerate(words) if word in senses]
        places = [(words, place) for words, place in places if len(words[place]) > 3]
        chosen = random.Random(self.args.seed).choices(places, k=len(new))
        texts = [" ".join([*words[:at], word, *words[at + 1 :]]) for word, (words, at) in zip(new, chosen, strict=True)]
        outputs = [found.text.lower() for found in translator.translate(texts, code)]
        appear = sum(any(sense in text for sense in senses[word]) for word, text in zip(new, outputs, strict=True))
        return f"{appear / max(1, len(new)):.0%} of {len(new)}"

    @cached_property
    def _questions(self) -> list[str]:
        lang = self.start.model.config.languages.index(self.args.lang)
        return [word for word, _ in choose_words(self.start.model, self.start.tokenizer, self.captions, lang)]

    def _read(self, stem: Path) -> list[list[str]]:
        pairs = read_parallel(*(f"{stem}.{code}" for code in self.languages))
        return [list(pairs["first"]), list(pairs["second"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("model")
    add("--data", type=Path, required=True, help="a folder made by `vpummt prepare`")
    add("--lang", required=True, help="the language that is asked about")
    add("--captions", type=Path, help="to choose from (default: that language's half)")
    add("--words", type=int, nargs="*", default=[500, 1500, 3500], help="the sizes of the sheets")
    add("--sheets", nargs="+", choices=SHEETS, default=["sentences", "half-words"], help="default: %(default)s")
    add("--dictionary", type=Path, help="also teach this word list, and see how many of its new words appear")
    add("--test-set", default="val", help="such as test2016 (default: %(default)s)")
    add("--seed", type=int, default=42)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")

    study = Study(args)
    asked, other = study.languages
    before = study.bleu(study.start)
    table = [["Sheet", "Words", f"{other}-{asked}", f"{asked}-{other}", "Mean gain", "CPU seconds"]]

    def add_row(name: str, size: int, scores: list[float], seconds: float) -> None:
        gain = np.mean(scores) - np.mean(before)
        table.append([name, str(size), *(f"{score:.1f}" for score in scores), f"{gain:+.2f}", f"{seconds:.0f}"])
        print(*table[-1], file=sys.stderr)

    add_row("none", 0, before, 0)
    for kind in args.sheets:
        for size in args.words:
            translator, seconds = study.taught(study.sheet(kind, size))
            add_row(kind, size, study.bleu(translator), seconds)
    uptakes = []
    if args.dictionary:
        entries = read_word_list(args.dictionary, languages=study.languages)
        translator, seconds = study.taught(entries)
        add_row("dictionary", len(entries), study.bleu(translator), seconds)
        for source, code in enumerate(study.languages):
            uptakes.append(f"New words that appear, from {code}: {study.uptake(translator, entries, source)}")
    print(align_columns(table), *uptakes, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
