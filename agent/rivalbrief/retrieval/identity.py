"""Decides whether an article is about a company."""

import re
from collections.abc import Sequence

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.parsing.names import name_forms


class Identity:
    def __init__(self, embedder: Embedder | None, watchlist: Sequence[Competitor]) -> None:
        self._embedder = embedder

    def objection(self, competitor: Competitor, document: Document) -> str | None:
        """Why the document is not about the company, or None if it is."""
        opening = " ".join(re.findall(r"\w+", document.content[:400].casefold()))
        if document.owner == competitor.name or any(
            f" {n} " in f" {opening} " for n in name_forms(competitor)
        ):
            return None
        return f"{competitor.name} is not named in the title or the lead"
