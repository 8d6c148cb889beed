"""Words the messages that readers and operators are sent about a weekly brief."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.report import formatting, plain, views
from rivalbrief.report.documents.blocks import parse
from rivalbrief.report.gaps import merge_similar
from rivalbrief.report.kinds.weekly import WEEKLY
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.publish import folder_address
from rivalbrief.report.selection import FullLists, fit_to_length, one_per_story
from rivalbrief.report.templates import Templates
from rivalbrief.store.briefs import ATTACHED, BriefRecords
from rivalbrief.workspace.folder import Workspace

MOST_BULLETS, SUBJECT_WORDS = 10, 18
# What opens a mention or a disguised link in chat services: @here, <!channel>, <url|label>, [label](url).
CHAT_MARKUP = re.compile(r"@|<(?=[!#]|\w+:)|\](?=[(\[:])")
MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>~]")  # Slack would show entities as they are written
# Slack has no escapes, so a mark that could end a styled span is written in its full-width form.
SLACK_MARK = re.compile(r"[\\`*]|(?<=\S)[_~](?![^\W_])")
SLACK_BRACKET = re.compile(r"[\[\]<>]")  # Apprise translates the escapes of these
FULL_WIDTH = str.maketrans("\\`*_~", "\uff3c\uff40\uff0a\uff3f\uff5e")
ZERO_WIDTH_SPACE = "\u200b"
BULLET = "- "

Dialect = Literal["text", "markdown", "slack"]


class ChatLine(NamedTuple):
    """A line of a chat message, and the sources that it cites."""

    text: str
    links: Sequence[tuple[str, str]] = ()
    """Pairs of a site's name and an address."""
    comment: str = ""
    """The team's words on it. Such lines are the last to be dropped for length."""


@dataclass(frozen=True)
class Message:
    """A message, ready to be sent to any service."""

    title: str
    lines: Sequence[ChatLine]
    kind: Literal["info", "warning", "failure"]
    link: str = ""
    html: str = ""
    """What mail gets in place of the lines."""
    attachments: Sequence[Path] = ()
    short_lines: Sequence[ChatLine] = ()
    """What a chat service gets if the lines are too long for it."""
    subject: str = ""
    """What mail gets in place of the title."""


def brief_message(
    workspace: Workspace, report: Report, folder: Path, fresh: Collection[str] = (), subscription: str = ""
) -> Message:
    """Build the message that gives readers the weekly brief.

    `fresh` holds the ids of the events that are new to a reader who was sent this brief before. With
    `subscription`, the report is that audience's part, and the whole brief's files are not attached.
    """
    address, templates = folder_address(workspace, report), Templates(workspace)
    show = Presenter(Links(report, workspace.output, (), base=address))
    news = one_per_story(show.move(event) for event in report.events if event.id in fresh)
    outgoing = BriefRecords(workspace).outgoing(report.as_of)
    attachments = [outgoing / name for name in ATTACHED if (outgoing / name).is_file() and not subscription]
    markdown = templates.layout(WEEKLY).markdown(templates.manuscript(report, WEEKLY.context(show)))
    whose = f" for {subscription}" if subscription else ""
    context = {
        "blocks": parse(markdown),
        "news": news,
        "attached": [path.name for path in attachments],
        "address": address and f"{address}brief.html",
    }
    title = f"Competitor brief{whose}, {report.as_of}" + (", updated" if news else "")
    return Message(
        title=title,
        subject=workspace.redact(_subject(title, report, news)),
        lines=list(_update_lines(news) if news else _brief_lines(show)),
        kind="info",
        link=brief_link(workspace, report, folder),
        html=templates.render("email.html", context),
        attachments=attachments,
    )


def operators_message(report: Report, link: str) -> Message:
    """Build the message that tells operators of a brief's gaps and warnings."""
    incomplete = [rival for rival in report.competitors if not rival.complete]
    incomplete.sort(key=lambda rival: rival.tier)
    lines = []
    if incomplete:
        state = "has gaps"
        lines.append(f"{len(incomplete)} of {len(report.competitors)} competitors were not fully checked.")
        lines += _bullets(
            [f"{rival.name}: {'; '.join(rival.problems)[:200] or rival.status}" for rival in incomplete]
        )
    else:
        state = "has warnings" if report.events else "is empty"
    if report.warnings:
        lines += ["Warnings:", *_bullets(merge_similar(report.warnings))]
    lines += ["", "Run `rivalbrief doctor` to find the cause."]
    return Message(
        f"The competitor brief of {report.as_of} {state}", list(map(ChatLine, lines)), "warning", link
    )


def draft_message(workspace: Workspace, report: Report, folder: Path) -> Message:
    """Build the message that tells reviewers of a draft. It links to the review page, but signs nobody in."""
    lines = [f"{formatting.span(report.window)}: {formatting.coverage(report)}."]
    if app := workspace.settings.web.url.rstrip("/"):
        link = f"{app}/review/{report.as_of}"
        lines.append("Readers get nothing until you review and send it.")
    else:
        link = brief_link(workspace, report, folder)
        lines.append("Readers get nothing until you send it, from `rivalbrief serve` or `rivalbrief send`.")
    title = f"The competitor brief of {report.as_of} is ready for review"
    return Message(title, list(map(ChatLine, lines)), "info", link)


def brief_link(workspace: Workspace, report: Report, folder: Path) -> str:
    """Return the web address of a brief, or its path if `output.url` is not set."""
    address = folder_address(workspace, report)
    return f"{address}brief.html" if address else str(folder / "brief.html")


def chat_body(lines: Sequence[ChatLine], link: str, dialect: Dialect, limit: int) -> str:
    """Join lines and the link to the brief into a chat message, dropping last lines until it fits `limit`.

    The only working links and mentions in it are ours.
    """
    written: list[str] = []
    for line in lines:
        text = _chat_line(line, dialect)
        # Outside a list, Markdown runs two lines together unless an empty one parts them.
        runs_on = dialect == "markdown" and written and written[-1] and text and not text.startswith(BULLET)
        written.append(f"\n{text}" if runs_on else text)
    ending = ["", f"Full brief: {link}"] if link else []
    kept = dict(enumerate(written))
    for place in sorted(range(1, len(lines)), key=lambda place: (bool(lines[place].comment), -place)):
        if len("\n".join([*kept.values(), *ending])) <= limit:
            break
        del kept[place]
    return "\n".join([*kept.values(), *ending])


def _subject(title: str, report: Report, news: list[views.Move]) -> str:
    """Return the title with the top move, or with an update's first new one."""
    lead = next((event for event in report.events if news and event.id == news[0].id), None)
    if not (lead := lead or formatting.lead_event(report)):
        return title
    return subject_with(title, lead)


def subject_with(title: str, lead: Event) -> str:
    """Return a title followed by a move's headline, as a safe header."""
    headline = formatting.flagged_headline(lead)
    if lead.competitor.casefold() not in headline.casefold():
        headline = f"{lead.competitor}: {headline}"
    # A mail program would decode "=?utf-8?q?...?=" into other text.
    return f"{title}: {formatting.clip(headline, SUBJECT_WORDS)}".replace("=?", "= ?")


def _chat_line(line: ChatLine, dialect: Dialect) -> str:
    def inert(text: str) -> str:
        text = CHAT_MARKUP.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)
        if dialect == "slack":
            text = SLACK_MARK.sub(lambda mark: mark[0].translate(FULL_WIDTH), text)
            return SLACK_BRACKET.sub(r"\\\g<0>", text)
        return MARKDOWN_MARK.sub(r"\\\g<0>", text) if dialect == "markdown" else text

    links = [(inert(site), url.replace("@", "%40")) for site, url in line.links]
    cited = [f"[{site}]({url})" if dialect != "text" and url else url or f"({site})" for site, url in links]
    comment = [f"— {inert(plain.comment_line(line.comment))}"] if line.comment else []
    return " ".join([inert(line.text), *cited, *comment])


def _brief_lines(show: Presenter) -> Iterator[ChatLine]:
    about, lists = show.about, FullLists(show)
    edition = fit_to_length(lists)
    yield ChatLine(f"{about.span}: {about.coverage}.")
    yield from map(ChatLine, plain.intro_lines(edition))
    if edition.summary:
        yield ChatLine("")
    for statement in edition.summary:
        yield ChatLine(
            plain.statement_line(statement),
            [_cited(move) for move in statement.moves if move not in edition.top],
        )
    if edition.top:
        yield from (ChatLine(""), ChatLine("Top moves"), *map(_move_line, edition.top))
    if edition.commented:
        yield from (ChatLine(""), ChatLine("Our take"), *map(_move_line, edition.commented))
    if more := plain.more_moves_line(lists, [*edition.top, *edition.commented]):
        yield ChatLine(more)
    yield from map(ChatLine, plain.field_lines(edition))
    yield from map(ChatLine, plain.unwatched_lines(edition))


def _update_lines(news: list[views.Move]) -> Iterator[ChatLine]:
    yield ChatLine(f"{formatting.count(len(news), 'move')} since the brief that you were sent:")
    yield from map(_move_line, news)


def _move_line(move: views.Move) -> ChatLine:
    return ChatLine(f"{BULLET}{plain.move_line(move)}", [_cited(move)], move.comment)


def _cited(move: views.Move) -> tuple[str, str]:
    return move.source.site, move.source.url


def _bullets(items: list[str]) -> list[str]:
    lines = [f"- {item}" for item in items[:MOST_BULLETS]]
    if len(items) > MOST_BULLETS:
        lines.append(f"- and {len(items) - MOST_BULLETS} more")
    return lines
