"""The types with which each kind of report describes its folder, templates and pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Frozen
from rivalbrief.report.presenter import Presenter

Context = dict[str, object]

DATED = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class ReportPage(NamedTuple):
    """A page to render: its path in the report's folder, its template, and that template's context."""

    path: str
    template: str
    context: Context


class Cover(Frozen):
    """What the index shows of a report. It is stored as `cover.json`."""

    format: Literal[1] = 1
    title: str
    coverage: str = ""
    complete: bool = True
    lead: str = ""
    as_of: date | None = None
    """Set on publishing. Without it, the folder's name gives the date."""
    draft: bool = False


@dataclass(frozen=True)
class Kind:
    """How one kind of report is rendered, where it is published, and how the index lists it."""

    name: str
    """The value of `Report.kind`."""
    title: str
    """Its heading in the index."""
    folder: Callable[[Report], PurePosixPath]
    """Gives a report's path within the output folder."""
    folders: str
    """A glob that finds the folders of all reports of this kind."""
    template: str
    """NAME.html.j2 becomes brief.html. NAME.md.j2 becomes brief.md, and the Word and PDF files."""
    context: Callable[[Presenter], Context]
    """Builds the context of those two templates."""
    cover: Callable[[Report], Cover]
    extra_sections: str = ""
    """NAME.md.j2 holds sections that are printed only where a team's own template names them."""
    slides: str = ""
    """NAME.md.j2 becomes brief.pptx."""
    pages: Callable[[Presenter, Context], Iterable[ReportPage]] = lambda show, context: ()
    """Yields further HTML pages, given the context of the main one."""
