"""sacreBLEU's TER with its inner edit distance in compiled code. The scores are the same."""

from typing import Any

from rapidfuzz.distance.Levenshtein import distance
from sacrebleu.metrics import TER, lib_ter

from .protocols import spell


class FastTER(TER):
    """Takes the arguments of sacreBLEU's `TER`."""

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict) -> list[float]:
        references = ref_kwargs["ref_words"]
        edits = min(count_edits(*spell(hypothesis.split(), reference)) for reference in references)
        return [edits, sum(map(len, references)) / len(references)]


def count_edits(hypothesis: Any, reference: Any) -> int:
    """Take sacreBLEU's best shift while one helps, then add the edit distance.

    Args:
        hypothesis: From `spell`. sacreBLEU's functions slice such a string as they would a list of words.
        reference: Likewise.
    """
    if not reference:
        return len(hypothesis)
    beam_search = lib_ter.BeamEditDistance(reference)

    def edit_distance(words: Any) -> tuple[int, str]:
        edits = distance(words, reference)
        # sacreBLEU searches a band around the diagonal. A cheap path cannot leave it, but a dear one may.
        if min(edits, len(reference)) >= lib_ter._BEAM_WIDTH - 1:
            return beam_search(words)
        return edits, _trace(words, reference, edits) if words is hypothesis else ""

    shifts = 0
    tried = 0
    while True:
        gain, shifted, tried = lib_ter._shift(hypothesis, reference, edit_distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + edit_distance(hypothesis)[0]
        hypothesis = shifted
        shifts += 1


def _trace(hypothesis: str, reference: str, edits: int) -> str:
    """The edits in sacreBLEU's notation, with its ties: substitution first, then deletion, then insertion."""
    trace = ""
    while hypothesis and reference:
        if hypothesis[-1] == reference[-1]:
            step = " "
        elif distance(hypothesis[:-1], reference[:-1]) < edits:
            step = "s"
        elif distance(hypothesis[:-1], reference) < edits:
            step = "d"
        else:
            step = "i"
        if step != "i":
            hypothesis = hypothesis[:-1]
        if step != "d":
            reference = reference[:-1]
        edits -= step != " "
        trace = step + trace
    return "d" * len(hypothesis) + "i" * len(reference) + trace
