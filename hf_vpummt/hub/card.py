"""A model's card: the part written from its config, and whatever its owner has added.

The written part lies between two comments. The first holds a digest of it, which shows whether it has been edited.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml
from huggingface_hub import CardData, RepoCard

from ..errors import InputError
from .metadata import Metadata, acceptable, as_list, is_hub_id, license_of, score, with_license, with_scores

TEMPLATE = Path(__file__).with_name("card.md.jinja")
PLACEHOLDER = "path/to/this/folder"  # stands for the model's id until a push
SUPERVISION = ("parallel_pairs", "comparable_pairs", "word_list_entries")
CHECKS = ("round_trip", "copied", "wrong_language", "repeated", "length_ratio")
UNSUPERVISED = "unsupervised"
GROUNDED = "grounded"

OPENING = "<!-- Written by vpummt: {} -->"
CLOSING = "<!-- End of what vpummt wrote -->"
WRITTEN_PART = re.compile(OPENING.format(r"(?P<digest>\w+)") + r"(?P<body>.*?)" + CLOSING, re.DOTALL)


class Card(NamedTuple):
    """A README.md.

    Args:
        metadata: Its YAML block.
        text: The Markdown after that.
    """

    metadata: Metadata
    text: str

    @classmethod
    def parse(cls, content: bytes, source: str | Path) -> "Card":
        """Read a card.

        Args:
            content: The file's bytes.
            source: Where they are from, for an error's message.
        """
        try:
            card = RepoCard(content.decode("utf-8-sig").replace("\r\n", "\n"))
            return cls(acceptable(card.data.to_dict()), card.text)
        except (ValueError, TypeError, AttributeError, RecursionError, yaml.YAMLError) as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{source}: not a model card ({reason}); save it as UTF-8, with valid YAML") from None

    def __str__(self) -> str:
        return f"---\n{CardData(**self.metadata).to_yaml()}\n---\n{self.text}"

    @property
    def has_written_part(self) -> bool:
        """Whether the two comments are there."""
        return bool(WRITTEN_PART.search(self.text))

    @property
    def is_edited(self) -> bool:
        """Whether the text holds anything but the written part, as it was written."""
        part = WRITTEN_PART.fullmatch(self.text.strip())
        return not part or part["digest"] != _digest(part["body"])


def build_card(config: Mapping[str, Any]) -> Card:
    """The card that tells what a config records: the model's training, and that of every model it went on from.

    Args:
        config: The contents of config.json.
    """
    summary = config.get("training_summary") or {}
    ancestors = summary.get("ancestors", [])
    first, second = config["languages"][:2]
    checks = _checks(summary, [f"{first}-{second}", f"{second}-{first}"])

    tags = ["multimodal-translation", "vpummt"]
    if all(run.get(kind) == 0 for run in [summary, *ancestors] for kind in SUPERVISION):
        tags.append(UNSUPERVISED)
    if any(run.get(GROUNDED) for run in [summary, *ancestors]):
        tags.append(GROUNDED)
    licenses = filter(None, map(license_of, ancestors))
    base_models = filter(None, (ancestor.get("hub_id") or ancestor.get("base_model") for ancestor in ancestors))
    metadata = {
        "language": list(config["languages"]),
        **next(licenses, {}),
        "base_model": next(base_models, None),
        "library_name": "transformers",
        "pipeline_tag": "translation",
        "tags": tags,
    }
    scores = [
        score(direction, "held-out captions", "round_trip", figures["round_trip"], "validation")
        for direction, figures in checks.items()
    ]
    metadata = with_scores(metadata, f"vpummt-{first}-{second}", scores)

    specs = config.get("picture_features") or []
    backbones = list(dict.fromkeys(spec.get("backbone") for spec in specs))
    template = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), trim_blocks=True)
    body = template.render(
        first=first,
        second=second,
        name=PLACEHOLDER,
        specs=specs,
        backbones=backbones if all(map(is_hub_id, backbones)) else [],
        summary=summary,
        ancestors=ancestors,
        checks=checks,
    )
    return Card(acceptable(metadata), f"{OPENING.format(_digest(body))}\n\n{body}\n\n{CLOSING}\n")


def updated(earlier: Card, current: Card) -> Card:
    """The current card, with all that its owner put into an earlier one.

    Args:
        earlier: A card that may be of other weights.
        current: The card of these weights. If both have been edited, its text is the one that stays.
    """
    old_part = WRITTEN_PART.search(earlier.text)
    new_part = WRITTEN_PART.search(current.text)
    has_same_digest = old_part and new_part and old_part["digest"] == new_part["digest"]
    is_same_model = has_same_digest or earlier.text == current.text

    kept = earlier.metadata
    metadata = with_license(kept | current.metadata, license_of(current.metadata))
    own_tags = [tag for tag in _without_claim(kept.get("tags")) if tag != GROUNDED]
    metadata["tags"] = list(dict.fromkeys(as_list(current.metadata.get("tags")) + own_tags))
    if is_same_model:
        metadata["model-index"] = _joined_scores(kept.get("model-index"), current.metadata.get("model-index"))
    else:
        metadata["model-index"] = current.metadata.get("model-index")

    if current.is_edited or not earlier.text.strip():
        text = current.text
    elif is_same_model:
        text = earlier.text
    elif old_part and old_part["digest"] == _digest(old_part["body"]):
        text = earlier.text.replace(old_part[0], current.text.strip())
    else:
        notes = WRITTEN_PART.sub(r"\g<body>", earlier.text).strip()
        text = f"{current.text}\n## From the earlier card\n\n{notes}\n"
    return Card(acceptable(metadata), text)


def completed(own: Card, config: Mapping[str, Any]) -> Card:
    """An owner's card, with the metadata that it lacks, and the model's ancestry if it does not tell it.

    Args:
        own: The card that lies beside the weights. What it says stands.
        config: The contents of config.json.
    """
    written = build_card(config)
    missing = {key: value for key, value in written.metadata.items() if key not in own.metadata}
    metadata = with_license(own.metadata | missing, license_of(own.metadata))
    if own.has_written_part or not (config.get("training_summary") or {}).get("ancestors"):
        return Card(metadata, own.text)
    if UNSUPERVISED not in written.metadata["tags"]:
        metadata["tags"] = _without_claim(metadata["tags"])
    return Card(metadata, f"{own.text.rstrip()}\n\n{written.text}")


def _without_claim(tags: Any) -> list[str]:
    return [tag for tag in as_list(tags) if tag != UNSUPERVISED]


def _checks(summary: Mapping[str, Any], directions: list[str]) -> dict[str, dict[str, float]]:
    """Each direction's figures on held-out captions, where the summary has them all."""
    metrics = summary.get("metrics") or {}
    checks = {}
    for direction in directions:
        figures: dict[str, Any] = {name: metrics.get(f"{direction}/{name}") for name in CHECKS}
        if None not in figures.values():
            checks[direction] = figures
    return checks


def _joined_scores(earlier: list | None, current: list | None) -> list | None:
    if not earlier or not current:
        return earlier or current
    results = current[0].get("results", [])
    datasets = [result.get("dataset") for result in results]
    others = [result for result in earlier[0].get("results", []) if result.get("dataset") not in datasets]
    return [current[0] | {"results": results + others}, *current[1:]]


def _digest(body: str) -> str:
    """Spacing does not count, nor the line that names the model, since a push fills that in."""
    words = re.sub(r"translate = pipeline\(.*", "", body).split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
