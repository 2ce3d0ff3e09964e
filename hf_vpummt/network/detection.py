"""Which language a sentence is in, from what the output layer knows of each language's tokens."""

import warnings
from typing import Any

import torch
from torch import Tensor

from ..text.token_ids import FIRST_ORDINARY
from .embeddings import VPUMMTEmbeddings

CHANCE_LEAD = 1.0  # Shared tokens, such as digits and signs, differ by this much in their bias.
WRITABLE_LEAD = 1.5  # added for a language that may write the token
PRIOR_EVIDENCE = 0.5  # for each language, so that one rare token proves little
SURE = 0.8  # From this share on, a text clearly is in that language.


@torch.no_grad()
def language_shares(embeddings: VPUMMTEmbeddings, input_ids: Tensor, attention_mask: Tensor | None) -> Tensor:
    """Each language's share of the evidence, [batch, languages].

    A token's output bias starts as half the logarithm of its count in a language, and stays close to that.
    The token is evidence for a language by as much as its bias leads there.

    Args:
        embeddings: The model's table of words.
        input_ids: [batch, length].
        attention_mask: [batch, length], or None. Special tokens never count.
    """
    bias = embeddings.output_bias[:, input_ids].float()  # [languages, batch, length]
    familiarity = (bias.clamp(min=0) + WRITABLE_LEAD) * embeddings.vocabularies[:, input_ids]
    leads = (familiarity - familiarity.amin(0) - CHANCE_LEAD).clamp(min=0)
    counted = input_ids >= FIRST_ORDINARY
    if attention_mask is not None:
        counted = counted & attention_mask.bool()
    evidence = (leads * counted).sum(2).T + PRIOR_EVIDENCE
    return evidence / evidence.sum(1, keepdim=True)


class LanguageDetectionMixin:
    """Lets a model tell its languages apart."""

    config: Any
    encoder: Any

    def language_shares(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Each language's share of the evidence in each row, [batch, languages]. With no evidence they are equal.

        Args:
            input_ids: [batch, length].
            attention_mask: [batch, length]. Padding never counts.
        """
        return language_shares(self.encoder.embeddings, input_ids, attention_mask)

    def detect_languages(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Each row's index into `config.languages`, from its own tokens. A tie goes to the first language.

        Args:
            input_ids: [batch, length].
            attention_mask: [batch, length]. Padding never counts.
        """
        return self.language_shares(input_ids, attention_mask).argmax(1)

    def contradicts_languages(
        self, input_ids: Tensor, lang_ids: Tensor, attention_mask: Tensor | None = None
    ) -> Tensor:
        """Whether each row is clearly in another language than the one named, [batch].

        Args:
            input_ids: [batch, length].
            lang_ids: [batch]: the languages named.
            attention_mask: [batch, length]. Padding never counts.
        """
        shares, detected = self.language_shares(input_ids, attention_mask).max(1)
        return (shares >= SURE) & (detected != lang_ids)

    def _warn_of_contradiction(self, input_ids: Tensor, lang_ids: Tensor, attention_mask: Tensor | None) -> None:
        rows = self.contradicts_languages(input_ids, lang_ids, attention_mask).nonzero()[:, 0].tolist()
        if rows:
            first = rows[0]
            named = self.config.languages[int(lang_ids[first])]
            found = self.config.languages[int(self.detect_languages(input_ids, attention_mask)[first])]
            others = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
            warnings.warn(
                f"The source of row {first}{others} is taken as {named}, but looks like {found}. "
                "Check the direction, or name none.",
                stacklevel=1,
            )
