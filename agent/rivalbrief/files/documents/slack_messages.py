"""Reads Slack messages into sections, with their apps' blocks and the public messages that they forward."""

import html
import json
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents.section import DocumentSection
from rivalbrief.files.reading import Warn

Message = Mapping[str, Any]
"""A message or one of its attachments, as Slack's JSON gives it."""

_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_PERMALINK = re.compile(r"/archives/([^/?#]+)/p\d")
_HOUSEKEEPING = ("channel_", "group_", "bot_add", "bot_remove", "pinned_", "tombstone", "message_deleted")
_FORWARD_FLAGS = ("is_share", "is_msg_unfurl", "is_reply_unfurl", "is_thread_root_unfurl")
_PREVIEW_FIELDS = ("from_url", "original_url", "app_unfurl_url", "is_app_unfurl")
_TEXT_BLOCKS = (
    "header", "section", "context", "markdown", "mrkdwn", "plain_text", "rich_text", "rich_text_list",
)  # fmt: skip
_RICH_PARAGRAPHS = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")


def read_slack(text: str, where: str, public: Collection[str], warn: Warn) -> list[DocumentSection]:
    """Read Slack messages into a standalone section each.

    The text may be one day of an exported channel, a reply of Slack's API, or a message on each line.
    `public` holds the ids and names of the channels from which a forwarded message may be read.
    """
    try:
        try:
            found = json.loads(text, strict=False)
        except json.JSONDecodeError:
            found = [json.loads(line, strict=False) for line in text.splitlines() if line.strip()]
        messages = found.get("messages", [found]) if isinstance(found, dict) else found
        sections: list[DocumentSection] = []
        for message in messages:
            if str(message.get("subtype")).startswith(_HOUSEKEEPING):
                continue
            sections += _sections(message, public)
            if not all(_is_public(attached, public) for attached in message.get("attachments") or ()):
                warn(
                    f"{PurePosixPath(where).parent.parent}: Slack messages that were forwarded from a direct "
                    "message, a private channel or another workspace are never read."
                )
        return sections
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, OSError, RecursionError):
        raise InputError(f"{where} is a damaged Slack export. Export it again.") from None


def _sections(message: Message, public: Collection[str]) -> list[DocumentSection]:
    """Return a message's section, and one for each message of an earlier day that it forwards."""
    paragraphs, earlier = _own_paragraphs(message), []
    for number, attached in enumerate(message.get("attachments") or (), 1):
        if not (words := _attached_paragraphs(attached, public)):
            continue
        written = _moment(attached) if _is_forward(attached) and attached.get("ts") else _moment(message)
        if written.date() < _moment(message).date():
            earlier.append(_section(words, written, f"ts={message['ts']}&forward={number}", public))
        else:
            paragraphs += words
    own = [_section(paragraphs, _moment(message), f"ts={message['ts']}", public)] if paragraphs else []
    return own + earlier


def _section(paragraphs: list[str], sent: datetime, anchor: str, public: Collection[str]) -> DocumentSection:
    written = "\n\n".join(dict.fromkeys(paragraphs))
    text = html.unescape(_LINK.sub(lambda link: _link_text(link, public), written))
    return DocumentSection(text, f"message of {sent:%H:%M} UTC", anchor, "", sent.date(), True)


def _moment(message: Message) -> datetime:
    return datetime.fromtimestamp(float(message["ts"]), UTC)


def _is_forward(attached: Message) -> bool:
    return any(map(attached.get, _FORWARD_FLAGS)) or bool(_origins(attached))


def _origins(attached: Message) -> set[str]:
    """Return the conversations that an attachment says it is from: their ids, or else a name."""
    links = f"{attached.get('from_url')} {attached.get('original_url')}"
    quoted = (part.get("channel") for part in attached.get("message_blocks") or ())
    ids = set(filter(None, [attached.get("channel_id"), *_PERMALINK.findall(links), *quoted]))
    return ids or set(filter(None, [attached.get("channel_name")]))


def _is_public(attached: Message, public: Collection[str]) -> bool:
    """Return whether an attachment names no conversation but the export's public channels."""
    is_listed = all(origin in public for origin in _origins(attached))
    return is_listed and not attached.get("private_channel_prompt")


def _attached_paragraphs(attached: Message, public: Collection[str]) -> list[str]:
    """Return the text of an app's attachment or a public forward.

    A link's preview gives none: its words are the linked page's, and may be of any age.
    """
    is_preview = any(map(attached.get, _PREVIEW_FIELDS)) and not _is_forward(attached)
    if is_preview or not _is_public(attached, public):
        return []
    paragraphs = [attached.get("pretext"), attached.get("title"), *_own_paragraphs(attached)]
    for field in attached.get("fields") or ():
        paragraphs.append(": ".join(str(field[part]) for part in ("title", "value") if field.get(part)))
    if not attached.get("text"):
        for quoted in attached.get("message_blocks") or ():
            paragraphs += _own_paragraphs(quoted.get("message") or {})
    for inner in attached.get("attachments") or ():
        paragraphs += _attached_paragraphs(inner, public)
    return list(filter(None, paragraphs))


def _own_paragraphs(message: Message) -> list[str]:
    """Return a message's text and that of its blocks. A person's blocks only repeat the text, with styles."""
    text = message.get("text") or ""
    blocks = [
        block for block in message.get("blocks") or () if not (text and block.get("type") == "rich_text")
    ]
    paragraphs = [paragraph for block in blocks for paragraph in _block_paragraphs(block) if paragraph]
    return paragraphs if text in "\n".join(paragraphs) else [text, *paragraphs]


def _block_paragraphs(block: Message) -> Iterator[str]:
    """Yield the text of a block and of those within it. Buttons, menus and images give none."""
    if block.get("type") in _RICH_PARAGRAPHS:
        yield "".join(map(_span_text, block.get("elements") or ()))
    elif block.get("type") in _TEXT_BLOCKS:
        text = block.get("text") or ""
        yield text if isinstance(text, str) else text["text"]
        for field in block.get("fields") or ():
            yield " ".join(field["text"].split())  # a label and its value
        for element in block.get("elements") or ():
            yield from _block_paragraphs(element)


def _span_text(span: Message) -> str:
    return "@colleague" if span.get("type") == "user" else html.escape(span.get("text") or "")


def _link_text(link: re.Match[str], public: Collection[str]) -> str:
    """Return the words for a link or mention. A private channel's name may be a secret, and is left out."""
    target, label = link.groups()
    if target.startswith(("@", "!")):
        return "@" + (label or ("colleague" if target[0] == "@" else target[1:])).lstrip("@")
    if target.startswith("#"):
        return f"#{label}" if label and (target[1:] in public or label in public) else "#channel"
    return label or target
