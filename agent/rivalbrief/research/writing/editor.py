"""Has the agent edit a brief or a recap: it orders the top moves, and writes the summary and the so-whats.

Whatever it states is checked. The order, the summary and the so-whats each stand or fall alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.news import Analysis, Event, Ground
from rivalbrief.domain.report import CompetitorReport, Report, Sentence, headline_summary
from rivalbrief.research.agent.task import Citable
from rivalbrief.research.follow_up import FollowUp
from rivalbrief.research.services import Services
from rivalbrief.research.state import NO_RESULT
from rivalbrief.research.writing import WrittenClaim, write_from_facts
from rivalbrief.research.writing.moves import BriefTask, EditorReply
from rivalbrief.stories.top import MOST_TOP
from rivalbrief.text.markup import one_line

Claim = WrittenClaim[Sentence | Analysis]

RECAP_PLACES = 10
SUMMARY_WORDS = 120
MOST_SENTENCES = 8
MOST_GROUNDS = MOST_FIGURES = 3
IMPORTANT = 2.5  # with this weight, code's first move stays among the top moves and in the summary


def run_editor(
    report: Report, services: Services, follow_up: FollowUp, led: Mapping[str, str] | None = None
) -> Report:
    """Return the report with the agent's follow-ups, its order of top moves, its summary and its so-whats.

    `led` is given for a recap, and labels the events that led a weekly brief, by id. With no model, or no
    valid reply from it, code's order stands and the summary is its headlines.
    """
    report = _warned(report, *_agent_warnings(report))
    report = report.model_copy(update={"summary": headline_summary(report)})
    if not (services.chat and report.top):
        return report
    places, reserved = MOST_TOP if led is None else RECAP_PLACES, _reserved(report)
    task = BriefTask(services, report, follow_up, places, led or {})
    kind = "a brief" if led is None else "a recap for the board, which looks back over a whole period"
    heading = [
        *task.heading(),
        f"You edit {kind}. Days: {report.window}. It has {places} places for top moves.",
    ]
    if reserved:
        heading.append(
            "Move 1 keeps a place among them and in the summary: if you leave it out, it comes last."
        )
    company = services.workspace.settings.company
    try:
        writing = write_from_facts(
            task, heading, list(task.leading_facts()), partial(_claims, task), company, separator="\n\n"
        )
    except (ServiceError, BudgetError) as error:
        warning = f'The order and the summary are code\'s, and there is no "so what": {error}.'
        return _warned(follow_up.applied(report), warning)
    reply, moves = writing.reply, _moves(task, writing.reply)
    report = _with_top(follow_up.applied(report), _cited(reply.top, moves), reserved, places)
    report = _with_analyses(_with_summary(report, writing.claims, reserved), writing.claims)
    report = _with_priorities(report, reply, moves, company.priorities)
    report = _with_figures(
        report, [writing.facts[number] for number in reply.figures if number in writing.facts]
    )
    report = report.model_copy(update={"withheld": (*report.withheld, *writing.withheld)})
    new_warnings = [warning for warning in services.verifier.warnings if warning not in report.warnings]
    return _warned(report, *new_warnings)


def _moves(task: BriefTask, reply: EditorReply) -> dict[int, Event]:
    """Attach the reply's additions, and return the moves by number.

    The number of a finding that was added to a move then stands for that move. Only what a follow-up found
    can be added, so no move of the rivals' own research is lost.
    """
    findings = {number: fact.event for number, fact in task.facts.items() if fact.event}
    moves = {number: event for number, event in findings.items() if not task.facts[number].source}
    hosts: dict[str, Event] = {}  # the move that each added finding joined, by the finding's id
    standing = {event.id for event in task.moves}
    for addition in reply.additions:
        if not (move := moves.get(addition.move)) or move.id in hosts:
            continue
        standing.add(move.id)
        for finding in filter(None, map(findings.get, addition.facts)):
            if finding.competitor == move.competitor and finding.id not in {*standing, *hosts}:
                task.follow_up.attach(move, finding)
                hosts[finding.id] = move
    moves |= {number: hosts[event.id] for number, event in findings.items() if event.id in hosts}
    return {number: task.follow_up.with_facts(event) for number, event in moves.items()}


def _claims(task: BriefTask, reply: EditorReply, facts: Mapping[int, Citable]) -> Iterator[Claim]:
    """Yield a claim for each sentence of the summary and each so-what. Interpretations need a profile."""
    moves, has_profile = _moves(task, reply), bool(task.services.workspace.settings.company.profile)

    def grounds_of(numbers: Sequence[int]) -> tuple[Ground, ...]:
        cited = (facts[number] for number in dict.fromkeys(numbers) if number in facts)
        return tuple(Ground(source=fact.source, text=fact.text) for fact in cited if fact.source)[
            :MOST_GROUNDS
        ]

    for draft in reply.summary[:MOST_SENTENCES]:
        if not draft.text.strip() or (draft.interpretation and not has_profile):
            continue
        grounds = grounds_of([*draft.sources, *draft.moves]) if draft.interpretation else ()
        # An interpretation may list a note among its moves. A fact rests on moves alone.
        numbers = [
            number for number in draft.moves if not (grounds and number in facts.keys() - moves.keys())
        ]
        events = _cited(numbers, moves)
        sentence = Sentence(
            text=one_line(draft.text),
            events=tuple(event.id for event in events),
            interpretation=draft.interpretation,
            grounds=grounds,
        )
        yield WrittenClaim(
            sentence,
            draft.text,
            events[0].competitor if events else "",
            events,
            _may_draw_on(draft.text, events, grounds, task),
            factual=not draft.interpretation,
            objection=None if events else "A sentence of the summary cites no move of this brief.",
        )
    if not has_profile:
        return
    readings = {
        moves[reading.move]: reading
        for reading in reply.readings
        if reading.move in moves and reading.so_what.strip()
    }
    for event, reading in readings.items():
        grounds = grounds_of(reading.sources)
        analysis = Analysis(
            so_what=one_line(reading.so_what), action=one_line(reading.action), grounds=grounds
        )
        text = f"{analysis.so_what}\n\n{analysis.action}"
        yield WrittenClaim(
            analysis, text, event.competitor, [event], _may_draw_on(text, [event], grounds, task)
        )


def _cited(numbers: Sequence[int], moves: Mapping[int, Event]) -> list[Event]:
    """Return the moves with these numbers, each once, or none if any number is unknown."""
    known = all(number in moves for number in numbers)
    return list(dict.fromkeys(moves[number] for number in numbers)) if known else []


def _may_draw_on(text: str, cited: Sequence[Event], grounds: Sequence[Ground], task: BriefTask) -> list[str]:
    """Return what an interpretation may use besides its cited moves.

    That is the notes and figures that it cites, its rivals' background, the other moves of the rivals that it
    cites or names, and our priorities.
    """
    rivals, ids = dict.fromkeys(event.competitor for event in cited), {event.id for event in cited}
    others = [
        f"{event.competitor}: {event.headline}"
        for event in task.moves
        if event.id not in ids and (event.competitor in rivals or event.competitor in text)
    ]
    background = [fact.text for name in rivals for fact in task.background(name)]
    priorities = task.services.workspace.settings.company.priorities
    ours = [f"Our priorities: {'; '.join(priorities)}."] if priorities else []
    return list(dict.fromkeys([*(ground.text for ground in grounds), *background, *others, *ours]))


def _with_top(report: Report, chosen: Sequence[Event], reserved: Sequence[Event], places: int) -> Report:
    """Return the report with the chosen top moves. If they leave out the reserved one, it comes last."""
    if not chosen:
        return _warned(report, "The model gave no valid order of the top moves, so code's order stands.")
    top = [event.id for event in chosen[:places]]
    missing = [event.id for event in reserved if event.id not in top]
    return report.model_copy(update={"top": (*top[: places - len(missing)], *missing)})


def _with_summary(report: Report, claims: Sequence[Claim], reserved: Sequence[Event]) -> Report:
    """Return the report with the model's summary. A failed factual sentence gives way to its headlines."""
    sentences: list[Sentence] = []
    for claim in claims:
        if isinstance(claim.item, Sentence) and not claim.objection:
            sentences.append(claim.item)
        elif claim.factual:
            sentences += map(_headline, _uncited(claim.events, sentences))
    if summary := _fitted(sentences, reserved):
        return report.model_copy(update={"summary": summary})
    report = report.model_copy(update={"summary": headline_summary(report)})
    return _warned(report, "The model gave no valid summary, so the top headlines stand in for it.")


def _with_analyses(report: Report, claims: Sequence[Claim]) -> Report:
    """Return the report with the so-whats that passed their checks attached to their events."""
    passed = {
        claim.events[0].id: claim.item
        for claim in claims
        if isinstance(claim.item, Analysis) and not claim.objection
    }
    return report.with_events(
        lambda event: event.model_copy(update={"analysis": passed.get(event.id, event.analysis)})
    )


def _with_priorities(
    report: Report, reply: EditorReply, moves: Mapping[int, Event], ours: Sequence[str]
) -> Report:
    """Return the report with the agent's choice of our priorities in place of code's, where it made one."""
    chosen = {}
    for reading in reply.readings:
        if reading.priorities is not None and reading.move in moves:
            named = {priority.strip().casefold() for priority in reading.priorities}
            chosen[moves[reading.move].id] = tuple(
                priority for priority in ours if priority.casefold() in named
            )
    return report.with_events(
        lambda event: event.model_copy(update={"priorities": chosen.get(event.id, event.priorities)})
    )


def _with_figures(report: Report, facts: Sequence[Citable]) -> Report:
    """Return the report with the figures among these facts added to their rivals' highlights."""

    def highlighted(rival: CompetitorReport) -> CompetitorReport:
        own = [fact.figure for fact in facts[:MOST_FIGURES] if fact.figure and fact.competitor == rival.name]
        shown = {(figure.metric, figure.period): figure for figure in (*rival.highlights, *own)}
        return rival.model_copy(update={"highlights": tuple(shown.values())})

    return report.model_copy(update={"competitors": tuple(map(highlighted, report.competitors))})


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


def _reserved(report: Report) -> list[Event]:
    """Return the move, if any, that keeps a place whatever the agent chooses: code's first, if weighty."""
    return [event for event in _top(report)[:1] if (event.weight or 0) >= IMPORTANT]


def _headline(event: Event) -> Sentence:
    return Sentence(text=event.headline, events=(event.id,))


def _agent_warnings(report: Report) -> Iterator[str]:
    """Yield a warning that names the competitors for which the agent gave no valid result."""
    if names := [rival.name for rival in report.competitors if NO_RESULT in rival.remarks]:
        whom = ", ".join(names) if len(names) <= 3 else f"{len(names)} competitors"
        yield f"The agent gave no valid result for {whom}, so code grouped the findings."


def _warned(report: Report, *warnings: str) -> Report:
    return report.model_copy(update={"warnings": (*report.warnings, *warnings)})
