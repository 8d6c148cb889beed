"""The weekly brief that a review page is about, and the recording of one change to it."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property

from starlette.exceptions import HTTPException
from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import Action
from rivalbrief.pipeline.corrections.applying import Corrected
from rivalbrief.pipeline.corrections.briefs import brief_dates, with_current_history
from rivalbrief.pipeline.run_corrections import brief_corrections, corrected_brief, record_correction
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.web.files import REPORTS
from rivalbrief.web.publisher import Publisher
from rivalbrief.web.visit import Visit


class OpenBrief:
    """A weekly brief as it stands, with every recorded change, whether published yet or not."""

    def __init__(self, visit: Visit, day: str) -> None:
        """Open the brief whose date is in the page's address. There being none is a 404."""
        self.visit, self.workspace = visit, visit.workspace
        self.dates = brief_dates(self.workspace)
        if day not in map(str, self.dates):
            raise HTTPException(404)
        self.as_of = date.fromisoformat(day)
        self.path = f"/review/{day}"
        self.publisher: Publisher = visit.request.app.state.publisher

    @cached_property
    def corrected(self) -> Corrected:
        """The recorded report with its corrections, and what they dropped."""
        return corrected_brief(self.workspace, self.as_of)

    @cached_property
    def report(self) -> Report:
        """The report as readers will get it."""
        return with_current_history(self.workspace, self.corrected.report)

    @cached_property
    def show(self) -> Presenter:
        """The report's presenter, whose links lead to the published folder."""
        folder = self.workspace.output / str(self.as_of)
        stored = {path.stem for path in (folder / "sources").glob("*.html")}
        formats = self.workspace.settings.output.written
        base = f"{REPORTS}{self.as_of}/"
        return Presenter(Links(self.report, self.workspace.output, stored, formats=formats, base=base))

    def event(self, move: str) -> Event:
        """Return a move of the brief. Raises `InputError`, which keeps anything typed, if it has gone."""
        for event in self.report.events:
            if event.id == move:
                return event
        typed = f" You wrote: “{text}”" if (text := self.visit.text("text")) else ""
        raise InputError(f"That move has just been dropped or merged, so nothing was changed.{typed}")

    def page(self, template: str, context: Mapping[str, object]) -> Response:
        """Render one of the review pages, inside the frame that they share."""
        drafts = BriefRecords(self.workspace).drafts()
        frame = {
            "brief": self,
            "about": self.show.about,
            "others": [(as_of, as_of in drafts) for as_of in reversed(self.dates) if as_of != self.as_of],
            "version": digest,
        }
        return self.visit.page(f"review/{template}", {**frame, **context})

    def change(
        self,
        action: Action,
        words: Sequence[str],
        message: str,
        *,
        then: str | None = "",
        seen: str | None = None,
        public_only: bool = True,
    ) -> Response:
        """Record a correction, and lead on to the place `then` in the brief with a way to undo it.

        With `then=None` the place is the correction's move. Publishing follows in the background.
        """
        recorded = record_correction(
            self.workspace, self.as_of, action, words, seen=seen, public_only=public_only
        )
        if recorded.keys:
            self.publisher.wake()
        else:
            message = "That is how it stands already."
        if then is None:
            made = brief_corrections(self.workspace, self.as_of)
            then = next((f"#move-{change.id}" for change in made if change.key in recorded.keys), "")
        move = self.visit.request.path_params.get("move") or self.visit.text("move")
        details = {"keys": " ".join(recorded.keys), "brief": self.path, "move": move}
        details["is_undo"] = "yes" if action == "undo" and not self.visit.text("again") else ""
        warnings = recorded.warnings if recorded.keys else []
        return self.visit.redirect(self.path + then, " ".join([message, *warnings]), **details)
