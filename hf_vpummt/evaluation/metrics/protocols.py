"""How text is cut into words before it is scored."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from importlib.metadata import version

from sacrebleu.metrics import BLEU

from ...errors import InputError
from ...text.languages import UNSPACED_SCRIPTS, parse_language

PROTOCOLS = ("standard", "paper")
TOKENIZERS = ("13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none")  # those of sacreBLEU that need no download

# Any other script gets `intl`: `13a` knows only ASCII punctuation, so it would leave "،" or "।" on its word.
_TOKENIZER_OF_SCRIPT = {
    **dict.fromkeys(["Latn", "Cyrl", "Grek"], "13a"),
    **dict.fromkeys(UNSPACED_SCRIPTS, "char"),
    "Hans": "zh",
    "Hant": "zh",
    "Jpan": "ja-mecab",
    "Kore": "ko-mecab",
}

Splitter = Callable[[str], str]


class Protocol:
    """The preparation that every metric shares, for one target language.

    Args:
        lang: Its code.
        name: "standard" hands sacreBLEU the text as it is. "paper" first lower-cases and tokenises, as Multi30k does.
        tokenize: A sacreBLEU tokeniser to use in place of the protocol's own.
    """

    def __init__(self, lang: str, name: str = "standard", tokenize: str | None = None) -> None:
        if name not in PROTOCOLS:
            raise InputError(f"no protocol is called {name!r}; choose from {', '.join(PROTOCOLS)}")
        if tokenize and tokenize not in TOKENIZERS:
            raise InputError(f"no tokeniser is called {tokenize!r}; choose from {', '.join(TOKENIZERS)}")
        self.name = name
        self.lang, script = parse_language(lang)
        self.tokenize = tokenize or _TOKENIZER_OF_SCRIPT.get(script, "intl")
        if name == "paper" and not tokenize:
            self.tokenize = {"13a": "moses", "intl": "moses", "zh": "jieba"}.get(self.tokenize, self.tokenize)
        self.split = cache(self._split)

    @property
    def signature(self) -> str:
        """The tokeniser's name and version."""
        _, name = self._tokenizer
        return f"tok:{name}"

    def words(self, text: str) -> list[str]:
        """Lower-cased words, which RIBES and METEOR compare under either protocol.

        Args:
            text: One sentence.
        """
        return self.split(text).lower().split()

    def _split(self, text: str) -> str:
        split, _ = self._tokenizer
        return split(text.lower() if self.name == "paper" else text.rstrip())

    @cached_property
    def _tokenizer(self) -> tuple[Splitter, str]:
        if self.tokenize == "moses":
            return _moses("en" if self.lang == "ug" else self.lang)
        if self.tokenize == "jieba":
            return _jieba()
        try:
            tokenizer = BLEU(tokenize=self.tokenize).tokenizer
        except RuntimeError:
            extra = self.tokenize.removesuffix("-mecab")
            raise InputError(
                f"the {self.tokenize} tokeniser is not installed; "
                f"run pip install 'sacrebleu[{extra}]' or score characters with --tokenize char"
            ) from None
        return tokenizer, tokenizer.signature()


def spell(hypothesis: Sequence[str], reference: Sequence[str]) -> tuple[str, str]:
    """Two sentences as strings of one character a word, so that string searches and edit distances work on words.

    Args:
        hypothesis: The translation's words.
        reference: The reference's.
    """
    words = dict.fromkeys([*hypothesis, *reference])
    letter_of = {word: chr(number) for number, word in enumerate(words)}.__getitem__
    return "".join(map(letter_of, hypothesis)), "".join(map(letter_of, reference))


def _moses(lang: str) -> tuple[Splitter, str]:
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # slower to import than a test set is to score

    normalizer = MosesPunctNormalizer(lang)
    tokenizer = MosesTokenizer(lang)

    def split(text: str) -> str:
        return tokenizer.tokenize(normalizer.normalize(text), escape=False, return_str=True)

    return split, f"sacremoses-{version('sacremoses')}-{lang}"


def _jieba() -> tuple[Splitter, str]:
    import rjieba

    def split(text: str) -> str:
        return " ".join(rjieba.cut(unicodedata.normalize("NFKC", text), hmm=False))

    return split, f"nfkc-rjieba-{version('rjieba')}-nohmm"
