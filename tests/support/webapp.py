"""Runs the real web app on loopback, and signs in to it as a program or in Chromium."""

import shutil
import threading
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import sync_playwright

from rivalbrief.web.server import WebServer

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update"]
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}


@contextmanager
def running_app(root, port=0):
    server = WebServer(root, "127.0.0.1", port)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@contextmanager
def signed_in_client(server):
    """Yield an httpx client that follows redirects, and takes paths such as `/review`."""
    with httpx.Client(base_url=server.url, follow_redirects=True, timeout=120, trust_env=False) as client:
        client.get(server.new_link(), follow_redirects=False)
        yield client


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@contextmanager
def signed_in_page(browser, server, **options):
    """Yield a page that has opened the sign-in link, and takes paths such as `/review`.

    The test fails if a script throws, a page breaks the content policy, or anything outside is asked for.
    """
    faults = []
    with browser.new_context(base_url=server.url, **({"viewport": DESKTOP} | options)) as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.new_link())
        yield page
    assert not faults
