"""A Transformers model with its backbones inside, and nothing of the machine that it was made on."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download

from ..errors import InputError
from ..hub.card import Card
from ..hub.files import CONFIG, README, SETTINGS, matching, read_settings, settings_bytes, without_local_paths
from ..hub.metadata import license_of
from ..hub.origin import Origin
from ..hub.publishing import write_model
from ..hub.saving import add_documents
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..processing_vpummt import VPUMMTProcessor
from ..vision.bundles import BUNDLES, UNPUBLISHED, bundle_name, weight_files, weights_digest
from ..vision.features import FeatureSpec
from ..vision.networks import find_network


def write_with_backbones(model: VPUMMTForConditionalGeneration, processor: VPUMMTProcessor, folder: Path) -> None:
    """Save a model that takes raw pictures with no network.

    Args:
        model: One that uses pictures. Its config loses the paths of local backbones.
        processor: Its processor, likewise.
        folder: An empty one.
    """
    specs = model.config.feature_specs
    if not model.config.uses_pictures:
        raise InputError("this model uses no pictures, so it has no backbone; copy its folder, which works offline")
    if not all(spec.backbone for spec in specs):
        raise InputError("this model records no backbone, as its features were imported; leave out --with-backbone")

    names: dict[tuple[str | None, str | None], str] = {}
    for spec in specs:
        if (spec.backbone, spec.revision) not in names:
            names[spec.backbone, spec.revision] = _bundle(spec, processor.bundles, folder / BUNDLES)
    features = [asdict(replace(spec, backbone=names[spec.backbone, spec.revision])) for spec in specs]
    model.config.picture_features = features
    write_model(model, VPUMMTProcessor(processor.tokenizer, processor.languages, features), folder)
    for path in matching(folder, [*SETTINGS, f"{BUNDLES}/*/{CONFIG}"]):
        path.write_bytes(settings_bytes(without_local_paths(read_settings(path))))


def _bundle(spec: FeatureSpec, own_bundles: Path | None, bundles: Path) -> str:
    """Copy a backbone's files, and return the name to record. A Hub id stays, so that feature stores still match."""
    name = str(spec.backbone)
    network = find_network(name, spec.revision, own_bundles)
    network.load(torch.float)  # This downloads the weights, and refuses damaged ones.
    source = Path(network.name)
    if network.revision:
        source = Path(hf_hub_download(name, CONFIG, revision=network.revision, local_files_only=True)).parent
    if Path(name).is_dir():
        name = UNPUBLISHED + weights_digest(source)

    target = bundles / bundle_name(name, spec.revision)
    target.mkdir(parents=True, exist_ok=True)
    for path in [source / CONFIG, *weight_files(source)]:
        shutil.copyfile(path, target / path.name)
    origin = Origin.find(network.name, {"revision": network.revision})
    documents = origin.documents()
    if card := origin.card():  # The rest of a card may name its author's folders.
        documents[README] = str(Card(license_of(card.metadata), f"The weights of `{name}`, unchanged.\n")).encode()
    add_documents(documents, target)
    return name
