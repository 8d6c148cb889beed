"""What readers and operators are sent about a weekly brief."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.report import Report
from rivalbrief.net.failures import MEANINGS, status_error
from rivalbrief.net.retry import with_retries, within
from rivalbrief.report import formatting, plain, views
from rivalbrief.report.documents.blocks import parse
from rivalbrief.report.gaps import once_each
from rivalbrief.report.kinds.weekly import WEEKLY, material
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.publish import folder_address
from rivalbrief.report.selection import fit_to_length, one_per_story
from rivalbrief.report.templates import Templates
from rivalbrief.workspace.folder import Workspace

# Sends one message to one address through Apprise, in the form that suits the service.


# What opens a mention or a disguised link in chat services: @here, <!channel>, <url|label>, [label](url).
CHAT_MARKUP = re.compile(r"@|<(?=[!#]|\w+:)|\](?=[(\[:])")
MARKDOWN_MARK = re.compile(r"[\\`*_\[\]<>~]")  # Slack would show entities as they are written
ZERO_WIDTH_SPACE = "\u200b"
MAIL = {
    "mailto", "mailtos", "mailgun", "sendgrid", "ses", "o365", "azure", "smtp2go", "sparkpost", "resend",
    "brevo", "postmark",
}  # fmt: skip
SHORTEST_LIMIT = 2000  # characters; services that Apprise credits with fewer take longer messages


@dataclass(frozen=True)
class Recipient:
    label: str
    """How errors name it. The address itself is a secret."""
    url: str = field(repr=False)


class ChatLine(NamedTuple):
    text: str
    links: Sequence[tuple[str, str]] = ()
    """Each a site's name and an address."""


@dataclass(frozen=True)
class Message:
    title: str
    lines: Sequence[ChatLine]
    kind: Literal["info", "warning", "failure"]
    link: str = ""
    html: str = ""
    """What mail gets in place of the lines."""
    attachments: Sequence[Path] = ()


class UnconfirmedError(Exception):
    """The message went out and no answer came back, so another try might be a second copy."""


def send(workspace: Workspace, message: Message, recipient: Recipient) -> None:
    import apprise

    logger = logging.getLogger("apprise")
    logger.propagate = False  # its lines quote addresses
    logger.setLevel(logging.DEBUG)  # and only at this level do they say why a request failed
    # Apprise's own deadline leaves a thread behind that keeps the process alive, so ours is used.
    service = apprise.Apprise.instantiate(recipient.url, asset=apprise.AppriseAsset(service_timeout=0))
    if service is None:
        raise InputError(f"{recipient.label} is not one that Apprise can use; see docs/scheduling.md")
    is_mail = recipient.url.partition("://")[0].lower() in MAIL
    preferred = service.resolve_format(None)
    if is_mail and message.html and preferred == apprise.NotifyFormat.HTML:
        body, body_format = message.html, "html"
    else:
        body_format = "markdown" if preferred == apprise.NotifyFormat.MARKDOWN else "text"
        lines = [line._replace(text=workspace.redact(line.text)) for line in message.lines]
        body = chat_body(lines, message.link, body_format == "markdown", service.body_maxlen)
    attach = [str(path) for path in message.attachments] if is_mail else []

    def notify() -> apprise.AppriseResult:
        return apprise.Apprise(service).notify(
            body, message.title, message.kind, body_format, attach=attach or None, log_level=logging.DEBUG
        )

    def request() -> None:
        try:
            result = within(workspace.settings.limits.timeout_seconds, notify)
        except TimeoutError:
            raise UnconfirmedError(f"{recipient.label}: {MEANINGS['timeout']}") from None
        if not result:
            raise failure(recipient.label, "\n".join(entry.message for entry in result.logs()), body)

    with_retries(request, workspace.settings.limits)


def chat_body(lines: Sequence[ChatLine], link: str, markdown: bool, limit: int) -> str:
    """The only links and mentions in it are ours. Lines that the service has no room for are left out."""
    written = [chat_line(line, markdown) for line in lines]
    ending = ["", f"Full brief: {link}"] if link else []
    while len(written) > 1 and len("\n".join(written + ending)) > max(limit, SHORTEST_LIMIT):
        written.pop()
    return "\n".join(written + ending)


def chat_line(line: ChatLine, markdown: bool) -> str:
    def inert(text: str) -> str:
        text = CHAT_MARKUP.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)
        return MARKDOWN_MARK.sub(r"\\\g<0>", text) if markdown else text

    links = [(inert(site), url.replace("@", "%40")) for site, url in line.links]
    cited = [f"[{site}]({url})" if markdown and url else url or f"({site})" for site, url in links]
    return " ".join([inert(line.text), *cited])


def failure(label: str, log: str, body: str) -> Exception:
    """Apprise gives the cause only in its log, which holds secrets: name the kind and quote nothing."""
    log = "\n".join(line for line in log.splitlines() if "Payload" not in line and line not in body)
    if status := re.search(r"\berror[=: ]+([45]\d\d)\b", log):
        return status_error(label, int(status[1]), {})
    if re.search(r"Read timed out|RemoteDisconnected|unexpectedly closed", log):
        return UnconfirmedError(f"{label}: {MEANINGS['timeout']}")
    if re.search(r"NameResolutionError|Name or service not known|nodename nor servname|getaddrinfo", log):
        return ServiceError(f"{label}: {MEANINGS['dns']}", "dns")
    if re.search(r"NewConnectionError|ConnectTimeout|Connection refused", log):
        return ServiceError(f"{label}: {MEANINGS['refused']}", "refused")
    return ServiceError(
        f"{label}: the service did not take it. `apprise -vv -b test ADDRESS` shows why", "rejected"
    )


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
    about, edition = show.about, fit_to_length(material(show))
    yield ChatLine(f"{about.span}: {about.coverage}." + " Limits apply." * bool(edition.alerts))
    if edition.summary:
        yield ChatLine("")
    for statement in edition.summary:
        yield ChatLine(
            plain.statement_line(statement),
            [cited(move) for move in statement.moves if move not in edition.top],
        )
    if edition.top:
        yield from (ChatLine(""), ChatLine("Top moves"), *map(move_line, edition.top))
    if rest := about.moves - len(edition.top):
        yield ChatLine(plain.more_moves_line(rest, bool(edition.top)))


def update_lines(news: list[views.Move]) -> Iterator[ChatLine]:
    yield ChatLine(f"{formatting.count(len(news), 'move')} since the brief that you were sent:")
    yield from map(move_line, news)


def move_line(move: views.Move) -> ChatLine:
    return ChatLine(f"• {plain.move_line(move)}", [cited(move)])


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
