"""Moves that closely resemble one that the team dropped, or called minor, rank lower."""

from collections.abc import Sequence

import numpy as np

from rivalbrief.classify.same_story import cosine_scale
from rivalbrief.domain.edits import Edit
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.models.protocols import Embedder, Vectors
from rivalbrief.pipeline.edits import top_by_score
from rivalbrief.search.keywords import stems

MOST_COMPARED = 500  # of the newest edits
CLOSE_BY_MEANING, CLOSE_BY_WORDS = 0.88, 0.5  # where 1 is a rewording
LOWERED = 0.3  # the share of its score that a look-alike keeps


def rank_lookalikes_lower(report: Report, edits: Sequence[Edit], embedder: Embedder | None) -> Report:
    """Only edits of earlier briefs count, so that running a date again gives the same order."""
    unwanted = [
        edit
        for edit in edits
        if edit.brief < report.as_of and (edit.action == "drop" or edit.type == "other") and edit.headline
    ][-MOST_COMPARED:]
    events = [event for event in report.events if event.type != "other"]
    if not unwanted or not events:
        return report
    try:
        likeness = _likeness([_bare(each) for each in events], [_bare(each) for each in unwanted], embedder)
    except ServiceError as error:  # an embeddings server failed; the research is not lost for that
        warnings = (*report.warnings, f"Moves were compared with dropped ones by words alone: {error}.")
        return rank_lookalikes_lower(report.model_copy(update={"warnings": warnings}), edits, None)
    close = CLOSE_BY_MEANING if embedder else CLOSE_BY_WORDS
    like = {
        event.id: unwanted[row.argmax()]
        for event, row in zip(events, likeness, strict=True)
        if row.max() >= close
    }
    if not like:
        return report
    report = report.with_events(
        lambda event: (
            event.model_copy(update={"score": round(event.score * LOWERED, 3)}) if event.id in like else event
        )
    )
    competitors = tuple(
        each.model_copy(
            update={
                "remarks": (*each.remarks, *(_remark(e, like[e.id]) for e in each.events if e.id in like))
            }
        )
        for each in report.competitors
    )
    return report.model_copy(update={"competitors": competitors, "top": top_by_score(report)})


def _bare(move: Event | Edit) -> str:
    """Without the rival's name, which makes any two of its headlines alike."""
    return move.headline.replace(move.competitor, "Company")


def _likeness(texts: Sequence[str], others: Sequence[str], embedder: Embedder | None) -> Vectors:
    if embedder:
        floor, span = cosine_scale(embedder)
        return np.asarray((embedder.embed(texts) @ embedder.embed(others).T - floor) / span, np.float32)
    ours, theirs = ([set(stems(text)) - set(stems("Company")) for text in each] for each in (texts, others))
    return np.array([[len(a & b) / max(1, len(a | b)) for b in theirs] for a in ours], np.float32)


def _remark(event: Event, edit: Edit) -> str:
    return (
        f"Ranked lower, since it resembles a move that the editor rejected on {edit.brief}: {event.headline}"
    )
