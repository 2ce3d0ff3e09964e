"""From a lesson to what the trainer needs: a model that is ready for it, stages, objectives and weights to train."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..data.batching import Sentences
from ..errors import InputError
from ..hub.ancestry import ancestors_of
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..text.vocabulary import COMMON_COUNT
from ..tokenization_vpummt import VPUMMTTokenizer
from ..trainer.recipe_files import read_yaml
from .lesson import ENOUGH_SENTENCES, Lesson
from .objectives import NewCaptions, Practice
from .rehearsal import invent_frames
from .senses import SURE_COSINE, SUREST_COUNT, Sense, Verdict, choose_senses, redirect
from .substitution import Substitution
from .vocabulary import grow_model, grow_tokenizer
from .words import Words, linked_words

RECIPE = Path(__file__).with_name("recipe.yaml")
INVENTED = 2500  # captions of each language
PROBES = 300  # of those, which are not trained on

# How far a word's reading is moved at once: for an entry, and for a link, of which about 70% are right.
ENTRY_STRENGTH = 0.8
LINK_STRENGTH = 0.6
WORD_RATE = 0.5
SENTENCE_RATE = 0.4
WORD_STEPS = range(60, 160)
STEPS_FOR_A_WORD = 0.25
SENTENCE_STEPS = range(10, 400)
STEPS_FOR_A_SENTENCE = 0.27
CAPTION_STEPS = range(5, 50)
STEPS_FOR_A_CAPTION = 0.03


class Part(NamedTuple):
    """How one stage learns.

    Args:
        steps: Its length.
        objective: Builds its objective.
        trains_layers: Whether it trains the layers.
        rereads_all: Whether it trains every word's offset, or only those of the taught words.
    """

    steps: int
    objective: Any
    trains_layers: bool = False
    rereads_all: bool = False


class Plan:
    """Grows the model and its tokenizer, and redirects the taught words. Both are changed in place.

    Args:
        model: A trained one.
        tokenizer: Its tokenizer.
        lesson: What to teach.
        precision: That in which the model invents captions.

    Attributes:
        ancestors: For the card, as they were before the model grew.
        entries: For each of the lesson's entries, its tokens in each language.
        senses: For translation into each language, what each taught stem is to become.
        probes: For translation into each language, invented sentences that no stage trains on.
        parts: By the names of the recipe's stages, those that have something to learn from.
        is_new: [vocabulary]: the tokens that were added.
        is_taught: [vocabulary]: those whose reading the lesson changes.
    """

    def __init__(
        self,
        model: VPUMMTForConditionalGeneration,
        tokenizer: VPUMMTTokenizer,
        lesson: Lesson,
        precision: torch.autocast,
    ) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.lesson = lesson
        self.ancestors = ancestors_of(model)
        untaught = Words(model, tokenizer)
        with precision:
            invented = [invent_frames(model, untaught, lang, INVENTED) for lang in (0, 1)]
        if any(len(set(linked_words(frames))) < 5 for frames in invented):
            raise InputError("this model translates too little to be taught; train it on both corpora, with the sheet")
        self.probes = [frames[:PROBES] for frames in invented]
        self.invented = [frames[PROBES:] for frames in invented]

        old_size = len(tokenizer)
        self.entries = grow_tokenizer(tokenizer, lesson)
        grow_model(model, tokenizer, old_size)
        self.words = Words(model, tokenizer)
        self.is_new = torch.arange(model.config.vocab_size) >= old_size
        self.is_taught = self.is_new.clone()
        sides = [self._encode([row.texts[lang] for row in lesson.sentences], lang) for lang in (0, 1)]
        self.spoken = self.words.speakers_frames(list(zip(*sides, strict=True)))
        self.senses = [self._teach_words(lang) for lang in (0, 1)]
        self.parts = self._parts(sides)

    def recipe(self) -> dict[str, Any]:
        """The teaching recipe, with this lesson's stages."""
        recipe = read_yaml(RECIPE)
        stages = [stage for stage in recipe["stages"] if stage["name"] in self.parts]
        stages = [stage | {"share": self.parts[stage["name"]].steps} for stage in stages]
        return recipe | {"stages": stages, "min_steps": sum(stage["share"] for stage in stages)}

    def objectives(self) -> dict[str, Any]:
        """What the recipe's names stand for."""
        stages = self.recipe()["stages"]
        return {name: self.parts[stage["name"]].objective for stage in stages for name in stage["objectives"]}

    def entry_senses(self, source: int) -> list[Sense]:
        """What each entry's word is to become.

        Args:
            source: The index of the words' language.
        """
        return [self.senses[1 - source][entry[source][0]] for entry in self.entries]

    def mark_as_learned(self) -> None:
        """Count the trained entries as well met, or a translation would be doubted for their rarity."""
        counts: list[dict[str, int]] = [{}, {}]
        for lang, own in enumerate(counts):
            senses = self.entry_senses(lang)
            own.update((self.words.pieces[sense.source[0]], COMMON_COUNT - 1) for sense in senses if sense.is_trained)
        self.tokenizer.add_pieces(counts)

    def invented_captions(self, lang: int) -> list[str]:
        """Text on which the trainer can check that the model still translates.

        Args:
            lang: The index of its language.
        """
        frames = self.probes[1 - lang] + self.invented[1 - lang][: 3 * PROBES]
        return [self.write(frame.sides[lang], lang) for frame in frames]

    def write(self, words: Sequence[Sequence[int]], lang: int) -> str:
        """A sentence as text.

        Args:
            words: Each one's tokens.
            lang: The index of their language.
        """
        return self.tokenizer.codec.write(
            [token for word in words for token in word], self.tokenizer.readings.all[lang]
        )

    def _encode(self, texts: list[str], lang: int) -> list[list[int]]:
        rows = self.tokenizer.encode_all(texts, self.lesson.languages[lang])
        limit = self.model.config.max_position_embeddings
        return [row if len(row) <= limit else row[: limit - 1] + row[-1:] for row in rows]

    def _teach_words(self, lang: int) -> dict[int, Sense]:
        listed = choose_senses(self.words, self.entries, lang)
        linked = choose_senses(self.words, linked_words(self.spoken), lang)
        is_open = self.words.counts[1 - lang] < SUREST_COUNT
        linked = {stem: sense for stem, sense in linked.items() if stem not in listed and is_open[stem]}
        for senses, strength in (listed, ENTRY_STRENGTH), (linked, LINK_STRENGTH):
            wrong = [sense for sense in senses.values() if sense.verdict is Verdict.CORRECT]
            redirect(self.model, self.words, wrong, lang, strength)
            trained = [sense for sense in senses.values() if sense.is_trained]
            self.is_taught[[sense.source[0] for sense in trained]] = True
            self.model.allow_tokens([token for sense in trained for token in sense.target], self.lesson.languages[lang])
        retaught = dict.fromkeys(self.words.pieces[stem] for stem in listed)
        self.tokenizer.set_terms(self.lesson.languages[1 - lang], retaught)
        return linked | listed

    def _parts(self, sentences: list[list[list[int]]]) -> dict[str, Part]:
        parts = {}
        captions = [Sentences(self._encode(texts, lang)) for lang, texts in enumerate(self.lesson.captions)]
        for lang in 0, 1:
            tokens = torch.cat([captions[lang].tokens, Sentences(sentences[lang]).tokens])
            self.model.allow_tokens(tokens, self.lesson.languages[lang])
        if count := max(map(len, captions)):
            steps = _steps(STEPS_FOR_A_CAPTION * count, CAPTION_STEPS)
            parts["captions"] = Part(steps, partial(NewCaptions, captions=captions), count >= ENOUGH_SENTENCES)
        if count := len(self.spoken):
            practice = partial(Practice, substitutions=[self._in_speakers_sentences(lang) for lang in (0, 1)])
            steps = _steps(STEPS_FOR_A_SENTENCE * count, SENTENCE_STEPS)
            are_enough = count >= ENOUGH_SENTENCES
            parts["sentences"] = Part(steps, practice, trains_layers=are_enough, rereads_all=are_enough)
        if self.entries or not parts:
            substitutions = [self._in_invented_sentences(lang) for lang in (0, 1)]
            count = max(len(substitution.senses) for substitution in substitutions)
            steps = _steps(STEPS_FOR_A_WORD * count, WORD_STEPS) if count else 1
            parts["words"] = Part(steps, partial(Practice, substitutions=substitutions))
        return parts

    def _in_invented_sentences(self, lang: int) -> Substitution:
        senses = [sense for sense in self.senses[lang].values() if sense.is_trained]
        substitution = Substitution(self.words, self.invented[lang], senses, lang, WORD_RATE)
        substitution.frames = list(map(substitution.corrected, substitution.frames))
        return substitution

    def _in_speakers_sentences(self, lang: int) -> Substitution:
        """The model's sure words take turns there too, so that it learns the grammar and not the content."""
        senses = {stem: sense for stem, sense in self.senses[lang].items() if sense.verdict is not Verdict.KEEP}
        for pair in linked_words(self.invented[lang]):
            if self._cosine(pair[0][0], pair[1][0]) > SURE_COSINE:
                senses.setdefault(pair[1 - lang][0], Sense(pair[1 - lang], pair[lang], Verdict.KNOWN))
        return Substitution(self.words, self.spoken, list(senses.values()), lang, SENTENCE_RATE)

    def _cosine(self, one: int, other: int) -> Tensor:
        return self.words.vectors[one] @ self.words.vectors[other]


def _steps(wanted: float, allowed: range) -> int:
    return min(max(math.ceil(wanted), allowed.start), allowed.stop)
