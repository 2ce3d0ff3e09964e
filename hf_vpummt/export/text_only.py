"""A folder that translates text with CTranslate2, and needs neither torch nor this package."""

import ast
import json
from collections.abc import Mapping
from importlib.util import resolve_name
from itertools import permutations
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from .. import __version__
from ..hub.card import Card
from ..hub.files import README
from ..hub.metadata import license_of
from ..hub.saving import add_documents
from ..modeling_vpummt import VPUMMTForConditionalGeneration
from ..network.similarity import word_vectors
from ..runtime.atomic import write_atomically
from ..tokenization_vpummt import VPUMMTTokenizer
from ..translation.translator import Translator
from . import standalone
from .conversion import as_ctranslate2

PACKAGE = "vpummt_export"  # the folder's own copy of the code that reads and writes text
MODEL_CARD = "MODEL_CARD.md"
REQUIREMENTS = ["ctranslate2>=4.9,<5", "numpy", "pyicu-wheels", "regex", "sentencex", "tokenizers>=0.23"]

_SOURCES = Path(__file__).parents[1]


def write_for_ctranslate2(translator: Translator, documents: Mapping[str, bytes], folder: Path) -> None:
    """Write a model for each direction, the tokenizer, the code that runs them, an example and the licence.

    Args:
        translator: Holds a Transformer.
        documents: Its card and licence files, by name.
        folder: An empty one.
    """
    model, tokenizer = translator.model, translator.tokenizer
    languages = list(model.config.languages)
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    table = word_vectors(model.encoder.embeddings)
    for source, target in permutations(range(len(languages)), 2):
        spec = as_ctranslate2(model, pieces, (source, target))
        spec.optimize("float32")
        own_folder = folder / standalone.direction_name(languages[source], languages[target])
        own_folder.mkdir()
        spec.save(str(own_folder))
        np.save(own_folder / standalone.WORD_PRIORS, translator.one_way((source, target)).word_priors.numpy())
    np.save(folder / standalone.WORD_VECTORS, table.vectors.numpy())
    if model.config.use_source_offsets:
        np.save(folder / standalone.SOURCE_VECTORS, table.sources.numpy())
    tokenizer.backend_tokenizer.save(str(folder / standalone.TOKENIZER), pretty=False)
    (folder / standalone.SETTINGS).write_text(json.dumps(_settings(model, tokenizer)))

    _copy_module(standalone.__name__, folder / PACKAGE)
    module = standalone.__name__.partition(".")[2]
    (folder / PACKAGE / "__init__.py").write_text(f"from .{module} import Translator  # noqa: F401\n")
    (folder / "requirements.txt").write_text("".join(f"{name}\n" for name in REQUIREMENTS))
    _write_documents(languages, documents, folder)


def _settings(model: VPUMMTForConditionalGeneration, tokenizer: VPUMMTTokenizer) -> dict[str, Any]:
    search = model.generation_config
    readings = tokenizer.readings.all
    return {
        "languages": model.config.languages,
        "piece_counts": [reading.counts for reading in readings],
        "characters": "".join(sorted(readings[0].vocabulary.characters or ())),
        "synonyms": [reading.synonyms for reading in readings],
        "terms": [reading.terms for reading in readings],
        "capital_first": readings[0].vocabulary.capital_first,
        "starts_with_capitals": tokenizer.starts_with_capitals,
        "slots": {kind.name: names for kind, names in tokenizer.slots.items()},
        "slot_token_ids": model.config.slot_token_ids,
        "has_source_vectors": model.config.use_source_offsets,
        "positions": model.config.max_position_embeddings,
        "num_beams": search.num_beams or 1,
        "length_penalty": 1.0 if search.length_penalty is None else search.length_penalty,
    }


def _copy_module(name: str, package: Path) -> None:
    """Copy one of our modules, and every other that it imports."""
    path = Path(*name.split(".")[1:]).with_suffix(".py")
    if (package / path).exists():
        return
    source = (_SOURCES / path).read_bytes()
    write_atomically(package / path, source)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            _copy_module(resolve_name("." * node.level + str(node.module), name.rpartition(".")[0]), package)


def _write_documents(languages: list[str], documents: Mapping[str, bytes], folder: Path) -> None:
    """The model's card tells of pictures and of Transformers, so it is kept under another name."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    )
    terms = license_of(Card.parse(documents[README], README).metadata) if README in documents else {}
    kept = {MODEL_CARD if name == README else name: content for name, content in documents.items()}
    example = templates.get_template("example.py.jinja").render(direction=tuple(languages[:2]))
    text = templates.get_template("README.md.jinja").render(
        languages=languages, example=example, terms=terms, documents=sorted(kept), version=__version__
    )
    readme = Card({"library_name": "ctranslate2", "pipeline_tag": "translation"} | terms, text)
    add_documents(kept | {README: str(readme).encode(), "example.py": example.encode()}, folder)
