"""The editor: one model call a run that orders the top moves, and writes the summary and the so-whats.

Whatever it states is checked, and it cannot leave out an important story. The order, the summary and the
so-whats each stand or fall alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Analysis, Event
from rivalbrief.domain.report import CompetitorReport, Report, Sentence
from rivalbrief.research.agent.briefing import about_us
from rivalbrief.research.services import Services
from rivalbrief.research.state import NO_RESULT
from rivalbrief.research.writing import WrittenClaim, write_from_facts
from rivalbrief.stories.top import MOST_TOP
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.workspace.settings.schema import CompanySettings

MOST_MOVES = 15
MOST_QUOTES = 6
MOST_OF_A_KIND = 3  # earlier stories, figures or notes, for one competitor
LONGEST_TEXT = 500  # characters of a quote or a note

HEADLINES_IN_SUMMARY = 3
SUMMARY_WORDS = 120
MOST_SENTENCES = 8
IMPORTANT = 2.5  # one of code's top moves with this weight stays among them, and in the summary


@dataclass(frozen=True)
class _Move:
    """A story that the editor is shown, with its competitor's tier and background."""

    event: Event
    tier: int
    background: tuple[str, ...]
    """What else is known of its competitor, a line each."""


# The schema of the model's reply. A docstring here would be sent to the model.
class SummarySentence(BaseModel):
    text: str
    moves: list[int]
    interpretation: bool = False


class SoWhat(BaseModel):
    move: int
    so_what: str
    action: str


class EditorReply(BaseModel):
    top: list[int] = Field(default_factory=list)
    summary: list[SummarySentence] = Field(default_factory=list)
    readings: list[SoWhat] = Field(default_factory=list)


def run_editor(report: Report, services: Services) -> Report:
    """Return the report with the model's order of top moves, its summary and its so-whats.

    With no model, or no valid reply from it, code's order stands and the summary is its headlines.
    """
    report = _warned(report, *_agent_warnings(report))
    report = report.model_copy(update={"summary": headline_summary(report)})
    model = services.metered(services.budget.for_competitor(""))
    company = services.workspace.settings.company
    if not model or not (moves := _moves(report)):
        return report
    heading = about_us(company)
    if not company.profile:
        heading.append("No profile: state facts alone.")
    try:
        writing = write_from_facts(
            model,
            "editor",
            EditorReply,
            list(_described(moves)),
            partial(_claims, company),
            verifier=services.verifier,
            reviewer=model,
            company=company,
            heading="\n".join([*heading, f"Window: {report.window}"]),
            separator="\n\n",
        )
    except (ServiceError, BudgetError) as error:
        return _warned(report, f'The order and the summary are code\'s, and there is no "so what": {error}.')
    report = _with_top(report, _cited(writing.reply.top, writing.facts))
    report = _with_analyses(_with_summary(report, writing.claims), writing.claims)
    report = report.model_copy(update={"withheld": (*report.withheld, *writing.withheld)})
    new_warnings = [warning for warning in services.verifier.warnings if warning not in report.warnings]
    return _warned(report, *new_warnings)


def headline_summary(report: Report) -> tuple[Sentence, ...]:
    """Return the first top moves' headlines, as the summary that needs no model."""
    return tuple(map(_headline, _top(report)[:HEADLINES_IN_SUMMARY]))


def _moves(report: Report) -> list[_Move]:
    """Return code's top moves and then the next best, with a story that two rivals share listed once."""
    places = {event_id: place for place, event_id in enumerate(report.top)}
    stories: dict[str, Event] = {}
    for event in sorted(report.events, key=lambda event: places.get(event.id, len(places))):
        if event.type != "other":
            stories.setdefault(event.story or event.id, event)
    rivals = {rival.name: rival for rival in report.competitors}
    moves = []
    for event in list(stories.values())[:MOST_MOVES]:
        rival = rivals[event.competitor]
        moves.append(_Move(event, rival.tier, tuple(_background(rival))))
    return moves


def _described(moves: Sequence[_Move]) -> Iterator[tuple[_Move, str]]:
    """Yield each move with its text for the prompt. A competitor's background goes with its first move."""
    introduced = set()
    for move in moves:
        lines = list(_move_lines(move))
        if move.event.competitor not in introduced:
            introduced.add(move.event.competitor)
            lines += move.background
        yield move, "\n".join(lines)


def _move_lines(move: _Move) -> Iterator[str]:
    event = move.event
    labels = [f"tier {move.tier}", str(event.date), event.type, event.stage]
    if event.outlets > 1:
        labels.append(f"{event.outlets} outlets")
    yield f"{event.competitor} ({', '.join(labels)}): {one_line(event.headline)[:LONGEST_TEXT]}"
    quotes = (event.evidence[0], *(fact.evidence for fact in event.facts), *event.evidence[1:])
    lines = (f"Quote, {evidence.published}: {one_line(evidence.quote)[:LONGEST_TEXT]}" for evidence in quotes)
    yield from list(dict.fromkeys(lines))[:MOST_QUOTES]
    if event.previous:
        yield f"Follows, {event.previous.date}: {prompt_line(event.previous.headline)}"


def _background(rival: CompetitorReport) -> Iterator[str]:
    """Yield prompt lines on a rival's earlier stories and figures, our notes and our answered questions."""
    for event in [event for event in rival.history if event.type != "other"][:MOST_OF_A_KIND]:
        yield f"Earlier, {event.date}: {prompt_line(event.headline)}"
    newest = {figure.metric: figure for figure in reversed(rival.figures) if not figure.stale}
    for figure in (rival.highlights or tuple(newest.values()))[:MOST_OF_A_KIND]:
        yield f"Figure: {rival.name} {_figure(figure)}"
    for note in rival.notes[:MOST_OF_A_KIND]:
        yield f"Our note: {one_line(without_instructions(note.text))[:LONGEST_TEXT]}"
    for answer in rival.answers:
        if answer.passages:
            said = answer.passages[0].statement or one_line(answer.passages[0].quote)
            yield f"We asked: {answer.question} Answer: {said[:LONGEST_TEXT]}"


def _figure(figure: Figure) -> str:
    changes = "".join(f", {change.percent:+.1f}% on {change.period}" for change in figure.changes)
    amount = f"{figure.value:,} {figure.currency or ''}".rstrip()
    return f"{figure.metric}, {figure.period_name}: {amount}{changes}"


def _claims(
    company: CompanySettings, reply: EditorReply, moves: Mapping[int, _Move]
) -> Iterator[WrittenClaim[Sentence | Analysis]]:
    """Yield a claim for each sentence of the summary and each so-what. Interpretations need a profile."""
    for draft in reply.summary[:MOST_SENTENCES]:
        if not draft.text.strip() or (draft.interpretation and not company.profile):
            continue
        cited = _cited(draft.moves, moves)
        events = [move.event for move in cited]
        ids = tuple(event.id for event in events)
        yield WrittenClaim(
            Sentence(text=one_line(draft.text), events=ids, interpretation=draft.interpretation),
            draft.text,
            events[0].competitor if events else "",
            events,
            _may_draw_on(draft.text, cited, moves, company),
            factual=not draft.interpretation,
            objection=None if events else "A sentence of the summary cites no move of this brief.",
        )
    if not company.profile:
        return
    so_whats = {
        moves[reading.move]: Analysis(so_what=one_line(reading.so_what), action=one_line(reading.action))
        for reading in reply.readings
        if reading.move in moves and reading.so_what.strip()
    }
    for move, analysis in so_whats.items():
        text = f"{analysis.so_what}\n\n{analysis.action}"
        background = _may_draw_on(text, [move], moves, company)
        yield WrittenClaim(analysis, text, move.event.competitor, [move.event], background)


def _cited(numbers: Sequence[int], moves: Mapping[int, _Move]) -> list[_Move]:
    """Return the moves with these numbers, or none if any number is unknown."""
    known = all(number in moves for number in numbers)
    return [moves[number] for number in dict.fromkeys(numbers)] if known else []


def _may_draw_on(
    text: str, cited: Sequence[_Move], moves: Mapping[int, _Move], company: CompanySettings
) -> list[str]:
    """Return what an interpretation may use besides its cited moves.

    That is their background, the other moves of the rivals that it cites or names, and our priorities.
    """
    rivals = {move.event.competitor for move in cited}
    others = [
        f"{move.event.competitor}: {move.event.headline}"
        for move in moves.values()
        if move not in cited and (move.event.competitor in rivals or move.event.competitor in text)
    ]
    background = dict.fromkeys(line for move in cited for line in move.background)
    return [*background, *others, *company.priorities]


def _with_top(report: Report, moves: Sequence[_Move]) -> Report:
    """Return the report with these top moves, and any important one of code's that they leave out."""
    if not moves:
        return _warned(report, "The model gave no valid order of the top moves, so code's order stands.")
    chosen, important = [move.event for move in moves], _important(report)
    others = [event for event in chosen if event not in important][: MOST_TOP - len(important)]
    top = [event.id for event in (*chosen, *important) if event in (*important, *others)]
    return report.model_copy(update={"top": tuple(dict.fromkeys(top))})


def _with_summary(report: Report, claims: Sequence[WrittenClaim[Sentence | Analysis]]) -> Report:
    """Return the report with the model's summary. A failed factual sentence gives way to its headlines."""
    sentences: list[Sentence] = []
    for claim in claims:
        if isinstance(claim.item, Sentence) and not claim.objection:
            sentences.append(claim.item)
        elif claim.factual:
            sentences += map(_headline, _uncited(claim.events, sentences))
    if summary := _fitted(sentences, _important(report)):
        return report.model_copy(update={"summary": summary})
    report = report.model_copy(update={"summary": headline_summary(report)})
    return _warned(report, "The model gave no valid summary, so the top headlines stand in for it.")


def _with_analyses(report: Report, claims: Sequence[WrittenClaim[Sentence | Analysis]]) -> Report:
    """Return the report with the so-whats that passed their checks attached to their events."""
    passed = {
        claim.events[0].id: claim.item
        for claim in claims
        if isinstance(claim.item, Analysis) and not claim.objection
    }
    return report.with_events(
        lambda event: event.model_copy(update={"analysis": passed.get(event.id, event.analysis)})
    )


def _fitted(sentences: Sequence[Sentence], important: Sequence[Event]) -> tuple[Sentence, ...]:
    """Return as many sentences as fit, facts first, with a headline for each important story left out."""
    for end in range(len(sentences), 0, -1):
        facts = [sentence for sentence in sentences[:end] if not sentence.interpretation]
        views = [sentence for sentence in sentences[:end] if sentence.interpretation]
        summary = (*facts, *map(_headline, _uncited(important, facts)), *views)
        if facts and sum(len(sentence.text.split()) for sentence in summary) <= SUMMARY_WORDS:
            return summary
    return ()


def _uncited(events: Sequence[Event], sentences: Sequence[Sentence]) -> list[Event]:
    """Return the events that no factual sentence cites."""
    cited = {
        event_id for sentence in sentences if not sentence.interpretation for event_id in sentence.events
    }
    return [event for event in events if event.id not in cited]


def _top(report: Report) -> list[Event]:
    events = {event.id: event for event in report.events}
    return [events[event_id] for event_id in report.top]


def _important(report: Report) -> list[Event]:
    return [event for event in _top(report) if (event.weight or 0) >= IMPORTANT]


def _headline(event: Event) -> Sentence:
    return Sentence(text=event.headline, events=(event.id,))


def _agent_warnings(report: Report) -> Iterator[str]:
    """Yield a warning that names the competitors for which the agent gave no valid result."""
    if names := [rival.name for rival in report.competitors if NO_RESULT in rival.remarks]:
        whom = ", ".join(names) if len(names) <= 3 else f"{len(names)} competitors"
        yield f"The agent gave no valid result for {whom}, so code grouped the findings."


def _warned(report: Report, *warnings: str) -> Report:
    return report.model_copy(update={"warnings": (*report.warnings, *warnings)})
