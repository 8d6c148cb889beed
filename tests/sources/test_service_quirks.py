"""GitHub, GDELT, job boards and the SEC, where they answer in a way that a plain client would not expect."""

from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources.jobs import fetch_postings
from rivalbrief.sources.jobs.boards import board_in
from rivalbrief.sources.sec.filings import current_reports
from tests.support.news import search, titles, workspace
from tests.support.servers import Response
from tests.support.sites import Site

GDELT = "/api/v2/doc/doc"
TOO_LARGE = " " * 2_000


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("rivalbrief.sources.feeds.GDELT_PAUSE", 0)
    monkeypatch.setattr("rivalbrief.net.fetch.LARGEST_REPLY", 1_000)
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with Site() as server:
        yield server


def releases(name):
    link = f"https://github.com/nw/{name}/releases/tag/v2.0"
    return [{"tag_name": "v2.0", "html_url": link, "published_at": "2025-09-16T10:00:00Z"}]


def search_github(tmp_path, site, *names):
    (tmp_path / ".env").write_text("GITHUB_TOKEN=scripted-token\n")
    space = workspace(tmp_path, f'follow_links = false\ngithub.base_url = "{site.url}"')
    row = Competitor(name="Northwind", feeds=tuple(f"https://github.com/nw/{name}" for name in names))
    return search(space, "feeds", row)[0]


def search_gdelt(tmp_path, site, name="Northwind", *aliases):
    space = workspace(tmp_path, f'follow_links = false\nsearch_feed = "{site.url}{GDELT}?query={{query}}"')
    return search(space, "search-feed", Competitor(name=name, aliases=aliases))[0]


@pytest.mark.parametrize(
    ("anonymous", "found"),
    [
        (Response(releases("guarded")), ["guarded v2.0", "open v2.0"]),
        (Response(status=403), ["open v2.0"]),
        (Response("", 403, {"x-ratelimit-remaining": "0"}), ["open v2.0"]),
    ],
)
def test_an_organisation_that_refuses_the_token_costs_at_most_itself(tmp_path, site, anonymous, found):
    def respond(request):
        if "guarded" not in request.path:
            return Response(releases("open"))
        return Response(status=403) if "Authorization" in request.headers else anonymous

    site.respond = respond
    results = search_github(tmp_path, site, "guarded", "open")
    assert titles(results) == found and len(results.gaps) == 2 - len(found)


def test_a_bad_token_stops_github_after_one_request(tmp_path, site):
    site.respond = lambda _: Response(status=401)
    gaps = search_github(tmp_path, site, "core", "cli").gaps
    assert len(site.paths) == 1 and len(gaps) == 2 and "GITHUB_TOKEN" in gaps[1]


def test_a_page_of_releases_that_is_too_large_gives_way_to_a_smaller(tmp_path, site):
    path = "/repos/nw/core/releases"
    site.pages = {f"{path}?per_page=100": TOO_LARGE, f"{path}?per_page=10": releases("core")}
    assert titles(search_github(tmp_path, site, "core")) == ["core v2.0"]


def test_gdelts_articles_survive_bad_escapes_and_keep_their_language(tmp_path, site):
    site.pages[GDELT] = r"""{"articles": [
        {"url": "https://a.example/1", "title": "Northwind\'s \"caf\u00e9\" opens", "language": "English",
         "seendate": "20250917T123000Z"},
        {"url": "https://a.example/2", "title": "Northwind compra Contoso", "language": "Spanish",
         "seendate": "20250917T123000Z"},
        {"url": "https://a.example/3", "title": "Northwind veks", "language": "NorwegianNynorsk",
         "seendate": "20250917T123000Z"}]}"""
    found = {document.title: document.language for document in search_gdelt(tmp_path, site).documents}
    assert found == {
        'Northwind\'s "café" opens': "en",
        "Northwind compra Contoso": "es",
        "Northwind veks": "nn",
    }
    assert parse_qs(urlsplit(site.paths[0]).query)["sort"] == ["datedesc"]


@pytest.mark.parametrize("name", ["HP", "3M", "AT&T", "H&M"])
def test_a_name_too_short_for_gdelt_gives_way_to_its_alias(tmp_path, site, name):
    site.pages[GDELT] = "{}"
    assert "add a longer alias" in search_gdelt(tmp_path, site, name).gaps[0] and not site.paths
    assert not search_gdelt(tmp_path, site, name, "Longer Name").gaps
    assert parse_qs(urlsplit(site.paths[0]).query)["query"] == ['"Longer Name"']


def test_a_greenhouse_board_that_is_too_large_is_read_by_department(tmp_path, site):
    job = {"id": 1, "title": "Seller", "location": {"name": "Berlin"}, "absolute_url": "https://a.example/1"}
    site.pages = {
        "/v1/boards/nw/jobs": TOO_LARGE,
        "/v1/boards/nw/departments": {"departments": [{"name": "Sales", "jobs": [job]}]},
    }
    with closing(Fetcher(workspace(tmp_path), [site.url])) as fetcher:
        (posting,) = fetch_postings(fetcher, f"{site.url}/v1/boards/nw/jobs?content=true")
    assert (posting.title, posting.team, posting.countries) == ("Seller", "Sales", ("Germany",))


@pytest.mark.parametrize(
    "page",
    [
        "https://api.greenhouse.io/v1/boards/nw/jobs",
        r'{"url": "https:\/\/boards.greenhouse.io\/nw\/jobs\/1"}',
        r'"https:\u002F\u002Fboards.greenhouse.io\u002Fnw"',
        "get(`https://boards-api.greenhouse.io/v1/boards/${board}/jobs`) https://boards.greenhouse.io/nw",
        "'//boards.greenhouse.io/embed/job_board?for=' + board; https://boards.greenhouse.io/nw",
        "'https://api.lever.co/v0/postings/' + board; https://boards.greenhouse.io/nw",
    ],
)
def test_a_board_is_found_among_a_pages_scripts(page):
    assert board_in(page).page == "https://job-boards.greenhouse.io/nw"


def test_edgars_company_feed_points_to_the_cik_column(tmp_path, monkeypatch):
    monkeypatch.setattr(Fetcher, "get", lambda *_, **__: pytest.fail("nothing may be fetched"))
    row = Competitor(name="Northwind", feeds=("https://www.sec.gov/cgi-bin/browse-edgar?CIK=1&output=atom",))
    assert "column cik" in search(workspace(tmp_path), "feeds", row)[0].gaps[0]


def test_amended_and_successors_reports_are_current_reports():
    recent = {
        "form": ["6-K/A", "8-K12B", "10-K"],
        "filingDate": ["2025-09-16"] * 3,
        "accessionNumber": ["1-25-1"] * 3,
        "primaryDocument": ["report.htm"] * 3,
    }
    filings, _ = current_reports({"filings": {"recent": recent}}, 1)
    assert [filing.form for filing in filings] == ["6-K/A", "8-K12B"]
