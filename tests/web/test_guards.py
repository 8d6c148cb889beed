"""Nobody else gets in: each guard of the web app, on servers and files that these tests set up."""

import asyncio
import re
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect
from starlette.requests import Request

from rivalbrief.web import guards, signin
from rivalbrief.web.signin import Access
from rivalbrief.workspace.folder import Workspace
from tests.support.servers import Response, Server
from tests.support.team import FUNDING, MODEL_KEY, WEEK_1, article
from tests.support.webapp import running_app, signed_in_client

PASSWORD = "a long pass phrase"
PAGE = "/reports/page.html"


@pytest.fixture(autouse=True)
def published_page(team):
    team.write("reports/page.html", "<h1>For the team</h1>")


@pytest.fixture
def stranger(app):
    with httpx.Client(base_url=app.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def with_password(team, monkeypatch):
    team.env(RIVALBRIEF_WEB_PASSWORD=PASSWORD)
    monkeypatch.setattr(signin, "FIRST_DELAY_SECONDS", 0.01)


def site(html):
    """Another site, on a port of its own."""
    return Server(lambda request: Response(html, headers={"Content-Type": "text/html"}))


def test_the_command_serves_loopback_and_prints_one_link_to_the_newest_brief(team):
    team.archive(article(FUNDING))
    team.run(draft=True)
    command = [sys.executable, "-m", "rivalbrief", "serve", "-w", team.root, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/sign-in\?token=[\w-]{40,}", link)
            with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
                assert client.get(link).url.path == f"/review/{WEEK_1}"
        finally:
            process.terminate()
        assert process.stdout.read() == ""


def test_a_port_in_use_is_a_clear_error(team):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = team.cli("serve", "--no-browser", "--port", str(taken.getsockname()[1]))
    assert result.exit_code == 2
    assert "is in use" in result.stderr and "--port" in result.stderr


@pytest.mark.parametrize(("password", "cause"), [("", "needs a password"), ("short", "too short")])
def test_another_host_needs_a_password(team, monkeypatch, password, cause):
    monkeypatch.setattr("rivalbrief.web.server._listen", lambda *_: pytest.fail("A port was opened."))
    team.env(RIVALBRIEF_WEB_PASSWORD=password)
    result = team.cli("serve", "--no-browser", "--host", "0.0.0.0")
    assert result.exit_code == 2
    assert cause in result.stderr and "RIVALBRIEF_WEB_PASSWORD" in result.stderr


def test_every_route_turns_a_stranger_away(app, stranger):
    routes = [route for route in app.app.routes if not route.path.startswith(("/assets", "/sign-in"))]
    assert len(routes) > 20
    for route in routes:
        path = re.sub(r"\{.*?\}", "page.html", route.path)
        if "POST" in route.methods:
            assert stranger.post(path).status_code == 401, path
        else:
            assert stranger.get(path).headers["location"].startswith("/sign-in?next="), path


def test_a_link_works_once_and_sets_a_guarded_cookie(app, stranger):
    link = app.new_link()
    assert stranger.head(link).status_code == 401
    cookie = stranger.get(link).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert stranger.get(PAGE).status_code == 200
    assert stranger.get(link).headers["location"] == "/"  # whoever used it may click it again
    stranger.cookies.clear()
    assert "used already" in stranger.get(link).text
    assert stranger.get(PAGE).status_code == 303


def test_a_changed_cookie_signs_nobody_in(client, stranger):
    [(name, value)] = client.cookies.items()
    assert stranger.get(PAGE, headers={"Cookie": f"{name}={value}"}).status_code == 200
    for changed in (value.partition(".")[0], value[:-8] + "abcdefgh", ""):
        assert stranger.get(PAGE, headers={"Cookie": f"{name}={changed}"}).status_code == 303


def test_a_sign_in_survives_a_restart_but_not_a_new_password(team):
    def status():
        with running_app(team.root) as server:
            return httpx.get(server.url + PAGE, cookies=cookies, trust_env=False).status_code

    with running_app(team.root) as server, signed_in_client(server) as client:
        cookies = dict(client.cookies)
    assert status() == 200
    team.env(RIVALBRIEF_WEB_PASSWORD=PASSWORD)
    assert status() == 303
    [secret] = team.root.rglob("web-secret")
    assert not secret.is_relative_to(team.root / "reports")
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600


def test_links_from_another_site_sign_in_and_stay_signed_in(app, browser):
    links = f'<a href="{app.url}{PAGE}">Brief</a> <a href="{app.new_link()}&next={PAGE}">Sign in</a>'
    with site(links) as mail, browser.new_page() as page:
        for link, heading in [("Brief", "Sign in"), ("Sign in", "For the team"), ("Brief", "For the team")]:
            page.goto(mail.url.replace("127.0.0.1", "localhost"))
            page.get_by_role("link", name=link).click()
            expect(page.locator("h1")).to_have_text(heading)


def test_the_password_leads_on_to_the_page_that_was_wanted(with_password, app, browser):
    with browser.new_page() as page:
        page.goto(app.url + PAGE)
        page.get_by_label("password").fill("not the password")
        page.get_by_role("button", name="Sign in").click()
        assert page.get_by_role("alert").inner_text() == "That is not the password."
        page.get_by_label("password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(app.url + PAGE)
        page.goto(f"{app.url}/nothing")
        assert page.evaluate("document.cookie") == ""
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(f"{app.url}/sign-in")
        page.goto(app.url + PAGE)
        assert page.locator("h1").inner_text() == "Sign in"


def test_an_empty_password_is_never_right(stranger):
    assert stranger.post("/sign-in", data={"password": ""}).status_code == 401


@pytest.mark.parametrize("wanted", ["//other.example", "/\\other.example", "https://other.example", "/\t/a"])
def test_signing_in_leads_to_no_other_site(client, wanted):
    assert client.get("/sign-in", params={"next": wanted}, follow_redirects=False).headers["location"] == "/"


def test_failed_passwords_wait_longer_and_one_at_a_time(team, monkeypatch):
    team.env(RIVALBRIEF_WEB_PASSWORD=PASSWORD)
    access, steps, pause = Access(Workspace.open(team.root), "127.0.0.1"), [], asyncio.sleep

    async def sleep(seconds):
        steps.append(seconds)
        await pause(0)
        steps.append("over")

    async def try_together():
        return await asyncio.gather(*map(access.try_password, ["no"] * 6 + [PASSWORD, "no"]))

    monkeypatch.setattr(signin.asyncio, "sleep", sleep)
    with ThreadPoolExecutor() as pool:  # Playwright may hold this thread's event loop
        assert pool.submit(asyncio.run, try_together()).result() == [False] * 6 + [True, False]
    assert steps[::2] == [0.5, 1, 2, 4, 8, 8, 0.5] and set(steps[1::2]) == {"over"}


def test_only_known_hosts_are_answered(team, serve):
    team.set(web__hosts=["Briefs.example"], web__url="https://rivals.example/")
    with signed_in_client(serve(team.root)) as client:
        for host in ("localhost:1", "[::1]:1", "briefs.example", "rivals.example:443"):
            assert client.get("/assets/app.css", headers={"Host": host}).status_code == 200
        for host in ("other.example", "localhost.other.example", "192.0.2.7", "[", ""):
            assert client.get(PAGE, headers={"Host": host}).status_code == 400


def test_a_server_on_the_network_answers_to_numbers_but_not_to_other_names(with_password, team):
    access = Access(Workspace.open(team.root), "0.0.0.0")

    def is_refused(host):
        request = Request({"type": "http", "headers": [(b"host", host.encode())]})
        return guards.refuse_unknown_host(request, access) is not None

    assert not is_refused("192.0.2.7:8765") and not is_refused(socket.gethostname())
    assert is_refused("other.example")


def test_a_change_is_judged_by_its_fetch_site_and_then_its_origin(app, client):
    def status(**headers):
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        return client.post("/nothing", headers=sent).status_code

    assert status(sec_fetch_site="same-origin", origin="https://proxy.example") == 404
    assert status(origin=app.url) == status() == 404
    assert status(sec_fetch_site="cross-site", origin=app.url) == status(sec_fetch_site="same-site") == 403
    assert status(origin="http://127.0.0.1:1") == status(origin="null") == 403


def test_a_form_on_another_port_changes_nothing(app, browser):
    form = f'<form method="post" action="{app.url}/sign-out"><button>Go</button></form>'
    with site(form) as other, browser.new_page() as page:
        page.goto(app.new_link())
        page.goto(other.url)
        page.get_by_role("button").click()
        expect(page.locator("body")).to_contain_text("only from rivalbrief's own pages")
        assert page.goto(app.url + PAGE).url == app.url + PAGE


def test_only_the_output_folders_visible_files_are_served(team, client):
    private = team.write("notes/private.md", "Private")
    hidden = team.write("reports/.staging/page.html", "Private")
    team.write("reports/.owner.json", "Private")
    (team.root / "reports/note.md").symlink_to(private)
    (team.root / "reports/notes").symlink_to(private.parent)
    (team.root / "reports/unhidden.html").symlink_to(hidden)
    (team.root / "reports/loop").symlink_to("loop")
    names = [".owner.json", ".staging/page.html", "note.md", "notes/private.md", "unhidden.html", "loop"]
    for name in [
        *names,
        "%2e%2e/notes/private.md",
        "..%2fnotes%2fprivate.md",
        str(private),
        "a%00b",
        "a" * 999,
    ]:
        assert client.get(f"/reports/{name}").status_code == 404, name
    assert client.get("/assets/%2e%2e/signin.py").status_code == 404
    assert "For the team" in client.get(PAGE).text


def test_a_workspace_inside_its_output_folder_keeps_its_own_files(team, client):
    team.set(output__folder=".")
    team.write("notes/private.md", "Private")
    for name in ("rivalbrief.toml", "competitors.csv", "notes/private.md", ".rivalbrief/cache/web-secret"):
        assert client.get(f"/reports/{name}").status_code == 404
    assert client.get("/reports/reports/page.html").status_code == 200


def test_a_page_in_the_shared_folder_cannot_use_the_app(team, app, browser):
    script = """(async () => {
      const read = await fetch("/reports/page.html").then(() => "read", () => "refused");
      await fetch("/sign-out", {method: "POST", mode: "no-cors", credentials: "include"}).catch(() => {});
      document.forms[0].submit();
      document.body.append(`Origin ${origin}, ${read}`);
    })()"""
    team.write("reports/a.html", f'<form method="post" action="/sign-out"></form><script>{script}</script>')
    with browser.new_page() as page:
        page.goto(app.new_link())
        page.goto(f"{app.url}/reports/a.html")
        expect(page.locator("body")).to_have_text("Origin null, refused")
        assert page.goto(app.url + PAGE).url == app.url + PAGE


def test_a_team_app_fetches_no_private_address_that_is_typed_as_an_article(with_password, team, serve):
    team.archive(article(FUNDING))
    team.run(draft=True)
    with site("<h1>Northwind</h1>") as private, signed_in_client(serve(team.root)) as client:
        form = {"rival": "Northwind", "address": f"{private.url}/page"}
        assert "is a private address" in client.post(f"/review/{WEEK_1}/articles", data=form).text
        assert not private.requests


def test_a_request_over_the_limit_or_of_no_stated_size_is_refused(client):
    response = client.post("/sign-out", files={"file": ("big.txt", b"a" * 10_000_001)})
    assert response.status_code == 413 and "limit of 10 MB" in response.text
    assert client.post("/sign-out", content=iter([b"a=b"])).status_code == 411


def test_the_apps_pages_run_no_inline_script_and_cannot_be_framed(app, browser, client):
    assert "frame-ancestors 'none'" in client.get("/nothing").headers["content-security-policy"]
    with browser.new_page() as page:
        page.goto(f"{app.url}/sign-in")
        page.evaluate("""document.body.append(
            Object.assign(document.createElement("script"), {textContent: "document.title = 'Ran'"}))""")
        assert page.title() == "Sign in · rivalbrief"


def test_no_review_page_shows_a_key_or_a_secret_address(team, serve):
    team.archive(article(FUNDING, url="https://wire.example/a?token=Zorlinktoken"))
    team.run(draft=True)
    team.env(OPENAI_API_KEY=MODEL_KEY, RIVALBRIEF_WEB_PASSWORD=PASSWORD)
    team.set(
        company__mute=[f"pasted {MODEL_KEY}"],
        delivery__urls=[
            "json://127.0.0.1:1/Zorhook",
            "mailto://me:Zormail@127.0.0.1:1?from=a@b.example&to=ceo@us.example",
        ],
    )
    with signed_in_client(serve(team.root)) as client:
        endings = ("", "/set-aside", "/mutes", "/send", "/email")
        pages = [client.get(f"/review/{WEEK_1}{ending}").raise_for_status().text for ending in endings]
    assert "ceo@us.example" in pages[3] and "Webhook (recipient 1)" in pages[3]
    for secret in (MODEL_KEY, PASSWORD, "Zorlinktoken", "Zorhook", "Zormail"):
        assert secret not in "".join(pages)
