"""Reads emails with their attachments, and mailboxes, into sections."""

import email
import re
from collections.abc import Callable
from datetime import date
from email.message import EmailMessage
from email.policy import EmailPolicy
from email.utils import parseaddr
from itertools import count
from typing import Any

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents.digests import read_digest
from rivalbrief.files.documents.forwards import split_forward
from rivalbrief.files.documents.section import Contents, DocumentSection
from rivalbrief.files.reading import MEGABYTE, Warn, check_size, decode
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line, plain_text, without_markup

ReadAttachment = Callable[[bytes, str], Contents | None]
"""Reads an attachment from its content and name, or returns None if it cannot."""

_MBOX_SEPARATOR = re.compile(rb"^From \S+ .*\d\d:\d\d.*\n", re.MULTILINE)
_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?|aw|wg|tr|rv) ?: *)+", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"""(?:https?://|\bwww\.)([^\s<>"]*[^\s<>".,;:!?)\]])""", re.IGNORECASE)
_BULK_HEADERS = ("list-unsubscribe", "list-id", "precedence", "auto-submitted")
_MAX_MESSAGES = 50_000
_MAX_PARTS = 200
_MAX_LINES = 2_000_000
_LARGEST_BODY = 2 * MEGABYTE
_LONGEST_HEADER = 2_000  # characters


class _ShortHeaders(EmailPolicy):
    """Parses only the start of a header, since the time that it takes grows with the square of its length."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        return super().header_fetch_parse(name, value[:_LONGEST_HEADER])


def read_email(data: bytes, where: str, read_attachment: ReadAttachment) -> Contents:
    """Read an email into sections for its body, followed by those of its attachments. Raises InputError."""
    try:
        message = _parse(data, where)
        if not any(name in message for name in ("from", "subject", "date", "content-type")):
            raise InputError(
                f"{where} is no email: it has no sender, subject or date. Save it again as .eml."
            )
        name, address = parseaddr(str(message["from"] or ""))
        sections = _email_sections(message, where, read_attachment)
        sections = [section._replace(sender=one_line(name or address)) for section in sections]
    except InputError:
        raise
    except Exception as error:  # the email package raises errors of many kinds for malformed headers
        raise InputError(f"{where} is a damaged email, or in an unknown encoding. Save it again.") from error
    return Contents(sections, sections[0].title, sections[0].sent)


def read_mailbox(data: bytes, where: str, read_attachment: ReadAttachment, warn: Warn) -> Contents:
    """Read the emails of an mbox file into standalone sections. A damaged one costs only itself."""
    messages = list(filter(bytes.strip, _MBOX_SEPARATOR.split(data, _MAX_MESSAGES + 1)))
    if len(messages) > _MAX_MESSAGES:
        raise InputError(f"{where} holds more than the limit of {_MAX_MESSAGES:,} messages. Split it.")
    sections, faults = [], []
    for number, message in enumerate(messages, 1):
        try:
            contents = read_email(message, f"{where}, message {number},", read_attachment)
        except InputError as error:
            faults.append(str(error))
            continue
        sections += [
            section._replace(anchor=f"message={number}&{section.anchor}".rstrip("&"), standalone=True)
            for section in contents.sections
        ]
    if faults and not sections:
        raise InputError(faults[0])
    if faults:
        warn(f"{faults[0]} Of its {len(messages):,} messages, {len(messages) - len(faults):,} were read.")
    return Contents(sections)


def _parse(data: bytes, where: str) -> EmailMessage:
    """Parse an email, and stop as soon as it proves to have too many lines or parts."""
    if max(data.count(b"\n"), data.count(b"\r")) > _MAX_LINES:
        raise InputError(f"{where} has more than the limit of {_MAX_LINES:,} lines. Save its text alone.")
    parts = count()

    def new_part(policy: Any) -> EmailMessage:
        if next(parts) > _MAX_PARTS:
            raise InputError(f"{where} has more than the limit of {_MAX_PARTS} parts. Save its text alone.")
        return EmailMessage(policy)

    policy: Any = _ShortHeaders(message_factory=new_part)
    message: EmailMessage = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy)
    return message


def _is_from_colleague(message: EmailMessage) -> bool:
    """Return whether an email was posted to a discussion list, or comes from a recipient's own domain."""

    def domains(*headers: str) -> set[str]:
        return set(re.findall(r"@([\w.-]+)", " ".join(str(message[name] or "") for name in headers).lower()))

    return "mailto:" in str(message["list-post"]) or bool(domains("from") & domains("to", "cc"))


def _email_sections(
    message: EmailMessage, where: str, read_attachment: ReadAttachment
) -> list[DocumentSection]:
    """Return the sections of an email's body and attachments. A forward's body gives two."""
    written_subject = one_line(str(message["subject"] or ""))
    subject = _REPLY_PREFIX.sub("", written_subject)
    stamp = getattr(message["date"], "datetime", None)
    sent = stamp.date() if stamp else None
    text = _email_body(message, where)
    forward = split_forward(without_markup(text), subject)
    if forward:
        subject_inside = _REPLY_PREFIX.sub("", one_line(forward.subject)) or subject
        original = _body_section(forward.original, subject_inside, forward.sent)
        sections = [original]
        if (comment := _body_section(forward.comment, subject, sent)).text:
            sections.append(comment._replace(anchor="comment", comment=True))
    else:
        sections = [_body_section(text, subject, sent)._replace(may_hold_comment=subject != written_subject)]
    if forward or not _is_from_colleague(message):
        is_bulk = not forward and any(header in message for header in _BULK_HEADERS)
        sections[0] = sections[0]._replace(digest=read_digest(text, sections[0].text, is_bulk))
    for number, part in enumerate(message.iter_attachments(), 1):
        name, content = one_line(part.get_filename() or "attached email"), part.get_payload(decode=True)
        is_email = part.get_content_type() == "message/rfc822"
        if is_email:
            attached = _email_sections(part.get_content(), where, read_attachment)
        elif is_email := name.lower().endswith(".eml") and isinstance(content, bytes):
            attached = _email_sections(_parse(content, where), where, read_attachment)
        else:
            contents = read_attachment(content, name) if isinstance(content, bytes) else None
            attached = contents.sections if contents else []
        if is_email or (attached and not forward and subject != written_subject):
            sections[0] = sections[0]._replace(comment=True)  # what is passed on is the attachment
        sections += [
            section._replace(
                place=f"{name}, {section.place}".rstrip(", "),
                anchor=f"attachment={number}&{section.anchor}".rstrip("&"),
                sent=section.sent if is_email else sections[0].sent,
            )
            for section in attached
        ]
    return sections


def _body_section(text: str, subject: str, sent: date | None) -> DocumentSection:
    """Build the section for an email's text, with each web address cut down to its site.

    A link in a mail is often made for its recipient, and may sign in whoever follows it.
    """
    text = _WEB_ADDRESS.sub(lambda address: host_of(f"//{address[1]}"), plain_text(text))
    return DocumentSection(text, f"email “{subject}”" if subject else "email", "", subject, sent)


def _email_body(message: EmailMessage, where: str) -> str:
    """Return an email's HTML part, or else its plain part, which in a newsletter is often only a stub."""
    body = message.get_body(("html", "plain"))
    content = body.get_payload(decode=True) if body is not None else None
    if body is None or not isinstance(content, bytes):
        return ""
    text = str(body.get_content()) if body.get_content_charset() else decode(content, where)
    if body.get_content_subtype() == "html" and "<pre" not in text.lower():
        text = re.sub(r"[\r\n]+", " ", text)  # only tags break its lines
    check_size(len(without_markup(text)), f"The text of {where}", _LARGEST_BODY)
    return text
