"""The models that a model went on from: what each saw, and on what terms."""

from typing import Any

from .card import SUPERVISION
from .metadata import as_list, license_of
from .origin import Origin


def ancestors_of(model: Any) -> list[dict[str, Any]]:
    """What a model trained on from this one records as `training_summary["ancestors"]`: it, then its own ancestors.

    Each record has the counts `parallel_pairs`, `comparable_pairs` and `word_list_entries`, or None where they are
    unknown. Where they are known it has `grounded`, `hub_id`, `name`, `base_model` and the card's licence keys.
    None has a path.

    Args:
        model: The starting model, before any further training. One that was only just built has no ancestors.
    """
    origin = model.origin
    summary = current_summary(model)
    if origin is None and not summary:
        return []
    is_as_loaded = origin is not None and summary == (origin.summary or {})
    return _lineage(summary, origin if is_as_loaded else None)


def current_summary(model: Any) -> dict[str, Any]:
    """The `training_summary` that is true of the weights as they are now.

    After training that recorded nothing, as by the stock `Trainer`, the config's summary is only an ancestor's.

    Args:
        model: Any VP-UMMT model.
    """
    origin = model.origin
    summary = model.config.training_summary
    if origin and summary == origin.summary and not origin.has_weights_of(model):
        return {"ancestors": _lineage(summary or {}, origin)}
    return summary or {}


def _lineage(summary: dict[str, Any], origin: Origin | None) -> list[dict[str, Any]]:
    record = {kind: summary.get(kind) for kind in SUPERVISION}
    if "grounded" in summary:
        record["grounded"] = summary["grounded"]
    earlier = summary.get("ancestors", [])
    if origin and origin.hub_id:
        record["hub_id"] = origin.hub_id
    if origin and (card := origin.card()):
        record |= license_of(card.metadata)
        for indexed in as_list(card.metadata.get("model-index"))[:1]:
            record["name"] = str(indexed.get("name", "")).split("/")[-1]  # The stock trainer may write a path.
        if "base_model" in card.metadata and not any("hub_id" in ancestor for ancestor in earlier):
            record["base_model"] = as_list(card.metadata["base_model"])[0]
    return [record, *earlier]
