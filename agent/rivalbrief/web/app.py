"""Builds the web app: the list of its screens, inside the guards."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response

from rivalbrief.web import (
    adding,
    cards,
    comparison,
    files,
    guards,
    library,
    recaps,
    review,
    rivals,
    runs,
    settings,
    signin,
    subscriptions,
    suggestions,
    tips,
)
from rivalbrief.web.publisher import Publisher
from rivalbrief.web.runner import Runner, Scheduler
from rivalbrief.web.signin import Access
from rivalbrief.web.visit import Screen, Visit

# Every screen, in the order of the navigation.
SCREENS: tuple[Screen, ...] = (
    review.screen,
    library.briefs_screen,
    library.ask_screen,
    comparison.screen,
    rivals.screen,
    tips.screen,
    runs.screen,
    subscriptions.screen,
    settings.screen,
    adding.screen,
    cards.screen,
    suggestions.screen,
    recaps.screen,
    files.screen,
)


def create_app(root: Path, access: Access) -> Starlette:
    """Return the app for the folder `root`, which need not be a workspace yet."""
    app = Starlette(
        routes=[
            *signin.ROUTES,
            *files.ASSET_ROUTES,
            *(route for screen in SCREENS for route in screen.routes),
        ],
        middleware=[Middleware(guards.Guards, access=access)],
        exception_handlers={HTTPException: _refusal_page, Exception: _crash_page},
        lifespan=_publishing,
    )
    app.state.root = root
    app.state.access = access
    app.state.runner = Runner(root)
    app.state.scheduler = Scheduler(root)
    app.state.publisher = Publisher(root)
    app.state.navigation = [(screen.label, screen.path) for screen in SCREENS if screen.label]
    return app


@asynccontextmanager
async def _publishing(app: Starlette) -> AsyncIterator[None]:
    """Publish changes in the background for as long as the server runs."""
    app.state.publisher.start()
    yield
    await run_in_threadpool(app.state.publisher.stop)


def _refusal_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = "There is no such page." if error.status_code in (404, 405) else error.detail
    return Visit(request).error_page(message, error.status_code)


def _crash_page(request: Request, error: Exception) -> Response:
    """Show an unexpected error without its details, which the server logs."""
    message = "Something unexpected went wrong. The server's log has the details."
    response = Visit(request).error_page(message, 500)
    guards.add_protective_headers(response.headers)  # Starlette calls this handler outside the guards
    return response
