"""What the main agent or the planner is told about a competitor: paths and headlines, never article text."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rivalbrief.domain.news import Document, Event, Finding
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import is_dropped
from rivalbrief.market.figures import metric_list
from rivalbrief.research.agent.task import Listing
from rivalbrief.research.analysts.chat import describe
from rivalbrief.research.state import ResearchState, retrieved_path
from rivalbrief.search.competitor import Found
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.workspace.settings.schema import CompanySettings

MOST_REMEMBERED = 8
MOST_SET_ASIDE = 6  # of stories past `research.max_articles`, and again of borderline articles
LONGEST_PROFILE = 1_500  # characters


def briefing(state: ResearchState) -> str:
    """Write the agent's opening message: us, the competitor, open questions, past stories and unread ones.

    What is the same for every competitor comes first, so that a provider can cache it.
    """
    assignment = state.assignment
    lines = about_us(state.settings.company)
    lines += [f"Window: {assignment.window}", f"Competitor: {describe(state.competitor)}"]
    if state.figures:
        lines.append(f"Its metrics in our export: {metric_list([figure.metric for figure in state.figures])}")
    if assignment.question:
        lines.append(f"The user asks: {assignment.question}")
    lines += _section("Open questions in our notes:", _numbered(state.open_questions))
    reported = (
        f"[{name}] {event.date} {event.stage}: {prompt_line(event.headline)}"
        for name, event in remembered(assignment.memory.events).items()
    )
    lines += _section("Reported in earlier briefs:", reported)
    if state.dials.fetch == "lazy" and not state.search.queries:
        lines.append("Nothing has been searched yet, so begin with a search.")
    else:
        lines += _section("Stories found, unread:", _stories(state)) or ["A general search found nothing."]
    lines += _section("Set aside, and read only if you send them:", _set_aside(state))
    return "\n".join(lines)


def about_us(company: CompanySettings) -> list[str]:
    """Return prompt lines with our company's profile and priorities, where it has them."""
    lines = []
    if profile := one_line(company.profile)[:LONGEST_PROFILE]:
        lines.append(f"We are {company.name or 'a company'}. {profile}")
    if company.priorities:
        lines.append(f"Our priorities: {'; '.join(company.priorities)}")
    return lines


def remembered(events: Sequence[Event]) -> dict[str, Event]:
    """Return the latest reported stories, by the id under which the agent may cite them."""
    reported = [event for event in events if not event.is_minor and not is_dropped(event)]
    return {f"m{number}": event for number, event in enumerate(reported[:MOST_REMEMBERED], 1)}


def finding_id(finding: Finding) -> str:
    """Return a finding's short id. It is made from the content, so the order of reading cannot alter it."""
    return digest(finding.document, finding.quote, finding.headline)[:6]


def finding_lines(
    state: ResearchState, findings: Iterable[Finding], answers: Iterable[tuple[str, Finding]]
) -> list[str]:
    """Describe analysts' findings and answers for the agent, a line each, except those it may not act on."""
    labelled = []
    for finding in findings:
        weight = f", weight {finding.weight:g}" if finding.weight else ""
        labelled.append((finding, f"{finding.type}, {finding.stage}{weight}"))
    for question, answer in answers:
        is_open = question in state.open_questions
        which = f"open question {state.open_questions.index(question) + 1}" if is_open else "your question"
        labelled.append((answer, f"answers {which}"))
    return [
        f"[{finding_id(finding)}] {label}: {prompt_line(finding.headline)}"
        for finding, label in labelled
        if state.is_lead(finding)
    ]


def search_lines(found: Found, listed: Collection[str]) -> Listing:
    """Describe a search's results for the agent. Those whose ids are in `listed` are only counted."""
    new = [document for document in found.documents if document.id not in listed]
    lines = []
    if found.sent_instead:
        lines.append(
            "Your query had a word or number that no public source gave, and that may be private. "
            f"Sent instead: {found.sent_instead}. If that misses your point, search again in other words."
        )
    if found.repeated:
        lines.append("This repeats an earlier search, so it was answered from the cache.")
    lines += map(pointer, new)
    if again := len(found.documents) - len(new):
        lines.append(f"Results listed before: {again}")
    if found.sent_instead and not found.documents:
        lines.append("No result.")
    return Listing([*lines, *found.gaps], new)


def note_line(text: str) -> str:
    """Return a note on one line, without instructions. A heading gets a full stop, so as not to run on."""
    paragraphs = filter(None, map(one_line, without_instructions(text).split("\n\n")))
    return " ".join(f"{paragraph}." if paragraph[-1].isalnum() else paragraph for paragraph in paragraphs)


def pointer(document: Document) -> str:
    """Return the line that lists an article for the agent: its path, date and title."""
    return f"{retrieved_path(document)} {document.published} {prompt_line(document.title)}"


def _stories(state: ResearchState) -> Iterator[str]:
    """Yield a line for every unread article, with a story's further articles indented under its first."""
    untried = {document.id: document for document in state.untried}
    for story in state.stories.stories:
        outlets = f" ({story.outlets} outlets)" if story.outlets > 1 else ""
        unread = [document for document in story.reading if untried.pop(document.id, None)]
        for place, document in enumerate(unread):
            yield f"  {pointer(document)}" if place else pointer(document) + outlets
    yield from map(pointer, untried.values())


def set_aside_pointer(document: Document) -> str:
    """Return the line that lists an article which is read only if the agent sends it to an analyst."""
    return pointer(document).replace("/retrieved/", "/set-aside/", 1)


def _set_aside(state: ResearchState) -> list[str]:
    """List the stories that there was no room to read, and the window's borderline articles."""
    unread = [story.articles[0] for story in state.stories.stories if not story.reading]
    return list(map(set_aside_pointer, [*unread[:MOST_SET_ASIDE], *state.borderline[:MOST_SET_ASIDE]]))


def _numbered(lines: Iterable[str]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return [heading, *body] if body else []
