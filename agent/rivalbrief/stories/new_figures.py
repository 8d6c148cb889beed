"""Which figures are news: those that are new or restated."""

from collections.abc import Sequence

from rivalbrief.domain.market import Figure

Key = tuple[str, str, str | None, str | None]
RECORDED = {"metric", "period", "period_kind", "value", "currency", "source"}


def mark_news(figures: Sequence[Figure], known: Sequence[Figure]) -> tuple[Figure, ...]:
    """Set `novelty` on figures, newest first, against those known before the window."""
    values = {_key(figure): figure.value for figure in known}
    latest = {figure.metric: figure for figure in reversed(figures)}
    marked = []
    for figure in figures:
        before = values.get(_key(figure))
        if before is None and figure is latest[figure.metric] and not figure.stale:
            figure = figure.model_copy(update={"novelty": "new"})
        elif before is not None and before != figure.value:
            figure = figure.model_copy(update={"novelty": "restated", "restated_from": before})
        marked.append(figure)
    return tuple(marked)


def unrecorded(figures: Sequence[Figure], recorded: Sequence[Figure]) -> tuple[Figure, ...]:
    """The figures that the state does not hold yet, with nothing but what it needs of them."""
    values = {_key(figure): figure.value for figure in recorded}
    return tuple(
        Figure(**figure.model_dump(include=RECORDED))
        for figure in figures
        if values.get(_key(figure)) != figure.value
    )


def _key(figure: Figure) -> Key:
    return figure.metric, figure.period, figure.period_kind, figure.currency
