"""A backbone's files: pinned to one commit of the Hub, and with one clear line when they cannot be had."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import (
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from safetensors import SafetensorError

from ..errors import InputError

ANSWER_SECONDS = 30  # that the Hub has to answer the first request for a file

_NOT_DELIVERED = (OfflineModeIsEnabled, httpx2.TransportError, HfHubHTTPError, LocalEntryNotFoundError)
_WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_ABSENT = (RepositoryNotFoundError, RevisionNotFoundError, HFValidationError)


def pinned_commit(name: str, revision: str | None) -> str:
    """The commit that a revision is at now or, where the Hub cannot be reached, was at when it was last downloaded.

    The client's own way to resolve a revision has no time limit, whereas its download of a file has.

    Args:
        name: A model's Hub id.
        revision: A branch, tag or commit. By default, the main branch.
    """
    return _download(name, "config.json", revision).parent.name  # snapshots/COMMIT/config.json


def download_weights(name: str, commit: str) -> None:
    """Bring a model's weights into the cache. Transformers would report a failed download as a missing file.

    Args:
        name: Its Hub id.
        commit: What `pinned_commit` gave.
    """
    if any(_is_cached(name, file, commit) for file in _WEIGHT_FILES):
        return
    for file in _WEIGHT_FILES:
        with suppress(RemoteEntryNotFoundError):
            _download(name, file, commit)
            return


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


def _download(name: str, file: str, revision: str | None) -> Path:
    if not _is_cached(name, file, revision):  # The client would go on trying a silent Hub for six minutes.
        get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=ANSWER_SECONDS)
    return Path(hf_hub_download(name, file, revision=revision))


def _is_cached(name: str, file: str, revision: str | None) -> bool:
    return isinstance(try_to_load_from_cache(name, file, revision=revision), str)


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
    if any(isinstance(cause, _NOT_DELIVERED) for cause in causes) and not isinstance(error, RemoteEntryNotFoundError):
        return (
            f"cannot download this backbone ({detail}); "
            "check the connection and try again, or give a folder that holds it with --backbone"
        )
    if Path(name).is_dir() and not Path(name, "config.json").exists():
        detail = "it holds no model"
    return f"cannot load this backbone ({detail}); give a Hub id or a model's folder, with its files whole"
