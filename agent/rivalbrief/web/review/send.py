"""Previews a brief's email, says who will get it and who has, and sends it."""

from starlette.responses import HTMLResponse, Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.pipeline import run_corrections
from rivalbrief.report import gaps
from rivalbrief.report.deliver import brief_readers, brief_receipts
from rivalbrief.report.formatting import count
from rivalbrief.report.messages import Message, brief_message
from rivalbrief.report.sending import Recipient
from rivalbrief.store.briefs import ATTACHED
from rivalbrief.web.review.brief import OpenBrief
from rivalbrief.web.visit import Screen, Visit

# The email comes from a template that the team may replace, so it gets no scripts and no origin.
EMAIL_POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; frame-ancestors 'self'"
)

screen = Screen()


@screen.get("/review/{day}/send")
def preview(visit: Visit, day: str) -> Response:
    """Show the email, and what has become of it for each recipient."""
    brief = OpenBrief(visit, day)
    workspace = brief.workspace
    names = [_name(reader, number) for number, reader in enumerate(brief_readers(workspace), 1)]
    receipts = brief_receipts(workspace, brief.as_of)
    names += [receipt.recipient for receipt in receipts[len(names) :]]  # those who have left the settings
    context = {
        "subject": _message(brief).subject,
        "attached": [
            name for name in ATTACHED if name.partition(".")[2] in workspace.settings.output.written
        ],
        "receipts": list(zip(names, receipts, strict=True)),
        "waiting": sum(not receipt.went_out for receipt in receipts),
        "gaps": gaps.gaps(brief.report),
        "seen": _version(brief, brief.report),
    }
    return brief.page("send.html", context)


@screen.get("/review/{day}/email")
def email(visit: Visit, day: str) -> Response:
    """Show the body of the email, for the preview's frame. Its links open in a new tab."""
    html = _message(OpenBrief(visit, day)).html.replace("<head>", '<head><base target="_blank">', 1)
    return HTMLResponse(html, headers={"Content-Security-Policy": EMAIL_POLICY})


@screen.post("/review/{day}/send", form_on=preview)
def send(visit: Visit, day: str) -> Response:
    """Make the brief final and deliver it, unless it or its recipients changed after the preview."""
    brief = OpenBrief(visit, day)

    def check_is_as_previewed(outgoing: Report) -> None:
        # `brief.report` is first read here, and takes in any tip that came after the preview.
        if any(visit.text("seen") != _version(brief, report) for report in (outgoing, brief.report)):
            raise InputError(
                "The brief or its recipients changed after you opened this page, so nothing was sent. "
                "Look at it once more, and then send."
            )

    had_it = _sent_count(brief)
    _, warnings, failures = run_corrections.send(brief.workspace, brief.as_of, check_is_as_previewed)
    brief.publisher.wake()  # which clears any failure that sending has made good
    receipts = brief_receipts(brief.workspace, brief.as_of)
    if any(receipt.state != "sent" for receipt in receipts):
        raise InputError("The brief is final, but it did not reach everyone. The list says why.")
    if failures:
        raise InputError(" ".join(["The brief is final.", *failures]))
    newly_sent = _sent_count(brief) - had_it
    if newly_sent:
        outcome = f"Sent to {count(newly_sent, 'recipient')}."
    else:
        outcome = "Everybody is up to date." if receipts else "The brief is final, in the shared folder."
    return visit.redirect(f"{brief.path}/send", " ".join([outcome, *warnings]))


def _message(brief: OpenBrief) -> Message:
    """Build the message that sending would give readers, which has no draft mark."""
    final = brief.report.model_copy(update={"draft": False})
    return brief_message(brief.workspace, final, brief.workspace.output / str(brief.as_of))


def _version(brief: OpenBrief, report: Report) -> str:
    """Return a mark of the brief's content and recipients. Sending it does not change the mark."""
    readers = [receipt.recipient for receipt in brief_receipts(brief.workspace, brief.as_of)]
    return digest(repr((report.model_dump_json(exclude={"draft"}), readers)))


def _sent_count(brief: OpenBrief) -> int:
    return sum(receipt.state == "sent" for receipt in brief_receipts(brief.workspace, brief.as_of))


def _name(reader: Recipient, number: int) -> str:
    """Name a recipient by its mailbox or else by its service, since its address is a secret."""
    scheme, separator, _ = reader.url.partition("://")
    service = "Webhook" if not separator or scheme.startswith(("http", "json")) else scheme.capitalize()
    name = reader.mailbox or f"{service} (recipient {number})"
    return f"{name}, only the moves for “{reader.subscription}”" if reader.subscription else name
