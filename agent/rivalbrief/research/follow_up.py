"""The searches and readings that the week's agent adds, across rivals, once each rival's research is done.

What its analysts find passes the same checks as any finding, and joins the report as a move or a move's fact.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event, Fact, Finding
from rivalbrief.domain.report import CompetitorReport, Muted, Report, SetAside
from rivalbrief.research.agent.briefing import search_lines
from rivalbrief.research.agent.task import Listing
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import NO_FINDING, PASSED_OVER, searched_lines
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.stories.lessons import Verdict
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.verify.injection import prompt_line

MOST_SET_ASIDE = 12  # titles that the agent is shown
NOTHING_NEW = "was read in a follow-up, and adds nothing that this brief reports"

Lessons = Callable[[Sequence[Event]], Mapping[str, Verdict]]
"""Says, by id, which moves are of a kind that the team has taught us about."""


class Found(NamedTuple):
    """The checked results of one reading."""

    moves: list[Event]
    """The stories that neither this brief nor an earlier one has."""
    facts: list[Event]
    """Answers, and findings on stories that are known. One is printed only once it is attached to a move."""


class FollowUp:
    """Searches and reads for the week's agent, within each rival's own window, budget and dials."""

    def __init__(
        self, services: Services, researched: Iterable[tuple[Assignment, Outcome]], lessons: Lessons
    ) -> None:
        self._services, self._lessons = services, lessons
        self._muted: dict[str, list[Muted]] = defaultdict(list)
        self._remarks: dict[str, list[str]] = defaultdict(list)
        self._researched = {outcome.report.name: (assignment, outcome) for assignment, outcome in researched}
        self._states: dict[str, ResearchState] = {}
        self._moves: dict[str, list[Event]] = defaultdict(list)
        self._facts: dict[str, list[Fact]] = defaultdict(list)
        self._attached: set[str] = set()
        self._opening, self._merging = threading.Lock(), threading.Lock()
        self.articles: dict[str, Document] = {}
        """Every article that the agent may send to an analyst, by id."""
        self._about: dict[str, set[str]] = defaultdict(set)
        for name, (_, outcome) in self._researched.items():
            self._offer(name, [*outcome.documents, *outcome.borderline])

    @property
    def may_search(self) -> bool:
        """Whether the dials let the model search for any of the rivals."""
        return any(map(self._may_search, self._researched))

    def set_aside(self) -> list[tuple[str, Document]]:
        """Return a few borderline articles that no agent has been offered, with their rivals, by tier."""
        borderline = [
            (outcome.report.tier, place, name, article)
            for name, (_, outcome) in self._researched.items()
            for place, article in enumerate(outcome.borderline)
        ]
        borderline.sort(key=lambda entry: entry[:2])
        return [(name, article) for _, _, name, article in borderline[:MOST_SET_ASIDE]]

    def search(self, name: str, query: str) -> Listing:
        """Search one rival's news. Of the articles that its research dealt with, the cited are listed."""
        if not self._may_search(name):
            raise InputError(f"the team's settings allow no further search on {name}.")
        found = self._state(name).search.search(query, "agent")
        outcome = self._researched[name][1]
        passed = {article.id for article in outcome.borderline}
        listing = search_lines(found, set(outcome.dealt_with) - passed)
        self._offer(name, listing.articles)
        cited = {article.id for article in outcome.documents} - {article.id for article in listing.articles}
        read_before = [
            f"Read before, to put a question to: /cited/{article.id}.md {prompt_line(article.title)}"
            for article in found.documents
            if article.id in cited
        ]
        return Listing([*listing.lines, *read_before], listing.articles)

    def read(self, article_id: str, role: str, questions: Sequence[str]) -> Found:
        """Have an analyst read a listed article for each rival it was found for, and check the findings."""
        if article_id not in self.articles:
            raise InputError("name exactly one listed /retrieved path.")
        found = Found([], [])
        for name in sorted(self._about[article_id]):
            state, article = self._state(name), self.articles[article_id]
            state.search.documents[article_id] = article
            reading = state.read(article, role, questions)
            developments = self._checked(state, article, reading.findings)
            answers = self._checked(state, article, [answer for _, answer in reading.answers])
            moves = self._new_moves(state, article, developments)
            muted = [move.event for move in self._muted[name]]
            quoted = {evidence.quote for move in (*moves, *muted) for evidence in move.quotes}
            found.moves.extend(moves)
            further = {event.evidence[0].quote: event for event in (*developments, *answers)}
            found.facts.extend(event for quote, event in further.items() if quote not in quoted)
        return found

    def attach(self, move: Event, finding: Event) -> None:
        """Add a checked finding to a move of the same rival, as a further fact."""
        details = finding.model_dump(include={"headline", "type", "stage", "checks"})
        lead = Fact(evidence=finding.evidence[0], **details)
        self._facts[move.id] += [lead, *self.with_facts(finding).facts]
        self._attached.add(finding.id)

    def with_facts(self, move: Event) -> Event:
        """Return a move with the facts that were attached to it, first, so that the brief prints them."""
        said = {evidence.quote for evidence in move.quotes}
        added = {fact.evidence.quote: fact for fact in self._facts.get(move.id, ())}
        facts = [fact for quote, fact in added.items() if quote not in said]
        return move.model_copy(update={"facts": (*facts, *move.facts)})

    def applied(self, report: Report) -> Report:
        """Return the report with the follow-up's moves, facts, searches, unread articles and failures."""
        states = [self._states[name] for name in sorted(self._states)]
        failures = [warning for state in states for warning in _failures(state)]
        changes = {
            "competitors": tuple(map(self._with_follow_up, report.competitors)),
            "withheld": tuple(
                dict.fromkeys([*report.withheld, *(item for state in states for item in state.withheld)])
            ),
            "warnings": (*report.warnings, *failures),
        }
        return report.model_copy(update=changes).with_events(self.with_facts)

    def _may_search(self, name: str) -> bool:
        if name not in self._researched:
            return False
        tier = self._researched[name][0].competitor.tier
        return self._services.workspace.settings.dials(tier, singled_out=True).fetch != "eager"

    def _offer(self, name: str, articles: Iterable[Document]) -> None:
        for article in articles:
            self.articles[article.id] = article
            self._about[article.id].add(name)

    def _state(self, name: str) -> ResearchState:
        """Return a rival's research state. It holds the cited articles, whose names a web search may use."""
        with self._opening:
            if name not in self._states:
                assignment, outcome = self._researched[name]
                state = self._states[name] = ResearchState(self._services, assignment)
                state.search.documents |= {document.id: document for document in outcome.documents}
            return self._states[name]

    def _checked(self, state: ResearchState, article: Document, findings: Sequence[Finding]) -> list[Event]:
        checked = self._services.verifier.check(
            state.competitor, findings, {article.id: article}, state.search.scope.reach, state.model
        )
        state.withheld += checked.withheld
        return checked.events

    def _new_moves(self, state: ResearchState, article: Document, events: Sequence[Event]) -> list[Event]:
        """Record and return the stories that no brief has, as the team's lessons leave them.

        A new turn in a move of this week joins that move.
        """
        name, assignment = state.competitor.name, state.assignment
        with self._merging:
            this_week = {
                event.id: event for event in (*self._researched[name][1].report.events, *self._moves[name])
            }
            history = [*this_week.values(), *assignment.memory.events]
            documents, moves = {article.id: article}, []
            for event in unreported_stories(
                state.competitor, events, documents, history, self._services.embedder
            ):
                if event.previous and event.previous.id in this_week:
                    self.attach(this_week[event.previous.id], event)
                else:
                    moves.append(event.model_copy(update={"late": event.date < assignment.window.start}))
            verdicts, wanted = self._lessons(moves), []
            for move in moves:
                if not (verdict := verdicts.get(move.id)):
                    wanted.append(move)
                elif verdict.effect == "set aside":
                    self._muted[name].append(Muted(event=move, reason=verdict.reason, drops=verdict.drops))
                else:
                    wanted.append(verdict.applied(move, state.competitor.tier))
                    self._remarks[name].append(verdict.remark(move))
            self._moves[name] += wanted
            return wanted

    def _with_follow_up(self, rival: CompetitorReport) -> CompetitorReport:
        """Return a rival's report with its new moves, and with every follow-up article cited or set aside."""
        if not (state := self._states.get(rival.name)):
            return rival
        added = [move for move in self._moves[rival.name] if move.id not in self._attached]
        events = sorted([*rival.events, *added], key=lambda event: (-event.score, event.id))
        cited = {evidence.url for event in events for evidence in self.with_facts(event).quotes}
        cited |= {passage.url for answer in rival.answers for passage in answer.passages}
        uncited = {article.url: article for article in rival.set_aside}
        for article in state.search.documents.values():
            was_read = article.id in state.findings
            if was_read or article.url not in uncited:
                reason = PASSED_OVER
                if was_read:
                    reason = NOTHING_NEW if state.findings[article.id] else NO_FINDING
                url = state.redact(article.url)
                uncited[article.url] = SetAside(url=url, title=prompt_line(article.title), reason=reason)
        changes: dict[str, object] = {
            "events": tuple(events),
            "set_aside": tuple(article for url, article in uncited.items() if url not in cited),
            "searched": tuple(dict.fromkeys([*rival.searched, *searched_lines(state.budget.steps)])),
        }
        if self._services.audience == "internal":  # outsiders are not told what the team muted
            changes["muted"] = tuple(dict.fromkeys([*rival.muted, *self._muted[rival.name]]))
            changes["remarks"] = tuple(dict.fromkeys([*rival.remarks, *self._remarks[rival.name]]))
        if added:
            status = {"quiet": "news", "failed": "partial"}.get(rival.status, rival.status)
            changes |= {"status": status, "uncovered": False}
        return rival.model_copy(update=changes)


def _failures(state: ResearchState) -> Iterator[str]:
    """Yield a warning for each search or reading of a follow-up that failed."""
    name = state.competitor.name
    for gap in state.search.gaps:
        yield f"A follow-up search on {name} is incomplete: {gap}"
    for article_id, cause in sorted(state.failures.items()):
        url = state.search.documents[article_id].url
        yield f"A follow-up article on {name} was not read ({cause}): {url}"
