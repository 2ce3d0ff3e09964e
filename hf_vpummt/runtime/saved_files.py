"""Naming the saved file that is damaged, which the libraries' own errors do not."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
from safetensors import SafetensorError, safe_open

from ..errors import InputError

DEEPEST_JSON = 50  # levels


@contextmanager
def naming_damaged_files(source: str | Path | None, **hub_options: Any) -> Iterator[None]:
    """If loading fails and a saved file is damaged, name that file.

    Args:
        source: The folder of a model or a checkpoint, one file, or a Hub id.
        hub_options: The keywords of `from_pretrained`, of which `subfolder`, `revision` and `cache_dir` matter.
    """
    try:
        yield
    except InputError:
        raise
    except Exception:  # The tokenizers library raises nothing narrower.
        for path in saved_files(source, **hub_options):
            check_intact(path)
        raise


class NamesDamagedFiles:
    """A base class to put before one of the library's."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: Any, **kwargs: Any) -> Any:
        """Load as Transformers does, under `naming_damaged_files`.

        Args:
            pretrained_model_name_or_path: A folder or a Hub id.
            args: The library's further arguments, in its order.
            kwargs: Its options.
        """
        with naming_damaged_files(pretrained_model_name_or_path, **kwargs):
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)  # type: ignore[misc]


def saved_files(source: str | Path | None, **hub_options: Any) -> list[Path]:
    """The files that are on this machine.

    Args:
        source: A folder, one file, or a Hub id.
        hub_options: As for `naming_damaged_files`.
    """
    if source is None:
        return []
    if Path(source).is_file():
        return [Path(source)]
    subfolder = Path(hub_options.get("subfolder") or "")
    if Path(source).is_dir():
        return sorted(Path(source, subfolder).glob("*"))
    place = {name: hub_options.get(name) for name in ("cache_dir", "revision")}
    try:
        config = huggingface_hub.try_to_load_from_cache(str(source), (subfolder / "config.json").as_posix(), **place)
    except ValueError:  # not a Hub id either
        return []
    return sorted(Path(config).parent.glob("*")) if isinstance(config, str) else []


def check_intact(path: Path) -> None:
    """Refuse a saved file that is cut short, garbled or nested too deeply.

    Args:
        path: A JSON, safetensors or torch file. Other kinds pass.
    """
    remedy = "copy or download it again"
    try:
        if path.suffix == ".json":
            _check_depth(json.loads(path.read_bytes()))
        elif path.suffix == ".safetensors":
            safe_open(path, "numpy")
        elif path.suffix in (".pt", ".pth", ".bin"):
            zipfile.ZipFile(path).close()
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply; {remedy}") from None
    except (ValueError, SafetensorError, zipfile.BadZipFile):
        raise InputError(f"{path}: is cut short or damaged; {remedy}") from None


def _check_depth(value: Any, depth: int = 0) -> None:
    """What parses may still be too deep for the libraries to copy."""
    if depth > DEEPEST_JSON:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)
