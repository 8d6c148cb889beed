"""Workday's job boards, against a server that answers as public clients report."""

from datetime import date, timedelta

import httpx
import pytest

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.sources.discovery import discover
from tests.support.news import search, workspace
from tests.support.servers import Response
from tests.support.sites import Site, web_page

BOARD = "https://nw.wd5.myworkdayjobs.com/Careers"
AUSTIN = ["US, TX, Austin"] * 45


class Workday(Site):
    """Refuses all but a whole search for 20 jobs at most, and gives the total on the first page alone."""

    places, countries, total = AUSTIN, ("United States of America",), None

    def _page(self, request):
        if request.path != "/wday/cxs/nw/Careers/jobs":
            return super()._page(request)
        asked = request.json if request.method == "POST" else {}
        if asked.keys() != {"appliedFacets", "limit", "offset", "searchText"} or asked["limit"] > 20:
            return Response(status=400)
        jobs = [
            {"title": "Seller", "externalPath": f"/job/Seller_R{number}", "locationsText": place}
            for number, place in enumerate(self.places)
        ]
        values = [{"descriptor": country, "count": 1} for country in self.countries]
        countries = {"facetParameter": "locationCountry", "descriptor": "Country", "values": values}
        return Response(
            {
                "total": 0 if asked["offset"] else self.total or len(jobs),
                "jobPostings": jobs[asked["offset"] :][: asked["limit"]],
                "facets": [{"facetParameter": "locationMainGroup", "values": [countries]}],
            }
        )


@pytest.fixture
def board(monkeypatch):
    """Every request goes to the scripted server, whatever its host."""
    send = httpx.HTTPTransport.handle_request
    with Workday() as server:

        def to_server(transport, request):
            request.url = httpx.URL(server.url).copy_with(raw_path=request.url.raw_path)
            return send(transport, request)

        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", to_server)
        monkeypatch.setattr("rivalbrief.net.addresses.Guard.check", lambda *_: {})
        yield server


def week(tmp_path, number):
    end = date(2025, 9, 7) + timedelta(7 * number)
    row = Competitor(name="Northwind", jobs=BOARD)
    return search(workspace(tmp_path), "jobs", row, Window(start=end - timedelta(6), end=end))[0]


def test_every_page_is_read_once_a_day(tmp_path, board):
    assert not week(tmp_path, 0).gaps and not week(tmp_path, 0).gaps and len(board.paths) == 3
    board.places = [*AUSTIN, "Japan, Tokyo", "Japan, Tokyo"]
    (move,) = week(tmp_path, 1).documents
    assert move.change.headline == "Northwind is hiring in Japan, a country new to its job board: 2 roles"
    assert move.url == BOARD and f"{BOARD}/job/Seller_R46" in move.text


def test_a_country_that_was_among_a_jobs_several_places_is_not_new(tmp_path, board):
    board.places, board.countries = [*AUSTIN, "2 Locations"], ["United States of America", "Japan"]
    week(tmp_path, 0)
    board.places = [*AUSTIN, "Japan, Tokyo", "Japan, Tokyo"]
    assert not week(tmp_path, 1).documents


@pytest.mark.parametrize(("total", "cause"), [(2000, "2,000 jobs or more"), (45, "only 20 of its 45")])
def test_a_board_that_is_not_given_in_full_is_a_gap_and_no_cut(tmp_path, board, total, cause):
    week(tmp_path, 0)
    board.places, board.total = AUSTIN[:20], total
    results = week(tmp_path, 1)
    assert cause in results.gaps[0] and not results.documents


@pytest.mark.parametrize(
    ("link", "found"),
    [
        ("https://nw.wd5.myworkdayjobs.com/en-US/Careers?source=site", BOARD),
        ("https://apply.workable.com/nw/", "https://apply.workable.com/nw"),
    ],
)
def test_a_home_page_leads_to_its_board_with_one_request(tmp_path, board, link, found):
    board.pages = {
        "/": web_page("Northwind", '<a href="/careers">Careers</a>'),
        "/careers": web_page("Careers", f'<a href="{link}">See our open roles</a>'),
        "/api/v1/widget/accounts/nw": {"name": "Northwind", "jobs": []},
    }
    (proposal,) = discover(workspace(tmp_path), [board.url])
    assert proposal.competitor.jobs == found
    assert len([path for path in board.paths if path.startswith(("/wday", "/api"))]) == 1
