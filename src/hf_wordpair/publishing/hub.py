"""Make a repository on the Hugging Face Hub, and upload a checkpoint to it."""

import logging
import os
import shlex
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HTTPError

from hf_wordpair.checkpoints.contents import CARD_NAME, OPTIONAL_NAMES
from hf_wordpair.formats.characters import one_line

from .card import name_repository
from .files import files_to_publish

logger = logging.getLogger(__name__)

_REFUSALS = (401, 403)
_HOW_TO_LOG_IN = "Run `hf auth login`, or set HF_TOKEN, with a token that has write access."


def prepare_repository(name: str, private: bool = True, token: str | None = None) -> str:
    """Create the repository if it is new, make sure that it can be written to, and return its `owner/name`.

    A public repository is refused unless `private` is false.

    >>> prepare_repository("my-model")
    'OWNER/my-model'
    """
    api = _client(token)
    try:
        repo_id = api.create_repo(name, private=private, exist_ok=True).repo_id
        is_private = api.model_info(repo_id).private
        _check_write_access(api, repo_id)
    except (HTTPError, OSError) as error:
        if isinstance(error, HfHubHTTPError) and error.response.status_code in _REFUSALS:
            raise PermissionError(
                f"The Hub does not let this token write to {name}: {_cause(error)}\n"
                f"Check the owner's name. {_HOW_TO_LOG_IN}"
            ) from error
        raise OSError(f"The repository {name} could not be set up at {api.endpoint}: {_cause(error)}") from error
    if private and is_private is False:
        raise ValueError(
            f"{repo_id} already exists and is public. Name another repository, or agree to publish the model: "
            "--public for `hf-wordpair push`, --hub_private_repo false for training."
        )
    if is_private and not private:
        logger.warning("%s already exists and stays private. Its settings page on the Hub can make it public.", repo_id)
    return repo_id


def push(
    folder: str | os.PathLike[str],
    repo_id: str,
    token: str | None = None,
    revision: str | None = None,
    commit_message: str | None = None,
) -> str:
    """Upload a checkpoint in one commit, and return the commit's URL. The folder is only read.

    Args:
        repo_id: a repository from `prepare_repository`.
        token: by default, that of `hf auth login` or `HF_TOKEN`.
        revision: a branch, which is made if it is new, or a pull request's `refs/pr/N`.

    >>> push("my-model", prepare_repository("my-model"), revision="experiment")
    'https://huggingface.co/OWNER/my-model/commit/…'
    """
    contents = files_to_publish(Path(folder))
    contents[CARD_NAME] = name_repository(_read_card(contents[CARD_NAME]), repo_id).encode()
    api = _client(token)
    is_private = None
    try:
        if revision and not revision.startswith("refs/pr/"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        repository = api.model_info(repo_id, revision=revision)
        is_private = repository.private
        stale = {file.rfilename for file in repository.siblings or ()}.intersection(OPTIONAL_NAMES) - contents.keys()
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, content) for name, content in contents.items()),
            *(CommitOperationDelete(name) for name in sorted(stale)),
        ]
        message = commit_message or "Upload with hf-wordpair"
        commit = api.create_commit(repo_id, operations, commit_message=message, revision=revision)
    except (HTTPError, OSError, RuntimeError, ValueError) as error:  # the last two: large files; a card's metadata
        retry = ["hf-wordpair", "push", os.fspath(folder), repo_id]
        retry += ["--revision", revision] if revision else []
        retry += ["--public"] if is_private is False else []
        raise OSError(
            f"The upload to {repo_id} failed: {_cause(error)}\n"
            f"The model is safe in its folder. To try again, run: {shlex.join(retry)}"
        ) from error
    logger.info("Uploaded the model to %s/%s", api.endpoint, repo_id)
    return commit.commit_url


def _client(token: str | None) -> HfApi:
    # A pasted token's line end would be refused as a header, by a message that shows the token.
    if not (token := (token or get_token() or "").strip()):
        raise ValueError(f"Uploading needs a Hugging Face token, and none was found. {_HOW_TO_LOG_IN}")
    return HfApi(token=token, library_name="hf-wordpair")


def _check_write_access(api: HfApi, repo_id: str) -> None:
    """`create_repo` passes for any repository that the token can read."""
    try:
        api.auth_check(repo_id, write=True)
    except HfHubHTTPError as error:
        if error.response.status_code != 404:  # the repository is there, so this Hub or mirror lacks the check
            raise


def _read_card(card: Path | bytes) -> str:
    try:
        return (card if isinstance(card, bytes) else card.read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{card!s} is not UTF-8 text, which the Hub needs. Save it as UTF-8.") from error


def _cause(error: Exception) -> str:
    return one_line(getattr(error, "server_message", None) or str(error) or type(error).__name__)
