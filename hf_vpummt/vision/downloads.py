"""A backbone's files: pinned to one commit of the Hub, and with one clear line when they cannot be had."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
import transformers
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import (
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from safetensors import SafetensorError

from ..errors import InputError

_NOT_DELIVERED = (httpx2.TransportError, HfHubHTTPError, LocalEntryNotFoundError)
_ABSENT = (RepositoryNotFoundError, RevisionNotFoundError, HFValidationError)


def pinned_commit(name: str, revision: str | None) -> str:
    """The commit that a revision is at now or, where the Hub cannot be reached, was at when it was last downloaded.

    The client's own way to resolve a revision has no time limit, whereas its download of a file has.

    Args:
        name: A model's Hub id.
        revision: A branch, tag or commit. By default, the main branch.
    """
    return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name  # snapshots/COMMIT/config.json


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turns a failure to get a backbone's files into one line, and silences warnings of the heads it leaves unused.

    Args:
        name: The backbone's Hub id or folder.
    """
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, RecursionError, httpx2.HTTPError, SafetensorError, pickle.UnpicklingError) as error:
        raise InputError(f"{name}: {_explain(name, error)}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def _explain(name: str, error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    detail = str(causes[-1]).strip().partition("\n")[0] or type(causes[-1]).__name__
    if any(isinstance(cause, _ABSENT) for cause in causes):
        return (
            "cannot load this backbone, which is neither a folder nor on the Hub at that revision; "
            "check the name, or log in with `hf auth login` if it is private"
        )
    if any(isinstance(cause, _NOT_DELIVERED) for cause in causes):
        return (
            f"cannot download this backbone ({detail}); "
            "check the connection and try again, or give a folder that holds it with --backbone"
        )
    if Path(name).is_dir() and not Path(name, "config.json").exists():
        detail = "it holds no model"
    return f"cannot load this backbone ({detail}); give a Hub id or a model's folder, with its files whole"
