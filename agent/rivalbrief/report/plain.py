"""Reports and answers in plain text, for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from rivalbrief.domain.figures import Figure
from rivalbrief.domain.report import Answer, Battlecard, Passage, Report
from rivalbrief.report import charts, formatting, gaps, views
from rivalbrief.report.formatting import QUOTE_WORDS, clip, count, day
from rivalbrief.report.kinds import battlecard, recap
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.selection import Edition, FullLists, fit_to_length, one_per_story
from rivalbrief.text.markup import one_line, printable

SHORT_LIST, LONG_LIST = 5, 12  # items


def summary(report: Report) -> str:
    """Return a report of any kind in a few lines, ending with its gaps and limits."""
    if report.kind == "recap":
        return _text(_recap_lines(report))
    if report.kind == "battlecard":
        return _text(_battlecard_lines(report))
    show = Presenter(Links(report, Path(), ()))
    lines = ["Draft: nothing was sent."] if report.draft else []
    lines += _weekly_lines(show) if report.kind == "weekly" else _dossier_lines(show)
    lines += _section("Gaps", [f"{gap.who}: {gap.cause}" for gap in gaps.gaps(report, one_line)], SHORT_LIST)
    lines += _section("Limits of this brief", gaps.merge_similar(report.warnings), SHORT_LIST)
    return _text(lines)


def answer_text(answer: Answer) -> str:
    """Return the whole answer to a question: its passages by source, figures, gaps and what was searched."""
    lines = [answer.question, formatting.read_as(answer)]
    if answer.conclusion:
        lines += ["", _model_reading(answer.conclusion)]
    by_source = groupby(answer.passages, key=lambda passage: passage.document)
    for number, (_, passages) in enumerate(by_source, 1):
        first, *rest = _source_lines(*passages)
        lines += ["", f"{number}. {first}", *(f"   {line}" for line in rest)]
    if answer.more:
        lines += ["", f"{answer.more:,} more passages match. Name a company or a shorter period to see them."]
    if not answer.found:
        lines += ["", "No answer was found" + (", but the search was not complete." if answer.gaps else ".")]
    lines += _section("Figures", [figure_line(figure) for figure in answer.figures])
    lines += _section("Prices and deals", formatting.records(answer))
    lines += _section("Gaps", answer.gaps)
    lines += _section("Searched", answer.searched)
    lines += _section("Limits", answer.warnings)
    return _text(lines)


def statement_line(statement: views.Statement) -> str:
    """Return a sentence of the summary, labelled if it is a model's interpretation."""
    return _model_reading(statement.text) if statement.interpretation else statement.text


def move_line(move: views.Move) -> str:
    """Return a move's rivals, date, labels and headline: "Acme and Brill, 13 Mar (acquisition): ..."."""
    names = formatting.listing([move.name, *(other.name for other in move.others)])
    return f"{names}, {_dated_headline(move)}"


def comment_line(comment: str) -> str:
    """Return the team's comment on a move, labelled as the team's."""
    return f"Our take: {comment}"


def intro_lines(edition: Edition) -> list[str]:
    """Return the team's opening words after an empty line, a paragraph to a line, or nothing."""
    return ["", f"From the team: {edition.intro[0]}", *edition.intro[1:]] if edition.intro else []


def field_lines(edition: Edition) -> list[str]:
    """Return the tips from the field under their heading, a tip to a line, or nothing."""
    tips = [f"{tip.sender} (unconfirmed): {' / '.join(tip.paragraphs)}" for tip in edition.tips]
    return _section("From the field", tips)


def unwatched_lines(edition: Edition) -> list[str]:
    """Return the suggested companies and the market stories under their headings, a line each, or nothing."""
    companies = []
    for company in edition.suggestions:
        reason = company.reasons[0]
        quote = f" “{reason.source.quote}” [{reason.source.site}]" if reason.source else ""
        companies.append(f"{company.name}. {reason.text}{quote}")
    stories = [
        f"{', '.join([line.label, *map(str.lower, line.flags)])}: {line.headline} [{line.source.site}]"
        for line in edition.market
    ]
    return [*_section("Not on your list", companies), *_section("In our market", stories)]


def more_moves_line(lists: FullLists, top: list[views.Move]) -> str:
    """Return the sentence that counts the moves below the top ones, a shared story once, or "" if none."""
    left_out = len({move.id for move in one_per_story([*top, *lists.moves])}) - len(top)
    noun = "more move" if top else "minor move" if all(move.minor for move in lists.moves) else "move"
    return f"{count(left_out, noun)} in the brief." if left_out else ""


def _researched_line(report: Report) -> str:
    """Say who researched a report and, if it paid for anything, what it used."""
    has_paid = report.audience == "internal" and (report.usage.model_calls or report.usage.search_credits)
    cost = f" Cost: {formatting.cost(report)}." if has_paid else ""
    return f"Researched by {formatting.researcher(report)}.{cost}"


def _weekly_lines(show: Presenter) -> Iterator[str]:
    about, lists = show.about, FullLists(show)
    edition = fit_to_length(lists)
    yield f"{about.span}: {about.coverage}."
    yield _researched_line(show.report)
    yield from intro_lines(edition)
    if edition.summary:
        yield from ("", " ".join(map(statement_line, edition.summary)))
    if edition.top:
        yield from ("", "Top moves")
    for rank, move in enumerate(edition.top, 1):
        yield f"{rank}. {move_line(move)} [{move.source.site}]"
        if move.comment:
            yield f"   {comment_line(move.comment)}"
    yield from _section("Our take", [_with_comment(move_line(move), move) for move in edition.commented])
    if more := more_moves_line(lists, [*edition.top, *edition.commented]):
        yield more
    yield from field_lines(edition)
    yield from unwatched_lines(edition)


def _dossier_lines(show: Presenter) -> Iterator[str]:
    report, competitor = show.report, show.report.competitors[0]
    verdict = "" if report.answer else f": {formatting.verdict(competitor)}"
    yield f"{competitor.name}, {show.about.span}{verdict}."
    yield _researched_line(report)
    if report.answer:
        yield from _reply_lines(show, report.answer)
        return
    events = sorted(competitor.events, key=lambda event: (event.is_minor, -event.score))
    moves = [_with_comment(_dated_headline(move), move) for move in map(show.move, events)]
    yield from _section("Moves", moves, LONG_LIST)
    latest = [show.number(competitor, figures[0], figures) for figures in charts.series(competitor)]
    yield from _section("Figures", [_number_line(number) for number in latest], SHORT_LIST)


def _reply_lines(show: Presenter, answer: Answer) -> Iterator[str]:
    reply = show.reply(answer)
    yield from ("", f"Question: {reply.question}")
    if reply.read_as:
        yield reply.read_as
    if reply.conclusion:
        yield from ("", _model_reading(reply.conclusion))
    for rank, (statement, source) in enumerate(reply.passages, 1):
        quote = f"“{_clipped(source.quote)}”"
        yield from ("", f"{rank}. {statement or quote}")
        if statement:
            yield f"   {quote}"
        when = f", {day(source.published, year=True)}" if source.published else ""
        yield f"   {source.url or source.site}{when}" + (" (unsent draft)" if source.draft else "")
    yield from _section("Figures", [_number_line(number) for number in reply.figures], LONG_LIST)
    yield from _section("Prices and deals", reply.records, LONG_LIST)
    if not answer.found:
        yield "Nothing was found that answers it." if show.report.complete else "The search was not complete."
        yield from _section("Searched", reply.searched, LONG_LIST)


def _recap_lines(report: Report) -> Iterator[str]:
    events = {event.id: event for event in report.events}
    yield f"Recap of {recap.title(report)}: {count(len(events), 'move')}; {formatting.coverage(report)}."
    for rank, arc in enumerate(recap.top_arcs(report), 1):
        lead = events[arc.lead]
        yield f"{rank}. {lead.competitor}, {day(lead.date)}: {formatting.flagged_headline(lead)}"
    yield from (f"Gap: {gap.who}: {gap.cause}" for gap in gaps.gaps(report, one_line))
    yield from (f"Limit: {warning}" for warning in gaps.merge_similar(report.warnings))


def _battlecard_lines(report: Report) -> Iterator[str]:
    rival, card = report.competitors[0], report.battlecard or Battlecard()
    contents = [
        count(len(rival.events), "move"),
        count(len(rival.prices), "price"),
        count(len(rival.notes), "note"),
    ]
    yield f"Battlecard on {rival.name}, {formatting.span(report.window)}: {', '.join(contents)}."
    if card.deals.total:
        yield card.deals.summary(rival.name)
    yield from (f"Out of date: {battlecard.contradiction_line(found)}" for found in card.contradictions)
    yield from (f"Gap: {problem}" for problem in rival.problems)
    yield from (f"Limit: {warning}" for warning in gaps.merge_similar(report.warnings))
    yield from _section("To fill the card", battlecard.remedies(report))


def _source_lines(passage: Passage, *further: Passage) -> Iterator[str]:
    """Yield the passages that an answer quotes from one source, and then where that source is."""
    quote = _clipped(passage.quote)
    is_note = passage.title.startswith(passage.url)
    heading = passage.statement or ("" if is_note else one_line(passage.title))
    name = f"{passage.competitor} (unsent draft)" if passage.draft else passage.competitor
    if heading and heading.rstrip(".") not in quote:
        yield f"{name}: {heading}"
        yield f"“{quote}”"
    else:
        yield f"{name}: “{quote}”"
    for other in further:
        if other.statement:
            yield other.statement
        yield f"“{_clipped(other.quote)}”"
    where = [passage.url, passage.place, day(passage.published, year=True) if passage.published else ""]
    also = f" (and {count(len(passage.also), 'more article')})" if passage.also else ""
    yield ", ".join(filter(None, where)) + also


def _with_comment(line: str, move: views.Move) -> str:
    """Return a move's line with its source, and then any comment of the team's."""
    return f"{line} [{move.source.site}]" + (f" — {comment_line(move.comment)}" if move.comment else "")


def _dated_headline(move: views.Move) -> str:
    labels = ", ".join([move.label, *move.flags]).lower()
    return f"{day(move.date)} ({labels}): {move.headline}"


def _number_line(number: views.Number) -> str:
    remark = f", {number.change}" if number.change else ""
    if number.stale:
        remark = " (out of date)"
    return f"{number.metric}, {number.period}: {number.amount}{remark} [{number.source}]"


def figure_line(figure: Figure) -> str:
    """Return a figure with its rival, period and change, and its source in brackets."""
    change = "out of date" if figure.stale else charts.describe_change(figure)
    value = ", ".join(filter(None, [formatting.amount(figure.value, figure.currency), change]))
    return f"{figure.competitor}, {figure.metric}, {figure.period_name}: {value} [{figure.source}]"


def _model_reading(text: str) -> str:
    return f"A model’s reading: {text}"


def _clipped(quote: str) -> str:
    return clip(quote, 2 * QUOTE_WORDS)


def _section(title: str, items: Sequence[str], most: int | None = None) -> list[str]:
    """Return a titled list of at most `most` items and a count of the rest, or nothing if it is empty."""
    if not items:
        return []
    shown = items[:most]
    lines = ["", title, *(f"- {item}" for item in shown)]
    if len(items) > len(shown):
        lines.append(f"- and {len(items) - len(shown):,} more")
    return lines


def _text(lines: Iterable[str]) -> str:
    """Join lines so that no quoted text can add a line of its own or a control character."""
    return "\n".join(printable(" ".join(line.splitlines())) for line in lines)
