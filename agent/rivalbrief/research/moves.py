"""What the editor is shown: the leading stories, each with its quotes, history, figures and notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rivalbrief.domain.market import Figure
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.research.briefing import about_us
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.workspace.settings.company import CompanySettings

MOST_MOVES = 15
MOST_QUOTES = 6
MOST_OF_A_KIND = 3  # earlier stories, figures or notes, for one competitor
LONGEST_TEXT = 500  # characters of a quote or a note


@dataclass(frozen=True)
class EditorMove:
    event: Event
    tier: int
    background: tuple[str, ...]
    """What else is known of its competitor, a line each."""


def moves_of(report: Report) -> list[EditorMove]:
    """Code's top moves and then the next best, with a story that two rivals share listed once."""
    places = {name: place for place, name in enumerate(report.top)}
    stories: dict[str, Event] = {}
    for event in sorted(report.events, key=lambda each: places.get(each.id, len(places))):
        if event.type != "other":
            stories.setdefault(event.story or event.id, event)
    rivals = {each.name: each for each in report.competitors}
    return [
        EditorMove(event, rival.tier, tuple(_background(rival, report.audience == "internal")))
        for event in list(stories.values())[:MOST_MOVES]
        for rival in [rivals[event.competitor]]
    ]


def editor_question(
    company: CompanySettings, moves: Sequence[EditorMove], report: Report, room: int
) -> tuple[str, list[EditorMove]]:
    """The question, and those of the moves that it had room for."""
    us = about_us(company) if company.profile else [*about_us(company), "No profile: state facts alone."]
    parts = ["\n".join([*us, f"Window: {report.window}"])]
    for number, move in enumerate(moves, 1):
        is_first = all(each.event.competitor != move.event.competitor for each in moves[: number - 1])
        parts.append("\n".join([*_move_lines(number, move), *(move.background if is_first else ())]))
    fitting = max(2, sum(size <= room for size in accumulate(len(part.encode()) + 2 for part in parts)))
    return "\n\n".join(parts[:fitting]), list(moves[: fitting - 1])


def _move_lines(number: int, move: EditorMove) -> Iterator[str]:
    event = move.event
    labels = [f"tier {move.tier}", str(event.date), event.type, event.stage]
    labels += [f"{event.outlets} outlets"] * (event.outlets > 1)
    yield f"{number}. {event.competitor} ({', '.join(labels)}): {one_line(event.headline)[:LONGEST_TEXT]}"
    quotes = (event.evidence[0], *(fact.evidence for fact in event.facts), *event.evidence[1:])
    lines = (f"Quote, {each.published}: {one_line(each.quote)[:LONGEST_TEXT]}" for each in quotes)
    yield from list(dict.fromkeys(lines))[:MOST_QUOTES]
    if event.previous:
        yield f"Follows, {event.previous.date}: {prompt_line(event.previous.headline)}"


def _background(rival: CompetitorReport, internal: bool) -> Iterator[str]:
    for event in [each for each in rival.history if each.type != "other"][:MOST_OF_A_KIND]:
        yield f"Earlier, {event.date}: {prompt_line(event.headline)}"
    newest = {figure.metric: figure for figure in reversed(rival.figures) if not figure.stale}
    for figure in (rival.highlights or tuple(newest.values()))[:MOST_OF_A_KIND]:
        yield f"Figure: {rival.name} {_figure(figure)}"
    for note in rival.notes[:MOST_OF_A_KIND] if internal else ():
        yield f"Our note: {one_line(without_instructions(note.text))[:LONGEST_TEXT]}"
    for answer in (each for each in rival.answers if each.passages):
        said = answer.passages[0].statement or one_line(answer.passages[0].quote)
        yield f"We asked: {answer.question} Answer: {said[:LONGEST_TEXT]}"


def _figure(figure: Figure) -> str:
    changes = "".join(f", {change.percent:+.1f}% on {change.period}" for change in figure.changes)
    amount = f"{figure.value:,} {figure.currency or ''}".rstrip()
    return f"{figure.metric}, {figure.period_name}: {amount}{changes}"
