"""Makes a move of each cell that a week's news changed, unless the week has that move already.

Nothing is remembered for this. A cell's earlier value is what its sources said before the week.
"""

import re
from collections.abc import Iterator, Sequence

from rivalbrief.classify.product_features import FeatureMatcher, stance
from rivalbrief.domain.news import Document, Event, Finding
from rivalbrief.domain.scope import Window
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.features.cells import CompanyReader, Statement, deciding
from rivalbrief.research.services import Services
from rivalbrief.search.passages import Candidate
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.stories.ranking import USUAL_WEIGHT, is_small, score
from rivalbrief.text.words import fold

# As `sources/pages/wording.py` quotes the lines of a page that changed.
CHANGED_LINE = re.compile(r"(Added|Removed|Before|After): “([^”]*)”")


def with_feature_moves(
    services: Services, assignment: Assignment, outcome: Outcome, fetched: Sequence[Document]
) -> Outcome:
    """Return a rival's week with a move for each of `company.features` that it gained or lost.

    A minor move that tells the change already is raised instead. A corrected cell never changes.
    """
    rival, window = assignment.competitor, assignment.window
    reader = CompanyReader(services, rival, window.end, [*fetched, *outcome.documents])
    documents = {document.id: document for document in outcome.documents}
    events = {event.id: event for event in outcome.report.events}
    for feature in services.workspace.settings.company.features:
        if (kept := reader.kept.get(fold(feature))) and kept.origin == "correction":
            continue
        statements = reader.statements(feature)
        before = deciding([one for one in statements if not _is_news(one, window)])
        now = deciding(statements)
        matcher = FeatureMatcher(feature, services.embedder)
        telling = [event for event in events.values() if _page_changed_on(matcher, event, documents)]
        if now and now.passage and _is_news(now, window) and _status(before) != _status(now):
            saying = {one.cell.url for one in statements if _status(one) == _status(now)}
            telling += [event for event in events.values() if saying & {quote.url for quote in event.quotes}]
            telling = telling or list(_new_events(services, assignment, now.passage, list(events.values())))
            if telling:
                documents[now.passage.document.id] = now.passage.document
        events |= {event.id: _raised(event, rival.tier) for event in telling}
    if tuple(events.values()) == outcome.report.events:
        return outcome
    cited = {quote.url for event in events.values() for quote in event.quotes}
    changes = {
        "events": tuple(events.values()),
        "status": "news" if outcome.report.complete else "partial",
        "uncovered": False,
        "set_aside": tuple(article for article in outcome.report.set_aside if article.url not in cited),
    }
    report = outcome.report.model_copy(update=changes)
    return outcome.model_copy(update={"report": report, "documents": tuple(documents.values())})


def _is_news(statement: Statement, window: Window) -> bool:
    """Return whether a statement is from a public article of the week."""
    cell = statement.cell
    return cell.origin == "article" and cell.seen is not None and cell.seen in window


def _status(statement: Statement | None) -> str:
    return statement.cell.status if statement else "unknown"


def _page_changed_on(matcher: FeatureMatcher, event: Event, documents: dict[str, Document]) -> bool:
    """Return whether a move is a watched page's change in which a feature came or went."""
    document = documents.get(event.evidence[0].document)
    if not (document and document.change):
        return False
    sides = {
        side in ("Added", "After")
        for side, line in CHANGED_LINE.findall(document.change.quote)
        if (span := matcher.find(line, is_line=True)) and stance(line, span, is_line=True) == "yes"
    }
    return len(sides) == 1  # on both sides, it was only reworded or moved


def _new_events(
    services: Services, assignment: Assignment, passage: Candidate, this_week: Sequence[Event]
) -> Iterator[Event]:
    """Yield a checked move in a passage's own words, unless it is a story of this week or an earlier one."""
    rival, document = assignment.competitor, passage.document
    finding = Finding(document=document.id, type="product", headline=passage.quote, quote=passage.quote)
    documents = {document.id: document}
    checked = services.verifier.check(rival, [finding], documents, assignment.window).events
    known = [*this_week, *assignment.memory.events]
    for event in unreported_stories(rival, checked, documents, known, services.embedder):
        if not (event.previous and event.previous.id in {other.id for other in this_week}):
            yield event


def _raised(event: Event, tier: int) -> Event:
    """Return a move as one that the brief prints, and not as a minor one."""
    if not is_small(event):
        return event
    kind = "product" if event.type == "other" else event.type
    event = event.model_copy(update={"type": kind, "weight": USUAL_WEIGHT})
    return event.model_copy(update={"score": score(event, tier)})
