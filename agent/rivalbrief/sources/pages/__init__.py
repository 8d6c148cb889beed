"""Page watch: compares each competitor's `pages` with their last snapshots."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from filelock import FileLock

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.guard import web_address
from rivalbrief.net.once import Once
from rivalbrief.sources.pages.changes import differences
from rivalbrief.sources.pages.describe import describe
from rivalbrief.sources.pages.history import History, history_path, read_history
from rivalbrief.sources.pages.lines import Line, read_lines
from rivalbrief.sources.protocol import Results
from rivalbrief.workspace.folder import Workspace

SHRUNK = 0.25  # a page with less than this share of its text is an error page or a robot check


class Pages:
    name = "pages"
    setting = ""
    web_search = False
    credits = 0

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._lines: Once[list[Line]] = Once()
        self._looks: Once[Results] = Once()
        first, *more = dict.fromkeys(page for competitor in competitors for page in competitor.pages)
        self.address = workspace.redact(first) + (f" and {len(more)} more" if more else "")

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        looks = [
            self._looks.get((competitor.name, page), partial(self._look, competitor, page, window))
            for page in dict.fromkeys(competitor.pages)
        ]
        changes = [each for look in looks for each in look.documents]
        current = [each for each in changes if each.published and each.published in window]
        fault = next((look.fault for look in looks if look.fault), None)
        return Results(current, [gap for look in looks for gap in look.gaps], fault)

    def _look(self, competitor: Competitor, page: str, window: Window) -> Results:
        """Every change that was ever seen on the page, with what is found now."""
        path = history_path(self._workspace, competitor, page)
        shown, history, fault = self._workspace.redact(page), None, None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                history = read_history(path)
                lines = self._lines.get(page, lambda: read_lines(self._fetcher.get(page).text()))
                _check_is_whole(lines, history, path.relative_to(self._workspace.root).as_posix())
                url = self._workspace.redact(str(web_address(page)))
                updated = _updated(history, lines, competitor, url, window)
                # A look as of an earlier day must leave the change for the next current run.
                if history is None or updated.as_of >= history.as_of:
                    updated.save(path)
                return Results(updated.changes)
        except (ServiceError, InputError) as error:
            gap, fault = self._workspace.redact(str(error)), error.fault
        except ValueError as error:
            gap = f"{shown}: {error}"
        except OSError as error:
            gap = f"{shown}: its snapshot cannot be stored in {path.parent}: {error.strerror}"
        return Results(history.changes if history else (), [gap], fault)


def _check_is_whole(lines: Sequence[Line], history: History | None, snapshot: str) -> None:
    size = sum(len(line.text) for line in lines)
    if not size or (size < 300 and any("javascript" in line.text.lower() for line in lines)):
        raise ValueError("it shows no text without JavaScript, so it cannot be watched")
    if history and size < SHRUNK * sum(len(line.text) for line in history.lines):
        raise ValueError(f"most of its text is gone, as on an error page. If it is right, delete {snapshot}")


def _updated(
    history: History | None, lines: list[Line], competitor: Competitor, url: str, window: Window
) -> History:
    today = date.today()
    as_of = min(today, window.end)
    changes: tuple[Document, ...] = history.changes if history else ()
    if history and (found := differences(history.lines, lines)):
        changes += (describe(competitor.name, url, found, (history.taken, today), as_of),)
    return History(url=url, taken=today, as_of=as_of, lines=tuple(lines), changes=changes)
