"""What `rivalbrief market` shows of a company that is in no export: its revenue as filed with the SEC."""

from contextlib import closing
from datetime import date, timedelta

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.market import Figure
from rivalbrief.domain.scope import Competitor
from rivalbrief.market.ingest.vocabulary import family
from rivalbrief.sources.sec import Sec
from rivalbrief.sources.sec.revenue import in_period
from rivalbrief.workspace.folder import Workspace


def filed_revenue(
    workspace: Workspace, competitor: Competitor, metric: str | None, period: str | None, as_of: date | None
) -> list[Figure]:
    """Empty if the SEC has nothing on the company. Raises InputError or ServiceError."""
    with closing(Sec(workspace)) as sec:
        figures = sec.revenue(competitor, as_of or date.today() + timedelta(1))
    if not figures:
        return []
    if metric and family(metric)[0] != family(figures[0].metric)[0]:
        raise InputError(
            f'{competitor.name} is in no export, and from the SEC comes revenue, not "{metric}".'
        )
    try:
        chosen = in_period(figures, period) if period else list(figures)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    if not chosen:
        newest = ", ".join(figure.period_name for figure in figures[:8])
        raise InputError(f'{competitor.name} has no figure for "{period}". Its newest periods are: {newest}.')
    return chosen
