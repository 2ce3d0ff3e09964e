"""Try taught words in sentences that were not trained on. One that the model often drops becomes a fixed term."""

import random
from collections.abc import Sequence
from typing import Any

from ..text.vocabulary import COMMON_COUNT, LEARNED_COUNT
from ..text.words import TIE
from ..translation.translator import Translator
from .plan import Plan
from .senses import Sense

NEW_WORD_TRIALS = 10
RARE_WORD_TRIALS = 2
SIMILAR_PLACES = 40  # A word is tried in the place of one of so many that are most like it.


def written_senses(
    plan: Plan, translator: Translator, senses: Sequence[Sense], source: int, trial: int = 0, **options: Any
) -> set[Sense]:
    """Those whose translation appears when their word is put into a caption.

    Args:
        plan: Has the captions.
        translator: Holds the model.
        senses: What to try.
        source: The index of the words' language.
        trial: Each number gives other captions.
        options: For the search.
    """
    places = [(sides[source], link[source]) for sides, links in plan.probes[1 - source] for link in links]
    hosts = plan.words.vectors[[words[place][0] for words, place in places]]
    similarities = plan.words.vectors[[sense.source[0] for sense in senses]] @ hosts.T
    generator = random.Random(trial)
    texts = []
    for sense, nearest in zip(
        senses, similarities.topk(min(SIMILAR_PLACES, len(places))).indices.tolist(), strict=True
    ):
        words, place = places[generator.choice(nearest)]
        texts.append(plan.write([*words[:place], sense.source, *words[place + 1 :]], source))
    outputs = translator.translate(texts, plan.lesson.languages[source], check_languages=False, **options)
    stems = (plan.words.text(sense.target[:1]).replace(TIE, " ").lower() for sense in senses)
    return {
        sense for sense, stem, found in zip(senses, stems, outputs, strict=True) if stem in f" {found.text.lower()}"
    }


def fix_unsure_terms(plan: Plan, translator: Translator) -> int:
    """Have the tokenizer carry the entries that failed a trial, and return how many it now carries for this lesson.

    A term always appears, but it is not inflected and the model cannot see its meaning. So common words stay words.

    Args:
        plan: The lesson's. Its tokenizer is changed.
        translator: Holds the taught model.
    """
    count = 0
    for source, code in enumerate(plan.lesson.languages):
        seen = plan.words.counts[source].tolist()
        senses = dict.fromkeys(plan.entry_senses(source))
        rare = [sense for sense in senses if sense.is_trained and seen[sense.source[0]] < COMMON_COUNT]
        new = [sense for sense in rare if seen[sense.source[0]] <= LEARNED_COUNT]
        sure = new
        never_written = [sense for sense in rare if seen[sense.source[0]] > LEARNED_COUNT]
        for trial in range(1, NEW_WORD_TRIALS + 1):
            tried = sure + never_written if trial <= RARE_WORD_TRIALS else sure
            written = written_senses(plan, translator, tried, source, trial, num_beams=1)
            sure = [sense for sense in sure if sense in written]
            never_written = [sense for sense in never_written if sense not in written]
        failed = [sense for sense in new if sense not in sure] + never_written
        texts = (plan.words.text(sense.target).replace(TIE, " ").strip() for sense in failed)
        pieces = (plan.words.pieces[sense.source[0]] for sense in failed)
        plan.tokenizer.set_terms(code, dict(zip(pieces, texts, strict=True)))
        count += len(failed)
    return count
