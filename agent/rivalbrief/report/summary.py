"""A brief in a few lines of plain text, for terminals and notifications."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rivalbrief.domain.report import Answer, Report
from rivalbrief.report import charts, formatting, gaps, views
from rivalbrief.report.kinds.weekly import material
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.selection import fit_to_length
from rivalbrief.text.markup import printable

MOST_LINES, MOST_DOSSIER_MOVES = 5, 12


def summary(report: Report) -> str:
    show = Presenter(Links(report, Path(), ()))
    body = weekly(show) if report.kind == "weekly" else on_demand(show)
    lines = [
        *["Draft: nothing was sent."] * report.draft,
        *body,
        *section("Gaps", [f"{gap.who}: {gap.cause}" for gap in gaps.gaps(report)]),
        *section("Limits of this brief", gaps.once_each(report.warnings)),
    ]
    return "\n".join(printable(" ".join(line.splitlines())) for line in lines)


def weekly(show: Presenter) -> Iterator[str]:
    about = show.about
    yield f"{about.span}: {about.coverage}."
    yield f"Researched by {about.researcher}."
    edition = fit_to_length(material(show))
    top = edition.top
    if edition.summary:
        yield from ("", " ".join(map(sentence, edition.summary)))
    if top:
        yield from ("", "Top moves")
        yield from (f"{rank}. {names(move)}, {line(move)}" for rank, move in enumerate(top, 1))
    if rest := about.moves - len(top):
        yield f"{formatting.count(rest, 'more move' if top else 'minor move')} in the brief."


def on_demand(show: Presenter) -> Iterator[str]:
    report, competitor = show.report, show.report.competitors[0]
    yield f"{competitor.name}, {show.about.span}" + (
        "." if report.answer else f": {formatting.verdict(competitor)}."
    )
    yield f"Researched by {show.about.researcher}."
    if report.answer:
        yield from answered(show, report.answer)
        return
    events = sorted(competitor.events, key=lambda event: (event.type == "other", -event.score))
    yield from section("Moves", [line(show.move(event)) for event in events], MOST_DOSSIER_MOVES)
    latest = [show.number(competitor, run[0], run) for run in charts.series(competitor)]
    yield from section("Figures", [figure_line(number) for number in latest])


def answered(show: Presenter, answer: Answer) -> Iterator[str]:
    reply = show.reply(answer)
    yield from ("", f"Question: {reply.question}", *filter(None, [reply.read_as]))
    if reply.conclusion:
        yield from ("", f"A model’s reading: {reply.conclusion}")
    for rank, (statement, source) in enumerate(reply.passages, 1):
        quote = f"“{formatting.clip(source.quote, 2 * formatting.QUOTE_WORDS)}”"
        yield from ("", f"{rank}. {statement}", f"   {quote}") if statement else ("", f"{rank}. {quote}")
        when = f", {formatting.day(source.published, year=True)}" if source.published else ""
        yield f"   {source.url or source.site}{when}"
    yield from section("Figures", [figure_line(number) for number in reply.figures], MOST_DOSSIER_MOVES)
    yield from section("Prices and deals", reply.records, MOST_DOSSIER_MOVES)
    if not answer.found:
        yield "Nothing was found that answers it." if show.report.complete else "The search was not complete."
        yield from section("Searched", reply.searched, MOST_DOSSIER_MOVES)


def sentence(statement: views.Statement) -> str:
    return f"A model’s reading: {statement.text}" if statement.interpretation else statement.text


def names(move: views.Move) -> str:
    return formatting.listing([move.name, *(other.name for other in move.others)])


def line(move: views.Move) -> str:
    labels = ", ".join([move.label, *move.flags]).lower()
    return f"{formatting.day(move.date)} ({labels}): {move.headline} [{move.source.site}]"


def figure_line(number: views.Number) -> str:
    remark = " (out of date)" if number.stale else f", {number.change}" if number.change else ""
    return f"{number.metric}, {number.period}: {number.amount}{remark} [{number.source}]"


def section(title: str, items: Sequence[str], most: int = MOST_LINES) -> Iterator[str]:
    if items:
        yield from ("", title, *(f"- {item}" for item in items[:most]))
    if len(items) > most:
        yield f"- and {len(items) - most:,} more"
