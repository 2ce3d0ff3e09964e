"""Whether a run starts afresh or goes on, and what becomes of the checkpoints that its folder holds."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from .arguments import VPUMMTTrainingArguments
from .checkpoints import Checkpoint
from .folder import OutputFolder

Resume = str | Path | bool | None


def choose_checkpoint(
    folder: OutputFolder, resume: Resume, identity: dict[str, Any], args: VPUMMTTrainingArguments
) -> Checkpoint | None:
    """The checkpoint to go on from, if any.

    Args:
        folder: The run's.
        resume: A checkpoint, True for the folder's latest, False for none, or None for the latest if there is one.
        identity: What `run_identity` gives.
        args: The run's.
    """
    unfinished = folder.checkpoints(with_closed=resume is True and not folder.checkpoints())
    if isinstance(resume, str | Path):
        checkpoint = Checkpoint(resume)
    elif resume is True and not unfinished:
        raise InputError(f"{folder.path}: holds no checkpoint to resume; leave out resume_from_checkpoint")
    elif resume is False or not unfinished:
        return None
    elif resume is None and args.overwrite:
        return _own_checkpoint(unfinished[-1], identity, args)
    else:
        checkpoint = Checkpoint(unfinished[-1])
    if changes := checkpoint.changes(identity, args):
        raise InputError(
            f"{checkpoint.path}: was made with other {', '.join(changes)}; "
            "restore them to resume, choose another folder, or pass --overwrite to start again"
        )
    return checkpoint


def clear_the_way(folder: OutputFolder, checkpoint: Checkpoint | None, discard: bool) -> None:
    """Leave open only the checkpoints that lead up to the run's start.

    Args:
        folder: The run's.
        checkpoint: Where it starts, or None for the beginning.
        discard: Whether a run from the beginning deletes all others. Otherwise they are closed.
    """
    if checkpoint is None and discard:
        folder.remove(folder.checkpoints(with_closed=True))
        return
    unfinished = folder.checkpoints()
    own = [index + 1 for index, path in enumerate(unfinished) if checkpoint and path.samefile(checkpoint.path)]
    folder.close(unfinished[max(own, default=0) :])


def _own_checkpoint(path: Path, identity: dict[str, Any], args: VPUMMTTrainingArguments) -> Checkpoint | None:
    """`overwrite` starts again, unless it is the repeat of a command that was interrupted."""
    try:
        checkpoint = Checkpoint(path)
        is_repeat = checkpoint.overwrites is not False and not checkpoint.changes(identity, args)
    except InputError:
        return None
    return checkpoint if is_repeat else None
