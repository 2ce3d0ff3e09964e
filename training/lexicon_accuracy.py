"""How often a stem's best match in the induced lexicon is right, as judged by parallel text that it never saw.

python training/lexicon_accuracy.py en ug --data data/multi30k --features features
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hf_vpummt.data.batching import Sentences
from hf_vpummt.data.corpora import Corpora
from hf_vpummt.data.corpus import read_parallel
from hf_vpummt.lexicon.alignment import FIRST_STEM, translation_table
from hf_vpummt.lexicon.induction import Lexicon, induce_lexicon
from hf_vpummt.text.analysis import Analysis
from hf_vpummt.text.words import split_words
from hf_vpummt.vision.store import FeatureStore

BANDS = (0, 300), (300, 1000), (1000, 2000)  # by rank
LEAST_LINK = 0.08


def mutual_links(sides: list[Sentences], size: int) -> Tensor:
    """[size, size]: how strongly IBM Model 1 links two stems, by the geometric mean of its two directions.

    Args:
        sides: The stems of each side of a parallel corpus, counted from `FIRST_STEM`.
        size: More than any of them.
    """
    pairs = np.arange(len(sides[0])).repeat(2).reshape(-1, 2)
    return (translation_table(sides, pairs, size) * translation_table(sides[::-1], pairs, size).T).sqrt()


def right_matches(lexicon: Lexicon, translations: list[list[str]]) -> Tensor:
    """[first stems, second stems]: whether IBM Model 1 links them.

    Args:
        lexicon: Gives the stems.
        translations: Each language's side of a parallel corpus.
    """
    sides = []
    for analysis, texts in zip((lexicon.first, lexicon.second), translations, strict=True):
        sides.append(Sentences([[analysis.find(word) + FIRST_STEM for word in words] for words in split_words(texts)]))
    links = mutual_links(sides, max(lexicon.scores.shape) + FIRST_STEM)
    return links[FIRST_STEM:, FIRST_STEM:] > LEAST_LINK


def right_listed_words(lexicon: Lexicon, translations: list[list[str]]) -> Tensor:
    """[captioned stems]: whether each one's best word is right. Any form of a right stem is.

    Args:
        lexicon: Made from one language's captions.
        translations: The grounded language's side of a parallel corpus, and the captioned one's.
    """
    judge = Analysis(translations[0])
    is_right = right_matches(Lexicon(judge, lexicon.first, torch.zeros(len(judge), len(lexicon.first))), translations)
    best = torch.tensor([judge.find(lexicon.second.stems[word]) for word in lexicon.scores.argmax(1)])
    return is_right[best, torch.arange(len(best))] & (best >= 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs=2, help="the second one's stems are judged")
    parser.add_argument("--data", type=Path, required=True, help="a folder made by `vpummt prepare`")
    parser.add_argument("--captions", type=Path, help="the second one's, in place of its half")
    parser.add_argument("--features", help="the pictures' store; without it, the lexicon has the text alone")
    parser.add_argument("--ground", metavar="LANG", help="as for `vpummt train`; the store must then be SigLIP's")
    parser.add_argument("--alone", action="store_true", help="with --ground: use only the second one's captions")
    args = parser.parse_args()

    captioned = args.languages[1:] if args.alone else args.languages
    mono = {code: args.data / f"{code}.jsonl" for code in captioned}
    if args.captions:
        mono[args.languages[1]] = args.captions
    corpora = Corpora(mono, ground=args.ground)
    if args.features:
        corpora.attach_pictures(None, FeatureStore(args.features), args.data, None)
    lexicon = induce_lexicon(corpora)
    pairs = read_parallel(*(args.data / f"parallel/train.{code}" for code in args.languages))
    translations = [list(pairs["first"]), list(pairs["second"])]
    if args.alone:
        found = right_listed_words(lexicon, translations).float()
    else:
        found = right_matches(lexicon, translations).gather(0, lexicon.scores.argmax(0, keepdim=True))[0].float()
    for start, end in BANDS:
        print(f"stems {start + 1:,} to {end:,}: {found[start:end].mean():.2f}")


if __name__ == "__main__":
    main()
