"""How much the page takes at a time. It states these limits, and refuses what passes them before it translates."""

from collections.abc import Sequence

from ...data.readers.lines import MAX_LINE_CHARACTERS
from ...errors import InputError

MEGABYTE = 2**20
PICTURE_BYTES = 100 * MEGABYTE
FILE_BYTES = 5 * MEGABYTE
UNPACKED_BYTES = 50 * MEGABYTE  # of a workbook, which is a zip file
FIELD_BYTES = 20 * MEGABYTE  # of the text or the corrections in a request
LINES = 5_000
PICTURED_LINES = 20
CHARACTERS = 500_000
SHEET_ROWS = 50_000

TOO_LONG = (
    f"The page takes up to {LINES:,} lines and {CHARACTERS:,} characters at a time. "
    "Translate it in parts, or with the command vpummt translate."
)


def check_amount(texts: Sequence[str], numbers: Sequence[int], has_picture: bool) -> None:
    """Refuse too much text, or none.

    Args:
        texts: The lines, cells or subtitles.
        numbers: The line of each, for the message.
        has_picture: Whether they come with one.
    """
    filled = sum(bool(text.strip()) for text in texts)
    if not filled:
        raise InputError("There is no text to translate.")
    if len(texts) > LINES or sum(map(len, texts)) > CHARACTERS:
        raise InputError(TOO_LONG)
    if has_picture and filled > PICTURED_LINES:
        raise InputError(f"A picture goes with up to {PICTURED_LINES} lines. Remove it, or give fewer lines.")
    for number, text in zip(numbers, texts, strict=True):
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(f"Line {number} is longer than {MAX_LINE_CHARACTERS:,} characters. Break it into lines.")
