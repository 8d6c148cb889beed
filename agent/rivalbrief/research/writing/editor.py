"""The editor: one call a run orders the top moves for us, and writes the summary and the so-whats.

It chooses and words. Whatever it states is checked, and it cannot leave out a weighty story.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from pydantic import BaseModel, Field

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Analysis, Event, Withheld
from rivalbrief.domain.report import CompetitorReport, Report, Sentence
from rivalbrief.models import Asker
from rivalbrief.research.agent.briefing import about_us
from rivalbrief.research.services import Services
from rivalbrief.research.state import NO_RESULT
from rivalbrief.stories.top import MOST_TOP
from rivalbrief.text.markup import one_line
from rivalbrief.verify.findings import Verifier
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.workspace.settings.schema import CompanySettings

# What the editor is shown: the leading stories, each with its quotes, history, figures and notes.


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


HEADLINES_IN_SUMMARY = 3
SUMMARY_WORDS = 120
MOST_SENTENCES = 8
WEIGHTY = 2.5  # one of code's top moves with this weight stays among them, and in the summary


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
    """With no model, or no valid reply from it, code's order stands and the summary is its headlines."""
    report = _warned(
        report.model_copy(update={"summary": headline_summary(report)}), *_without_result(report)
    )
    model = services.metered(services.budget.for_competitor(""))
    company = services.workspace.settings.company if report.audience == "internal" else CompanySettings()
    if not model or not (moves := moves_of(report)):
        return report
    question, moves = editor_question(company, moves, report, model.room)
    try:
        edit = model.ask("editor", question, EditorReply)
    except (ServiceError, BudgetError) as error:
        return _warned(report, f'The order and the summary are code\'s, and there is no "so what": {error}.')
    editor = Editor(dict(enumerate(moves, 1)), company, services.verifier, model)
    report = editor.with_summary(editor.with_top(report, edit.top), edit.summary)
    if company.profile:
        report = editor.with_analysis(report, edit.readings)
    return _warned(report, *(each for each in services.verifier.warnings if each not in report.warnings))


def headline_summary(report: Report) -> tuple[Sentence, ...]:
    """The summary that needs no model."""
    return tuple(map(_headline, _top(report)[:HEADLINES_IN_SUMMARY]))


class Editor:
    """Applies the parts of the model's reply, each of which stands or falls alone."""

    def __init__(
        self, moves: dict[int, EditorMove], company: CompanySettings, verifier: Verifier, judge: Asker
    ) -> None:
        self._moves = moves
        self._company = company
        self._verifier = verifier
        self._judge = judge

    def with_top(self, report: Report, numbers: Sequence[int]) -> Report:
        if not (chosen := [move.event for move in self._cited(numbers)]):
            return _warned(report, "The model gave no valid order of the top moves, so code's order stands.")
        weighty = _weighty(report)
        others = [event for event in chosen if event not in weighty][: MOST_TOP - len(weighty)]
        top = [event.id for event in (*chosen, *weighty) if event in (*weighty, *others)]
        return report.model_copy(update={"top": tuple(dict.fromkeys(top))})

    def with_summary(self, report: Report, written: Sequence[SummarySentence]) -> Report:
        """A factual sentence that fails its check gives way to the headlines that it cites."""
        drafts = [(each, self._cited(each.moves)) for each in written[:MOST_SENTENCES] if each.text.strip()]
        drafts = [(each, moves) for each, moves in drafts if self._company.profile or not each.interpretation]
        sentences: list[Sentence] = []
        withheld = []
        for (draft, moves), objection in zip(drafts, self._objections(drafts), strict=True):
            events = [move.event for move in moves]
            if not objection:
                ids = tuple(event.id for event in events)
                sentences.append(
                    Sentence(text=one_line(draft.text), events=ids, interpretation=draft.interpretation)
                )
                continue
            competitor = events[0].competitor if events else ""
            withheld.append(Withheld(competitor=competitor, what="analysis", reason=objection))
            if not draft.interpretation:
                sentences += map(_headline, _untold(events, sentences))
        report = report.model_copy(update={"withheld": (*report.withheld, *withheld)})
        if summary := _fitted(sentences, _weighty(report)):
            return report.model_copy(update={"summary": summary})
        report = report.model_copy(update={"summary": headline_summary(report)})
        return _warned(report, "The model gave no valid summary, so the top headlines stand in for it.")

    def with_analysis(self, report: Report, readings: Sequence[SoWhat]) -> Report:
        written = {
            self._moves[each.move]: Analysis(so_what=one_line(each.so_what), action=one_line(each.action))
            for each in readings
            if each.move in self._moves and each.so_what.strip()
        }
        items = [
            self._grounded(f"{analysis.so_what}\n\n{analysis.action}", [move])
            for move, analysis in written.items()
        ]
        objections = self._verifier.check_analyses(items, self._company, self._judge)
        passed, withheld = {}, list(report.withheld)
        for (move, analysis), objection in zip(written.items(), objections, strict=True):
            if objection:
                withheld.append(Withheld(competitor=move.event.competitor, what="analysis", reason=objection))
            else:
                passed[move.event.id] = analysis
        report = report.with_events(
            lambda event: event.model_copy(update={"analysis": passed.get(event.id, event.analysis)})
        )
        return report.model_copy(update={"withheld": tuple(withheld)})

    def _objections(self, drafts: Sequence[tuple[SummarySentence, list[EditorMove]]]) -> Iterator[str | None]:
        cited = [(draft, moves) for draft, moves in drafts if moves]
        facts = [
            (draft.text, [each.event for each in moves]) for draft, moves in cited if not draft.interpretation
        ]
        views = [self._grounded(draft.text, moves) for draft, moves in cited if draft.interpretation]
        on_facts = iter(self._verifier.check_sentences(facts, self._judge))
        on_views = iter(self._verifier.check_analyses(views, self._company, self._judge))
        for draft, moves in drafts:
            if moves:
                yield next(on_views if draft.interpretation else on_facts)
            else:
                yield "A sentence of the summary cites no move of this brief."

    def _grounded(self, text: str, moves: Sequence[EditorMove]) -> tuple[str, list[Event], list[str]]:
        """An interpretation, its events, and what else it may draw on, such as another rival's moves."""
        own = {move.event.competitor for move in moves}
        others = [
            f"{move.event.competitor}: {move.event.headline}"
            for move in self._moves.values()
            if move not in moves and (move.event.competitor in own or move.event.competitor in text)
        ]
        background = dict.fromkeys(line for move in moves for line in move.background)
        return text, [move.event for move in moves], [*background, *others, *self._company.priorities]

    def _cited(self, numbers: Sequence[int]) -> list[EditorMove]:
        """The moves with these numbers; none, if a number is unknown."""
        known = all(number in self._moves for number in numbers)
        return [self._moves[number] for number in dict.fromkeys(numbers)] if known else []


def _fitted(sentences: Sequence[Sentence], weighty: Sequence[Event]) -> tuple[Sentence, ...]:
    """As many sentences as fit, with a headline for each weighty story left untold. Facts come first."""
    for end in range(len(sentences), 0, -1):
        facts = [each for each in sentences[:end] if not each.interpretation]
        views = [each for each in sentences[:end] if each.interpretation]
        summary = (*facts, *map(_headline, _untold(weighty, facts)), *views)
        if facts and sum(len(each.text.split()) for each in summary) <= SUMMARY_WORDS:
            return summary
    return ()


def _untold(events: Sequence[Event], sentences: Sequence[Sentence]) -> list[Event]:
    told = {name for each in sentences if not each.interpretation for name in each.events}
    return [event for event in events if event.id not in told]


def _top(report: Report) -> list[Event]:
    events = {event.id: event for event in report.events}
    return [events[each] for each in report.top]


def _weighty(report: Report) -> list[Event]:
    return [event for event in _top(report) if (event.weight or 0) >= WEIGHTY]


def _headline(event: Event) -> Sentence:
    return Sentence(text=event.headline, events=(event.id,))


def _without_result(report: Report) -> Iterator[str]:
    if names := [each.name for each in report.competitors if NO_RESULT in each.remarks]:
        whom = ", ".join(names) if len(names) <= 3 else f"{len(names)} competitors"
        yield f"The agent gave no valid result for {whom}, so code grouped the findings."


def _warned(report: Report, *warnings: str) -> Report:
    return report.model_copy(update={"warnings": (*report.warnings, *warnings)})
