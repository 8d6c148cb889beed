"""Lays out the cells of a feature comparison as a table, for its page and a battlecard."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

from rivalbrief.domain.comparison import Cell
from rivalbrief.report.formatting import QUOTE_WORDS, clip, web_address
from rivalbrief.report.presenter import site
from rivalbrief.workspace.settings.loading import SETTINGS_FILE

MOST_COLUMNS = 6  # of companies in one table, which must fit a printed page


@dataclass(frozen=True)
class FeatureCell:
    """One company's cell for one feature."""

    company: str
    feature: str
    status: str
    """`yes`, `no` or `unknown`."""
    plan: str
    quote: str
    site: str
    """The source in a word or two: a site, a note's file, or "corrected by the team"."""
    url: str
    """The source's web address, if it has one."""
    seen: dt.date | None
    corrected: bool


@dataclass(frozen=True)
class FeatureTable:
    """Features against companies."""

    companies: list[str]
    rows: list[tuple[str, list[FeatureCell]]]
    """Each feature, with a cell for each of the companies."""


def feature_table(cells: Sequence[Cell]) -> FeatureTable | None:
    """Return one table of all the cells, in their order, or None if none of them has a source."""
    if not any(cell.origin for cell in cells):
        return None
    rows: dict[str, list[FeatureCell]] = {}
    for cell in cells:
        rows.setdefault(cell.feature, []).append(feature_cell(cell))
    return FeatureTable(list(dict.fromkeys(cell.competitor for cell in cells)), list(rows.items()))


def feature_tables(cells: Sequence[Cell]) -> list[FeatureTable]:
    """Return as many tables as the rivals with a known cell need. Each opens with our own column."""
    ours = [cell for cell in cells if cell.ours]
    known = (cell.competitor for cell in cells if cell.origin and not cell.ours)
    rivals, width = list(dict.fromkeys(known)), MOST_COLUMNS - bool(ours)
    groups = [rivals[start : start + width] for start in range(0, max(1, len(rivals)), width)]
    tables = (
        feature_table([*ours, *(cell for cell in cells if cell.competitor in group and not cell.ours)])
        for group in groups
    )
    return list(filter(None, tables))


def feature_cell(cell: Cell) -> FeatureCell:
    """Return the view of one cell."""
    corrected = cell.origin == "correction"
    source = "our profile" if cell.url == SETTINGS_FILE else cell.url and site(cell.url)
    return FeatureCell(
        company=cell.competitor,
        feature=cell.feature,
        status=cell.status,
        plan=cell.plan,
        quote=clip(cell.quote, QUOTE_WORDS),
        site="corrected by the team" if corrected else source,
        url=web_address(cell.url),
        seen=cell.seen,
        corrected=corrected,
    )
