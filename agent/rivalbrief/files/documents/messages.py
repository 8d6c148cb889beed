"""Reads emails with their attachments, mailboxes and Slack exports into sections."""

import email
import email.policy
import html
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import PurePosixPath

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents.section import Contents, DocumentSection
from rivalbrief.files.reading import decode
from rivalbrief.text.markup import one_line, plain_text

_SLACK_DIRECTORIES = (
    "users", "org_users", "channels", "groups", "dms", "mpims", "integration_logs", "canvases", "lists",
    "file_conversations", "huddle_transcripts",
)  # fmt: skip
"""The files in which an export lists people and channels. They are never shown."""
_SLACK_TIMESTAMP = re.compile(r'"ts"\s*:\s*"?\d{9,10}\.\d+')
_SLACK_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_SLACK_HOUSEKEEPING = (
    "channel_",
    "group_",
    "bot_add",
    "bot_remove",
    "pinned_",
    "tombstone",
    "message_deleted",
)

ReadAttachment = Callable[[bytes, str], Contents | None]
"""Reads an attachment from its content and name, or returns None if it cannot."""

_MBOX_SEPARATOR = re.compile(rb"^From \S+ .*\d\d:\d\d.*\n", re.MULTILINE)
_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?|aw|wg): *)+", re.IGNORECASE)


def read_email(data: bytes, where: str, read_attachment: ReadAttachment) -> Contents:
    """Read an email into a section for its body, followed by the sections of its attachments."""
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
    if not any(name in message for name in ("from", "subject", "date", "content-type")):
        raise InputError(f"{where} is no email: it has no sender, subject or date. Save it again as .eml.")
    try:
        sections = _email_sections(message, where, read_attachment)
    except (LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{where} cannot be read ({error}). Save it again as .eml.") from error
    return Contents(sections, sections[0].title, sections[0].sent)


def read_mailbox(data: bytes, where: str, read_attachment: ReadAttachment) -> Contents:
    """Read the emails of an mbox file into standalone sections."""
    messages = filter(bytes.strip, _MBOX_SEPARATOR.split(data))
    return Contents(
        [
            section._replace(anchor=f"message={number}&{section.anchor}".rstrip("&"), standalone=True)
            for number, message in enumerate(messages, 1)
            for section in read_email(message, f"{where}, message {number},", read_attachment).sections
        ]
    )


def read_slack(text: str, where: str) -> list[DocumentSection]:
    """Read Slack messages into a standalone section each.

    The text may be one day of an exported channel, a reply of Slack's API, or a message on each line.
    """
    try:
        try:
            found = json.loads(text, strict=False)
        except json.JSONDecodeError:
            found = [json.loads(line, strict=False) for line in text.splitlines() if line.strip()]
        messages = found.get("messages", [found]) if isinstance(found, dict) else found
        return [
            _slack_section(message)
            for message in messages
            if message.get("text") and not str(message.get("subtype")).startswith(_SLACK_HOUSEKEEPING)
        ]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, OSError, RecursionError):
        raise InputError(f"{where} is a damaged Slack export. Export it again.") from None


def is_slack(text: str) -> bool:
    """Return whether a text looks like Slack messages in JSON.

    That includes a damaged file, which must not be taken for a note and shown whole.
    """
    return text.lstrip()[:1] in ("[", "{") and '"text"' in text and bool(_SLACK_TIMESTAMP.search(text))


def is_slack_directory(text: str, where: str) -> bool:
    """Return whether a file is one of a Slack export's lists of people or channels."""
    listed = text.strip() == "[]" or re.search(r'"(?:user_)?id"\s*:\s*"[A-Z]', text)
    return PurePosixPath(where).stem in _SLACK_DIRECTORIES and bool(listed)


def _slack_section(message: dict[str, str]) -> DocumentSection:
    sent = datetime.fromtimestamp(float(message["ts"]), UTC)
    text = html.unescape(_SLACK_LINK.sub(_slack_link_text, message["text"]))
    return DocumentSection(text, f"message of {sent:%H:%M} UTC", f"ts={message['ts']}", "", sent.date(), True)


def _slack_link_text(link: re.Match[str]) -> str:
    target, label = link.groups()
    if target.startswith(("@", "!")):
        return "@" + (label or ("colleague" if target[0] == "@" else target[1:])).lstrip("@")
    return f"#{label or 'channel'}" if target.startswith("#") else label or target


def _email_sections(
    message: EmailMessage, where: str, read_attachment: ReadAttachment
) -> list[DocumentSection]:
    subject = _REPLY_PREFIX.sub("", one_line(str(message["subject"] or "")))
    stamp = getattr(message["date"], "datetime", None)
    sent = stamp.date() if stamp else None
    place = f"email “{subject}”" if subject else "email"
    sections = [DocumentSection(plain_text(_email_body(message, where)), place, "", subject, sent)]
    for number, part in enumerate(message.iter_attachments(), 1):
        name, content = one_line(part.get_filename() or "attached email"), part.get_payload(decode=True)
        if part.get_content_type() == "message/rfc822":
            attached = _email_sections(part.get_content(), where, read_attachment)
        else:
            contents = read_attachment(content, name) if isinstance(content, bytes) else None
            attached = contents.sections if contents else []
        sections += [
            section._replace(
                place=f"{name}, {section.place}".rstrip(", "),
                anchor=f"attachment={number}&{section.anchor}".rstrip("&"),
                sent=section.sent or sent,
            )
            for section in attached
        ]
    return sections


def _email_body(message: EmailMessage, where: str) -> str:
    """Return an email's HTML part, or else its plain part, which in a newsletter is often only a stub."""
    body = message.get_body(("html", "plain"))
    content = body.get_payload(decode=True) if body is not None else None
    if body is None or not isinstance(content, bytes):
        return ""
    return str(body.get_content()) if body.get_content_charset() else decode(content, where)
