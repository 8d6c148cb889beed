"""Fixtures that run the real web app on loopback, with a signed-in client and browser page."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.webapp import chromium, running_app, signed_in_client, signed_in_page

expect.set_options(timeout=30_000)


@pytest.fixture
def serve():
    """A function that starts the app on a folder, and returns its `WebServer`."""
    with ExitStack() as servers:
        yield lambda root: servers.enter_context(running_app(root))


@pytest.fixture
def app(serve, team):
    return serve(team.root)


@pytest.fixture
def client(app):
    with signed_in_client(app) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, app):
    with signed_in_page(browser, app) as page:
        yield page
