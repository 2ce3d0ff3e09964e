"""Names that the model cannot translate are carried through."""

from collections.abc import Callable

from .items import Case, Sentence
from .spans import Kind, Span


def carry_names(sentence: Sentence, places: list[int], spell_name: Callable[[str], str] | None) -> None:
    """Turn foreign words and unknown capitalised ones into spans, with the capitalised words beside them.

    Args:
        sentence: It is changed in place.
        places: Those of its words among its items.
        spell_name: Gives the form in which a name is carried. Without it, only foreign words are.
    """
    items: list = sentence.items
    shows_names = sentence.case not in (Case.TITLE, Case.UPPER)

    def is_name(place: int) -> bool:
        has_capital = items[place].typed[0].isupper() and (shows_names or place == places[0])
        return items[place].is_foreign or (has_capital and spell_name is not None and not items[place].is_known)

    def may_join(place: int) -> bool:
        return shows_names and place != places[0] and items[place].has_unusual_capital

    runs: list[list[int]] = []
    for place in (place for place in places if is_name(place) or may_join(place)):
        if runs and runs[-1][-1] == place - 1:
            runs[-1].append(place)
        else:
            runs.append([place])
    for run in reversed([run for run in runs if any(map(is_name, run))]):
        words = items[run[0] : run[-1] + 1]
        name = "".join(" " * word.text.startswith(" ") + word.typed for word in words).strip()
        is_foreign = any(word.is_foreign for word in words)
        sentence.names[:0] = [word for word in words if not word.is_known]
        items[run[0] : run[-1] + 1] = [Span(Kind.WORD, spell_name(name) if spell_name and not is_foreign else name)]
