"""Cuts an article into passages short enough for an embedding to keep what each one says."""

from collections.abc import Iterator
from dataclasses import dataclass

from rivalbrief.domain.news import Document
from rivalbrief.text.sentences import Span, sentence_spans

SHORTEST = 120  # characters; a shorter paragraph, such as a heading, joins the next
LONGEST = 400


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A span of a document's content."""

    document: Document
    start: int
    end: int
    text: str


def passages_of(document: Document) -> list[Excerpt]:
    """The title, and then runs of whole sentences that end with their paragraph."""
    content = document.content
    offset = len(content) - len(document.text)
    spans = [(0, len(document.title))] if document.title.strip() else []
    spans += [(start + offset, end + offset) for start, end in _runs(document.text)]
    return [Excerpt(document, start, end, content[start:end]) for start, end in spans]


def _runs(text: str) -> Iterator[Span]:
    run: Span | None = None
    for start, end in sentence_spans(text):
        if run and run[1] - run[0] >= SHORTEST and (end - run[0] > LONGEST or "\n" in text[run[1] : start]):
            yield run
            run = None
        run = (run[0] if run else start, end)
    if run:
        yield run
