"""From corpora to batches: a round draws real sentences and lets each objective make their sources."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor

from ..data.batching import Examples, Sentences, shuffled_rows
from ..data.corpora import Corpora
from ..lexicon.induction import Lexicon, induce_lexicon
from ..modeling_vpummt import VPUMMTForConditionalGeneration, VPUMMTForPreTraining
from ..network.generation import evaluating
from ..network.layers import DecoderLayer, EncoderLayer
from ..objectives.back_translation import back_translate
from ..objectives.balance import rebalanced
from ..objectives.literals import Literals
from ..objectives.losses import masked_losses, sample_vocabulary, translation_losses
from ..objectives.noise import add_noise, blur
from ..objectives.word_by_word import WordTable, share_embeddings
from ..processing_vpummt import picture_inputs
from ..runtime.randomness import uniform
from ..runtime.workers import for_both_languages
from ..text.token_ids import PAD
from ..tokenization_vpummt import VPUMMTTokenizer
from ..vision.features import Picture, stack_pictures
from .building import written_tokens
from .comparable import choose_comparable
from .recipe import Objective, Recipe, Stage

FOREIGN_SHARE = 0.02
MOST_DROPOUT = 0.3


class Curriculum:
    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        tokenizer: VPUMMTTokenizer,
        corpora: Corpora,
        recipe: Recipe,
        seed: int,
    ) -> None:
        self.model, self.tokenizer, self.corpora, self.recipe, self.seed = model, tokenizer, corpora, recipe, seed
        self.sentences = [Sentences(tokenizer.encode_all(side.texts), side.images) for side in corpora.train]
        self.mean_lengths = [float(side.lengths.float().mean()) for side in self.sentences]
        fits = [side.lengths <= model.config.max_position_embeddings for side in self.sentences]
        self.usable = [mask.nonzero()[:, 0] for mask in fits]
        self.pairs = {}  # for each kind, its pairs and their weights
        for kind, pairs in ("parallel", corpora.parallel), ("comparable", corpora.comparable):
            pairs = pairs[(fits[0][pairs[:, 0]] & fits[1][pairs[:, 1]]).numpy()]
            self.pairs[kind] = torch.from_numpy(pairs), torch.ones(len(pairs))
        self.literals: Literals | None = None
        self.drawn: Counter[str] = Counter()  # how far each objective has read
        self.word_tables: list[WordTable] = []
        self.counts = torch.stack([side.token_counts(len(tokenizer)) for side in self.sentences])
        self.bias = torch.zeros(self.counts.shape)  # on the logits of back-translation into each language
        self.pretrainer = None
        if recipe.uses("masked"):
            self.pretrainer = VPUMMTForPreTraining(model.config)
            self.pretrainer.encoder = model.encoder

    @cached_property
    def lexicon(self) -> Lexicon:
        return induce_lexicon(self.corpora)

    def prepare(self, is_new: bool) -> None:
        """Induce the lexicon if the recipe needs it, and give a new model its start."""
        embeddings = self.model.encoder.embeddings
        embeddings.vocabularies.logical_or_(written_tokens(self.tokenizer, self.sentences).to(self.model.device))
        if self.recipe.uses("word_by_word"):
            lexicon = self.lexicon
            self.word_tables = [
                WordTable(lexicon, self.tokenizer, self.sentences),
                WordTable(lexicon.flipped(), self.tokenizer, self.sentences[::-1]),
            ]
            if is_new:
                share_embeddings(embeddings.tokens.weight, self.word_tables)
            if self.recipe.literal_rate:
                self.literals = Literals(self.tokenizer, self.corpora.analyses)
                embeddings.vocabularies[:, self.literals.tokens] = True
        if self.recipe.uses("comparable"):
            self._choose_comparable()
        # How often the sampled softmax draws each token. A common word of the other language shares its
        # translation's embedding, so it is a likely mistake.
        self.rivals = self.counts + FOREIGN_SHARE * self.counts.flip(0) * embeddings.vocabularies.cpu()
        if is_new:
            embeddings.output_bias.data.copy_((self.counts + 1).log() / 2)

    def losses(self, stage: Stage, batch: Examples, lang: int) -> dict[str, Tensor]:
        """Summed over the batch's rows."""
        recipe = self.recipe
        if self.pretrainer and "masked" in stage.objectives:
            return masked_losses(self.pretrainer, batch, self.pictures(batch.images), recipe.mask_rate)
        pictures = self.picture_inputs(batch.images, noisy=True)
        samples = recipe.softmax_samples
        inclusion = sample_vocabulary(batch.targets, self.rivals[lang], samples) if samples else None
        settings = self.mean_lengths[lang], recipe.label_smoothing, inclusion
        return translation_losses(self.model, batch, lang, pictures, list(stage.objectives), *settings)

    def state_dict(self) -> dict[str, Any]:
        heads = self.pretrainer and self.pretrainer.region_heads.state_dict()
        return {"drawn": dict(self.drawn), "bias": self.bias, "region_heads": heads}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.drawn, self.bias = Counter(state["drawn"]), state["bias"]
        if self.pretrainer:
            self.pretrainer.region_heads.load_state_dict(state["region_heads"])

    def make_round(
        self, stage: Stage, steps: int, batch_size: int, rank: int = 0, ranks: int = 1
    ) -> list[list[Examples]]:
        """For each step, one batch in each language. An objective's weight sets its share of the rows."""
        self._raise_dropout()

        def make(lang: int) -> Examples:
            parts = []
            for index, (objective, weight) in enumerate(stage.objectives.items()):
                rows = self._draw(objective, lang, ranks * max(steps, round(weight * steps * batch_size)))[rank::ranks]
                parts.append(self._examples(objective, index, lang, rows))
            return Examples.join(parts)

        with evaluating(self.model):
            batches = [examples.in_batches(steps) for examples in for_both_languages(make, self.model.device)]
        # Long goes with long, so that neither language waits for the other.
        return [[own[index] for own in batches] for index in torch.randperm(steps)]

    def pictures(self, names: Sequence[str | None] | np.ndarray, noisy: bool = False) -> Picture | None:
        store = self.corpora.store
        if store is None or not self.model.config.uses_pictures:
            return None
        found = [store[name] if name else None for name in names]
        if noisy and self.recipe.picture_noise:
            found = [blur(picture, self.recipe.picture_noise) if picture else None for picture in found]
        return stack_pictures(found)

    def picture_inputs(self, names: Sequence[str | None] | np.ndarray, noisy: bool = False) -> dict[str, Tensor]:
        return {key: value.to(self.model.device) for key, value in picture_inputs(self.pictures(names, noisy)).items()}

    def back_translate(self, ids: Tensor, lang: int, images: np.ndarray, for_training: bool = False) -> Tensor:
        def pictures(rows: Tensor) -> dict[str, Tensor]:
            return self.picture_inputs(images[rows.numpy()])

        other, ratio = 1 - lang, self.mean_lengths[1 - lang] / self.mean_lengths[lang]
        if not for_training:
            return back_translate(self.model, ids, lang, pictures, ratio)
        made = back_translate(self.model, ids, lang, pictures, ratio, self.recipe.temperature, self.bias[other])
        if self.recipe.balance:
            self.bias[other] = rebalanced(self.bias[other], made, self.counts[other], ratio * int((ids != PAD).sum()))
        return made

    def _raise_dropout(self) -> None:
        """A model that has read the captions often starts to recite them in place of translating."""
        epochs = self.drawn.total() / sum(map(len, self.usable))
        rate = max(self.model.config.dropout, min(MOST_DROPOUT, self.recipe.dropout_per_epoch * epochs))
        for module in self.model.modules():
            if isinstance(module, EncoderLayer | DecoderLayer):
                module.dropout = rate

    def _choose_comparable(self) -> None:
        pairs, weights, kept = choose_comparable(
            self.corpora, lambda: self.lexicon, self.pairs["comparable"][0], self.recipe
        )
        self.pairs["comparable"] = pairs, weights
        for lang, (sentences, is_kept) in enumerate(zip(self.sentences, kept, strict=True)):
            self.usable[lang] = self.usable[lang][is_kept[self.usable[lang]]]
            self.mean_lengths[lang] = float(sentences.lengths[is_kept].float().mean())
            tokens = sentences.tokens[is_kept.repeat_interleave(sentences.lengths)]
            self.counts[lang] = tokens.bincount(minlength=self.counts.shape[1])

    def _draw(self, objective: Objective, lang: int, count: int) -> Tensor:
        pool, key = self.pairs[objective][0] if objective in self.pairs else self.usable[lang], f"{objective}/{lang}"
        seed = self.seed, get_args(Objective).index(objective), lang
        self.drawn[key] += count
        return shuffled_rows(len(pool), self.drawn[key] - count, count, seed)

    def _examples(self, objective: Objective, index: int, lang: int, drawn: Tensor) -> Examples:
        if objective in self.pairs:
            pairs, weights = (values[drawn] for values in self.pairs[objective])
            rows = pairs[:, lang]
        else:
            rows, weights = self.usable[lang][drawn], torch.ones(len(drawn))
        targets, images = self.sentences[lang].padded(rows), self.sentences[lang].images[rows.numpy()]
        dropout = 1 if objective in self.recipe.objectives_without_pictures else self.recipe.picture_dropout
        images[(uniform(rows.shape) < dropout).numpy()] = None
        match objective:
            case "masked" | "denoising":
                sources, source_lang = targets, lang
            case "word_by_word":
                sources, source_lang = self.word_tables[lang].translate(targets), 1 - lang
            case "back_translation":
                sources, source_lang = self.back_translate(targets, lang, images, for_training=True), 1 - lang
            case "parallel" | "comparable":
                sources, source_lang = self.sentences[1 - lang].padded(pairs[:, 1 - lang]), 1 - lang
        if noise := self.recipe.noise.get(objective):
            sources = add_noise(sources, noise.shuffle, noise.drop, noise.blank)
        if self.literals and source_lang != lang:
            settings = self.recipe.literal_rate, self.model.config.max_position_embeddings
            sources, targets = self.literals.insert(sources, targets, self.word_tables[lang], *settings)
        source_langs, made_by = torch.full_like(rows, source_lang), torch.full_like(rows, index)
        return Examples(sources, source_langs, targets, images, made_by, weights)
