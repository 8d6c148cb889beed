"""A company's figures as text for the agent. Every character is paid for, so it is terse."""

from collections.abc import Sequence

from rivalbrief.domain.market import Figure

MOST_ROWS = 200
MOST_METRICS = 12


def page_text(figures: Sequence[Figure], offset: int, size: int) -> str:
    """The place in the whole, a header and the rows. One file is named once; empty columns are dropped."""
    shown = figures[offset : offset + min(size, MOST_ROWS)]
    if not shown:
        return f"No rows at offset {offset}: there are {len(figures)}."
    end = offset + len(shown)
    place = f"Rows {offset + 1}-{end} of {len(figures)}, " + (
        f"next offset {end}" if end < len(figures) else "end"
    )
    files = {figure.source.rpartition(", ")[0] for figure in shown}
    rows = [_cells(figure, len(files) == 1) for figure in shown]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [f"{place}. {files.pop()}" if len(files) == 1 else place, "|".join(columns)]
    lines += ["|".join(row[name].replace("|", "/") for name in columns) for row in rows]
    seen = {figure.metric for figure in shown}
    others = [figure.metric for figure in figures[end:] if figure.metric not in seen]
    if offset == 0 and others:
        lines.append(f"Also: {metric_list(others)}")
    return "\n".join(" ".join(line.split()) for line in lines)


def metric_list(metrics: Sequence[str]) -> str:
    names = list(dict.fromkeys(metrics))
    more = f" +{len(names) - MOST_METRICS}" if len(names) > MOST_METRICS else ""
    return "; ".join(names[:MOST_METRICS]) + more


def _cells(figure: Figure, one_file: bool) -> dict[str, str]:
    changes = {change.basis: f"{change.percent:+.1f}%" for change in figure.changes}
    return {
        "metric": figure.metric,
        "period": figure.period_name,
        "value": str(figure.value),
        "currency": figure.currency or "",
        "qoq": changes.get("qoq", ""),
        "yoy": changes.get("yoy", ""),
        "row": figure.source.rpartition(" ")[2] if one_file else figure.source,
        "note": " ".join(["old"] * figure.stale + ["disputed"] * bool(figure.conflicts)),
    }
