"""All the text of a run: what the trainer was given, and what stages name for themselves."""

import logging
from pathlib import Path
from typing import Any

import torch

from ..configuration_vpummt import VPUMMTConfig
from ..data.corpora import Captions, Corpora
from ..data.readers.encodings import Encoding
from ..data.reading import CorpusReader, Parallel
from ..errors import InputError
from ..lexicon.synonyms import find_synonyms
from ..objectives.training_data import TrainingData
from ..text.corpus_reading import ReadCorpus
from ..tokenization_vpummt import VPUMMTTokenizer
from ..vision.features import FeatureSpec, Picture, check_specs
from ..vision.pictures import PictureFolder
from .recipe import Recipe, Stage, StageCorpora

logger = logging.getLogger(__name__)


class RunCorpora:
    """Reads every corpus of a run.

    Args:
        given: The trainer's corpora and pictures. With no text in it, the last stage's own serve.
        recipe: Its stages may name others.
        validation: Translations that choose the checkpoint.
        word_list: A file of words and their translations.
        encoding: That of the text files, or one for each language.
        languages: Those of the model that training goes on from.
        ground: The language for whose words a picture-and-text model vouches, in each part that has pictures.

    Attributes:
        parts: The distinct corpora. The first is `main`, which has the held-out captions and the validation pairs.
        synonyms: For a new tokenizer, once the pictures are attached. Only a grounded language has any.
    """

    def __init__(
        self,
        given: StageCorpora,
        recipe: Recipe,
        validation: Parallel | None,
        word_list: str | Path | None,
        encoding: Encoding,
        languages: list[str] | None,
        ground: str | None = None,
    ) -> None:
        self._given = given
        self._encoding = encoding
        self._has_pictures_attached = False
        self._is_new_model = languages is None
        self.synonyms: dict[str, dict[str, str]] | None = None
        self._sources = [given] if given.mono or given.comparable or given.parallel else []
        for stage in reversed(recipe.stages):
            if stage.corpora and stage.corpora not in self._sources:
                self._sources.append(stage.corpora)
        self._sources = self._sources or [given]
        self.parts: list[Corpora] = []
        for sources in self._sources:
            texts = sources.mono, sources.parallel, sources.comparable
            part = Corpora(*texts, None if self.parts else validation, encoding, languages, word_list, ground)
            if part.has_one_language:
                raise InputError(
                    f"Training needs captions in {ground} too, as --mono {ground}=FILE; "
                    "only `vpummt lexicon` can do with one language"
                )
            if self.parts and not any(any(captions.images) for captions in part.train):
                part.ground = None
            self.parts.append(part)
            languages = self.parts[0].languages
        self.main = self.parts[0]
        self.languages = self.main.languages
        self._paired_shares = [corpora.paired_shares() for corpora in self.parts]

    def index_of(self, stage: Stage) -> int:
        """Which of `parts` a stage learns from.

        Args:
            stage: One of the recipe's.
        """
        return self._sources.index(stage.corpora) if stage.corpora else 0

    def fit(self, recipe: Recipe) -> Recipe:
        """The recipe, with each stage's objectives weighted for the pairs that it has.

        Args:
            recipe: As it was written.
        """
        stages = [stage.fitted_to(self._paired_shares[self.index_of(stage)]) for stage in recipe.stages]
        return recipe.model_copy(update={"stages": stages})

    def attach_pictures(self, folder: Path, specs: list[FeatureSpec] | None, device: torch.device) -> None:
        """Open or extract each part's features, then hold captions out. Later calls do nothing.

        Args:
            folder: The run's, which gets the extracted features.
            specs: The features that the model takes. By default, the first part with pictures decides.
            device: Where the backbone runs.
        """
        if self._has_pictures_attached:
            return
        for index, (sources, corpora) in enumerate(zip(self._sources, self.parts, strict=True)):
            names_pictures = any(any(captions.images) for captions in corpora.train)
            if names_pictures and sources.images is None and sources.features is None:
                sources = self._given
            cache = folder / ("features" if sources is self._given else f"features-{index}")
            corpora.attach_pictures(sources.images, sources.features, cache, specs or None, device)
            if corpora.store:
                specs = specs or corpora.store.specs
                check_specs(specs, corpora.store.specs, corpora.store.path)
        self.main.hold_out()
        self._embed_words()
        self._has_pictures_attached = True

    def _embed_words(self) -> None:
        """Like the pictures' features, this is done by one process, and before the run's clock starts."""
        for corpora in self.parts:
            if grounding := corpora.grounding:
                side = self.languages.index(grounding.language)
                grounding.word_vectors(corpora.analyses[side].headwords)
                if corpora is self.main and self._is_new_model:
                    self.synonyms = {grounding.language: find_synonyms(self.analyses()[side], grounding)}
                grounding.tower.release()

    @property
    def feature_specs(self) -> list[FeatureSpec]:
        """What the pictures of all parts are like."""
        return next((corpora.store.specs for corpora in self.parts if corpora.store), [])

    def analyses(self) -> list[ReadCorpus]:
        """Each language's words, over all parts."""
        if len(self.parts) == 1:
            return self.main.analyses
        return [
            ReadCorpus([text for part in self.parts for text in part.train[lang].texts], code)
            for lang, code in enumerate(self.languages)
        ]

    def tokenise(self, tokenizer: VPUMMTTokenizer, config: VPUMMTConfig) -> list[TrainingData]:
        """Each part as objectives read it.

        Args:
            tokenizer: The model's.
            config: The model's.
        """
        if len(tokenizer) > config.vocab_size:
            raise InputError(f"the tokenizer has {len(tokenizer):,} tokens; give the model a vocab_size of as many")
        logger.info(f"Tokenising {sum(len(side) for part in self.parts for side in part.train):,} captions")
        held_out = {text for side in self.main.held_out for text in side.texts}
        others = [TrainingData(part, tokenizer, config, held_out) for part in self.parts[1:]]
        return [TrainingData(self.main, tokenizer, config), *others]

    def read_test_set(self, sources: Parallel) -> list[Captions]:
        """Each language's sentences, row by row. A language that is not given has none.

        Args:
            sources: Translations, or one language's text under its code.
        """
        reader = CorpusReader([{code: [] for code in self.languages}], self._encoding)
        if isinstance(sources, dict) and len(sources) == 1 and sources.keys() < set(self.languages):
            sides = [reader.mono(sources, code) for code in self.languages]
            return [Captions([row.text for row in rows], [row.image for row in rows]) for rows in sides]
        pairs = reader.parallel(sources, "validation")
        if not pairs:
            raise InputError(f"there is nothing to evaluate; give translations in {' and '.join(self.languages)}")
        names = [pair.image for pair in pairs]
        return [Captions([pair.first for pair in pairs], names), Captions([pair.second for pair in pairs], names)]

    def find_pictures(self, names: list[str | None]) -> list[Picture | Path | None]:
        """Pictures as `Translator` takes them: from the run's store, or else from its folder.

        Args:
            names: For each sentence, its picture's name or None.
        """
        store = self.main.store
        if store is None:
            return [None] * len(names)
        found: dict[str | None, Any] = {name: store[name] for name in names if name and name in store}
        if others := [name for name in names if name and name not in found]:
            folder = PictureFolder(self._sources[0].images or self._given.images)
            found |= {name: folder.find(name) for name in others if name in folder}
        if missing := [name for name in others if name not in found]:
            logger.warning(f"{len(missing):,} sentences go without their pictures, such as {missing[0]}: not found")
        return [found.get(name) for name in names]

    def fingerprint(self) -> str:
        """Changes with any text or picture."""
        return " ".join(corpora.fingerprint() for corpora in self.parts)

    def summary(self) -> dict[str, Any]:
        """The counts that a model's card shows, summed over the parts."""
        summary = self.main.summary()
        for other in (corpora.summary() for corpora in self.parts[1:]):
            for name in "parallel_pairs", "comparable_pairs":
                summary[name] += other[name]
            for name in "captions", "pictured_captions":
                summary[name] = {code: count + other[name][code] for code, count in summary[name].items()}
        return summary
