"""Recognises Slack exports, and keeps their private conversations from every reader.

Nothing in a message says where it was written. So messages are read only from a folder that the export's own
`channels.json` lists as a public channel.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath

from rivalbrief.files.folders import Member, TeamFile, file_type, unpack
from rivalbrief.files.reading import MAX_BYTES, MEGABYTE, Warn, read_bytes

Conversations = Mapping[str, bool]
"""Whether each conversation of an export is public, by the names that its folder may have."""

_PUBLIC_LIST = "channels.json"
_LISTS = (_PUBLIC_LIST, "groups.json", "dms.json", "mpims.json")
_PRIVATE_FLAGS = ("is_private", "is_im", "is_mpim", "is_group")
# Direct messages, group messages, comments on a file, and the files uploaded to any conversation.
_PRIVATE_FOLDER = re.compile(r"D(?=[A-Z]*\d)[A-Z\d]{8,12}|mpdm-.+--.+|FC[:_]F[A-Z\d]{8,}.*|__uploads")
_TRANSCRIPT_LINE = re.compile(
    r"^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[^\]\n]{0,10}\] <?[\w.@ -]+[>:]", re.MULTILINE
)
_SEARCHED_BYTES = 20 * MEGABYTE
_SLACK_DIRECTORIES = (
    "users", "org_users", "channels", "groups", "dms", "mpims", "integration_logs", "canvases", "lists",
    "file_conversations", "huddle_transcripts",
)  # fmt: skip
"""The files in which an export lists people and channels. They are never shown."""
_SLACK_TIMESTAMP = re.compile(r'"ts"\s*:\s*"?\d{9,10}\.\d+')


def unpack_without_private_chat(file: TeamFile, warn: Warn, limit: int = MAX_BYTES) -> Iterator[Member]:
    """Unpack a file as `unpack` does, without any part of a Slack export that may be private.

    A warning names the export and never the conversation, whose name may be a secret too.
    """
    exports = _exports_in_zip(file) if file_type(file.name) == "zip" else {}
    for folder, real_folder in zip(PurePosixPath(file.name).parents[:-1], file.path.parents, strict=False):
        exports[folder] = _export_in_folder(real_folder)
    public = {
        folder: frozenset(name for name, is_public in conversations.items() if is_public)
        for folder, conversations in exports.items()
    }
    for member in unpack(file, limit):
        if warning := _why_withheld(member, exports):
            warn(warning)
        else:
            export = PurePosixPath(member.name).parent.parent
            yield member._replace(public_channels=public.get(export, frozenset()))


def is_conversation_list(name: str) -> bool:
    """Return whether a path is that of one of the lists that say which conversations are public."""
    return _list_name(name) in _LISTS


def is_slack(text: str) -> bool:
    """Return whether a text looks like Slack messages in JSON.

    That includes a damaged file, which must not be taken for a note and shown whole.
    """
    return text.lstrip()[:1] in ("[", "{") and '"text"' in text and bool(_SLACK_TIMESTAMP.search(text))


def is_slack_directory(text: str, where: str) -> bool:
    """Return whether a file is one of a Slack export's lists of people or channels."""
    listed = text.strip() == "[]" or re.search(r'"(?:user_)?id"\s*:\s*"[A-Z]', text)
    return PurePosixPath(where).stem in _SLACK_DIRECTORIES and bool(listed)


def _why_withheld(member: Member, exports: Mapping[PurePosixPath, Conversations]) -> str:
    """Return the warning for a file that may be of a private conversation, or else an empty string."""
    path = PurePosixPath(member.name)

    def is_public(folder: PurePosixPath) -> bool | None:
        return exports.get(folder.parent, {}).get(unicodedata.normalize("NFC", folder.name))

    for folder in reversed(path.parents):
        in_export = bool(exports.get(folder.parent))
        if is_public(folder) is False or (in_export and _PRIVATE_FOLDER.fullmatch(folder.name)):
            return f"{folder.parent}: Slack's direct messages and private channels are never read."
    if is_public(path.parent) or not _holds_messages(member):
        return ""
    is_top = file_type(path.parent.name) == "zip" or str(path.parent.parent) in (".", "data")
    return (
        f"{path.parent if is_top else path.parent.parent} holds Slack messages that were not read, since "
        f"nothing shows that their channel is public. Use Slack's JSON export, with its {_PUBLIC_LIST} "
        "beside the channels' folders."
    )


def _holds_messages(member: Member) -> bool:
    """Return whether a file holds Slack messages, in JSON or as the transcript of a text export."""
    # Without zero bytes and what is not ASCII, the marks read alike in every encoding.
    text = member.data[:_SEARCHED_BYTES].replace(b"\0", b"").decode("ascii", "ignore")
    return is_slack(text) or bool(_TRANSCRIPT_LINE.match(text.lstrip()))


def _list_name(name: str) -> str:
    return PurePosixPath(name).name.lower().removesuffix(".gz")


def _exports_in_zip(file: TeamFile) -> dict[PurePosixPath, Conversations]:
    """Return the conversations of each export in a zip archive. A large organisation's has one a team."""
    lists: dict[PurePosixPath, list[Member]] = {}
    for member in unpack(file):
        if is_conversation_list(member.name):
            lists.setdefault(PurePosixPath(member.name).parent, []).append(member)
    return {
        folder: _conversations((member.name, member.data) for member in members)
        for folder, members in lists.items()
    }


def _export_in_folder(folder: Path) -> Conversations:
    """Return the conversations that the lists in a folder name. It has none unless it is an export."""
    paths = (folder / f"{name}{packing}" for name in _LISTS for packing in ("", ".gz"))
    return _read_lists(tuple((path, path.stat().st_mtime_ns) for path in paths if path.is_file()))


@lru_cache(64)
def _read_lists(versions: tuple[tuple[Path, int], ...]) -> Conversations:
    """Read lists of conversations, given with their modification times so that a changed one is read anew."""
    return _conversations((path.name, read_bytes(path, path.name)) for path, _ in versions)


def _conversations(lists: Iterable[tuple[str, bytes]]) -> Conversations:
    """Parse an export's lists, given by name and content. A conversation that any calls private is so."""
    public: dict[str, bool] = {}
    for name, data in lists:
        try:
            entries = json.loads(data, strict=False)
        except (ValueError, RecursionError):
            continue  # it proves no channel public, so their messages are withheld with a warning
        if not isinstance(entries, list):
            continue
        for entry in entries:
            if not isinstance(entry, dict):
                continue
            is_public = _list_name(name) == _PUBLIC_LIST and not any(map(entry.get, _PRIVATE_FLAGS))
            for label in filter(None, (entry.get("name"), entry.get("id"))):
                folder = unicodedata.normalize("NFC", str(label))
                # Slack does not mark the names in its zip archives as UTF-8.
                for spelling in (folder, folder.encode(errors="replace").decode("cp437")):
                    public[spelling] = is_public and public.get(spelling, True)
    return public
