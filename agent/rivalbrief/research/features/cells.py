"""Collects what a company's pages, articles and our notes say of each feature, and decides its cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from rivalbrief.classify.features import is_own
from rivalbrief.classify.product_features import FeatureMatcher, stance
from rivalbrief.classify.stage import is_pending, stage_of
from rivalbrief.domain.comparison import Cell, CellStatus
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Note
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.secrets import without_secrets
from rivalbrief.research.features.plans import StoredPage, stored_plans
from rivalbrief.research.services import Services
from rivalbrief.search.passages import NOTES, Candidate, PassageSearch, RivalText
from rivalbrief.search.scope import filter_objection
from rivalbrief.store.cells import kept_cells
from rivalbrief.store.state import State, slugs_of
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import COMPANY, find_mentions, masked
from rivalbrief.text.words import fold, words_in
from rivalbrief.verify.injection import find_instructions
from rivalbrief.workspace.settings.loading import SETTINGS_FILE

LOOK_BACK = timedelta(730)
MOST_ARTICLES = 150  # the newest of a company's own, and as many by others
WHOLE_PAGE = "page"  # the source of a document that is a page's snapshot
WE = re.compile(r"\b(?:[Ww]e|[Oo]ur)\b")
THEY = re.compile(r"\b(?:[Tt]hey|[Tt]heir|^Its?)\b")


class Statement(NamedTuple):
    """One source's yes or no on a feature."""

    cell: Cell
    passage: Candidate | None = None
    """Where it stands, unless it is a plan's line."""


@dataclass
class CompanyReader:
    """Reads the cells of one company from what the workspace has stored, and from `fetched` articles."""

    services: Services
    rival: Competitor | None
    """None for our own company."""
    day: date
    fetched: Sequence[Document] = ()
    problems: list[str] = field(default_factory=list)
    """What could not be read."""

    @cached_property
    def company(self) -> Competitor:
        """The company as it is named in texts."""
        return self.rival or self._us.model_copy(update={"aliases": ()})

    @cached_property
    def pages(self) -> list[StoredPage]:
        """Its stored pages."""
        try:
            return stored_plans(self.services.workspace, self.rival or self._us, self.day)
        except InputError as error:  # a damaged snapshot
            self.problems.append(str(error))
            return []

    def cells(self, features: Sequence[str]) -> list[Cell]:
        """Return its cell for each feature: the team's correction, else the sources', else the agent's."""
        cells = []
        for feature in features:
            blank = {"competitor": self.company.name, "feature": feature, "ours": not self.rival}
            kept = self.kept.get(fold(feature))
            if kept and kept.origin == "correction":
                cells.append(kept.model_copy(update=blank))
                continue
            statements = self.statements(feature)
            if kept and kept.seen and kept.seen <= self.day and kept.url not in self.dropped:
                statements.append(Statement(kept))
            decided = deciding(statements)
            cells.append(decided.cell.model_copy(update=blank) if decided else Cell.model_validate(blank))
        return cells

    @cached_property
    def kept(self) -> dict[str, Cell]:
        """Its corrected cells and those that the agent found, by feature in lower case."""
        kept = self.services.gate.cells(kept_cells(self.services.workspace, self.rival))
        return {fold(cell.feature): cell for cell in kept}

    def statements(self, feature: str) -> list[Statement]:
        """Return every yes and no that its sources give for a feature."""
        matcher, entails = FeatureMatcher(feature, self.services.embedder), self.services.verifier.entails
        cells = (page.cell(self.company.name, matcher, entails) for page in self.pages)
        statements = [Statement(cell) for cell in cells if cell]
        for sentence, text in self._sentences:
            if (span := matcher.find(text)) and (status := stance(text, span, is_line=False)) != "unknown":
                cell = self.cell_from(sentence, feature, status)
                is_of_one_plan = status == "no" and self._plan_in(sentence.quote)
                if not is_of_one_plan and self._is_plain_fact(sentence, status):
                    statements.append(Statement(cell, sentence))
        return statements

    def cell_from(self, passage: Candidate, feature: str, status: CellStatus) -> Cell:
        """Return a cell that rests on a passage. An undated note has the day on which it was read."""
        document = passage.document
        is_teams = passage.is_note or not document.is_public
        return Cell(
            competitor=self.company.name,
            feature=feature,
            status=status,
            plan=self._plan_in(passage.quote) if status == "yes" else "",
            quote=one_line(passage.quote),
            url=without_secrets(document.url),
            seen=document.published or self.day,
            origin="note" if is_teams else "page" if document.source == WHOLE_PAGE else "article",
        )

    @property
    def _us(self) -> Competitor:
        return self.services.workspace.settings.company.as_competitor()

    def _plan_in(self, sentence: str) -> str:
        """Return the cheapest of its plans that a sentence names, other than by its first word."""
        for plan in (plan.plan for page in self.pages for plan in page.plans):
            if re.search(rf"(?<=\W){re.escape(plan)}(?!\w| [A-Z])|^{re.escape(plan)} plan", sentence):
                return plan
        return ""

    def _is_plain_fact(self, sentence: Candidate, status: CellStatus) -> bool:
        """Return whether a sentence is of this company alone, and is neither a rumour nor a promise."""
        others = [other for other in self.services.competitors if other != self.company]
        if self.rival and self.services.workspace.settings.company.name:
            others.append(self._us.model_copy(update={"aliases": ()}))
        if any(find_mentions(other, sentence.quote) for other in others):
            return False
        stage = stage_of(sentence.quote)
        is_doubtful = stage == "rumoured" or (
            status == "yes" and (stage == "denied" or is_pending(sentence.quote))
        )
        if is_doubtful or sentence.is_note or sentence.document.owner == self.company.name:
            return not is_doubtful
        return not self.services.search.screen.veto(self.company, sentence.document)

    @cached_property
    def _sentences(self) -> list[tuple[Candidate, str]]:
        """Each sentence that may speak of the company, and its text with the company's name masked."""
        search = PassageSearch(self.services.search.ranker, None, self._window, find_instructions)
        sentences = []
        for text in self._texts():
            document, candidates = text.document, search.note_sentences([text])
            if document.source not in (NOTES, WHOLE_PAGE) and not find_instructions(document.title):
                candidates.append(Candidate(text, (0, len(document.title)), document.title))
            speaks_itself = document.url == SETTINGS_FILE or is_own(self.company, document)
            for candidate in candidates:
                words = masked(candidate.quote, self.company)
                if speaks_itself:
                    words = WE.sub(COMPANY, words)
                elif candidate.is_note and self._is_subject_of(document):
                    words = THEY.sub(COMPANY, words)
                if speaks_itself or COMPANY in words:
                    sentences.append((candidate, words))
        return sentences

    def _is_subject_of(self, note: Document) -> bool:
        """Return whether a note's file or heading names the rival. Elsewhere "they" is often the buyer."""
        names = (self.rival.name, *self.rival.aliases) if self.rival else ()
        return any(f" {' '.join(words_in(name))} " in f" {' '.join(words_in(note.title))} " for name in names)

    def _texts(self) -> Iterator[RivalText]:
        """Yield the prose of its pages, its articles, and our notes on it. Tips are left out."""
        company, notes = self.company, self.services.notes
        for page in self.pages:
            if not page.history.entries:  # a changelog's entries are articles, each with its own date
                listed = {line for plan in page.plans for line in (*plan.included, *plan.excluded)}
                text = "\n\n".join(line.text for line in page.history.lines if line.text not in listed)
                known = {"url": page.history.url, "published": page.seen, "owner": company.name}
                yield RivalText(company, Document(title="", text=text, source=WHOLE_PAGE, **known))
        yield from (RivalText(company, article) for article in self._articles())
        if self.rival or self.services.workspace.settings.company.name:
            tips = notes.tips(company)
            written = (note for note in notes.passages(company) if note not in tips)
            yield from (RivalText.from_note(company, note) for note in written)
        if not self.rival:
            profile = Note(path=SETTINGS_FILE, text=self.services.workspace.settings.company.profile)
            yield RivalText.from_note(company, profile)

    def _articles(self) -> list[Document]:
        """Return the newest dated articles on a rival, without those whose move the team dropped."""
        if not self.rival:
            return []
        archive, settings = self.services.sources.archive, self.services.workspace.settings.research
        found = [*self.fetched, *(entry for page in self.pages for entry in page.history.changes)]
        if archive:
            found += archive.search(self.rival, self.rival.name, self._window).documents
        usable = [
            article
            for article in {(article.url, article.title): article for article in found}.values()
            if article.published
            and not (article.change or article.url in self.dropped)
            and not filter_objection(article, self._window, settings)
        ]
        usable.sort(key=lambda article: (article.published, article.id), reverse=True)
        own = [article for article in usable if is_own(self.company, article)]
        others = [article for article in usable if not is_own(self.company, article)]
        return own[:MOST_ARTICLES] + others[:MOST_ARTICLES]

    @property
    def _window(self) -> Window:
        return Window(start=self.day - LOOK_BACK, end=self.day)

    @cached_property
    def dropped(self) -> set[str]:
        """The addresses of the articles whose move the team dropped."""
        slugs = slugs_of([self.company])[self.company]
        events = State(self.services.workspace).dropped_under(slugs)
        return {quote.url for event in events for quote in event.quotes}


def deciding(statements: Sequence[Statement]) -> Statement | None:
    """Return the statement on which a cell rests.

    The newest public one gives the answer, and failing that our newest note. Of those that agree with it, a
    plan's line is cited before a sentence.
    """
    if not statements:
        return None
    newest = max(statements, key=lambda one: (one.cell.origin != "note", one.cell.seen, not one.passage))
    agreeing = [one for one in statements if one.cell.status == newest.cell.status]
    return next((one for one in agreeing if one.cell.origin == "page" and not one.passage), newest)


def card_cells(
    services: Services, competitor: Competitor, day: date, articles: Sequence[Document]
) -> tuple[Cell, ...]:
    """Return our cells and then one rival's. `articles` are any that were just fetched."""
    features = services.workspace.settings.company.features
    readers = CompanyReader(services, None, day), CompanyReader(services, competitor, day, articles)
    return tuple(cell for reader in readers for cell in reader.cells(features))
