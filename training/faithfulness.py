"""How a model copes with text as people type it, and whether it owns up to what it loses. One language is English.

python training/faithfulness.py MODEL data/multi30k/val --parallel data/multi30k/parallel/train [--everyday PATH]
"""

import argparse
import random
from collections.abc import Sequence

import numpy as np
from lost_words import Judge, stems
from sacrebleu import BLEU, CHRF
from scipy.stats import spearmanr

from hf_vpummt import Translator
from hf_vpummt.data.readers.lines import read_lines
from hf_vpummt.text.cleaning import clean_text
from hf_vpummt.translation.translator import Translation

# A Persian keyboard for Arabic script, and Cyrillic letters inside Latin words.
LOOKALIKES = str.maketrans("\u06d5\u0643\u0649\u064aoe", "\u0647\u06a9\u06cc\u06cc\u043e\u0435")
TYPINGS = {"capitals": str.upper, "title case": str.title, "look-alikes": lambda text: text.translate(LOOKALIKES)}
NUMBER_FRAMES = [
    "A player wearing number {} runs with the ball.",
    "A man is standing next to bus {}.",
    "{} people are walking down the street.",
    "A woman holds a sign that says {}.",
]
NAME_FRAMES = [
    "{} is playing the guitar.",
    "A man walks through {} at night.",
    "A woman in a {} shirt is smiling.",
    "A dog runs next to {}.",
]
NAMES = "Zbigniew Boston Maria Toyota Okafor Heidelberg Jennifer Nakamura Paris Smith"


def read(path: str, language: str) -> list[str]:
    """The lines of one language's file.

    Args:
        path: The file, without its suffix.
        language: The suffix.
    """
    return list(map(clean_text, read_lines(f"{path}.{language}")))


def report_typing(translator: Translator, source: str, sources: list[str], references: list[str]) -> None:
    """Print BLEU for each way of typing. It ignores case, as the output takes the case of its source.

    Args:
        translator: Holds the model.
        source: The language's code.
        sources, references: The test set.
    """

    def bleu(texts: Sequence[str]) -> float:
        outputs = [found.text for found in translator.translate(texts, source)]
        return BLEU(lowercase=True).corpus_score(outputs, [references]).score

    clean = bleu(sources)
    print(f"  BLEU, ignoring case: {clean:.2f} clean")
    for name, retype in TYPINGS.items():
        typed = list(map(retype, sources))
        if sum(map(str.__ne__, typed, sources)) > len(sources) / 2:
            score = bleu(typed)
            print(f"    {score:.2f} in {name} ({score / clean:.1%})")


def report_lost_words(judge: Judge, sources: list[str], found: list[Translation], references: list[str]) -> None:
    """Print the recall and precision of `missing` and `unknown`.

    Args:
        judge: Knows which words are lost.
        sources, found, references: The test set, and its translations.
    """
    lost = named = both = unjudged = function_words = 0
    for source, translation, reference in zip(sources, found, references, strict=True):
        verdicts = judge.verdicts(source, translation.text, reference)
        suspects = set(stems(" ".join([*translation.missing, *translation.unknown])))
        lost += sum(verdicts.values())
        named += len(suspects & verdicts.keys())
        both += sum(verdicts.get(stem, False) for stem in suspects)
        unjudged += len(suspects - verdicts.keys())
        function_words += sum(map(judge.is_function_word, suspects - verdicts.keys()))
    print(f"  missing and unknown find {both / lost:.1%} of {lost:,} lost content words")
    print(f"    {both / named:.1%} of the {named:,} content words that they name and the judge can align are lost")
    print(
        f"    {both / (named + unjudged):.1%} if the other {unjudged:,}, with {function_words:,} function words, "
        "all count as wrong"
    )


def report_doubts(found: list[Translation], references: list[str]) -> None:
    """Print how doubt and confidence go with quality.

    Args:
        found, references: The test set's translations.
    """
    pairs = zip(found, references, strict=True)
    scores = np.array([CHRF().sentence_score(translation.text, [reference]).score for translation, reference in pairs])
    doubtful = np.array([translation.is_doubtful for translation in found])
    quarters = ", ".join(f"{part.mean():.1%}" for part in np.array_split(doubtful[scores.argsort()], 4))
    print(f"  doubtful: {doubtful.mean():.1%}; by quarters of chrF, from the worst: {quarters}")
    agreement = spearmanr([translation.confidence for translation in found], scores).statistic
    print(f"  Spearman's correlation of confidence and chrF: {agreement:.2f}")


def report_carrying(translator: Translator) -> None:
    """Print how many numbers and names come through.

    Args:
        translator: Holds the model.
    """
    generator = random.Random(0)
    numbers = [str(generator.randrange(10, 10 ** generator.randint(2, 4))) for _ in range(25)]
    for kind, frames, items in ("numbers", NUMBER_FRAMES, numbers), ("names", NAME_FRAMES, NAMES.split()):
        texts = [frame.format(item) for frame in frames for item in items]
        generated = translator.model.generate(**translator.processor(texts, src_lang="en").to(translator.model.device))
        ways = {
            "Translator": [found.text for found in translator.translate(texts, "en")],
            "generate": translator.processor.batch_decode(generated, skip_special_tokens=True),
        }
        for way, outputs in ways.items():
            kept = sum(output.count(item) == 1 for item, output in zip(items * len(frames), outputs, strict=True))
            print(f"{kept} of {len(texts)} {kind} come out of {way} exactly once")


def main() -> None:
    """Print every figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("test_set", help="the files' path without the language's suffix")
    parser.add_argument("--parallel", help="likewise: translations from which the judge of lost words learns")
    parser.add_argument("--everyday", help="likewise: sentences that are not captions")
    args = parser.parse_args()
    translator = Translator.from_pretrained(args.model)
    languages = translator.model.config.languages
    for source, target in languages, languages[::-1]:
        sources = read(args.test_set, source)
        references = read(args.test_set, target)
        found = list(translator.translate(sources, source, confidence=True))
        print(f"{source}-{target}: BLEU {BLEU().corpus_score([line.text for line in found], [references]).score:.2f}")
        report_typing(translator, source, sources, references)
        if args.parallel:
            sides = read(args.parallel, source) + sources, read(args.parallel, target) + references
            report_lost_words(Judge(*sides, reads_english=source == "en"), sources, found, references)
        report_doubts(found, references)
        if args.everyday:
            everyday = translator.translate(read(args.everyday, source), source, confidence=True)
            print(f"  {np.mean([line.is_doubtful for line in everyday]):.1%} of everyday sentences are doubtful")
    report_carrying(translator)


if __name__ == "__main__":
    main()
