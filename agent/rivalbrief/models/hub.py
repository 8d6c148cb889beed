"""Finds a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import logging
from pathlib import Path

from rivalbrief.domain.errors import ServiceError


def model_file(repo_or_folder: str, filename: str, revision: str | None = None) -> Path:
    """One file of a model. Once it is in the cache, no request is made."""
    folder = Path(repo_or_folder).expanduser()
    if folder.is_dir() or folder.is_absolute():
        if not (folder / filename).is_file():
            raise ServiceError(f"the model folder {folder} has no {filename}", "rejected")
        return folder / filename

    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(repo_or_folder, filename, revision=revision)
    except ValueError:
        problem = "is neither a folder nor a Hugging Face repository such as Xenova/all-MiniLM-L6-v2"
        raise ServiceError(f"the model {repo_or_folder!r} {problem}", "rejected") from None
    return Path(cached) if isinstance(cached, str) else _download(repo_or_folder, filename, revision)


def _download(repo: str, filename: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it warns of every retry and of no token
    try:
        return Path(hf_hub_download(repo, filename, revision=revision))
    except Exception as error:
        if isinstance(error, LocalEntryNotFoundError):
            cause = "it is not in the cache, and Hugging Face cannot be reached or does not serve it"
        else:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"Hugging Face answered HTTP {status}" if status else f"{type(error).__name__}: {error}"
        raise ServiceError(f"{filename} of the model {repo} cannot be had: {cause}", "refused") from error
