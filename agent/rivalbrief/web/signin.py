"""Decides who may use the app: a single-use link or a password earns a signed cookie."""

import asyncio
import os
import re
import secrets
import socket
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import digest
from rivalbrief.web.visit import Visit
from rivalbrief.workspace.folder import Workspace

SIGN_IN = "/sign-in"
PASSWORD_VARIABLE = "RIVALBRIEF_WEB_PASSWORD"
SHORTEST_PASSWORD = 8
SIGNED_IN_SECONDS = 30 * 24 * 3600
FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS = 0.5, 8.0
_SECRET_BYTES = 32
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")  # a browser reads //name and /\name as another site


class Access:
    """The names that one server answers to, and its means of signing people in."""

    def __init__(self, workspace: Workspace, host: str) -> None:
        """Prepare to serve a workspace on `host`. Raises `InputError` if that needs a password."""
        self.on_network = not _is_loopback(host)
        self.password = _password(workspace, needed_for=host if self.on_network else "")
        web = workspace.settings.web
        names = ["localhost", "127.0.0.1", "::1", host, *web.hosts, urlsplit(web.url).hostname]
        if self.on_network:
            names.append(socket.gethostname())
        self.hosts = {name.lower() for name in names if name}
        self.is_personal = not (self.on_network or self.password) and all(map(_is_loopback, self.hosts))
        """Whether only somebody at this machine can sign in, who could as well run a command."""

        # A change of password signs everybody out, and a copied workspace does not accept these cookies.
        secret = _stored_secret(workspace.cache / "web-secret")
        self._signer = URLSafeTimedSerializer(secret + self.password.encode(), salt=str(workspace.root))
        self._cookie_prefix = f"rivalbrief-{digest(str(workspace.root))[:8]}"  # ports share their cookies
        self._unused_links: set[str] = set()
        self._one_try_at_a_time = asyncio.Lock()
        self._delay = FIRST_DELAY_SECONDS

    def new_link(self) -> str:
        """Return the path of a link that signs in the first browser to open it."""
        token = secrets.token_urlsafe(_SECRET_BYTES)
        self._unused_links.add(digest(token))
        return f"{SIGN_IN}?token={token}"

    def use_link(self, token: str) -> bool:
        """Return whether the token is that of an unused link, which is then used up."""
        is_unused = digest(token) in self._unused_links
        self._unused_links.discard(digest(token))
        return is_unused

    async def try_password(self, typed: str) -> bool:
        """Return whether the password is right. Each failure holds up every try for longer, up to a limit."""
        async with self._one_try_at_a_time:
            if self.password and secrets.compare_digest(typed.encode(), self.password.encode()):
                self._delay = FIRST_DELAY_SECONDS
                return True
            await asyncio.sleep(self._delay)
            self._delay = min(2 * self._delay, LONGEST_DELAY_SECONDS)
            return False

    def is_signed_in(self, request: Request) -> bool:
        """Return whether the request carries a sign-in cookie of ours that has not expired."""
        return self.read_cookie(request, "session") == "signed in"

    def read_cookie(self, request: Request, name: str) -> object:
        """Return the value of one of our signed cookies, or None if it is missing, forged or too old."""
        signed = request.cookies.get(f"{self._cookie_prefix}-{name}", "")
        try:
            return self._signer.loads(signed, max_age=SIGNED_IN_SECONDS)
        except BadData:
            return None

    def set_cookie(self, request: Request, response: Response, name: str, value: object) -> None:
        """Set a signed cookie, or delete it if `value` is None.

        `Lax` lets a link in an email arrive signed in. It is enough, since no GET changes anything.
        """
        response.set_cookie(
            f"{self._cookie_prefix}-{name}",
            "" if value is None else self._signer.dumps(value),
            max_age=0 if value is None else SIGNED_IN_SECONDS,
            httponly=True,
            samesite="lax",
            secure=request.scope["scheme"] == "https",
        )


async def sign_in(request: Request) -> Response:
    """Sign a visitor in by link or password and lead them on, or else show the sign-in page."""
    access: Access = request.app.state.access
    wanted, token = request.query_params.get("next", ""), request.query_params.get("token", "")
    problem = ""
    if request.method == "POST":
        async with request.form(max_files=0) as form:
            is_admitted = await access.try_password(str(form.get("password", "")))
        problem = "That is not the password."
    else:
        is_admitted = (request.method == "GET" and access.use_link(token)) or access.is_signed_in(request)
        if token:
            problem = "That link has been used already, or the app was restarted since."
    if not is_admitted:
        context = {"takes_password": bool(access.password), "wanted": wanted, "problem": problem}
        return Visit(request).page("sign-in.html", context, status=401)
    response = RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)
    access.set_cookie(request, response, "session", "signed in")
    return response


def sign_out(request: Request) -> Response:
    """Delete the visitor's sign-in cookie."""
    response = RedirectResponse(SIGN_IN, 303)
    request.app.state.access.set_cookie(request, response, "session", None)
    return response


ROUTES = [Route(SIGN_IN, sign_in, methods=["GET", "POST"]), Route("/sign-out", sign_out, methods=["POST"])]


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _password(workspace: Workspace, needed_for: str) -> str:
    """Return the app's password, if any. Raises `InputError` if it is short, or a host needs one."""
    password = workspace.environment.get(PASSWORD_VARIABLE, "")
    remedy = (
        f"Set {PASSWORD_VARIABLE} in {workspace.root / '.env'} to {SHORTEST_PASSWORD} or more characters."
    )
    if needed_for and not password:
        raise InputError(f"Other machines can reach --host {needed_for}, so it needs a password. {remedy}")
    if password and len(password.strip()) < SHORTEST_PASSWORD:
        raise InputError(f"The password is too short. {remedy}")
    return password


def _stored_secret(path: Path) -> bytes:
    """Return the key that signs cookies, first writing one that only this user can read if there is none."""
    if not path.is_file() or path.stat().st_size != _SECRET_BYTES:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_bytes(_SECRET_BYTES))
    return path.read_bytes()
