"""The output folder: one run at a time, files that are whole or absent, and none of the user's lost."""

import itertools
import logging
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..auto import MODULE
from ..errors import InputError
from ..hub.files import CONFIG, LOG, README
from .checkpoints import STATE, Checkpoint

logger = logging.getLogger(__name__)

MARK = f"{MODULE}.py"  # Written first, and by no other kind of model. `CONFIG` is last, and marks a finished one.
MODEL_FILES = [
    README,
    LOG,
    "generation_config.json",
    "model.safetensors",
    "processor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    MARK,
]
CLOSED = "closed"  # marks a checkpoint that is kept, though its run is over


class OutputFolder:
    """Where a run keeps its checkpoints and leaves its model.

    Args:
        path: The folder, which need not exist yet.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def check(self, overwrite: bool, remedy: str = "choose another folder, or pass --overwrite") -> None:
        """Before any work, refuse a folder that cannot take the model, or only at the cost of what it holds.

        Args:
            overwrite: Whether the user allows the model to take the place of other files.
            remedy: Ends the message for those files.
        """
        nearest = next(path for path in [self.path, *self.path.absolute().parents] if os.path.lexists(path))
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written ({error.strerror}); choose another folder") from None
        if overwrite:
            return
        unfinished = self.checkpoints()
        if (self.path / CONFIG).exists() and not (unfinished and Checkpoint(unfinished[-1]).overwrites):
            what = "a finished model" if self._holds_a_model else f"a {CONFIG}"
            raise InputError(f"{self.path}: holds {what}; {remedy}")
        for path in (self.path / name for name in MODEL_FILES):
            if not unfinished and os.path.lexists(path) and not self._holds_a_model:
                raise InputError(f"{path}: the model needs that name; move the file, or {remedy}")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other runs out. The lock ends with its process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is using it; wait for that, or choose another folder") from None
        with held:
            yield

    def checkpoints(self, with_closed: bool = False) -> list[Path]:
        """The checkpoints of the unfinished run, the latest last.

        Args:
            with_closed: Include those that earlier runs have left.
        """
        steps = {}
        for path in (state.parent for state in self.path.glob(f"checkpoint-*/{STATE}")):
            step = path.name.removeprefix("checkpoint-")
            if step.isdecimal() and (with_closed or not (path / CLOSED).exists()):
                steps[path] = int(step)
        return sorted(steps, key=steps.__getitem__)

    def checkpoint_at(self, step: int) -> Path:
        """Where a checkpoint is, or would be.

        Args:
            step: Its step.
        """
        return self.path / f"checkpoint-{step}"

    def close(self, checkpoints: Collection[Path]) -> None:
        """Keep checkpoints, but neither resume them unasked nor remove them to make room.

        Args:
            checkpoints: Their folders.
        """
        for path in checkpoints:
            (path / CLOSED).touch()

    def remove(self, checkpoints: Collection[Path]) -> None:
        """Delete checkpoints.

        Args:
            checkpoints: Their folders.
        """
        for path in checkpoints:
            with self._staging() as staging:  # A rename is atomic, and a deletion is not.
                path.rename(staging / path.name)

    def rotate(self, limit: int, best_step: int | None = None) -> None:
        """Delete the oldest checkpoints of the unfinished run, but never the latest or the best.

        Args:
            limit: How many may stay.
            best_step: That of the best weights.
        """
        checkpoints = self.checkpoints()
        spare = [path for path in checkpoints[:-1] if best_step is None or path != self.checkpoint_at(best_step)]
        self.remove(spare[: max(0, len(checkpoints) - limit)])

    @contextmanager
    def new_checkpoint(self, step: int) -> Iterator[Path]:
        """A folder to fill, which then becomes a checkpoint in one move.

        Args:
            step: The checkpoint's.
        """
        with self._staging() as staging:
            yield staging
            _flush(staging)
            _set_aside(self.checkpoint_at(step))
            staging.rename(self.checkpoint_at(step))

    @contextmanager
    def new_model(self) -> Iterator[Path]:
        """A folder to fill, whose files then replace an earlier model's. Any other file in their way is set aside."""
        with self._staging() as staging:
            yield staging
            _flush(staging)
            unwanted = set()
            for file in list(staging.iterdir()):
                present = self.path / file.name
                if file.name not in [*MODEL_FILES, CONFIG] and present.exists():  # a licence, say
                    unwanted.add(file)
                elif file.name != README and not self._holds_a_model:  # `write_model` keeps what a README holds.
                    _set_aside(present)
            (self.path / CONFIG).unlink(missing_ok=True)
            names = {file.name for file in staging.iterdir() if file not in unwanted}
            for name in MARK, *sorted(names - {MARK, CONFIG}), CONFIG:
                if name in names:
                    (staging / name).replace(self.path / name)

    @property
    def _holds_a_model(self) -> bool:
        """Whether the files with a model's names are those of a VP-UMMT model, whole or not."""
        return (self.path / MARK).exists()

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


def _set_aside(path: Path) -> None:
    if os.path.lexists(path):
        names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        backup = next(name for name in names if not os.path.lexists(name))
        path.rename(backup)
        logger.warning(f"{path} was in the way and is not this run's, so it is now {backup.name}")


def _flush(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
