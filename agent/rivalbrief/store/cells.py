"""Stores the comparison's cells that cannot be read again: the team's corrections and the agent's finds."""

from collections.abc import Callable, Sequence

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.scope import Competitor
from rivalbrief.store.records import Record, load_record, stored_slugs
from rivalbrief.text.words import fold
from rivalbrief.workspace.folder import Workspace

FILE = "cells.json"
IF_DELETED = "the corrections of the feature comparison are then lost"
OURS = ""  # in place of a slug, so that our cells outlast a change of our name


class KeptCells(Record):
    """The kept cells, by the slug of their company."""

    cells: dict[str, list[Cell]] = Field(default_factory=dict)


def kept_cells(workspace: Workspace, rival: Competitor | None) -> list[Cell]:
    """Return a rival's kept cells, under its old names too, or with None our own. Raises `InputError`."""
    record = load_record(workspace.state / FILE, KeptCells, IF_DELETED)
    return [cell for slug in _slugs(workspace, rival, record) for cell in record.cells.get(slug, ())]


def keep_cells(workspace: Workspace, rival: Competitor | None, cells: Sequence[Cell]) -> None:
    """Store cells in place of earlier ones for their features. Only a correction replaces a correction."""

    def add(kept: list[Cell]) -> list[Cell]:
        by_feature = {fold(cell.feature): cell for cell in kept}
        for cell in cells:
            earlier = by_feature.get(fold(cell.feature))
            if cell.origin == "correction" or not (earlier and earlier.origin == "correction"):
                by_feature[fold(cell.feature)] = cell
        return list(by_feature.values())

    _change(workspace, rival, add)


def forget_cell(workspace: Workspace, rival: Competitor | None, feature: str) -> None:
    """Remove a company's kept cell for a feature."""
    _change(workspace, rival, lambda kept: [cell for cell in kept if fold(cell.feature) != fold(feature)])


def _change(
    workspace: Workspace, rival: Competitor | None, change: Callable[[list[Cell]], list[Cell]]
) -> None:
    path = workspace.state / FILE
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        record = load_record(path, KeptCells, IF_DELETED)
        kept = [cell for slug in _slugs(workspace, rival, record) for cell in record.cells.pop(slug, ())]
        record.cells[rival.slug if rival else OURS] = change(kept)
        record.save(path)


def _slugs(workspace: Workspace, rival: Competitor | None, record: KeptCells) -> list[str]:
    return stored_slugs(workspace, rival, record.cells.__contains__) if rival else [OURS]
