"""Upload a saved model: its weights, processor and card, and nothing of the data or the machine."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import CommitInfo, CommitOperationAdd, EvalResult, HfApi, RepoCard
from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError, RevisionNotFoundError

from ..errors import InputError
from .card import PLACEHOLDER, Card, build_card, completed, updated
from .destination import check_destination, explained, opened
from .files import CONFIG, README, WEIGHTS, matching, read_settings, shared_files
from .metadata import acceptable, as_list, license_of, with_license, with_scores


def upload_folder(
    folder: str | Path,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
    tags: Sequence[str] | None = None,
    scores: Sequence[EvalResult] = (),
) -> CommitInfo:
    """Upload a saved model, or a part of one, in one commit. Every push ends here.

    Args:
        folder: As `save_pretrained` wrote it. Only the model's own files, its card and its licence are sent.
        repo_id: "owner/name", or a name in the token's own account.
        private: Unless it is False, a new repository is private and a public one is refused.
        token: By default, the one of `hf auth login` or `HF_TOKEN`.
        revision: The branch, which is made if need be.
        create_pr: Open a pull request instead.
        commit_message: The commit's subject.
        commit_description: Its body.
        tags: To add to the card.
        scores: To add to the card, from `metadata.score`.
    """
    folder = Path(folder)
    files = shared_files(folder)
    destination = check_destination(repo_id, private=private, token=token, create_pr=create_pr)
    repo_id = destination.repo_id
    api = HfApi(token=token)

    with explained(repo_id):
        remote = _remote_card(api, repo_id, revision) if destination.exists else None
        card = _addressed(_card_for(folder, remote), repo_id, tags, scores)
        try:
            RepoCard(str(card)).validate()
        except ValueError as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{README}: the Hub refuses this card's metadata ({reason}); correct it") from None
        files[README] = str(card).encode()

        with opened(api, destination, private) as repo_id:
            if revision and not revision.startswith("refs/pr") and not create_pr:
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            return api.create_commit(
                repo_id,
                [CommitOperationAdd(name, content) for name, content in files.items()],
                commit_message=commit_message or "Upload with hf-vpummt",
                commit_description=commit_description,
                revision=revision,
                create_pr=create_pr,
            )


def _card_for(folder: Path, remote: Card | None) -> Card:
    readme = folder / README
    own = Card.parse(readme.read_bytes(), readme) if readme.is_file() else None
    card = own or Card({}, "")
    if not matching(folder, WEIGHTS):  # A tokenizer, a processor or a config adds at most a licence.
        remote = remote or Card({"library_name": "transformers"}, "")
        terms = license_of(remote.metadata) or license_of(card.metadata)
        return Card(with_license(remote.metadata, terms), remote.text)
    if (folder / CONFIG).is_file():  # An adapter has none.
        config = read_settings(folder / CONFIG)
        card = completed(own, config) if own else build_card(config)
    return updated(remote, card) if remote else card


def _addressed(card: Card, repo_id: str, tags: Sequence[str] | None, scores: Sequence[EvalResult]) -> Card:
    """The card as it reads in this repository."""
    metadata = dict(with_scores(card.metadata, repo_id.split("/")[-1], scores))
    metadata["tags"] = list(dict.fromkeys(as_list(metadata.get("tags")) + as_list(tags)))
    if metadata.get("base_model") == repo_id:
        del metadata["base_model"]
    return Card(acceptable(metadata), card.text.replace(PLACEHOLDER, repo_id))


def _remote_card(api: HfApi, repo_id: str, revision: str | None) -> Card | None:
    try:
        with tempfile.TemporaryDirectory() as cache:
            content = Path(api.hf_hub_download(repo_id, README, revision=revision, cache_dir=cache)).read_bytes()
    except RevisionNotFoundError:  # The new branch will start from the main one.
        return _remote_card(api, repo_id, None) if revision else None
    except (RemoteEntryNotFoundError, RepositoryNotFoundError):
        return None
    return Card.parse(content, f"{repo_id}/{README}")
