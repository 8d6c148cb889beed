"""The cells of a feature comparison: whether one company has one feature, and how that is known."""

from datetime import date
from typing import Literal

from rivalbrief.domain.scope import Frozen

CellStatus = Literal["yes", "no", "unknown"]
WHOLE_WATCHLIST = "all"


class Cell(Frozen):
    """Whether one company has one feature."""

    competitor: str
    """The competitor's name, or our own."""
    feature: str
    """The feature, as `company.features` words it."""
    status: CellStatus = "unknown"
    """`no` needs a source that says so. Finding nothing is `unknown`."""
    plan: str = ""
    """The cheapest plan that has it. Empty if the source names none."""
    quote: str = ""
    """The source's own words or, in a corrected cell, the team's."""
    url: str = ""
    """The source's web address, or its path in the workspace."""
    seen: date | None = None
    """The day on which a page last showed it, an article was published, or the team wrote it."""
    origin: Literal["", "page", "article", "note", "correction"] = ""
    """The kind of source."""
    ours: bool = False
    """Whether the company is our own."""


class FeatureComparison(Frozen):
    """What a comparison holds."""

    name: str = WHOLE_WATCHLIST
    """The name of its folder: "all", or "vs-" and the slugs of the rivals that were asked for."""
    cells: tuple[Cell, ...] = ()
    """A cell for each company and feature, ours first."""
    proposed: bool = False
    """Whether the features were taken from the pricing pages, since `company.features` is empty."""
