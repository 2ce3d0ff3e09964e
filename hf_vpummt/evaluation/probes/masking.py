"""Hide the words that a picture could give back: colours and people."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...errors import InputError
from ...text.cleaning import clean_text
from ...text.languages import UNSPACED_SCRIPTS, parse_language
from ..evaluation_set import EvaluationSet

# Model-written lists of common caption words: stems, and the endings that they may take.
_GERMAN_ADJECTIVE = "(?:farben|farbig)?(?:e[mnrs]?)?"
_UYGHUR_NOUN = "(?:ل[اە]ر)?(?:نىڭ|نى|[غق]ا|[گك]ە|[دت]ىن|[دت][اە])?"
WORDS = {
    "colour": {
        "en": ("black white red green blue yellow orange pink purple brown grey gray tan beige golden silver", ""),
        "de": (
            "schwarz weiß weiss rot grün blau gelb orange pink rosa lila violett braun grau beige golden silbern",
            _GERMAN_ADJECTIVE,
        ),
        "ug": ("قارا ئاق قىزىل يېشىل كۆك سېرىق قىزغۇچ ھالرەڭ سۆسۈن بىنەپشە قوڭۇر كۈلرەڭ", ""),
        "zh": ("黑 白 红 绿 蓝 黄 橙 橘 粉 粉红 紫 棕 褐 灰 米 金 银", "色"),
        "ja": ("黒 白 赤 緑 青 黄色 オレンジ ピンク 紫 茶色 灰色 グレー 金色 銀色", "(?:色?い|色|(?=[のと]))"),
    },
    "person": {
        "en": (
            "man men woman women boy girl child children kid baby babies lady ladies guy person people toddler teen",
            "s?",
        ),
        "de": ("mann männer frau junge mädchen kind kinder baby dame person leute menschen kleinkind", "(?:e?[ns])?"),
        "ug": ("ئەر ئايال ئادەم كىشى بالا بالى قىز قىزچاق ئوغۇل يىگىت بوۋاي موماي بوۋاق خانىم", _UYGHUR_NOUN),
        "zh": ("男人 女人 男子 女子 男士 女士 男性 女性 妇女 男孩 女孩 孩子 小孩 儿童 婴儿 老人 人们", "们?"),
        "ja": ("男性 女性 男の子 女の子 少年 少女 子供 子ども 赤ちゃん 老人 人々 男 女", "(?:たち|達)?"),
    },
}


def builtin_pattern(kind: str, lang: str) -> re.Pattern[str]:
    """Match the words of one of our lists.

    Args:
        kind: "colour" or "person".
        lang: The source's language.
    """
    by_language = WORDS[kind]
    code, _ = parse_language(lang)
    if code not in by_language:
        raise InputError(
            f"there are {kind} words for {', '.join(by_language)} but not for {lang}; list your own with --mask-words"
        )
    stems, endings = by_language[code]
    return word_pattern(stems.split(), lang, endings)


def word_pattern(words: Iterable[str], lang: str, endings: str = "") -> re.Pattern[str]:
    """Match whole words in either case, or any occurrence in a script without spaces.

    Args:
        words: Words or phrases.
        lang: Their language.
        endings: A pattern for what may follow each.
    """
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = f"(?:{longest_first}){endings}"
    _, script = parse_language(lang)
    return re.compile(pattern if script in UNSPACED_SCRIPTS else rf"(?<!\w){pattern}(?!\w)", re.IGNORECASE)


def mask_words(data: EvaluationSet, words: re.Pattern[str], mask: str) -> EvaluationSet:
    """The lines whose source has one of the words, with a mask for each.

    Args:
        data: The test set.
        words: From `word_pattern`.
        mask: The model's mask token.
    """
    masked = [words.subn(lambda _: mask, clean_text(source)) for source in data.sources]
    changed = [line for line, (_, count) in enumerate(masked) if count]
    return replace(data, sources=[source for source, _ in masked]).select(changed)
