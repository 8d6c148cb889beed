"""What research needs from an analyst."""

from typing import Protocol

from rivalbrief.domain.news import Document, Finding
from rivalbrief.domain.scope import Competitor


class Analyst(Protocol):
    def read(self, competitor: Competitor, document: Document) -> list[Finding]:
        """The company's developments in this one document. Raises if it could not be read."""
        ...
