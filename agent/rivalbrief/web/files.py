"""Serves files: the output folder to people who are signed in, and the app's own styles and scripts."""

from pathlib import Path, PurePosixPath

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from rivalbrief.report.word_search import MOVES
from rivalbrief.store.briefs import dated_folders
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace import bundled
from rivalbrief.workspace.folder import Workspace

REPORTS = "/reports/"
BRIEF_STYLES = ("style.css", "sections.css", "features.css")
WORKSPACE_FOLDERS = ("data", "notes", "skills", "subagents", "templates")

# Anybody who can write to the shared folder can put a script in it. The sandbox gives each file an origin of
# its own, from which the app's pages cannot be read and its forms are refused.
SANDBOX = (
    "sandbox allow-scripts allow-downloads allow-modals allow-popups allow-popups-to-escape-sandbox; "
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)

screen = Screen()


@screen.get(REPORTS + "{name:path}")
def published_file(visit: Visit, name: str) -> Response:
    """Send a file of the output folder. A folder's address gives its `index.html`."""
    if not name or name.endswith("/"):
        name += "index.html"
    path = _published_path(visit.workspace, name)
    if path is None:
        raise HTTPException(404)
    headers = {"Content-Security-Policy": SANDBOX}
    if path.name == "index.html":
        return HTMLResponse(path.read_bytes() + _moves_inline(visit.workspace, name), headers=headers)
    return FileResponse(path, headers=headers)


def _moves_inline(workspace: Workspace, index: str) -> bytes:
    """Return the scripts of moves that an index page searches, as elements of that page, newest first.

    A page in the sandbox cannot load them, as its requests carry no cookie.
    """
    folder = PurePosixPath(index).parent
    briefs = sorted(dated_folders(workspace.output / folder), reverse=True)
    paths = [_published_path(workspace, str(folder / str(day) / MOVES)) for day in briefs]
    scripts = [path.read_bytes().replace(b"<", rb"\u003c") for path in paths if path]
    return b"".join(b"<script>%s</script>" % script for script in scripts)


def _published_path(workspace: Workspace, name: str) -> Path | None:
    """Return the file of that name in the output folder, unless it is hidden or a link leads out of it."""
    output = workspace.output.resolve()
    try:
        path = (output / name).resolve(strict=True)
        parts = (*PurePosixPath(name).parts, *path.relative_to(output).parts)
    except (OSError, ValueError, RuntimeError):  # missing, outside, or a loop of links
        return None
    if any(part.startswith(".") for part in parts) or not path.is_file():
        return None
    if workspace.root.is_relative_to(output) and path.is_relative_to(workspace.root):
        # The output folder holds the workspace, whose own files were never published.
        is_setting = path.parent == workspace.root and path.suffix != ".html"
        if is_setting or path.relative_to(workspace.root).parts[0].casefold() in WORKSPACE_FOLDERS:
            return None
    return path


def brief_styles(request: Request) -> Response:
    """Send the bundled brief's stylesheet, on which the app's own builds."""
    styles = b"\n".join((bundled("templates") / name).read_bytes() for name in BRIEF_STYLES)
    return Response(styles, media_type="text/css")


ASSET_ROUTES: list[BaseRoute] = [
    Route("/assets/brief.css", brief_styles),
    Mount("/assets", StaticFiles(directory=Path(__file__).with_name("assets"))),
]
