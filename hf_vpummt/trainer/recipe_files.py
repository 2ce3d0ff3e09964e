"""Recipes as they are written: YAML files, each of which may start from another."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..data.readers.lines import read_text
from ..errors import InputError

RECIPES = Path(__file__).with_name("recipes")

NamedRecipes = Mapping[str, dict[str, Any]]


class _Loader(yaml.SafeLoader):
    """Takes 1e-3 for a number, as YAML 1.2 does. PyYAML wants a point and a sign."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), None)


def read_yaml(path: Path) -> Any:
    """The content of a YAML file.

    Args:
        path: The file.
    """
    try:
        return yaml.load(read_text(path), _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply; write it as plain settings") from None


@cache
def named_recipes() -> NamedRecipes:
    """The package's recipes, as they are written."""
    return {path.stem: read_yaml(path) for path in sorted(RECIPES.glob("*.yaml"))}


def resolve_settings(
    recipe: Any, named: NamedRecipes, folder: Path = Path(), seen: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """A recipe's settings, with those of its `base`. Mappings are merged, and all else is replaced.

    Args:
        recipe: A name, a YAML file or a dict.
        named: What names stand for.
        folder: Where a file's name starts from.
        seen: The files that have this recipe as their base.
    """
    if isinstance(recipe, str | Path) and str(recipe) in named:
        recipe = named[str(recipe)]
    elif isinstance(recipe, str | Path):
        path = (folder / Path(recipe).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"{recipe}: no such recipe; name a YAML file or one of {', '.join(named)}")
        if path in seen:
            raise InputError(f"{path}: is its own base; name another recipe in `base`")
        recipe = _read_recipe(path)
        folder = path.parent
        seen = (*seen, path)
    elif not isinstance(recipe, dict):
        raise InputError(f"{seen[-1] if seen else 'recipe'}: name one recipe, such as `base: default`")
    settings = resolve_settings(recipe["base"], named, folder, seen) if "base" in recipe else {}
    for name, value in recipe.items():
        if name != "base":
            both_mappings = isinstance(value, dict) and isinstance(settings.get(name), dict)
            settings[str(name)] = settings[name] | value if both_mappings else value
    return settings


def _read_recipe(path: Path) -> dict[str, Any]:
    recipe = read_yaml(path)
    if not isinstance(recipe, dict):
        raise InputError(f"{path}: a recipe is a mapping of settings; start it with `base: default`")
    stages = recipe.get("stages")
    for stage in stages if isinstance(stages, list) else []:
        if isinstance(stage, dict) and "corpora" in stage:
            stage["corpora"] = _starting_from(path.parent, stage["corpora"])
    return recipe


def _starting_from(folder: Path, paths: Any, depth: int = 4) -> Any:
    """A recipe file names corpora relative to itself. They lie no deeper than parallel: [{en: [FILE]}]."""
    if isinstance(paths, dict) and depth:
        return {key: _starting_from(folder, value, depth - 1) for key, value in paths.items()}
    if isinstance(paths, list) and depth:
        return [_starting_from(folder, item, depth - 1) for item in paths]
    if isinstance(paths, str) and not paths.startswith("hf:"):
        return str(folder / Path(paths).expanduser())
    return paths
