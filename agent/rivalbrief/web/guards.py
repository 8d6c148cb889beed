"""The guards that every request passes: its host, its origin, its size and who sent it.

Each guard returns the response that refuses a request, or None to let it by.
"""

from ipaddress import ip_address
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rivalbrief.web.signin import SIGN_IN, Access
from rivalbrief.web.visit import MAX_REQUEST_MB, Visit

READING_METHODS = ("GET", "HEAD")
PROTECTIVE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    """The middleware that puts each request through the guards, and protective headers on each response."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one request, with the app or with the first guard's refusal."""
        if scope["type"] != "http":  # only the server's start and stop: it takes no websockets
            await self.app(scope, receive, send)
            return

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                add_protective_headers(MutableHeaders(scope=message))
            await send(message)

        request = Request(scope)
        refusal = (
            refuse_unknown_host(request, self.access)
            or refuse_change_from_another_site(request)
            or refuse_stranger(request, self.access)
            or refuse_large_request(request)
        )
        await (refusal or self.app)(scope, receive, send_protected)


def add_protective_headers(headers: MutableHeaders) -> None:
    """Add each protective header that the response has not set for itself."""
    for name, value in PROTECTIVE_HEADERS.items():
        headers.setdefault(name, value)


def refuse_unknown_host(request: Request, access: Access) -> Response | None:
    """Refuse a request for a name that is not ours, as a site sends after pointing its name at this machine.

    A numeric address cannot be pointed elsewhere, so a server on the network answers to any.
    """
    try:
        host = urlsplit("//" + request.headers.get("host", "")).hostname or ""
        if host in access.hosts or (access.on_network and ip_address(host)):
            return None
    except ValueError:
        pass  # neither one of our names nor a numeric address
    remedy = "If the name is yours, add it to hosts under [web] in rivalbrief.toml, and start the app again."
    return PlainTextResponse(f"rivalbrief does not answer to this name. {remedy}", 400)


def refuse_change_from_another_site(request: Request) -> Response | None:
    """Refuse a change that a page of another site, or of another port, asked the browser to send.

    Browsers send `Sec-Fetch-Site` over HTTPS and to loopback, and `Origin` with every POST. A request with
    neither is not a browser's, so it carries a cookie only if its sender has one.
    """
    if request.method in READING_METHODS:
        return None
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = origin is None or origin.partition("://")[2] == request.headers["host"]
    return None if is_ours else PlainTextResponse("Changes are taken only from rivalbrief's own pages.", 403)


def refuse_stranger(request: Request, access: Access) -> Response | None:
    """Send a visitor who is not signed in to the sign-in page, which leads back to the page they wanted."""
    path = request.scope["path"]
    if path == SIGN_IN or path.startswith("/assets/") or access.is_signed_in(request):
        return None
    if request.method not in READING_METHODS:
        message = "You are signed out, so nothing was changed. Sign in in another tab, and then try again."
        return Visit(request).error_page(message, 401)
    wanted = request.scope["raw_path"].decode("latin-1")
    if query := request.scope["query_string"].decode("latin-1"):
        wanted += f"?{query}"
    return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted})}", 303)


def refuse_large_request(request: Request) -> Response | None:
    """Refuse a request over the size limit, or of no stated size, before any of it is read."""
    if "transfer-encoding" in request.headers:
        return PlainTextResponse("A request must state its size in Content-Length.", 411)
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_MB * 1_000_000:
        message = f"That is more than the limit of {MAX_REQUEST_MB} MB. Go back, and send something smaller."
        return Visit(request).error_page(message, 413)
    return None
