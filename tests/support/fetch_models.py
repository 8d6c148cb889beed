"""Puts the local models in the Hugging Face cache, because the tests run offline. `make test` runs this."""

import sys
from pathlib import Path

from rivalbrief.domain.errors import ServiceError
from rivalbrief.models.cross_encoder import load_entailment, load_reranker
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

if __name__ == "__main__":
    try:
        load_embedder(Workspace(Path.cwd(), Settings()))
        load_entailment()
        load_reranker()
    except ServiceError as error:
        sys.exit(f"The tests need their local models, but {error}.")
