"""The repository that a push goes to: whether it may, and what is left if it fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from huggingface_hub import HfApi, constants, get_token
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled, RepositoryNotFoundError
from huggingface_hub.utils import httpx

from ..errors import InputError
from .metadata import is_hub_id

logger = logging.getLogger(__name__)

REFUSALS = (401, 403)
TOKEN_REMEDY = "run `hf auth login`, or set HF_TOKEN, with a token that may write there"


class Destination(NamedTuple):
    """Where a push goes.

    Args:
        repo_id: With its owner.
        exists: Whether it is on the Hub already.
    """

    repo_id: str
    exists: bool


def check_destination(
    repo_id: str, *, private: bool | None = None, token: str | bool | None = None, create_pr: bool = False
) -> Destination:
    """Raise an `InputError` if a push would be refused, or would make public what should be private. Creates nothing.

    Args:
        repo_id: "owner/name", or a name in the token's own account.
        private: Only False allows a public repository.
        token: By default, the one of `hf auth login` or `HF_TOKEN`.
        create_pr: The push is a pull request, which needs no right to write.
    """
    if not is_hub_id(repo_id):
        raise InputError(
            f"{repo_id!r} is not a repository id; write OWNER/NAME, in up to 96 ASCII letters, digits, '_', and "
            "single '-' or '.' between them"
        )
    if token is False or not (isinstance(token, str) or get_token()):
        raise InputError(f"{repo_id}: there is no token for the Hub; {TOKEN_REMEDY}")

    api = HfApi(token=token)
    with explained(repo_id):
        account = _account(api)
        if "/" not in repo_id and "name" in account:
            repo_id = f"{account['name']}/{repo_id}"
        try:
            repository = api.model_info(repo_id)
        except RepositoryNotFoundError:
            _check_may_create(account, repo_id)
            return Destination(repo_id, exists=False)
        if not create_pr:
            with _refusals_only():
                api.auth_check(repo_id, write=True)

    if private is not False and repository.private is False:
        raise InputError(
            f"{repo_id} is public, and this push is private; choose another repository, "
            "or publish with `vpummt push --public` or private=False"
        )
    if private is False and repository.private:
        logger.warning(f"{repo_id} is private, and stays so until you change its settings on the Hub.")
    return Destination(repo_id, exists=True)


@contextmanager
def opened(api: HfApi, destination: Destination, private: bool | None) -> Iterator[str]:
    """Yield the id of a repository that exists. If it was made here and the block fails, it is deleted again.

    Args:
        api: The client, with its token.
        destination: From `check_destination`.
        private: Only False makes a new repository public.
    """
    # One that has appeared since the check is an error: it may be public, and it is not ours to delete.
    repo_id = api.create_repo(destination.repo_id, private=private is not False, exist_ok=destination.exists).repo_id
    try:
        yield repo_id
    except BaseException:
        if not destination.exists:
            try:
                api.delete_repo(repo_id)
            except (OSError, httpx.HTTPError):
                logger.warning(f"The empty repository {repo_id} could not be deleted. Push again, or delete it.")
        raise


@contextmanager
def explained(repo_id: str) -> Iterator[None]:
    """Turn the client's errors into one line.

    Args:
        repo_id: The repository that the block talks to.
    """
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        reason = " ".join((error.server_message or error.response.reason_phrase).split())
        if status in REFUSALS:
            raise InputError(f"{repo_id}: the Hub refused the token ({reason}); {TOKEN_REMEDY}") from error
        raise OSError(f"{repo_id}: the Hub answered {status} ({reason}); try again later") from error
    except OfflineModeIsEnabled as error:
        raise InputError(f"{repo_id}: cannot push in offline mode; unset HF_HUB_OFFLINE") from error
    except httpx.TransportError as error:
        raise OSError(f"{repo_id}: cannot reach {constants.ENDPOINT} ({error}); check the network") from error


@contextmanager
def _refusals_only() -> Iterator[None]:
    """A question that the Hub leaves open, as under its strict limit on `whoami`, is settled by the push itself."""
    try:
        yield
    except HfHubHTTPError as error:
        if error.response.status_code in REFUSALS:
            raise


def _account(api: HfApi) -> dict[str, Any]:
    with _refusals_only():
        return api.whoami()
    return {}


def _check_may_create(account: dict[str, Any], repo_id: str) -> None:
    with suppress(KeyError):  # An OAuth login has no access token.
        if account["auth"]["accessToken"]["role"] == "read":
            raise InputError(f"{repo_id}: the token may only read; {TOKEN_REMEDY}")
    if "name" not in account:
        return
    organizations = [org["name"] for org in account.get("orgs", []) if org.get("roleInOrg") != "read"]
    owners = [account["name"], *organizations]
    owner = repo_id.split("/")[0]
    if owner.lower() not in map(str.lower, owners):
        raise InputError(f"{repo_id}: the token may not create a repository for {owner}; use {' or '.join(owners)}")
