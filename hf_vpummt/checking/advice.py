"""What is wrong with the data and what would help, in plain words."""

from collections.abc import Iterator

from ..text.language_names import language_name, usual_script
from . import outlook as measured
from .census import Census, LanguageCensus

MANY_STRAYS = 0.01  # of the captions
MANY_DUPLICATES = 0.1
MANY_SHARED_PICTURES = 0.05


def problems(census: Census) -> Iterator[str]:
    """What looks like a mistake in the files.

    Args:
        census: The user's data.
    """
    for side in census.languages:
        name = language_name(side.language)
        script = next(iter(side.scripts), None)
        usual = usual_script(side.language)
        if script and usual and script != usual:
            yield (
                f"The {name} captions are in {script} script, but {name} is usually written in {usual}. "
                "Check that each file has the right language code."
            )
        if count := len(side.wrong_language):
            lines = "1 line seems" if count == 1 else f"{count:,} lines seem"
            yield f"{lines} not to be in {name}, such as {side.wrong_language[0].place}."
        if side.duplicates > MANY_DUPLICATES * side.captions:
            yield f"{side.duplicates:,} of the {side.captions:,} {name} captions are repeats, which add no words."
        if side.missing_pictures:
            yield f"Pictures that the {name} captions name, but that are not at hand: {side.missing_pictures:,}."


def advice(census: Census) -> Iterator[str]:
    """What would help, with what is cheap or does most first.

    Args:
        census: The user's data.
    """
    for side in census.languages:
        if len(side.wrong_language) >= MANY_STRAYS * side.captions:
            yield f"Remove the lines that are not in {language_name(side.language)}: the model would learn from them."
    smaller = census.by_size[0]
    is_paired = census.comparable_pairs or census.parallel_pairs >= census.shared_pictures
    if census.shared_pictures >= MANY_SHARED_PICTURES * smaller.usable and not is_paired:
        yield (
            f"Give the files as --comparable: {census.shared_pictures:,} pictures have captions in both languages, "
            "and --mono does not use that. If the captions translate each other line by line, give them as --parallel."
        )
    is_supervised = census.parallel_pairs >= smaller.usable / 2
    if measured.lacks_pictures(census) and not is_supervised:
        yield _picture_advice(min(census.languages, key=lambda side: side.pictured_share))
    if smaller.usable < measured.NEARLY * measured.FULL.size:
        yield _size_advice(*census.by_size)
    if census.parallel_pairs < measured.SOME_PAIRS.size:
        yield (
            f"Have a speaker translate about {measured.SOME_PAIRS.size} captions, and give them as --parallel. "
            f"BLEU was {measured.NO_PAIRS}, and {measured.SOME_PAIRS}."
        )
    elif census.parallel_pairs < measured.NEARLY * measured.ALL_PAIRS.size:
        yield f"Have more captions translated. BLEU was {measured.ALL_PAIRS}."


def _picture_advice(side: LanguageCensus) -> str:
    gain = f"BLEU was {measured.NO_PICTURES}, and {measured.WITH_PICTURES}."
    if side.missing_pictures > side.pictures:
        return f"Give the pictures that the captions name, with --images DIR or --features DIR. {gain}"
    return f"Add pictures to the {language_name(side.language)} captions: they link the two languages. {gain}"


def _size_advice(smaller: LanguageCensus, larger: LanguageCensus) -> str:
    if larger.usable >= measured.NEARLY * measured.FULL.size:
        languages = language_name(smaller.language)
        before = measured.UNEQUAL
    else:
        languages = "both languages"
        before = measured.SMALL if smaller.usable < measured.MEDIUM.size else measured.MEDIUM
    return f"Collect more captions in {languages}; not all need a picture. BLEU was {before}, and {measured.FULL}."
