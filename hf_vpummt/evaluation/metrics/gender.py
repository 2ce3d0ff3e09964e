"""Gender accuracy (section 5.2 of the paper): the share of the reference's gendered pronouns that a translation has."""

import re

# Masculine and feminine singular pronouns. In Chinese, 他 also occurs in "other", "guitar", "vitamin" and the like.
PRONOUNS = {
    "en": (re.compile(r"\b(?:he|him|his|himself)\b"), re.compile(r"\b(?:she|hers?|herself)\b")),
    "zh": (re.compile("(?<![其吉维維犹猶排利])他(?![们們人乡鄉])"), re.compile("她(?![们們])")),
}


def count_pronouns(hypothesis: str, reference: str, lang: str) -> tuple[int, int]:
    """How many of the reference's pronouns have one of the same gender in the hypothesis, and how many there are.

    Args:
        hypothesis: The translation.
        reference: Its reference.
        lang: One of `PRONOUNS`.
    """
    wanted = _pronouns_by_gender(reference, lang)
    found = _pronouns_by_gender(hypothesis, lang)
    return sum(map(min, found, wanted)), sum(wanted)


def _pronouns_by_gender(text: str, lang: str) -> list[int]:
    text = "".join(text.split()) if lang == "zh" else text.lower()
    return [len(gender.findall(text)) for gender in PRONOUNS[lang]]
