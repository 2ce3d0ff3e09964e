"""Checks that translations and references belong together. sacreBLEU itself zips them and drops what is left over."""

from collections.abc import Sequence

from ...errors import InputError

References = Sequence[str | Sequence[str]]  # for each sentence, its reference or a list of them


def pair_references(hypotheses: Sequence[str], references: References) -> list[list[str]]:
    """A list of references for each hypothesis. A blank reference counts as missing where its line has others.

    Args:
        hypotheses: The translations.
        references: For each, its reference or a list of them.
    """
    if isinstance(hypotheses, str) or isinstance(references, str):
        raise InputError("translations and references must be lists of sentences; put a single sentence in a list")
    if len(hypotheses) != len(references):
        raise InputError(
            f"{len(hypotheses)} translations but {len(references)} items of references; "
            "give one item per translation: its reference, or a list of its references"
        )
    if not len(hypotheses):
        raise InputError("there are no sentences to score")
    paired = []
    for number, (hypothesis, item) in enumerate(zip(hypotheses, references, strict=True), 1):
        texts = list(item) if isinstance(item, list | tuple) else [item]
        if not texts or not all(isinstance(text, str) for text in (hypothesis, *texts)):
            raise InputError(
                f"sentence {number}: expected a string, and a string or a list of strings as its reference"
            )
        paired.append([text for text in map(str, texts) if text.strip()] or [""])
    return paired
