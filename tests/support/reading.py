"""Articles, and the real local embedding model, for testing how news is read."""

from datetime import date
from pathlib import Path

import pytest

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import digest
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

with_and_without_embeddings = pytest.mark.parametrize("semantic", [True, False], ids=["embeddings", "words"])


def embedder(semantic=True):
    return load_embedder(Workspace(Path(__file__).parent, Settings())) if semantic else None


def article(title, text="", day=date(2025, 9, 16), site="", **more):
    name = digest(title, text)
    return Document(
        url=f"https://{site or name + '.example'}/{name}", title=title, text=text, published=day, **more
    )
