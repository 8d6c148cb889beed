"""An email with its attachments, and a mailbox of them."""

import email
import email.policy
import re
from collections.abc import Callable
from email.message import EmailMessage

from rivalbrief.domain.errors import InputError
from rivalbrief.text.decoding import decode
from rivalbrief.text.documents.section import Contents, DocumentSection
from rivalbrief.text.markup import one_line, plain_text

ReadAttachment = Callable[[bytes, str], Contents | None]

ENVELOPE = re.compile(rb"^From \S+ .*\d\d:\d\d.*\n", re.MULTILINE)
REPLY = re.compile(r"^(?:(?:re|fwd?|aw|wg): *)+", re.IGNORECASE)


def read_email(data: bytes, where: str, attachment: ReadAttachment) -> Contents:
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
    if not any(name in message for name in ("from", "subject", "date", "content-type")):
        raise InputError(f"{where} is no email: it has no sender, subject or date. Save it again as .eml.")
    try:
        sections = _sections(message, where, attachment)
    except (LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{where} cannot be read ({error}). Save it again as .eml.") from error
    return Contents(sections, sections[0].title, sections[0].sent)


def read_mailbox(data: bytes, where: str, attachment: ReadAttachment) -> Contents:
    messages = filter(bytes.strip, ENVELOPE.split(data))
    return Contents(
        [
            section._replace(anchor=f"message={number}&{section.anchor}".rstrip("&"), standalone=True)
            for number, message in enumerate(messages, 1)
            for section in read_email(message, f"{where}, message {number},", attachment).sections
        ]
    )


def _sections(message: EmailMessage, where: str, attachment: ReadAttachment) -> list[DocumentSection]:
    subject = REPLY.sub("", one_line(str(message["subject"] or "")))
    stamp = getattr(message["date"], "datetime", None)
    sent = stamp.date() if stamp else None
    place = f"email “{subject}”" if subject else "email"
    sections = [DocumentSection(plain_text(_body(message, where)), place, "", subject, sent)]
    for number, part in enumerate(message.iter_attachments(), 1):
        name, content = one_line(part.get_filename() or "attached email"), part.get_payload(decode=True)
        if part.get_content_type() == "message/rfc822":
            attached = _sections(part.get_content(), where, attachment)
        else:
            contents = attachment(content, name) if isinstance(content, bytes) else None
            attached = contents.sections if contents else []
        sections += [
            each._replace(
                place=f"{name}, {each.place}".rstrip(", "),
                anchor=f"attachment={number}&{each.anchor}".rstrip("&"),
                sent=each.sent or sent,
            )
            for each in attached
        ]
    return sections


def _body(message: EmailMessage, where: str) -> str:
    """A newsletter's plain part is often a stub that says to view it in a browser, so HTML comes first."""
    body = message.get_body(("html", "plain"))
    content = body.get_payload(decode=True) if body is not None else None
    if body is None or not isinstance(content, bytes):
        return ""
    return str(body.get_content()) if body.get_content_charset() else decode(content, where)
