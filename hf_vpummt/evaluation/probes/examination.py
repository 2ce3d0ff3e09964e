"""Everything that `vpummt evaluate` asks of one model."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...hub.files import LOG
from ...translation.picture_use import supplied_words
from ...translation.translator import Translator
from ...vision.features import Picture, check_specs
from ...vision.store import FeatureStore
from ..evaluation_set import EvaluationSet
from ..scores import Scorer
from .contrastive import Contrasts, probe_contrasts
from .findings import LostWords, ModelFindings, Probe, Supply, Verdict
from .masking import mask_words
from .pictures import System, probe_pictures
from .recovery import Gaps
from .verdict import judge_pictures

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examination:
    """The same questions for each model.

    Args:
        data: The test set.
        src_lang: Its sources' language.
        tgt_lang: Its references'.
        scorer: The metrics.
        pictures: Each picture's file by name, or a store of their features.
        masks: Patterns to probe with, by the kind of word that they hide.
        contrasts: A contrastive set to probe with.
        beams: By default, each model's own number.
        examples: On how many lines to record what the picture supplied.
        probe: Whether to try shuffled and absent pictures.
        device: For the model and its backbone. By default, the best one.
        dtype: Such as "float32" or "int8". By default, the fastest on that device.
    """

    data: EvaluationSet
    src_lang: str
    tgt_lang: str
    scorer: Scorer
    pictures: Mapping[str, Path] | FeatureStore = field(default_factory=dict)
    masks: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    contrasts: Contrasts | None = None
    beams: int | None = None
    examples: int = 0
    probe: bool = True
    device: str | None = None
    dtype: str | None = None

    def run(self, model: str | Path) -> ModelFindings:
        """Translate the test set, and probe.

        Args:
            model: A folder or a Hub id.
        """
        log = _read_training_log(Path(model) / LOG)
        translator = Translator.from_pretrained(model, self.device, self.dtype)
        system = System(translator, self.src_lang, self.tgt_lang, self._features(translator), self.beams)
        logger.info("%s: translating %d lines", model, len(self.data))
        found = system.translate(self.data.sources, self.data.pictures)
        translations = [translation.text for translation in found]
        lost_words = [LostWords(list(translation.missing), list(translation.unknown)) for translation in found]
        pictured = [line for line, name in enumerate(self.data.pictures) if name in system.features]
        probes = {}
        supplied = {}
        if self.probe and pictured:
            gaps = Gaps(system, self.data, pictured)
            probes = self._picture_probes(gaps, [translations[line] for line in pictured])
            supplied = self._supplied(gaps, pictured)
        if self.contrasts:
            probes["contrastive"] = probe_contrasts(system, self.contrasts, self.scorer.resamples)
        settings = {
            "model": str(model),
            "from": self.src_lang,
            "to": self.tgt_lang,
            "beams": self.beams or translator.model.generation_config.num_beams or 1,
            "device": str(translator.model.device),
            "dtype": translator.precision,
        }
        return ModelFindings(
            translations, settings, probes, supplied, log, lost_words, self._verdict(translator, probes)
        )

    def _features(self, translator: Translator) -> dict[str, Picture]:
        """Each picture passes through the backbone once, however many conditions use it."""
        contrasted = self.contrasts.data.pictures if self.contrasts else []
        names = sorted({*self.data.pictures, *contrasted} - {""})
        config = translator.model.config
        if not names or not config.uses_pictures:
            return {}
        if isinstance(self.pictures, FeatureStore):
            check_specs(config.feature_specs, self.pictures.specs, self.pictures.path)
            return {name: self.pictures[name] for name in names}
        processor = translator.processor
        features = processor.encode_pictures([self.pictures[name] for name in names])
        return {name: picture for name, picture in zip(names, features, strict=True) if picture}

    def _picture_probes(self, gaps: Gaps, translations: list[str]) -> dict[str, Probe]:
        system = gaps.system
        whole = self._probe(system, gaps.data, "whole source", translations)
        if whole is None:
            return {}
        resamples = self.scorer.resamples
        probes = {"pictures": whole, "recovered": gaps.probe(gaps.picturable, "one word masked", resamples)}
        for kind, words in self.masks.items():
            masked = mask_words(gaps.data, words, system.translator.processor.tokenizer.mask_token)
            probes[kind] = self._probe(system, masked, f"{kind} words masked")
            probes[f"{kind}_recovered"] = gaps.probe(gaps.matching(words), f"one {kind} word masked", resamples)
        return {name: probe for name, probe in probes.items() if probe}

    def _probe(self, system: System, data: EvaluationSet, title: str, right: list[str] | None = None) -> Probe | None:
        if len(set(data.pictures)) < 2:
            logger.warning("Not probing with %s: its lines have fewer than two pictures to shuffle", title)
            return None
        logger.info("Probing %d lines with %s", len(data), title)
        return probe_pictures(system, data, self.scorer, title, right)

    def _verdict(self, translator: Translator, probes: dict[str, Probe]) -> Verdict | None:
        if not (self.probe and any(self.data.pictures)):
            return None
        if not translator.model.config.uses_pictures:
            return Verdict("The picture did not help, since this model takes none.", helped=False)
        if "pictures" not in probes:
            return Verdict("Whether the picture helps was not tested, since that needs two pictures to shuffle.")
        return judge_pictures(probes, self.scorer.resamples)

    def _supplied(self, gaps: Gaps, lines: list[int]) -> dict[int, Supply]:
        """For the lines that the report shows, each with its most picturable word masked."""
        system = gaps.system
        if not system.translator.model.config.detects_words:
            return {}
        shown = set(self.data.examples(self.examples))
        masked = {lines[gap.line]: gap.masked for gap in reversed(gaps.picturable) if lines[gap.line] in shown}
        outputs = system.translate(list(masked.values()), [self.data.pictures[line] for line in masked])
        supplied = {}
        for (line, source), output in zip(masked.items(), outputs, strict=True):
            picture = system.features[self.data.pictures[line]]
            if words := supplied_words(system.translator.look(source, self.src_lang, picture, num_beams=self.beams)):
                supplied[line] = Supply(source, output.text, words)
        return supplied


def _read_training_log(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        return []
    try:
        return [row for row in json.loads(path.read_bytes()) if isinstance(row.get("step"), int)]
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} is damaged; restore it, or delete it to go without training curves") from None
