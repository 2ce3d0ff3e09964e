"""Gender accuracy (section 5.2 of the paper): the share of the reference's gendered pronouns that a translation has."""

import re

# Masculine and feminine singular pronouns. In Chinese, 他 also occurs in "other", "guitar", "vitamin" and the like.
PRONOUNS = {
    "en": (re.compile(r"\b(?:he|him|his|himself)\b"), re.compile(r"\b(?:she|hers?|herself)\b")),
    "zh": (re.compile("(?<![其吉维維犹猶排利])他(?![们們人乡鄉])"), re.compile("她(?![们們])")),
}


def count_pronouns(hypothesis: str, reference: str, lang: str) -> tuple[int, int]:
    """How many of the reference's pronouns have one of the same gender in the hypothesis, and how many there are."""
    hypothesis, reference = (
        ("".join(text.split()) if lang == "zh" else text.lower()) for text in (hypothesis, reference)
    )
    counts = [(len(gender.findall(hypothesis)), len(gender.findall(reference))) for gender in PRONOUNS[lang]]
    return sum(map(min, counts)), sum(wanted for _, wanted in counts)
