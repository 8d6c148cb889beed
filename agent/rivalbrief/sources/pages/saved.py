"""Pages that the team saves from a browser, as `data/pages/<competitor>/pricing-2026-03-02.html`."""

import re
from collections import defaultdict
from datetime import date
from functools import lru_cache
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.sources.pages.history import History
from rivalbrief.sources.pages.looks import with_look
from rivalbrief.sources.pages.page import Page, read_watched_page
from rivalbrief.sources.pages.walls import check_page
from rivalbrief.sources.webpage import own_address, parse_html
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.decoding import decode
from rivalbrief.text.files import MEGABYTE, is_hidden, read_bytes
from rivalbrief.workspace.folder import Workspace

LARGEST_PAGE = 20 * MEGABYTE


def saved_folder(workspace: Workspace) -> Path:
    return workspace.root / "data" / "pages"


def saved_files(workspace: Workspace, competitor: Competitor) -> list[Path]:
    files = sorted(saved_folder(workspace).glob("*/*.htm*"))
    return [
        each
        for each in files
        if slugify(each.parent.name) == competitor.slug and not is_hidden(Path(each.name))
    ]


def saved_histories(
    workspace: Workspace, competitor: Competitor, until: date
) -> tuple[list[History], list[str]]:
    """The history of each page, from its copies up to that day, and why any copy could not be read."""
    copies: dict[str, list[tuple[date, Path]]] = defaultdict(list)
    histories, problems = dict[str, History](), []
    for path in saved_files(workspace, competitor):
        if day := date_in_name(path.name):
            copies[slugify(re.sub(r"[\d_.-]{8,}", " ", path.stem) + " page")].append((day, path))
        else:
            name = path.relative_to(workspace.root).as_posix()
            problems.append(
                f"{name}: put the day on which it was saved in its name, as in pricing-2026-03-02.html"
            )
    for series, files in copies.items():
        for day, path in sorted(each for each in files if each[0] <= until):
            name = path.relative_to(workspace.root).as_posix()
            try:
                page = _read(read_bytes(path, name, LARGEST_PAGE), name, workspace.encoding(name))
                check_page(page, page.url, histories.get(series), "the earlier copies")
                histories[series] = with_look(histories.get(series), page, competitor.name, day, day)
            except InputError as error:
                problems.append(str(error))
            except ValueError as error:
                problems.append(f"{name}: {error}")
    return list(histories.values()), problems


@lru_cache(maxsize=64)
def _read(data: bytes, name: str, encoding: str | None) -> Page:
    html = decode(data, name, encoding)
    return read_watched_page(html, own_address(parse_html(html), html) or name)
