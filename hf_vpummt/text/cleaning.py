"""Script normalisation, shared by the readers, the tokenizer and the metrics."""

import re
import unicodedata

# Byte-order and direction marks, soft hyphens and zero-width spaces. Joiners stay: they change spelling.
_INVISIBLE = re.compile("[\ufeff\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\u00ad]")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# U+06D5 has no presentation forms, and borrows heh's. Heh would have joined the next letter, so that shows which it is.
_UNJOINED_HEH = re.compile("[\ufee9\ufeea][\u0620-\u064a\u066e-\u06d3\ufb50-\ufbff\ufe80-\ufefc]")


def clean_text(text: str) -> str:
    """Give one spelling to text that looks the same: composed accents, plain letters and single spaces.

    Args:
        text: Any text.
    """
    if not text.isascii():
        text = _INVISIBLE.sub("", text)
        if _UNJOINED_HEH.search(text):
            text = text.replace("\ufee9", "\u06d5").replace("\ufeea", "\u06d5")
        text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())
