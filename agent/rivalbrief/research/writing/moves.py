"""The agent's task for a brief or a recap: the moves that it is shown, and what it may look up about them."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import BaseModel, Field

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.research.agent.briefing import about_us, note_line, set_aside_pointer
from rivalbrief.research.agent.task import NEWS_TOOLS, RECORD_TOOLS, Citable, Listing
from rivalbrief.research.follow_up import FollowUp
from rivalbrief.research.services import Services
from rivalbrief.research.writing import WritingTask
from rivalbrief.store.notes import excerpts
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line

MOVES_FOR_A_PLACE = 3  # that the agent is shown, for each place among the top moves
MOST_QUOTES = 6
MOST_OF_A_KIND = 3  # earlier stories, figures or notes, for one competitor
MOST_QUESTIONS = 10
LONGEST_TEXT = 500  # characters of a quote or a note
SOURCES = "Numbers of the notes, figures or further facts that it draws on. The reader is shown them"


# The schema of the model's reply. A docstring here would be sent to the model.
class SummarySentence(BaseModel):
    text: str
    moves: list[int]
    interpretation: bool = False
    sources: list[int] = Field([], description="Only for an interpretation: as in readings")


class SoWhat(BaseModel):
    move: int
    so_what: str
    action: str
    sources: list[int] = Field([], description=SOURCES)
    priorities: list[str] | None = Field(None, description="Those of our priorities that the move touches")


class Addition(BaseModel):
    move: int
    facts: list[int]


class EditorReply(BaseModel):
    additions: list[Addition] = Field(
        [], description="Analysts' further facts, or new moves, to print under the move whose story they tell"
    )
    top: list[int] = Field(default_factory=list)
    summary: list[SummarySentence] = Field(default_factory=list)
    readings: list[SoWhat] = Field(default_factory=list)
    figures: list[int] = Field([], description="Numbers of up to three figures to show beside the stories")


class BriefTask(WritingTask[EditorReply]):
    """Shows the agent a report's leading moves, and lets it follow them up if the report is a week's."""

    def __init__(
        self, services: Services, report: Report, follow_up: FollowUp, places: int, led: Mapping[str, str]
    ) -> None:
        """`places` is the number of top moves. `led` labels the events that led a weekly brief, by id."""
        self.follow_up, self._led = follow_up, led
        self.moves = _leading_moves(report, led)[: places * MOVES_FOR_A_PLACE]
        self._reports = {rival.name: rival for rival in report.competitors}
        self._backgrounds: dict[str, list[Citable]] = {}
        watched = {rival.name: rival for rival in services.competitors}
        by_tier = sorted(report.competitors, key=lambda rival: (rival.tier, not rival.events))
        names = dict.fromkeys([*(move.competitor for move in self.moves), *(rival.name for rival in by_tier)])
        rivals = [watched.get(name) or Competitor(name=name) for name in names]
        tools = RECORD_TOOLS | NEWS_TOOLS if follow_up.may_search else RECORD_TOOLS
        super().__init__(services, services.budget.for_competitor(""), "editor", EditorReply, rivals, tools)

    @property
    def articles(self) -> Sequence[Document]:
        """The cited, set-aside and newly found articles."""
        return list(self.follow_up.articles.values())

    def heading(self) -> list[str]:
        """Return the lines on us and, if the agent can follow up, on what the week's research left open."""
        company = self.services.workspace.settings.company
        lines = about_us(company)
        if not company.profile:
            lines.append("We have no profile, so state facts alone.")
        if self.uses_agent and "search_news" in self.tools:
            questions = [
                f"- {rival.name}: {answer.question}"
                for rival in self._reports.values()
                for answer in rival.answers
                if not answer.passages
            ]
            if questions:
                lines += ["Our open questions that no article has answered:", *questions[:MOST_QUESTIONS]]
            if set_aside := self.follow_up.set_aside():
                lines.append("Set aside as probably no news, and read only if you send them to an analyst:")
                lines += [f"- {name}: {set_aside_pointer(article)}" for name, article in set_aside]
        return lines

    def leading_facts(self) -> Iterator[Citable]:
        """Yield the leading moves as facts. A competitor's background goes with its first move."""
        introduced = set()
        for event in self.moves:
            lines = list(self._move_lines(event))
            if event.competitor not in introduced:
                introduced.add(event.competitor)
                for fact in self.background(event.competitor):
                    kind = "Figure" if fact.figure else f"From {fact.source}"
                    lines.append(f"  {self.number(fact)}. {kind}: {fact.text}")
            yield Citable("\n".join(lines), competitor=event.competitor, event=event)

    def background(self, name: str) -> list[Citable]:
        """Return a rival's earlier stories and figures, our notes on it, and our answered questions."""
        if name not in self._backgrounds:
            self._backgrounds[name] = list(self._background(self._reports[name]))
        return self._backgrounds[name]

    def search(self, competitor: str, query: str) -> Listing:
        """Search one rival's news within its window."""
        return self.follow_up.search(self.rival(competitor).name, query)

    def read(self, article_id: str, role: str, questions: Sequence[str]) -> list[str]:
        """Have an analyst read an article, and number what passed the checks as moves and further facts."""
        found, lines = self.follow_up.read(article_id, role, questions), []
        for event in found.moves:
            move = Citable("\n".join(self._move_lines(event)), competitor=event.competitor, event=event)
            lines += ["A new move, which the brief will list:", self.line(move)]
        for event in found.facts:
            evidence = event.evidence[0]
            source = f"{host_of(evidence.url) or evidence.url}, {evidence.published}"
            fact = Citable(one_line(evidence.quote), source, event.competitor, event)
            lines += [f"A further fact on {event.competitor}, for additions:", self.line(fact)]
        return lines

    def _move_lines(self, event: Event) -> Iterator[str]:
        labels = [f"tier {self._reports[event.competitor].tier}", str(event.date), event.type, event.stage]
        if event.outlets > 1:
            labels.append(f"{event.outlets} outlets")
        if event.id in self._led:
            labels.append(self._led[event.id])
        yield f"{event.competitor} ({', '.join(labels)}): {one_line(event.headline)[:LONGEST_TEXT]}"
        quotes = (event.evidence[0], *(fact.evidence for fact in event.facts), *event.evidence[1:])
        lines = (f"Quote, {cited.published}: {one_line(cited.quote)[:LONGEST_TEXT]}" for cited in quotes)
        yield from list(dict.fromkeys(lines))[:MOST_QUOTES]
        if event.previous:
            yield f"Follows, {event.previous.date}: {prompt_line(event.previous.headline)}"
        if self.uses_agent and (article := self.follow_up.articles.get(event.evidence[0].document)):
            yield f"Its article, to put a question to: /cited/{article.id}.md"

    def _background(self, rival: CompetitorReport) -> Iterator[Citable]:
        for event in [event for event in rival.history if not event.is_minor][:MOST_OF_A_KIND]:
            yield Citable(f"{event.date}: {prompt_line(event.headline)}", "an earlier brief")
        newest = {figure.metric: figure for figure in reversed(rival.figures) if not figure.stale}
        for figure in (rival.highlights or tuple(newest.values()))[:MOST_OF_A_KIND]:
            yield Citable.from_figure(rival.name, figure)
        for note in excerpts(self.services.notes.about(self.rival(rival.name)))[:MOST_OF_A_KIND]:
            yield Citable(note_line(note.text)[:LONGEST_TEXT], note.path)
        for answer in rival.answers:
            for passage in answer.passages[:1]:
                said = (passage.statement or one_line(passage.quote))[:LONGEST_TEXT]
                yield Citable(
                    f"We asked: {answer.question} Answer: {said}", host_of(passage.url) or passage.url
                )


def _leading_moves(report: Report, led: Mapping[str, str]) -> list[Event]:
    """Return code's top moves, those that led a weekly brief, and then the rest, with each story once."""
    places = {event_id: place for place, event_id in enumerate(dict.fromkeys([*report.top, *led]))}
    stories: dict[str, Event] = {}
    for event in sorted(report.events, key=lambda event: places.get(event.id, len(places))):
        if not event.is_minor:
            stories.setdefault(event.story or event.id, event)
    return list(stories.values())
