"""What the page offers to try. A model's folder holds no caption, so none can be shown by mistake."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import yaml
from huggingface_hub import ModelCard
from transformers.utils import cached_file

from ...text.directions import other_language
from ..translator import Translator

logger = logging.getLogger(__name__)

MOST_SENTENCES = 12
COMMON_WORDS = 40  # of a language. The longest of them are offered, since the shortest are mostly grammar.
OFFERED_WORDS = 6


class Examples(NamedTuple):
    """Either sentences or words.

    Args:
        sentences: In any of the model's languages.
        words: For each language's code, some that the model knows well.
    """

    sentences: Sequence[str]
    words: dict[str, list[str]]


def choose_examples(translator: Translator, given: Sequence[str] = ()) -> Examples:
    """The given sentences, or else those that the model's card publishes, or else words of its vocabulary.

    Args:
        translator: Holds the model.
        given: The user's own.
    """
    if sentences := given or _from_card(translator.model.name_or_path):
        return Examples(sentences[:MOST_SENTENCES], {})
    languages = translator.model.config.languages
    return Examples([], {code: _known_words(translator, index) for index, code in enumerate(languages)})


def _from_card(model: str) -> list[str]:
    """Under `widget`, where the Hub too looks for a model's examples."""
    try:
        path = model and cached_file(model, "README.md", _raise_exceptions_for_missing_entries=False)
        widgets = ModelCard.load(path, ignore_metadata_errors=True).data.get("widget") if path else None
        return [str(widget["text"]) for widget in widgets or [] if "text" in widget]
    except (OSError, ValueError, TypeError, yaml.YAMLError):
        logger.warning(f"{model}: no examples could be read from README.md; give some with --examples")
        return []


def _known_words(translator: Translator, language: int) -> list[str]:
    priors = translator.one_way((other_language(language), language)).word_priors
    best = priors.topk(min(COMMON_WORDS, int(priors.isfinite().sum()))).indices.tolist()
    words = [piece.strip() for piece in translator.tokenizer.convert_ids_to_tokens(best)]
    return sorted(words, key=len, reverse=True)[:OFFERED_WORDS]
