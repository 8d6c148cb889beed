"""An email with its attachments, and a mailbox of them."""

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

# A Slack export, message by message.


DIRECTORIES = (
    "users", "org_users", "channels", "groups", "dms", "mpims", "integration_logs", "canvases", "lists",
    "file_conversations", "huddle_transcripts",
)  # fmt: skip
"""An export's lists of people and channels, which are never shown."""
MOST_FILES = 100_000
"""In a zip archive that may be an export, which has a file for each channel and day."""
MESSAGE = re.compile(r'"ts"\s*:\s*"?\d{9,10}\.\d+')
LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
HOUSEKEEPING = ("channel_", "group_", "bot_add", "bot_remove", "pinned_", "tombstone", "message_deleted")


def is_directory(text: str, where: str) -> bool:
    listed = text.strip() == "[]" or re.search(r'"(?:user_)?id"\s*:\s*"[A-Z]', text)
    return PurePosixPath(where).stem in DIRECTORIES and bool(listed)


def is_slack(text: str) -> bool:
    """Also true of a damaged file, which must not be taken for a note and shown whole."""
    return text.lstrip()[:1] in ("[", "{") and '"text"' in text and bool(MESSAGE.search(text))


def read_slack(text: str, where: str) -> list[DocumentSection]:
    """One channel's day, a reply of Slack's API, or a message on each line."""
    try:
        try:
            found = json.loads(text, strict=False)
        except json.JSONDecodeError:
            found = [json.loads(line, strict=False) for line in text.splitlines() if line.strip()]
        messages = found.get("messages", [found]) if isinstance(found, dict) else found
        return [
            _section(message)
            for message in messages
            if message.get("text") and not str(message.get("subtype")).startswith(HOUSEKEEPING)
        ]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, OSError, RecursionError):
        raise InputError(f"{where} is a damaged Slack export. Export it again.") from None


def _section(message: dict[str, str]) -> DocumentSection:
    sent = datetime.fromtimestamp(float(message["ts"]), UTC)
    text = html.unescape(LINK.sub(_link_text, message["text"]))
    return DocumentSection(text, f"message of {sent:%H:%M} UTC", f"ts={message['ts']}", "", sent.date(), True)


def _link_text(link: re.Match[str]) -> str:
    target, label = link.groups()
    if target.startswith(("@", "!")):
        return "@" + (label or ("colleague" if target[0] == "@" else target[1:])).lstrip("@")
    return f"#{label or 'channel'}" if target.startswith("#") else label or target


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
