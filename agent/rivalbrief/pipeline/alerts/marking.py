"""Marks the moves of a weekly brief that `rivalbrief watch` has already sent."""

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.pipeline.lifecycle import Run
from rivalbrief.store.alerts import load_watch, quotes_alike
from rivalbrief.stories.urgency import is_same_move


def with_alert_marks(run: Run, report: Report) -> Report:
    """Return a weekly brief with `alerted` set on each move that was sent as an alert.

    Nothing else changes. If the marks cannot be had, the brief gets a warning and goes on without them.
    """
    try:
        sent = [alert for alert in load_watch(run.workspace).alerts if alert.sent]
        if not sent:
            return report
        model, watchlist = SameStory(run.services.embedder), run.plan.watchlist
        starts = {result.name: result.window.start for result in report.competitors}
        owners = [watchlist.find(alert.event.competitor) for alert in sent]

        def marked(event: Event) -> Event:
            for alert, rival in zip(sent, owners, strict=True):
                if not rival or rival.name != event.competitor:
                    continue
                # An alert of an earlier week may be the story that this move follows up.
                if alert.event.date < starts[rival.name]:
                    is_sent = quotes_alike(event, alert.event)
                else:
                    is_sent = is_same_move(rival, event, alert.event, model)
                if is_sent:
                    return event.model_copy(update={"alerted": alert.sent})
            return event

        return report.with_events(marked)
    except (InputError, ServiceError) as error:
        run.plan.warnings.append(f"Moves that were sent as alerts are not marked. {error}")
        return report
