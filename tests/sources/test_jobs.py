import json
from datetime import date, timedelta

import pytest

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.sources.jobs.boards import board_in, count_roles, countries_in, read_postings
from rivalbrief.sources.registry import open_sources
from tests.support.news import workspace
from tests.support.servers import Response
from tests.support.sites import Site, greenhouse, roles

START = date(2025, 9, 7)
USUAL = roles(10)
BERLIN = roles(3, 100, "Engineering", "Berlin", "Account Executive")


@pytest.fixture
def snapshot_at(tmp_path):
    """Takes a snapshot of a board so many days after the start, and gives that week's results."""

    def snapshot_at(days, jobs):
        site.pages["/board"] = greenhouse(*jobs) if isinstance(jobs, list) else jobs
        row, end = Competitor(name="Northwind", jobs=f"{site.url}/board?key=hush"), START + timedelta(days)
        with open_sources(workspace(tmp_path), [row]) as sources:
            results = sources.news[0].search(row, "", Window(start=end - timedelta(6), end=end))
            snapshot_at.counts = [snapshot.count for snapshot in sources.open_roles(row, date.max)]
            snapshot_at.warnings = sources.warnings
        return results

    with Site() as site:
        yield snapshot_at


def headlines(results):
    return [move.change.headline for move in results.documents]


@pytest.mark.parametrize(
    ("jobs", "headline"),
    [
        (USUAL + BERLIN, "is hiring in Germany, a country new to its job board: 3 roles"),
        (USUAL + roles(3, 100, "Federal"), "is hiring for Federal, a team new to its job board: 3 roles"),
        (roles(16), "has raised its open roles from 10 to 16 since 7 September, with 6 new in Engineering"),
    ],
)
def test_a_shift_is_reported_once_with_its_postings(snapshot_at, jobs, headline):
    assert not snapshot_at(0, USUAL).documents
    reported = snapshot_at(7, jobs)
    assert headlines(reported) == [f"Northwind {headline}"]
    (move,) = reported.documents
    assert jobs[-1][1] in move.change.quote and move.change.quote in move.text
    assert f"https://jobs.example/{jobs[-1][0]}" in move.text
    assert snapshot_at(7, jobs) == reported
    assert not snapshot_at(14, jobs).documents
    assert snapshot_at.counts == [10, len(jobs), len(jobs)]


@pytest.mark.parametrize(
    "jobs",
    [
        roles(12, 2),
        roles(10, 500),
        roles(10, team="Product Engineering"),
        USUAL + roles(3, 100, location="Denver, Colorado"),
        USUAL + roles(3, 100, location="Remote"),
        USUAL + BERLIN[:1],
    ],
    ids=["turnover", "renumbered", "renamed team", "new city", "no country", "one job abroad"],
)
def test_the_usual_comings_and_goings_are_no_move(snapshot_at, jobs):
    snapshot_at(0, USUAL)
    assert not snapshot_at(7, jobs).documents


def test_a_country_may_gather_its_jobs_over_weeks(snapshot_at):
    snapshot_at(0, USUAL)
    snapshot_at(7, USUAL + BERLIN[:1])
    assert "Germany" in headlines(snapshot_at(14, USUAL + BERLIN[:2]))[0]


def test_snapshots_in_midweek_neither_hide_a_surge_nor_make_a_second_move(snapshot_at):
    snapshot_at(0, USUAL)
    snapshot_at(3, roles(13))
    assert "from 10 to 16" in headlines(snapshot_at(7, roles(16)))[0]
    assert len(snapshot_at(9, roles(16) + BERLIN).documents) == 1
    assert "Germany" in headlines(snapshot_at(14, roles(16) + BERLIN))[0]


def test_a_cut_is_reported_but_an_empty_board_is_no_hiring_freeze(snapshot_at):
    snapshot_at(0, roles(30))
    assert not snapshot_at(7, []).documents and "list nothing" in snapshot_at.warnings[0]
    assert headlines(snapshot_at(14, roles(12))) == [
        "Northwind has reduced its open roles from 30 to 12 since 7 September"
    ]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response("Not Found", 404), "HTTP 404"),
        ({"jobs": "many"}, "no job board"),
        ("<html>We are hiring</html>", "links to no job board"),
        ("Oops", "not JSON"),
    ],
)
def test_a_board_that_fails_is_a_gap_and_costs_no_shift(snapshot_at, tmp_path, reply, cause):
    snapshot_at(0, USUAL)
    (gap,) = snapshot_at(7, reply).gaps
    assert cause in gap and "(Northwind's jobs)" in gap and "hush" not in gap
    assert snapshot_at(14, USUAL + BERLIN).documents
    assert "hush" not in next((tmp_path / ".rivalbrief/jobs").glob("*.json")).read_text()


def test_lever_and_ashby_are_told_by_their_shapes():
    lever = {
        "id": "a",
        "text": "Lead",
        "categories": {"team": "Sales", "location": "Walldorf"},
        "country": "DE",
    }
    lever |= {"createdAt": 1797240000000, "hostedUrl": "https://jobs.example/a"}
    ashby = {"id": "a", "title": "Lead", "department": "Sales", "location": "Munich", "isListed": True}
    ashby |= {"publishedAt": "2026-12-14T20:13:45.158+00:00", "jobUrl": "https://jobs.example/a"}
    for reply in ([lever], {"jobs": [ashby, ashby | {"id": "b", "isListed": False}]}):
        (job,) = read_postings(reply)
        assert (job.team, job.countries, job.published) == ("Sales", ("Germany",), date(2026, 12, 14))


@pytest.mark.parametrize(
    ("address", "api"),
    [
        ("https://boards.greenhouse.io/nw/jobs/1", "boards-api.greenhouse.io/v1/boards/nw/jobs?content=true"),
        (
            "<script src='//boards.greenhouse.io/embed/job_board/js?for=nw'>",
            "boards-api.greenhouse.io/v1/boards/nw/jobs?content=true",
        ),
        ("https://jobs.eu.lever.co/nw?team=Sales", "api.eu.lever.co/v0/postings/nw?mode=json"),
        ("https://api.lever.co/v0/postings/nw", "api.lever.co/v0/postings/nw?mode=json"),
        ("https://jobs.ashbyhq.com/nw.ai/", "api.ashbyhq.com/posting-api/job-board/nw.ai"),
        ("https://apply.workable.com/nw/j/AB12/", "apply.workable.com/api/v1/widget/accounts/nw"),
        ("https://www.workable.com/api/accounts/nw", "apply.workable.com/api/v1/widget/accounts/nw"),
        (
            "https://www.workable.com/ https://apply.workable.com/j/AB12 https://nw.workable.com/",
            "apply.workable.com/api/v1/widget/accounts/nw",
        ),
        (
            "https://nw.wd5.myworkdayjobs.com/en-US/Jobs/job/1",
            "nw.wd5.myworkdayjobs.com/wday/cxs/nw/Jobs/jobs",
        ),
        ("https://wd1.myworkdaysite.com/de-DE/recruiting/nw/2", "wd1.myworkdaysite.com/wday/cxs/nw/2/jobs"),
        (
            "https://nw.wd5.myworkdayjobs.com/Interns https://jobs.lever.co/nw",
            "api.lever.co/v0/postings/nw?mode=json",
        ),
    ],
)
def test_a_board_leads_to_its_api(address, api):
    board = board_in(address)
    assert board.api == f"https://{api}" and board_in(board.page) == board_in(board.api) == board


@pytest.mark.parametrize(
    ("location", "countries"),
    [
        ("Berlin, DE", "Germany"),
        ("Dover, DE", "United States"),
        ("London, Ontario", "Canada"),
        ("Atlanta, Georgia", "United States"),
        ("Tbilisi, Georgia", "Georgia"),
        ("Washington, DC", "United States"),
        ("Remote - U.S.", "United States"),
        ("São Paulo (Hybrid); Tokyo", "Brazil|Japan"),
        ("London, Paris", "France|United Kingdom"),
        ("Remote, EMEA", ""),
    ],
)
def test_a_location_gives_its_countries(location, countries):
    assert "|".join(sorted(countries_in(location))) == countries


def test_a_first_snapshot_today_does_not_block_weeks_that_are_run_as_of_the_past(snapshot_at):
    snapshot_at((date.today() - START).days, USUAL)
    snapshot_at(0, USUAL)
    assert "Germany" in headlines(snapshot_at(7, USUAL + BERLIN))[0]


def test_a_board_with_nothing_from_the_time_of_the_run_is_a_gap(snapshot_at):
    job = {"id": 1, "title": "Engineer", "absolute_url": "", "first_published": "2025-12-01T09:00:00Z"}
    (gap,) = snapshot_at(0, json.dumps({"jobs": [job]})).gaps
    assert "dated after 2025-09-07" in gap


def in_places(places, title="Support Engineer", first=100):
    return [(number, title.format(place), "Engineering", place) for number, place in enumerate(places, first)]


STATES = ["Ohio", "Utah", "Iowa", "Maine", "Idaho", "Oregon", "Nevada"]
TOWNS = [f"Town {number}" for number in range(30)]


@pytest.mark.parametrize(
    "postings",
    [in_places(STATES), in_places(STATES, "Support Engineer ({})"), in_places(["Berlin", "Munich"])],
    ids=["one title", "the place in the title", "a new country"],
)
def test_one_role_in_many_places_is_one_role_when_it_opens_and_closes(snapshot_at, postings):
    snapshot_at(0, USUAL)
    assert not snapshot_at(7, USUAL + postings).documents
    assert not snapshot_at(14, USUAL).documents
    assert snapshot_at.counts == [10, 11, 10]


@pytest.mark.parametrize(("requisitions", "count"), [([20] * 7, 1), (range(7), 7)])
def test_greenhouses_own_number_says_which_postings_are_one_role(requisitions, count):
    jobs = greenhouse(*in_places(STATES))["jobs"]
    jobs = [job | {"internal_job_id": number} for job, number in zip(jobs, requisitions, strict=True)]
    assert count_roles(read_postings({"jobs": jobs})) == count


@pytest.mark.parametrize(
    ("jobs", "counts", "moves"),
    [
        (USUAL + in_places(TOWNS), [11, 11, 11], 0),
        (USUAL, [40, 10, 10], 0),
        (roles(20) + in_places(TOWNS), [11, 21, 21], 1),
    ],
    ids=["unchanged", "the role closed", "a real surge"],
)
def test_a_history_that_counted_postings_gives_no_false_change(snapshot_at, tmp_path, jobs, counts, moves):
    snapshot_at(0, USUAL + in_places(TOWNS))
    (path,) = (tmp_path / ".rivalbrief/jobs").glob("*.json")
    released = json.loads(path.read_text()) | {"format": 1, "looks": [{"seen": str(START), "count": 40}]}
    del released["estimated_until"]
    path.write_text(json.dumps(released))
    snapshot_at(3, jobs)
    assert len(snapshot_at(7, jobs).documents) == moves
    assert snapshot_at.counts == counts


def test_workable_lists_a_role_once_for_each_place():
    job = {"title": "Lead", "shortcode": "AB12", "department": "Sales", "published_on": "2026-12-14"}
    job["url"] = "https://apply.workable.com/j/AB12"
    places = [{"city": "Tokyo", "country": "Japan"}, {"city": "Lima", "country": "Peru", "hidden": True}]
    rows = [job | {"city": "Walldorf", "country": "Germany"}, job | {"locations": places}]
    postings = read_postings({"name": "Northwind", "jobs": rows})
    assert [posting.countries for posting in postings] == [("Germany",), ("Japan",)]
    assert (count_roles(postings), postings[0].team, postings[0].published) == (
        1,
        "Sales",
        date(2026, 12, 14),
    )
