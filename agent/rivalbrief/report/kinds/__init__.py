"""Every kind of report. A new one needs a module here, an entry in `KINDS`, two templates and two samples."""

from rivalbrief.domain.report import Report
from rivalbrief.report.kinds.battlecard import BATTLECARD
from rivalbrief.report.kinds.comparison import COMPARISON
from rivalbrief.report.kinds.dossier import DOSSIER
from rivalbrief.report.kinds.kind import Kind
from rivalbrief.report.kinds.recap import RECAP
from rivalbrief.report.kinds.weekly import WEEKLY

KINDS = (WEEKLY, RECAP, BATTLECARD, COMPARISON, DOSSIER)


def kind_of(report: Report) -> Kind:
    """Return the `Kind` that `report.kind` names."""
    return next(kind for kind in KINDS if kind.name == report.kind)
