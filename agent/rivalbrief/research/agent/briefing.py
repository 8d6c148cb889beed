"""What a main agent or a planner is told: pointers and headlines, never an article's body."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rivalbrief.domain.news import Document, Event, Finding
from rivalbrief.domain.scope import Audience, digest
from rivalbrief.domain.state import is_dropped
from rivalbrief.research.analysts.chat import describe
from rivalbrief.research.state import ResearchState, retrieved_path
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.settings.schema import CompanySettings

# What one invocation of the agent's graph is about.


@dataclass
class ResearchContext:
    """The fields are plain JSON, and mean what the arguments of `rivalbrief.run` do."""

    competitor: str
    as_of: str | None = None
    since: str | None = None
    question: str = ""
    audience: Audience = "internal"

    def __post_init__(self) -> None:
        self.close: Callable[[], object] = lambda: None
        """Releases whatever was opened for this invocation alone."""

    def begin(self, research: ResearchState) -> None:
        """Give the tools and middleware their record. It is no field, so no trace or checkpoint holds it."""
        self.research = research
        self.turns = 0
        self.called_tools = False
        self.invalid_results = 0


MOST_REMEMBERED = 8
MOST_SET_ASIDE = 6  # of stories past `research.max_articles`, and again of doubted articles
LONGEST_PROFILE = 1_500  # characters


def briefing(state: ResearchState) -> str:
    assignment = state.assignment
    lines = [f"Competitor: {describe(state.competitor)}", f"Window: {assignment.window}"]
    if assignment.audience == "internal":
        lines += about_us(state.settings.company)
    if assignment.question:
        lines.append(f"The user asks: {assignment.question}")
    lines += _section("Open questions in our notes:", _numbered(state.open_questions))
    told = (
        f"[{name}] {event.date} {event.stage}: {prompt_line(event.headline)}"
        for name, event in remembered(assignment.memory.events).items()
    )
    lines += _section("Told in earlier briefs:", told)
    if state.dials.fetch == "lazy" and not state.search.queries:
        lines.append("Nothing has been searched yet, so begin with a search.")
    else:
        lines += _section("Stories found, unread:", _stories(state)) or ["A general search found nothing."]
    lines += _section("Set aside, and read only if you send them:", _set_aside(state))
    return "\n".join(lines)


def about_us(company: CompanySettings) -> list[str]:
    profile = one_line(company.profile)[:LONGEST_PROFILE]
    lines = [f"We are {company.name or 'a company'}. {profile}"] if profile else []
    return lines + [f"Our priorities: {'; '.join(company.priorities)}"] * bool(company.priorities)


def remembered(events: Sequence[Event]) -> dict[str, Event]:
    """The latest stories that were told, by the name under which the agent may cite them."""
    told = [event for event in events if event.type != "other" and not is_dropped(event)]
    return {f"m{number}": event for number, event in enumerate(told[:MOST_REMEMBERED], 1)}


def finding_id(finding: Finding) -> str:
    """Made from the content, so that a request does not depend on which analyst finished first."""
    return digest(finding.document, finding.quote, finding.headline)[:6]


def finding_lines(
    state: ResearchState, findings: Iterable[Finding], answers: Iterable[tuple[str, Finding]]
) -> list[str]:
    """An analyst's work as the agent sees it."""
    labelled = [
        (each, f"{each.type}, {each.stage}{f', weight {each.weight:g}' if each.weight else ''}")
        for each in findings
    ]
    for question, answer in answers:
        is_open = question in state.open_questions
        which = f"open question {state.open_questions.index(question) + 1}" if is_open else "your question"
        labelled.append((answer, f"answers {which}"))
    return [
        f"[{finding_id(finding)}] {label}: {prompt_line(finding.headline)}"
        for finding, label in labelled
        if state.is_lead(finding)
    ]


def pointer(document: Document) -> str:
    return f"{retrieved_path(document)} {document.published} {prompt_line(document.title)}"


def _stories(state: ResearchState) -> Iterator[str]:
    """A story's further articles are indented under its first."""
    untried = {document.id: document for document in state.untried}
    for story in state.stories.stories:
        outlets = f" ({story.outlets} outlets)" * (story.outlets > 1)
        for place, document in enumerate(each for each in story.reading if untried.pop(each.id, None)):
            yield f"  {pointer(document)}" if place else pointer(document) + outlets
    yield from map(pointer, untried.values())


def _set_aside(state: ResearchState) -> list[str]:
    unread = [story.articles[0] for story in state.stories.stories if not story.reading]
    start = state.assignment.window.start  # older ones were offered last week
    doubted = [each for each in state.search.doubted if each.published and each.published >= start]
    documents = [*unread[:MOST_SET_ASIDE], *doubted[:MOST_SET_ASIDE]]
    return [pointer(document).replace("/retrieved/", "/set-aside/", 1) for document in documents]


def _numbered(lines: Iterable[str]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return [heading, *body] if body else []
