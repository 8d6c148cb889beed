"""Spares a report that is published again the rendering and writing of whatever has not changed.

The workspace's cache holds a stamp for each published file: a hash of its content and of all that it was
rendered from. A file is used again only if its stamp still fits, so no reader's change is taken for ours.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rivalbrief.domain.scope import digest
from rivalbrief.files.reading import write_if_changed
from rivalbrief.workspace.folder import Workspace

Context = Mapping[str, object]


class Stamps:
    """The stamps of the files that one report's publication renders. With `afresh`, no old one counts."""

    def __init__(self, workspace: Workspace, folder: Path, afresh: bool = False) -> None:
        self._output = workspace.output
        self._path = workspace.cache / "published" / f"{digest(self._name(folder))}.json"
        self._old: dict[str, list[str]] = {}
        self._new: dict[str, list[str]] = {}
        """By a file's path: its stamp, and then the fields of `about` that its template read."""
        if not afresh:
            with suppress(OSError, ValueError, TypeError):  # without the cache, everything is rendered
                self._old = dict(json.loads(self._path.read_bytes()))
        self._renderer = fingerprint([*workspace.layers("templates"), Path(__file__).parent])

    def page(self, path: Path, context: Context, render: Callable[[Context], bytes]) -> bytes:
        """Return the content of the page that is published at `path`, rendering it only if it would differ.

        Every page is given `about`, whose counts change with each correction, but few pages print those. So
        only the fields that a page read count for it.
        """
        about = context["about"]
        rest = repr({name: value for name, value in context.items() if name != "about"})

        def inputs(fields: Iterable[str]) -> str:
            return rest + repr([getattr(about, name, None) for name in ("draft", *fields)])

        if (content := self.unchanged(path, inputs(self._old.get(self._name(path), [])[1:]))) is None:
            watched = _Watched(about)
            content = render({**context, "about": watched})
            fields = sorted(watched.fields_read)
            self.note(path, inputs(fields), content, fields)
        return content

    def unchanged(self, path: Path, inputs: str) -> bytes | None:
        """Return a published file's content if it is as it was rendered from these inputs, or else None."""
        if old := self._old.get(self._name(path)):
            with suppress(OSError):
                if self._stamp(inputs, content := path.read_bytes()) == old[0]:
                    self._new[self._name(path)] = old
                    return content
        return None

    def note(self, path: Path, inputs: str, content: bytes, fields: Sequence[str] = ()) -> None:
        """Stamp the content that was rendered for a path."""
        self._new[self._name(path)] = [self._stamp(inputs, content), *fields]

    def save(self) -> None:
        """Keep the stamps for the next publication."""
        write_if_changed(self._path, json.dumps(self._new))

    def _name(self, path: Path) -> str:
        """Return a path as from the output folder, so that stamps outlive a move of the workspace."""
        return str(path).removeprefix(str(self._output))

    def _stamp(self, inputs: str, content: bytes) -> str:
        return digest(self._renderer, inputs, hashlib.sha256(content).hexdigest())


class _Watched:
    """Stands in for a view, and notes which of its fields a template reads."""

    def __init__(self, view: object) -> None:
        self._view, self.fields_read = view, set[str]()

    def __getattr__(self, name: str) -> object:
        self.fields_read.add(name)
        return getattr(self._view, name)


def fingerprint(folders: Iterable[Path]) -> str:
    """Return a hash of the names and content of the files in some folders, other than Python's caches."""
    hashed = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix != ".pyc":
                with suppress(OSError):  # a folder, or a file that no template can use either
                    hashed.update(path.read_bytes() + os.fsencode(path.relative_to(folder)))
    return hashed.hexdigest()


def stage_file(path: Path, content: bytes, published: Path) -> None:
    """Put a file in a staging folder. If the published one has this content, that very file is used.

    It thus keeps its date, and a synchronised drive has nothing to upload.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        is_same = not published.is_symlink() and published.read_bytes() == content
    except OSError:
        is_same = False
    if not is_same:
        path.write_bytes(content)
        return
    try:
        os.link(published, path)
    except OSError:  # some drives have no hard links
        path.write_bytes(content)
        with suppress(OSError):
            shutil.copystat(published, path)
