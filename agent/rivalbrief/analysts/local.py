"""The analyst for users with no model: it picks the source's own sentences."""

from rivalbrief.domain.news import Document, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.parsing.sentences import sentence_spans


class LocalAnalyst:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder

    def read(self, competitor: Competitor, document: Document) -> list[Finding]:
        sentences = [document.text[start:end] for start, end in sentence_spans(document.text[:3000])]
        quote = next((each for each in sentences if competitor.name in each), document.title)
        return [Finding(document=document.id, type="other", headline=document.title, quote=quote)]
