"""A Slack export, message by message."""

import html
import json
import re
from datetime import UTC, datetime
from pathlib import PurePosixPath

from rivalbrief.domain.errors import InputError
from rivalbrief.text.documents.section import DocumentSection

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
