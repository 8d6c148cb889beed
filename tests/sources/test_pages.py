from datetime import date, timedelta

import pytest

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.sources.pages.changes import differences
from rivalbrief.sources.pages.describe import describe
from rivalbrief.sources.pages.lines import read_lines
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
    found = differences(read_lines(page), read_lines(edited))
    days = (WEEK.start, WEEK.end)
    return (
        describe("Northwind", "https://nw.example/pricing", found, days, WEEK.end).change if found else None
    )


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
    ],
)
def test_noise_is_no_change(edit):
    assert change(edit) is None


@pytest.mark.parametrize(
    ("edit", "kind", "headline"),
    [
        (("</span>10<", "</span>12<"), "pricing", "changed a listed price for Starter from $10 to $12"),
        ((">20<", ">2025<"), "pricing", "changed a listed price for Pro from $20 to $2025"),
        (
            ("<td>$2<", "<td><s>$2</s> $1.50<"),
            "pricing",
            "changed a listed price for Storage from $2 to $1.50",
        ),
        (
            ("</table>", "<tr><td>Backup</td><td>$2</td></tr></table>"),
            "pricing",
            "lists a new price for Backup: $2",
        ),
        (
            ("<tr><td>Storage</td><td>$2</td></tr>", ""),
            "pricing",
            "no longer lists the price of $2 for Storage",
        ),
        (("5 users", "3 users"), "pricing", "changed “Up to 5 users” to “Up to 3 users” on its site"),
        (("<span> / mo", "<span> / year"), "pricing", "changed “$10 / mo” to “$10 / year” on its site"),
        (
            ("is included", "is not included"),
            "other",
            "changed “Audit log is included” to “Audit log is not included” on its site",
        ),
        (("<li>Single sign-on for all</li>", ""), "other", "removed “Single sign-on for all” from its site"),
    ],
)
def test_a_change_is_worded_by_code(edit, kind, headline):
    found = change(edit)
    assert (found.type, found.headline) == (kind, f"Northwind {headline}")


def test_two_plans_may_swap_prices():
    assert change(("</span>10<", "</span>20<"), ("<div>20<", "<div>10<")).quote == (
        "Starter – Before: “$10 / mo”. After: “$20 / mo”. Pro – Before: “$20 / mo”. After: “$10 / mo”."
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
    assert change(("$20", "$25"), page=page).headline.endswith("for Pro from $20 to $25")


def test_a_price_within_a_sentence_is_quoted_whole():
    found = change(("$20", "$25"), page="<h2>Pro</h2><p>$50</p><p>Students save $20 a year.</p>")
    assert "changed “Students save $20 a year.” to “Students save $25 a year.”" in found.headline


def test_a_plan_that_replaces_another_is_no_change_of_price():
    found = change(("Model 4: $3", "Model 5: $6"), page="<ul><li>Model 4: $3</li></ul>")
    assert found.quote == "Added: “Model 5: $6”. Removed: “Model 4: $3”."


@pytest.fixture
def watch(tmp_path):
    """Runs once, with the site showing a page, and gives the results."""
    shown = [Response(PAGE)]

    def run(page, window=WEEK):
        shown[0] = page if isinstance(page, Response) else Response(page)
        row = Competitor(name="Northwind", pages=(f"{server.url}/pricing",))
        return search(workspace(tmp_path), "pages", row, window)[0]

    with Server(lambda request: shown[0] if request.path == "/pricing" else Response(status=404)) as server:
        yield run


DEARER = PAGE.replace(">20<", ">25<")


def test_a_change_is_kept_so_that_no_run_uses_it_up(watch):
    first = watch(PAGE)
    assert (list(first.documents), list(first.gaps)) == ([], [])
    (document,) = watch(DEARER).documents
    assert document.change.quote == "Pro – Before: “$20 / mo”. After: “$25 / mo”."
    assert document.change.quote in document.text
    assert str(date.today()) in document.text
    assert (document.published, document.owner) == (WEEK.end, "Northwind")
    assert watch(DEARER).documents == [document]
    assert not watch(DEARER, Window(start=WEEK.end + timedelta(1), end=WEEK.end + timedelta(7))).documents


def test_a_look_into_the_past_leaves_the_change_for_the_present(watch):
    now = Window(start=date.today() - timedelta(6), end=date.today())
    watch(PAGE, now)
    watch(DEARER, WEEK)
    assert [each.published for each in watch(DEARER, now).documents] == [date.today()]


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


@pytest.mark.parametrize(("written", "cause"), [('{"format": 3}', "newer"), ("{oops", "damaged")])
def test_a_newer_or_damaged_snapshot_is_left_untouched(watch, tmp_path, written, cause):
    watch(PAGE)
    (path,) = tmp_path.glob(".rivalbrief/pages/*.json")
    path.write_text(written)
    assert cause in watch(DEARER).gaps[0]
    assert path.read_text() == written
