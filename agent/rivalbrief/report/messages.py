"""What readers and operators are sent about a weekly brief."""

from collections.abc import Collection, Iterator
from pathlib import Path

from rivalbrief.domain.report import Report
from rivalbrief.report import formatting, summary, views
from rivalbrief.report.documents.blocks import parse
from rivalbrief.report.gaps import once_each
from rivalbrief.report.kinds.weekly import WEEKLY, material
from rivalbrief.report.links import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.publish import folder_address
from rivalbrief.report.selection import edit, one_per_story
from rivalbrief.report.templates import Templates
from rivalbrief.report.transport import ChatLine, Message
from rivalbrief.workspace.folder import Workspace

NAMED = 10
ATTACHED = ("brief.docx", "brief.pdf")


def brief_link(workspace: Workspace, report: Report, folder: Path) -> str:
    address = folder_address(workspace, report)
    return f"{address}brief.html" if address else str(folder / "brief.html")


def brief_message(workspace: Workspace, report: Report, folder: Path, fresh: Collection[str] = ()) -> Message:
    """The brief. `fresh` names the events that are new to a reader who was sent it before."""
    address, templates = folder_address(workspace, report), Templates(workspace)
    show = Presenter(Links(report, workspace.output, (), base=address))
    news = one_per_story(show.move(event) for event in report.events if event.id in fresh)
    attachments = [folder / name for name in ATTACHED if (folder / name).is_file()]
    markdown = templates.layout(WEEKLY).markdown(templates.manuscript(report, WEEKLY.context(show)))
    context = {
        "blocks": parse(markdown),
        "news": news,
        "attached": [path.name for path in attachments],
        "address": address and f"{address}brief.html",
    }
    return Message(
        title=f"Competitor brief, {report.as_of}" + ", updated" * bool(news),
        lines=list(update_lines(news) if news else brief_lines(show)),
        kind="info",
        link=brief_link(workspace, report, folder),
        html=templates.render("email.html", context),
        attachments=attachments,
    )


def brief_lines(show: Presenter) -> Iterator[ChatLine]:
    about, edition = show.about, edit(material(show))
    yield ChatLine(f"{about.span}: {about.coverage}." + " Limits apply." * bool(edition.alerts))
    if edition.summary:
        yield ChatLine("")
    for statement in edition.summary:
        yield ChatLine(
            summary.sentence(statement), [cited(move) for move in statement.moves if move not in edition.top]
        )
    if edition.top:
        yield from (ChatLine(""), ChatLine("Top moves"), *map(move_line, edition.top))
    if rest := about.moves - len(edition.top):
        yield ChatLine(
            f"{formatting.count(rest, 'more move' if edition.top else 'minor move')} in the brief."
        )


def update_lines(news: list[views.Move]) -> Iterator[ChatLine]:
    yield ChatLine(f"{formatting.count(len(news), 'move')} since the brief that you were sent:")
    yield from map(move_line, news)


def move_line(move: views.Move) -> ChatLine:
    labels = ", ".join([move.label, *move.flags]).lower()
    return ChatLine(
        f"• {summary.names(move)}, {formatting.day(move.date)} ({labels}): {move.headline}", [cited(move)]
    )


def cited(move: views.Move) -> tuple[str, str]:
    return move.source.site, move.source.url


def operators_message(report: Report, link: str) -> Message:
    """The gaps and the warnings."""
    gaps = sorted((each for each in report.competitors if not each.complete), key=lambda each: each.tier)
    lines = [f"{len(gaps)} of {len(report.competitors)} competitors were not fully checked."] if gaps else []
    lines += some([f"{each.name}: {'; '.join(each.problems)[:200] or each.status}" for each in gaps])
    lines += ["Warnings:", *some(once_each(report.warnings))] if report.warnings else []
    lines += ["", "Run `rivalbrief doctor` to find the cause."]
    state = "has gaps" if gaps else "has warnings" if report.events else "is empty"
    return Message(
        f"The competitor brief of {report.as_of} {state}", list(map(ChatLine, lines)), "warning", link
    )


def some(items: list[str]) -> list[str]:
    return [f"- {item}" for item in items[:NAMED]] + [f"- and {len(items) - NAMED} more"] * (
        len(items) > NAMED
    )
