"""The words of a language that some pictures could show, for when there are no captions to take words from."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..text.languages import parse_language
from ..vision.text_tower import TextTower
from .meanings import regression, whitened

CONSIDERED_WORDS = 25_000
CHOSEN_WORDS = 6000
COMMONEST_WORDS = 1500  # Always chosen: numbers and the like are needed, though no picture stands out for them.
SAMPLED_WORDS = 400
ROUND = 1000  # words
BEST_PICTURES = 50
RARITY_WEIGHT = 1.6
RIDGE = 3.0


def common_words(language: str) -> list[str]:
    """A language's commonest words in general text, the commonest first. Only some forty languages have any.

    Args:
        language: Its code.
    """
    import wordfreq  # Only grounded runs need it.

    code = parse_language(language)[0]
    if code not in wordfreq.available_languages():  # It would fall back on a related language.
        return []
    return [word for word in wordfreq.top_n_list(code, CONSIDERED_WORDS) if word.isalpha()]


def picturable_words(words: list[str], pictures: Tensor, tower: TextTower) -> list[str]:
    """Those of `words` that match some pictures best, in their order.

    To embed them all would be slow. So those embedded so far show, by their tokens, which are worth the next round.

    Args:
        words: The commonest first.
        pictures: [pictures, dim], whitened.
        tower: Embeds words beside those pictures.
    """
    if len(words) <= CHOSEN_WORDS:
        return words
    tokens = tower.token_vectors(words)
    tokens = normalize(tokens - tokens.mean(0))
    rarity = torch.arange(1, len(words) + 1).log()
    is_chosen = torch.zeros(len(words), dtype=torch.bool)
    is_chosen[:COMMONEST_WORDS] = True
    is_chosen[:: len(words) // SAMPLED_WORDS] = True
    while (room := CHOSEN_WORDS - int(is_chosen.sum())) > 0:
        vectors = tower.word_vectors([words[row] for row in is_chosen.nonzero()[:, 0]])
        matches = whitened(vectors) @ pictures.T
        fit = matches.topk(min(BEST_PICTURES, len(pictures))).values.mean(1)
        promise = tokens @ regression(tokens[is_chosen], (fit - fit.mean())[:, None], RIDGE)[:, 0]
        priority = promise / promise.std().clamp(min=1e-9) - RARITY_WEIGHT * rarity
        is_chosen[priority.masked_fill(is_chosen, -torch.inf).topk(min(ROUND, room)).indices] = True
    return [words[row] for row in is_chosen.nonzero()[:, 0]]
