import json

import pytest
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.workspace.watchlist import load_watchlist
from tests.support.news import item, rss, workspace
from tests.support.servers import Response
from tests.support.sites import CIK, CONTACT, Edgar, Site, greenhouse, roles, web_page

FEED = rss("Orvane Blog", item("Hello", "/1"))
ADVERTISED = '<link rel="alternate" type="application/rss+xml" href="{}">'


@pytest.fixture
def site(tmp_path):
    workspace(tmp_path)
    with Site() as server:
        yield server


def add(root, *arguments, answers=None):
    return CliRunner().invoke(
        main, ["add", "-w", str(root), *arguments], input=answers, catch_exceptions=False
    )


def proposed(root, site):
    (row,) = json.loads(add(root, site.url, "--json").stdout)
    return row


def test_a_site_gives_its_whole_row(tmp_path, site):
    links = {
        "/blog/new-pricing": "New pricing",
        "/plans": "Plans &amp; pricing",
        "/whats-new": "What’s new",
        "/blog": "Blog",
        "/status": "System status",
        "/about/careers": "Work with us",
        "https://github.com/someone/theme": "Theme",
        "https://github.com/orvane-hq": "GitHub",
    }
    head = '<meta name="description" content="Code review for teams."><link rel="canonical" href="https://www.orvane.example/">'
    site.pages = {
        "/": web_page(
            "Ship faster | Orvane", "".join(f"<a href='{k}'>{v}</a>" for k, v in links.items()), head
        ),
        "/plans": web_page("Plans", "Team $20"),
        "/whats-new": web_page("Changelog", "Dark mode"),
        "/blog": web_page(
            "Blog",
            "Contoso (NYSE: CTSO) chose Orvane, Inc. (Nasdaq: ORVN)",
            "".join(map(ADVERTISED.format, ["/comments/feed", "/blog.rss", "/blog.atom", "/gone.xml"])),
        ),
        "/blog.rss": FEED,
        "/blog.atom": FEED,
        "/status": web_page("Status", "All is well"),
        "/history.atom": rss("Orvane Status", item("Outage", "/2")),
        "/about/careers": web_page("Careers", "<script>load('/v1/boards/orvane/jobs')</script>Join"),
        "/v1/boards/orvane/jobs": greenhouse(*roles(2)),
        "/users/orvane-hq/repos": [
            {"full_name": f"orvane-hq/{name}", "fork": False, "archived": False, "stargazers_count": stars}
            for name, stars in (("docs", 1), ("core", 90))
        ],
        "/repos/orvane-hq/core/releases": [
            {"tag_name": "v2", "html_url": "https://code.example/v2", "published_at": "2025-09-16T10:00:00Z"}
        ],
    }
    workspace(tmp_path, f'github.base_url = "{site.url}"')
    result = add(tmp_path, site.url, answers="y\n")
    (row,) = load_watchlist(tmp_path).competitors
    assert (row.name, row.domain, row.ticker) == ("Orvane", "orvane.example", "NASDAQ:ORVN")
    assert row.description == "Code review for teams."
    assert row.feeds == (
        f"{site.url}/blog.rss",
        f"{site.url}/history.atom",
        "https://github.com/orvane-hq/core/releases",
    )
    assert row.pages == (f"{site.url}/plans", f"{site.url}/whats-new")
    assert row.jobs == f"{site.url}/v1/boards/orvane/jobs"
    assert "gone.xml: HTTP 404" in result.stdout and "set sources.contact" in result.stdout


def test_a_site_that_answers_every_address_gives_nothing_false(tmp_path, site):
    site.respond = lambda _: Response(web_page("Orvane", "<a href='/pricing'>Pricing</a>"))
    row = proposed(tmp_path, site)
    assert (row["name"], row["feeds"], row["pages"], row["domain"]) == ("Orvane", [], [], "")
    assert "No feed" in row["notes"][0]


def test_a_feed_at_a_usual_address_comes_before_the_sitemap(tmp_path, site):
    sitemap = f"<urlset><url><loc>{site.url}/news/a-launch</loc></url></urlset>"
    site.pages = {"/": web_page("Orvane"), "/map.xml": sitemap, "/robots.txt": f"Sitemap: {site.url}/map.xml"}
    assert proposed(tmp_path, site)["feeds"] == [f"{site.url}/map.xml"]
    site.pages["/index.xml"] = FEED
    assert proposed(tmp_path, site)["feeds"] == [f"{site.url}/index.xml"]


@pytest.mark.parametrize(
    ("title", "head", "name"),
    [
        ("Home - Kite", "", "Kite"),
        (
            "Fleet tracking | Northwind Fleet",
            '<link rel="canonical" href="https://northwind.example">',
            "Northwind Fleet",
        ),
        ("Meet Kestrel, the dash camera", '<link rel="canonical" href="https://kestrel.example">', "Kestrel"),
        ("Home", '<meta property="og:site_name" content="Müller &amp; Söhne">', "Müller & Söhne"),
        (
            "Go",
            '<script type="application/ld+json">{"@graph":[{"@type":"Organization","name":"Kite"}]}</script>',
            "Kite",
        ),
    ],
)
def test_the_name_is_told_from_the_slogan(tmp_path, site, title, head, name):
    site.pages["/"] = web_page(title, head=head)
    assert proposed(tmp_path, site)["name"] == name


def test_with_a_contact_the_sec_is_asked_for_that_very_name(tmp_path, site):
    with Edgar() as edgar:
        workspace(tmp_path, f'contact = "{CONTACT}"\nsec.base_url = "{edgar.url}"')
        for name, cik in (("Braxtel", str(CIK)), ("Braxtel Foods", "")):
            site.pages["/"] = web_page(name)
            assert proposed(tmp_path, site)["cik"] == cik
    assert not any("@" in request.headers["User-Agent"] for request in site.requests)


def test_robots_txt_and_the_private_address_guard_hold(tmp_path, site):
    with Site({"/feed": FEED}) as inner:
        site.pages = {
            "/": web_page("Orvane", "<a href='/pricing'>Pricing</a>", ADVERTISED.format(f"{inner.url}/feed")),
            "/robots.txt": "User-agent: *\nDisallow: /pricing",
        }
        notes = " ".join(proposed(tmp_path, site)["notes"])
    assert "private address" in notes and "robots.txt forbids" in notes
    assert not inner.requests and "/pricing" not in site.paths


@pytest.mark.parametrize(("options", "answers"), [([], "n\n"), ([], ""), (["--json"], "y\n")])
def test_nothing_is_added_unless_it_is_confirmed(tmp_path, site, options, answers):
    site.pages["/"] = web_page("Orvane")
    assert add(tmp_path, site.url, *options, answers=answers).exit_code == 0
    assert not (tmp_path / "competitors.csv").exists()


def test_a_company_is_added_once_and_a_dead_site_stops_no_other(tmp_path, site):
    site.pages["/"] = web_page("Orvane")
    first = add(tmp_path, f"{site.url}/gone", site.url, "--yes", "--json")
    assert first.exit_code == 1 and "HTTP 404" in first.stderr
    assert [row["added"] for row in json.loads(first.stdout)] == [False, True]
    assert "already watched" in add(tmp_path, site.url, "--yes").stdout
    assert len(load_watchlist(tmp_path).competitors) == 1


@pytest.mark.parametrize("address", ["Acme", "Acme Inc.", "ftp://acme.example", ""])
def test_what_is_no_address_is_refused(tmp_path, address):
    result = add(tmp_path, address)
    assert result.exit_code == 2 and "not a web address" in result.stderr


def test_a_bot_check_is_not_taken_for_the_company(tmp_path, site):
    site.pages["/"] = web_page("Just a moment...", "Checking your browser")
    result = add(tmp_path, site.url, "--yes")
    assert result.exit_code == 1 and "a bot check" in result.stderr and "Added" not in result.output


def test_a_site_of_one_page_gives_its_name_and_prices(tmp_path, site):
    plans = "<div><h3>Solo</h3><p>$5/mo</p></div><div><h3>Team</h3><p>$15/mo</p></div>"
    site.pages["/"] = web_page("Ship | Orvane Cloud", f"{plans}<footer>© 2026 Orvane, Inc.</footer>")
    row = proposed(tmp_path, site)
    assert (row["name"], [page.rstrip("/") for page in row["pages"]]) == ("Orvane Cloud", [site.url])
