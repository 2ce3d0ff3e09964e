"""The output folder: checkpoints that are whole or absent, and a finished model that is not overwritten."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from ..errors import InputError

FORMAT_VERSION = 1
STATE = "training_state.pt"
CONFIG = "config.json"  # Written last, so it marks a finished model.


class OutputFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def refuse_finished(self, remedy: str = "choose another folder, or pass --overwrite") -> None:
        if (self.path / CONFIG).exists():
            raise InputError(f"{self.path}: holds a finished model; {remedy}")

    def checkpoints(self) -> list[Path]:
        found = (state.parent for state in self.path.glob(f"checkpoint-*/{STATE}"))
        return sorted((path for path in found if path.name[11:].isdecimal()), key=lambda path: int(path.name[11:]))

    def remove_checkpoints(self, keep: int = 0) -> None:
        for path in self.checkpoints()[: -keep or None]:
            with self._staging() as staging:  # A rename is atomic, and a deletion is not.
                path.rename(staging / path.name)

    @contextmanager
    def new_checkpoint(self, step: int) -> Iterator[Path]:
        with self._staging() as staging:
            yield staging
            _flush(staging)
            staging.rename(self.path / f"checkpoint-{step}")

    @contextmanager
    def new_model(self) -> Iterator[Path]:
        with self._staging() as staging:
            yield staging
            _flush(staging)
            (self.path / CONFIG).unlink(missing_ok=True)
            for file in sorted(staging.iterdir(), key=lambda file: file.name == CONFIG):
                file.replace(self.path / file.name)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        staging = self.path / ".partial"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            staging.mkdir(parents=True)
            yield staging
        except (OSError, SafetensorError) as error:
            raise OSError(
                f"{self.path}: cannot save ({error}). Earlier checkpoints are whole: "
                "make room, then run the same command to resume"
            ) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def write_state(folder: Path, state: dict[str, Any]) -> None:
    with (folder / STATE).open("wb") as file:
        try:
            torch.save({"format_version": FORMAT_VERSION, **state}, file)
        except RuntimeError as error:  # how torch reports a failed write
            raise OSError(error.__context__ or error) from error


def read_state(folder: Path) -> dict[str, Any]:
    state = torch.load(folder / STATE, map_location="cpu", weights_only=True)
    if state["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder}: has format {state['format_version']}; upgrade hf-vpummt to resume it")
    return state


def refuse_changes(folder: Path, stored: dict[str, Any], current: dict[str, Any]) -> None:
    if changed := [name for name in current if stored.get(name, current[name]) != current[name]]:
        raise InputError(
            f"{folder}: was made with other {', '.join(changed)}; "
            "restore them to resume, choose another folder, or pass --overwrite to start again"
        )


def _flush(folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
