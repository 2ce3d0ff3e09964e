"""The picture dictionary: one HTML page that holds everything it shows."""

import logging
from pathlib import Path

from ..runtime.atomic import write_atomically
from ..runtime.templates import html_templates
from ..text.language_names import language_name
from ..text.languages import text_direction
from ..vision.pictures import PictureFolder
from .entries import SURE, Dictionary
from .gallery import Gallery

logger = logging.getLogger(__name__)

SUFFIXES = (".html", ".htm")
CANDIDATES = 3  # unless more are asked for
MOST_ENTRIES = 5_000
LIKELY = 0.5


def write_page(dictionary: Dictionary, path: Path, candidates: int, folder: PictureFolder) -> None:
    """Write the page.

    Args:
        dictionary: The entries.
        path: The HTML file.
        candidates: How many translations of each word.
        folder: The pictures' files.
    """
    corpora = dictionary.corpora
    entries = dictionary.entries[:MOST_ENTRIES]
    stems = []
    for entry in entries:
        stems += [
            (side, word.stem) for side, word in enumerate([entry.word, entry.candidates[0].word]) if word.stem >= 0
        ]
    gallery = Gallery(dictionary.concordances, stems, corpora.store, folder) if corpora.store else None
    if gallery and not gallery.thumbnails:
        logger.warning(f"{path}: shows no pictures, since none of their files is at hand; add --thumbnails DIR")
    template = html_templates(__package__).get_template("dictionary.html.jinja")
    page = template.render(
        codes=corpora.languages,
        names=list(map(language_name, corpora.languages)),
        directions=[text_direction("".join(each.analysis.headwords)) for each in dictionary.concordances],
        summary=corpora.summary(),
        entries=entries,
        left_out=len(dictionary.entries) - len(entries),
        sure_entries=dictionary.sure_entries(),
        candidates=candidates,
        chosen=gallery.chosen if gallery else {},
        thumbnails=gallery.thumbnails if gallery else {},
        sure=SURE,
        likely=LIKELY,
    )
    write_atomically(path, page.encode())
