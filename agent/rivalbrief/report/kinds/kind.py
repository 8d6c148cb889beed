"""What a kind of report must say about itself in order to be published."""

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
    path: str
    template: str
    context: Context


class Cover(Frozen):
    """A report's line in the index."""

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
    name: str
    """The value of `Report.kind`."""
    title: str
    """Its heading in the index."""
    folder: Callable[[Report], PurePosixPath]
    """A report's place in the output folder."""
    folders: str
    """A glob that finds every such place."""
    template: str
    """NAME.html.j2 becomes brief.html. NAME.md.j2 becomes brief.md, and the Word and PDF files."""
    context: Callable[[Presenter], Context]
    cover: Callable[[Report], Cover]
    extra_sections: str = ""
    """NAME.md.j2 holds sections that are printed only where a team's own template names them."""
    pages: Callable[[Presenter, Context], Iterable[ReportPage]] = lambda show, context: ()
    """Further HTML pages, given the context of the main one."""
    samples: Callable[[Report], Iterable[Report]] = lambda weekly: ()
    """Reports to try a team's templates on, made from a busy weekly one."""
