"""Every kind of report. A new one is a module here, two templates, and an entry in `KINDS`."""

from rivalbrief.domain.report import Report
from rivalbrief.report.kinds.battlecard import BATTLECARD
from rivalbrief.report.kinds.dossier import DOSSIER
from rivalbrief.report.kinds.kind import Kind
from rivalbrief.report.kinds.recap import RECAP
from rivalbrief.report.kinds.weekly import WEEKLY

KINDS = (WEEKLY, RECAP, BATTLECARD, DOSSIER)


def kind_of(report: Report) -> Kind:
    return next(kind for kind in KINDS if kind.name == report.kind)
