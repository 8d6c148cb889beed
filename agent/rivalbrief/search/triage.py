"""The record of what became of each article that one competitor's searches returned."""

from collections.abc import Sequence

from rivalbrief.classify.features import is_own
from rivalbrief.classify.relevance import Relevance
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import SetAside
from rivalbrief.domain.scope import Competitor
from rivalbrief.search.screen import DOUBTFUL, Screen, names


class Triage:
    """Each article is judged once, when a search first returns it."""

    def __init__(self, screen: Screen, competitor: Competitor) -> None:
        self.assessments: dict[str, Relevance] = {}
        """By the id of each document that no rule vetoed, whether it was kept or not."""
        self.refused: dict[str, tuple[Document, str]] = {}
        """By id, the documents that no search has kept, each with the reason."""
        self._screen = screen
        self._competitor = competitor
        self._vetoes: dict[str, str | None] = {}
        self._kept: set[str] = set()
        self._first_by_url: dict[str, Document] = {}

    @property
    def judged_out(self) -> list[Document]:
        """Those refused for what they say. A filter's refusal lapses with its setting."""
        return [document for document, _ in self.refused.values() if document.id in self._vetoes]

    def objections(self, documents: Sequence[Document], follow_up: bool) -> dict[str, str]:
        """Why not to read each of these, by the id of those that are not to be read."""
        new = [each for each in documents if each.id not in self._vetoes]
        self._vetoes |= {each.id: self._veto(each) for each in new}
        passed = [each for each in new if not self._vetoes[each.id]]
        assessed = self._screen.assess(self._competitor, passed)
        self.assessments |= {each.id: found for each, found in zip(passed, assessed, strict=True)}
        plausible = sum(each.probability >= DOUBTFUL for each in self.assessments.values())
        objections = {}
        for document in documents:
            if reason := self._vetoes[document.id] or self._doubt(document, plausible, follow_up):
                objections[document.id] = reason
                self.refuse(document, reason)
            else:
                self.keep(document)
        return objections

    def keep(self, document: Document) -> None:
        self._kept.add(document.id)
        self.refused.pop(document.id, None)

    def refuse(self, document: Document, reason: str) -> None:
        if document.id not in self._kept:
            self.refused[document.id] = document, reason

    def likeliest_first(self) -> list[tuple[Document, str]]:
        def probability(refusal: tuple[Document, str]) -> float:
            found = self.assessments.get(refusal[0].id)
            return found.probability if found else -1

        return sorted(self.refused.values(), key=probability, reverse=True)

    def set_aside(self, kept: Sequence[Document]) -> list[SetAside]:
        """Each address once, and none of which another copy was kept."""
        listed: dict[tuple[str, str], SetAside] = {}
        read = {(each.url, each.title) for each in kept}
        for document, reason in self.likeliest_first():
            if (key := (document.url, document.title)) not in read and names(self._competitor, document):
                listed.setdefault(key, SetAside(url=document.url, title=document.title, reason=reason))
        return list(listed.values())

    def _veto(self, document: Document) -> str | None:
        if veto := self._screen.veto(self._competitor, document):
            return veto
        first = self._first_by_url.setdefault(document.url, document)
        if first.source != document.source and len(first.text) >= len(document.text):
            return f"The same article came from {first.source}."
        return None

    def _doubt(self, document: Document, plausible: int, follow_up: bool) -> str | None:
        found = self.assessments[document.id]
        among = 1 if is_own(self._competitor, document) else plausible  # its own word needs no outlet
        kept = document.id in self._kept or self._screen.keeps(found, among, follow_up)
        return None if kept else found.reason
