"""Everything that `vpummt evaluate` asks of one model."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..translation.translator import Translator
from ..vision.features import Picture
from ..vision.store import FeatureStore, check_specs
from .contrastive import Contrasts, probe_contrasts
from .evaluation_set import EvaluationSet
from .probes import Subject, mask_words, probe_pictures
from .results import ModelFindings, Probe
from .scores import Scorer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examination:
    data: EvaluationSet
    src_lang: str
    tgt_lang: str
    scorer: Scorer
    pictures: Mapping[str, Path] | FeatureStore = field(default_factory=dict)  # by name
    masks: Mapping[str, re.Pattern[str]] = field(default_factory=dict)  # by the kind of word that they hide
    contrasts: Contrasts | None = None
    beams: int | None = None
    examples: int = 0  # lines on which to record the gate
    probe: bool = True

    def run(self, model: str | Path) -> ModelFindings:
        translator = Translator.from_pretrained(model)
        log = _read_training_log(Path(model) / "training_log.json")
        subject = Subject(translator, self.src_lang, self.tgt_lang, self._features(translator), self.beams)
        logger.info("%s: translating %d lines", model, len(self.data))
        translations = subject.translate(self.data.sources, self.data.pictures)
        probes = self._probe_pictures(subject, translations) if self.probe else {}
        if self.contrasts:
            probes["contrastive"] = probe_contrasts(subject, self.contrasts, self.scorer.resamples)
        looks = {
            line: look
            for line in self.data.examples(self.examples)
            if (picture := subject.features.get(self.data.pictures[line]))
            and (look := translator.look(self.data.sources[line], self.src_lang, picture))
        }
        beams = self.beams or translator.model.generation_config.num_beams or 1
        settings = {"model": str(model), "from": self.src_lang, "to": self.tgt_lang, "beams": beams}
        return ModelFindings(translations, settings, probes, looks, log)

    def _features(self, translator: Translator) -> dict[str, Picture]:
        """Each picture passes through the backbone once, however many conditions use it."""
        names = sorted({*self.data.pictures, *(self.contrasts.data.pictures if self.contrasts else ())} - {""})
        config = translator.model.config
        if not names or not config.uses_pictures:
            return {}
        if isinstance(self.pictures, FeatureStore):
            check_specs(config.feature_specs, self.pictures.specs, self.pictures.path)
            return {name: self.pictures[name] for name in names}
        features = translator.processor.encode_pictures([self.pictures[name] for name in names])
        return {name: picture for name, picture in zip(names, features, strict=True) if picture}

    def _probe_pictures(self, subject: Subject, translations: list[str]) -> dict[str, Probe]:
        lines = [line for line, name in enumerate(self.data.pictures) if name in subject.features]
        if not lines:
            return {}
        pictured = self.data.select(lines)
        trials: dict[str, tuple[str, EvaluationSet, list[str] | None]] = {
            "pictures": ("whole source", pictured, [translations[line] for line in lines])
        }
        for kind, words in self.masks.items():
            masked = mask_words(pictured, words, subject.translator.processor.tokenizer.mask_token)
            trials[kind] = (f"{kind} words masked", masked, None)
        probes = {}
        for name, (title, data, right) in trials.items():
            if len(set(data.pictures)) < 2:
                logger.warning("Not probing with %s: its lines have fewer than two pictures to shuffle", title)
                continue
            logger.info("Probing %d lines with %s", len(data), title)
            probes[name] = probe_pictures(subject, data, self.scorer, title, right)
        return probes


def _read_training_log(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        return []
    try:
        return [row for row in json.loads(path.read_bytes()) if "step" in row]
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged; restore it, or delete it to go without training curves") from None
