"""Words the message that gives a subscription its alerts, for chat and for mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from rivalbrief.domain.scope import slugify
from rivalbrief.report import formatting
from rivalbrief.report.formatting import HEADLINE_WORDS, NAME_WORDS, QUOTE_WORDS, clip, type_row, web_address
from rivalbrief.report.messages import BULLET, ChatLine, Message, subject_with
from rivalbrief.report.output_folder import battlecard_page, history_page, published_address
from rivalbrief.report.presenter import site
from rivalbrief.report.templates import Templates
from rivalbrief.store.alerts import Alert
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace

MOST_IN_TITLE = 3  # competitors


@dataclass(frozen=True)
class AlertView:
    """One alert, as `alert.html.j2` is given it."""

    name: str
    labels: str
    """Its type and flags, such as "Acquisition, rumoured"."""
    date: date
    headline: str
    quote: str
    """In quotation marks, which a page's change has inside it. Empty if it is the headline."""
    site: str
    url: str
    reason: str
    card_label: str
    card_url: str
    """The web address of the competitor's battlecard or, if it has none, of its history."""
    card_path: str
    """That page's path, if `output.url` is not set."""


def alert_message(workspace: Workspace, alerts: Sequence[Alert], subscription: str) -> Message:
    """Build the message that carries these alerts to a subscription."""
    views = [_view(workspace, alert) for alert in alerts]
    # The title has no words of a source, since chat services act on mentions in it.
    names = list(dict.fromkeys(view.name for view in views))
    if len(views) == 1:
        title = f"Competitor alert: {names[0]} ({views[0].labels.lower()})"
    elif len(names) <= MOST_IN_TITLE:
        title = f"{len(views)} competitor alerts: {formatting.listing(names)}"
    else:
        title = f"{len(views)} competitor alerts: {', '.join(names[:MOST_IN_TITLE])} and more"
    lines = [line for view in views for line in (*_lines(view), ChatLine(""))][:-1]
    headlines = [
        ChatLine(f"{BULLET}{view.name} ({view.labels.lower()}): {view.headline}", [(view.site, view.url)])
        for view in views
    ]
    opening = ChatLine(f"{formatting.count(len(views), 'urgent move')}. The weekly brief will have them all.")
    html = Templates(workspace).render("alert.html", {"alerts": views, "subscription": subscription})
    label = "Competitor alert" if len(views) == 1 else f"{len(views)} competitor alerts"
    subject = workspace.redact(subject_with(label, max(alerts, key=lambda alert: alert.event.score).event))
    return Message(title, lines, "info", html=html, subject=subject, short_lines=[opening, *headlines])


def trial_message(subscription: str) -> Message:
    """Build the message that shows whether a subscription's addresses work."""
    text = f"This is a test. Competitor news for “{subscription}” will arrive here."
    return Message("Competitor alerts: a test", [ChatLine(text)], "info")


def _view(workspace: Workspace, alert: Alert) -> AlertView:
    event, source = alert.event, alert.event.evidence[0]
    label, url, path = _further_page(workspace, slugify(event.competitor))
    is_headline = one_line(source.quote).rstrip(".") == one_line(event.headline).rstrip(".")
    words = clip(source.quote, QUOTE_WORDS)
    return AlertView(
        name=clip(event.competitor, NAME_WORDS),
        labels=", ".join(
            [type_row(formatting.category(event)).label, *map(str.lower, formatting.flags(event))]
        ),
        date=event.date,
        headline=clip(event.headline, HEADLINE_WORDS),
        quote="" if is_headline else words if event.is_page_change else f"“{words}”",
        site=site(source.url),
        url=web_address(source.url),
        reason=alert.reason,
        card_label=label,
        card_url=url,
        card_path=path,
    )


def _further_page(workspace: Workspace, slug: str) -> tuple[str, str, str]:
    """Return the label, web address and path of a rival's battlecard or else its history, if it has one."""
    for label, page in (("Battlecard", battlecard_page(slug)), ("Its earlier moves", history_page(slug))):
        if (workspace.output / page).is_file():
            url = published_address(workspace, page)
            return label, url, "" if url else str(workspace.output / page)
    return "", "", ""


def _lines(view: AlertView) -> Iterator[ChatLine]:
    yield ChatLine(f"{view.name}, {formatting.day(view.date)} ({view.labels.lower()}): {view.headline}")
    if view.quote:
        yield ChatLine(view.quote)
    yield ChatLine("Source:", [(view.site, view.url)])
    yield ChatLine(f"Why you got this: {view.reason}.")
    if view.card_url:
        yield ChatLine(f"{view.card_label}:", [(view.name, view.card_url)])
    elif view.card_path:
        yield ChatLine(f"{view.card_label}: {view.card_path}")
