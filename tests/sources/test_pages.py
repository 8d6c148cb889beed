from datetime import date, timedelta

import pytest

from rivalbrief.domain.scope import Competitor, Window
from tests.sources.pages import CASES, watched_history
from tests.support.news import WEEK, search, workspace
from tests.support.servers import Response, Server

PAGE = """<html><body>
<header><a href="/?utm=1">Home</a> <a href="/blog">Read our blog today</a></header>
<nav><ul><li>Products and services</li></ul></nav>
<main><h1>Pricing</h1><p>Simple plans for teams of every size, with help from people who care.</p>
<p>Updated 3 September 2025 at 09:14, 2 days ago. Build 9f3a77c1.</p>
<div class="plans">
<div><header><p>Starter</p></header><p><span>$</span>10<span> / mo</span></p>
  <ul><li>Up to 5 users</li></ul></div>
<div><p>Most popular</p><h3>Pro</h3><div>$</div><div>20</div><div>/ mo</div>
  <ul><li>Single sign-on for all</li><li>Audit log is included</li></ul></div>
</div>
<table><tr><th>Extra</th><th>Price</th></tr><tr><td>Storage</td><td>$2</td></tr></table>
<p>Trusted by 4,200 teams</p></main>
<div class="cookie-banner">We value your privacy a lot</div>
<footer>© 2025 Northwind</footer><script>track("abc")</script></body></html>"""


def change(*edits, page=PAGE):
    edited = page
    for old, new in edits:
        assert old in edited
        edited = edited.replace(old, new)
    return next((document.change for document in watched_history(page, edited).changes), None)


@pytest.mark.parametrize(
    "edit",
    [
        ("?utm=1", "?utm=2"),
        ("Read our blog today", "See the all new stories"),
        ("Products and services", "Things that we sell"),
        (
            "3 September 2025 at 09:14, 2 days ago. Build 9f3a77c1",
            "12 January 2026 at 17:02, an hour ago. Build 0b1c2d3",
        ),
        ("© 2025", "© 2026"),
        ("4,200", "4,350"),
        ("value your privacy a lot", "and 800 partners use your data"),
        ('track("abc")', 'track("xyz")'),
        ("people who care", "folks who care"),
        (
            "<li>Single sign-on for all</li><li>Audit log is included</li>",
            "<li>Audit log is included</li><li>Single sign-on for all</li>",
        ),
        ("<span>$</span>10<span>", "<b>$10.00</b><span>"),
        ("<p>Most popular</p>", ""),
        ("<td>$2<", "<td>US$2.00<"),
        ("<td>$2<", "<td>2 USD<"),
        ("<p>Starter</p>", "<p>Basic</p>"),
    ],
)
def test_noise_is_no_change(edit):
    assert change(edit) is None


@pytest.mark.parametrize(
    ("edit", "kind", "headline"),
    [
        (("</span>10<", "</span>12<"), "pricing", "raised Starter 20%, to $12 a month (was $10)"),
        ((">20<", ">2025<"), "pricing", "raised Pro 10025%, to $2025 a month (was $20)"),
        (
            ("<td>$2<", "<td><s>$2</s> $1.50<"),
            "pricing",
            "cut Storage 25%, to $1.50 (was $2)",
        ),
        (
            ("</table>", "<tr><td>Backup</td><td>$2</td></tr></table>"),
            "pricing",
            "added a plan, Backup, at $2",
        ),
        (
            ("<tr><td>Storage</td><td>$2</td></tr>", ""),
            "pricing",
            "no longer lists the plan Storage",
        ),
        (("5 users", "3 users"), "pricing", "changed “Up to 5 users” to “Up to 3 users” in its Starter plan"),
        (
            ("is included", "is not included"),
            "other",
            "changed “Audit log is included” to “Audit log is not included” in its Pro plan",
        ),
        (
            ("<li>Single sign-on for all</li>", ""),
            "other",
            "removed “Single sign-on for all” from its Pro plan",
        ),
    ],
)
def test_a_change_is_worded_by_code(edit, kind, headline):
    found = change(edit)
    assert (found.type, found.headline) == (kind, f"Northwind {headline}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("$1,204,331 saved by our customers so far", "$1,219,870 saved by our customers so far"),
        ("Over $2.1B processed for our merchants", "Over $2.2B processed for our merchants"),
        ("1,204,331 parcels delivered on time", "1,219,877 parcels delivered on time"),
        ("The spring offer ends in 3 days 4 hours", "The spring offer ends in 10 days 2 hours"),
        ("Stand: 3. März 2026", "Stand: 10. April 2026"),
    ],
)
def test_what_moves_by_itself_is_no_change(before, after):
    assert change((before, after), page=PAGE.replace("</main>", f"<p>{before}</p></main>")) is None


def test_two_plans_may_swap_prices():
    assert change(("</span>10<", "</span>20<"), ("<div>20<", "<div>10<")).quote == (
        "Starter – Before: “$10 per month”. After: “$20 per month”. That is 100% more. "
        "Pro – Before: “$20 per month”. After: “$10 per month”. That is 50% less."
    )


@pytest.mark.parametrize(
    "page",
    [
        "<div><h1>Plans</h1><h2>Starter</h2><p>$10</p><p>Email help</p><h2>Pro</h2><p>$20</p></div>",
        "<div><p>Starter</p><p>$10</p><p>Email help</p><p>Pro</p><p>$20</p></div>",
        "<h1>Plans</h1><ul><li>Starter: $10</li><li>Pro: $20</li></ul>",
        "<table><tr><th><th>Starter<th>Pro<tr><td>Price<td>$10<td>$20</table>",
        "<table><tr><th>Plan<th>Users<th>Price<tr><td>Starter<td>5<td>$10<tr><td>Pro<td>9<td>$20</table>",
    ],
)
def test_a_price_is_put_under_its_own_plan(page):
    assert change(("$20", "$25"), page=page).headline == "Northwind raised Pro 25%, to $25 (was $20)"


def test_a_price_within_a_sentence_is_quoted_whole():
    found = change(("$20", "$25"), page="<h2>Pro</h2><p>$50</p><p>Students save $20 a year.</p>")
    assert (found.type, found.headline) == ("other", "Northwind: the pricing page changed under “Pro”")
    assert "Before: “Students save $20 a year.”. After: “Students save $25 a year.”" in found.quote


def test_a_plan_that_replaces_another_is_no_change_of_price():
    found = change(("Model 4: $3", "Model 5: $6"), page="<ul><li>Model 4: $3</li></ul>")
    assert found.quote == "Model 5 – Added: “$6”. Model 4 – Removed: “$3”."


@pytest.fixture
def watch(tmp_path):
    """Runs once, with the site showing a page, and gives the results."""
    shown = [Response(PAGE)]

    def respond(request):
        others = {"/home": Response(HOME), "/en/plans": Response(DEARER)}
        return shown[0] if request.path == "/pricing" else others.get(request.path, Response(status=404))

    def run(page, window=WEEK):
        shown[0] = page if isinstance(page, Response) else Response(page)
        row = Competitor(name="Northwind", pages=(f"{server.url}/pricing",))
        return search(workspace(tmp_path), "pages", row, window)[0]

    with Server(respond) as server:
        yield run


HOME = (CASES / "page-replaced-by-another/home.html").read_text()
DEARER = PAGE.replace(">20<", ">25<")


def test_a_change_is_kept_so_that_no_run_uses_it_up(watch):
    first = watch(PAGE)
    assert (list(first.documents), list(first.gaps)) == ([], [])
    (document,) = watch(DEARER).documents
    assert document.change.quote == "Pro – Before: “$20 per month”. After: “$25 per month”. That is 25% more."
    assert document.change.quote in document.text
    assert str(date.today()) in document.text
    assert (document.published, document.owner) == (WEEK.end, "Northwind")
    assert watch(DEARER).documents == [document]
    assert not watch(DEARER, Window(start=WEEK.end + timedelta(1), end=WEEK.end + timedelta(7))).documents


def test_a_look_into_the_past_leaves_the_change_for_the_present(watch):
    now = Window(start=date.today() - timedelta(6), end=date.today())
    watch(PAGE, now)
    watch(DEARER, WEEK)
    assert [document.published for document in watch(DEARER, now).documents] == [date.today()]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response(status=503), "HTTP 503"),
        (Response("<html><body>Checking your browser</body></html>"), "most of its text is gone"),
        (Response("<html><body><div id=app></div></body></html>"), "JavaScript"),
        (Response(b"%PDF-1.7 \xff"), "not text"),
    ],
)
def test_an_error_page_is_a_gap_and_no_snapshot(watch, reply, cause):
    watch(PAGE)
    results = watch(reply)
    assert not results.documents
    assert cause in results.gaps[0]
    assert not watch(PAGE).documents


@pytest.mark.parametrize(("written", "cause"), [('{"format": 4}', "newer"), ("{oops", "damaged")])
def test_a_newer_or_damaged_snapshot_is_left_untouched(watch, tmp_path, written, cause):
    watch(PAGE)
    (path,) = tmp_path.glob(".rivalbrief/pages/*.json")
    path.write_text(written)
    assert cause in watch(DEARER).gaps[0]
    assert path.read_text() == written


def case(name, week):
    return (CASES / name / f"week{week}.html").read_text()


def wall(title, *lines):
    return f"<title>{title}</title><h1>{title}</h1>" + "".join(f"<p>{line}</p>" for line in lines)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (case("page-never-readable", 1), "a bot check"),
        (wall("Before you continue", "We and our partners store data on your device."), "a consent wall"),
        (wall("Pricing", "Loading plans…", *["Questions? Contact us on any day."] * 80), "a loading screen"),
        (wall("Page not found", "It may have moved."), "an error"),
        (wall("Un instant", "Nous vérifions que vous êtes bien une personne."), "shows no prices"),
    ],
)
def test_a_wall_is_a_gap_on_the_first_visit_and_the_real_page_is_then_no_news(watch, page, cause):
    for _ in range(2):
        (gap,) = watch(page).gaps
        assert cause in gap and "data/pages/northwind/" in gap
    results = watch(case("page-never-readable", 3))
    assert not results.gaps and not results.documents


def test_a_pricing_page_that_only_offers_a_quote_is_watched(watch):
    assert not watch(wall("Pricing", "Every fleet is different.", "Contact sales")).gaps


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("redirected", [True, False])
def test_another_page_in_its_place_is_a_gap_and_the_snapshot_stays(watch, first, redirected):
    prices = case("page-replaced-by-another", 1)
    if not first:
        watch(prices)
    results = watch(Response(status=302, headers={"Location": "/home"}) if redirected else HOME)
    assert len(results.gaps) == 1 and not results.documents
    assert ("redirects" in results.gaps[0]) == redirected
    assert not watch(prices).documents


def test_a_pricing_page_that_moved_is_followed(watch):
    watch(PAGE)
    (document,) = watch(Response(status=301, headers={"Location": "/en/plans"})).documents
    assert "to $25 a month (was $20)" in document.change.headline


def test_unchanged_bytes_are_not_parsed_again(watch, monkeypatch):
    watch(PAGE)
    monkeypatch.delattr("rivalbrief.sources.pages.look.read_watched_page")
    assert not watch(PAGE, Window(start=WEEK.start, end=date.today())).gaps


def test_a_brief_that_follows_a_look_on_the_same_day_finds_a_change_once(watch):
    today = Window(start=date.today() - timedelta(7), end=date.today())
    watch(PAGE, today)
    watch(DEARER, Window(start=today.start, end=today.end - timedelta(1)))
    assert [document.published for document in watch(DEARER, today).documents] == [date.today()]
