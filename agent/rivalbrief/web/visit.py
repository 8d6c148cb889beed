"""What every screen is made of: its routes, and the one way to read a form, render a page and report back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.scope import digest
from rivalbrief.report.templates import FILTERS
from rivalbrief.text.markup import printable
from rivalbrief.workspace.folder import Workspace

MAX_REQUEST_MB = 10
"""The most that one request may hold, uploads included."""
LONGEST_FLASH = 500  # a cookie holds 4 kB


class Visit:
    """One request, with its form and a freshly loaded workspace."""

    def __init__(self, request: Request, form: FormData | None = None) -> None:
        self.request = request
        self.form = form or FormData()
        self.root: Path = request.app.state.root
        self.path: str = request.scope["path"]
        self.problem = ""
        """Why the form that was sent could not be carried out."""
        self.problem_is_shown = False

    @cached_property
    def workspace(self) -> Workspace:
        """The workspace as its files stand at this request. Raises `InputError`."""
        return Workspace.open(self.root)

    @property
    def is_personal(self) -> bool:
        """Whether only somebody at this machine can sign in, who could as well run a command."""
        return bool(self.request.app.state.access.is_personal)

    def text(self, name: str) -> str:
        """Return a field of the form, or else of the query string, trimmed. A missing one is empty."""
        value = self.form.get(name, self.request.query_params.get(name, ""))
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def texts(self, name: str) -> list[str]:
        """Return the values of a form's repeated field that are not empty, trimmed."""
        return [
            value.strip() for value in self.form.getlist(name) if isinstance(value, str) and value.strip()
        ]

    def upload(self, name: str) -> tuple[str, bytes] | None:
        """Return an uploaded file's name, as the browser gave it, and its content. None if there is none."""
        file = self.form.get(name)
        return (file.filename, file.file.read()) if isinstance(file, UploadFile) and file.filename else None

    def was_changed(self, name: str) -> bool:
        """Return whether a field differs from what its page showed, which comes back as `shown-NAME`."""
        return f"shown-{name}" not in self.form or self.text(name) != self.text(f"shown-{name}")

    def was_overtaken(self, current: str) -> bool:
        """Return whether somebody else has changed the words that the form's `text` is to replace.

        The form's `seen` is the digest of the words that its page showed.
        """
        return self.text("seen") != digest(current) and self.text("text") != current

    def typed(self, action: str, name: str, otherwise: object = "") -> object:
        """Return what was typed into a field of the form at `action` if it just failed, else `otherwise`."""
        return self.form.get(name, "") if self.problem and action == self.path else otherwise

    def take_problem(self, action: str | None = None) -> str:
        """Return the problem of the form at `action`, or of any form, unless the page has shown it."""
        if self.problem_is_shown or action not in (None, self.path):
            return ""
        self.problem_is_shown = True
        return self.problem

    def page(self, template: str, context: Mapping[str, object] | None = None, status: int = 200) -> Response:
        """Render a template of the app, with the message that the last action left."""
        access = self.request.app.state.access
        flash = access.read_cookie(self.request, "flash")
        frame = {
            "visit": self,
            "flash": flash,
            "navigation": self.request.app.state.navigation if access.is_signed_in(self.request) else [],
            "has_password": bool(access.password),
        }
        html = _JINJA.get_template(f"{template}.j2").render({**frame, **(context or {})})
        response = HTMLResponse(html, 400 if self.problem else status)
        if flash:
            access.set_cookie(self.request, response, "flash", None)
        return response

    def error_page(self, message: str, status: int) -> Response:
        """Render a page that holds only the reason why a request failed."""
        self.problem = ""
        return self.page("error.html", {"message": message, "status": status}, status)

    def redirect(self, path: str, message: str = "", **details: str) -> Response:
        """Lead on to a page of the app, which shows `message` once. Its template gets `flash.DETAIL` too."""
        response = RedirectResponse(path, 303)
        if message:
            flash = {"message": self.redact(message)[:LONGEST_FLASH], **details}
            self.request.app.state.access.set_cookie(self.request, response, "flash", flash)
        return response

    def redact(self, text: str) -> str:
        """Return the text without keys or passwords. None can be in it unless the workspace was loaded."""
        return self.workspace.redact(text) if "workspace" in vars(self) else text


Handler = Callable[[Visit], Response]


@dataclass
class Screen:
    """A part of the app, with its routes. One with a label is in the navigation.

    Handlers are plain functions. They run in a thread, and get the path's parameters by name.
    """

    label: str = ""
    path: str = ""
    routes: list[Route] = field(default_factory=list)

    def get(self, path: str) -> Callable[[Callable[..., Response]], Handler]:
        """Register a function that shows a page. It must change nothing."""
        return lambda function: self._register("GET", path, function, None)

    def post(self, path: str, *, form_on: Handler) -> Callable[[Callable[..., Response]], Handler]:
        """Register a function that carries out a form.

        If it raises one of our errors, the page `form_on` is shown again, with the error and what was typed.
        """
        return lambda function: self._register("POST", path, function, form_on)

    def _register(
        self, method: str, path: str, function: Callable[..., Response], form_on: Handler | None
    ) -> Handler:
        def handler(visit: Visit) -> Response:
            parameters = visit.request.path_params
            return function(visit, **{name: parameters[name] for name in route.param_convertors})

        async def endpoint(request: Request) -> Response:
            async with request.form() as form:
                return await run_in_threadpool(_respond, Visit(request, form), handler, form_on)

        route = Route(path, endpoint, methods=[method])
        self.routes.append(route)
        return handler


def _respond(visit: Visit, handler: Handler, form_on: Handler | None) -> Response:
    """Call a handler, and show an expected error beside its form, or else on a page of its own."""
    try:
        return handler(visit)
    except (RivalbriefError, OSError) as error:
        if form_on is None:
            return visit.error_page(str(error), 400 if isinstance(error, InputError) else 500)
        visit.problem = str(error)
        return _respond(visit, form_on, None)


@pass_context
def _shown_value(context: Context, value: Any) -> Any:
    """Take keys, passwords and control characters out of every text that a page prints."""
    if type(value) is not str:
        return "" if value is None else value
    return printable(context["visit"].redact(value))


_JINJA = Environment(
    loader=PackageLoader("rivalbrief.web"),
    undefined=StrictUndefined,
    autoescape=True,
    finalize=_shown_value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters.update(FILTERS)
_JINJA.globals["max_request_mb"] = MAX_REQUEST_MB
