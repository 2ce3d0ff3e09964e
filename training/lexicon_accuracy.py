"""How often a stem's best match in the induced lexicon is right, as judged by parallel text that it never saw.

python training/lexicon_accuracy.py en ug --data data/multi30k --features features
"""

import argparse
from pathlib import Path

import numpy as np
from torch import Tensor

from hf_vpummt.data.batching import Sentences
from hf_vpummt.data.corpora import Corpora
from hf_vpummt.data.corpus import read_parallel
from hf_vpummt.lexicon.alignment import FIRST_STEM, translation_table
from hf_vpummt.lexicon.induction import Lexicon, induce_lexicon
from hf_vpummt.text.words import split_words
from hf_vpummt.vision.store import FeatureStore

BANDS = (0, 300), (300, 1000), (1000, 2000)  # by rank
LEAST_LINK = 0.08


def right_matches(lexicon: Lexicon, translations: list[list[str]]) -> Tensor:
    """[first stems, second stems]: whether IBM Model 1 links them, by the geometric mean of its two directions.

    Args:
        lexicon: Gives the stems.
        translations: Each language's side of a parallel corpus.
    """
    sides = []
    for analysis, texts in zip((lexicon.first, lexicon.second), translations, strict=True):
        sides.append(Sentences([[analysis.find(word) + FIRST_STEM for word in words] for words in split_words(texts)]))
    pairs = np.arange(len(sides[0])).repeat(2).reshape(-1, 2)
    size = max(lexicon.scores.shape) + FIRST_STEM
    links = (translation_table(sides, pairs, size) * translation_table(sides[::-1], pairs, size).T).sqrt()
    return links[FIRST_STEM:, FIRST_STEM:] > LEAST_LINK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs=2, help="the second one's stems are judged")
    parser.add_argument("--data", type=Path, required=True, help="a folder made by `vpummt prepare`")
    parser.add_argument("--features", help="the pictures' store; without it, the lexicon has the text alone")
    parser.add_argument("--ground", metavar="LANG", help="as for `vpummt train`; the store must then be SigLIP's")
    args = parser.parse_args()

    corpora = Corpora({code: args.data / f"{code}.jsonl" for code in args.languages}, ground=args.ground)
    if args.features:
        corpora.attach_pictures(None, FeatureStore(args.features), args.data, None)
    lexicon = induce_lexicon(corpora)
    pairs = read_parallel(*(args.data / f"parallel/train.{code}" for code in args.languages))
    is_right = right_matches(lexicon, [list(pairs["first"]), list(pairs["second"])])
    found = is_right.gather(0, lexicon.scores.argmax(0, keepdim=True))[0].float()
    for start, end in BANDS:
        print(f"stems {start + 1:,} to {end:,}: {found[start:end].mean():.2f}")


if __name__ == "__main__":
    main()
