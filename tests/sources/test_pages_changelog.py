"""A changelog's new entries are articles."""

import pytest

from rivalbrief.sources.pages.page import NeedsScripts, check_page, read_watched_page
from tests.sources.pages import watched_history
from tests.support.servers import Response, Server
from tests.support.team import Team

URL = "https://nw.example/changelog"
OLD = [
    ("February 9, 2026", "Faster indexing", "It takes half the time."),
    ("January 5, 2026", "Dark mode", "At last."),
]
NEW = [
    ("March 13, 2026", "Background agents", "They run while you sleep."),
    ("March 11, 2026", "SSO for all", "Free."),
]


def page(layout, entries):
    return f"<main><h1>Changelog</h1>{''.join(layout.format(*entry) for entry in entries)}</main>"


def articles(history):
    return [(str(change.published), change.title, change.text) for change in history.changes]


@pytest.mark.parametrize(
    "layout",
    [
        "<h2>{0}</h2><h3>{1}</h3><p>{2}</p>",
        "<h2>{1}</h2><p>{0}</p><p>{2}</p>",
        "<article><time>{0}</time><h2>{1}</h2><p>{2}</p></article>",
        "<ul><li><div><h3>{1}</h3><p>{2}</p></div><span>{0}</span></li></ul>",
        "<section><div><time>{0}</time><span>New</span></div><div><h2>{1}</h2><p>{2}</p></div></section>",
        "<section><div><span>Feature</span><span>{0}</span></div><h2>{1}</h2><p>{2}</p></section>",
        "<h2>{1}</h2><p>{2}</p><p>Posted on {0}</p>",
        "<section><header><h2>{1}</h2><small>{0} by Ann</small></header><p>{2}</p></section>",
        "<div><aside><p>{0}</p></aside><div><h3>{1}</h3><p>{2}</p></div></div>",
        "<a href='/x'><div><h4>{1}</h4><div>{2}</div></div><div><span>{0}</span></div></a>",
        "<h1>{1}</h1><p>{0}</p><p>{2}</p>",
        "<h2>Week of {0}</h2><h3>{1}</h3><p>{2}</p>",
        "<div><div>{0}</div><div><h2>{1}</h2></div><p>{2}</p></div>",
    ],
)
def test_each_new_entry_is_an_article_with_its_own_date_and_address(layout):
    history = watched_history(
        page(layout, OLD), page(layout, NEW + OLD), page(layout, NEW + OLD[:1]), url=URL
    )
    assert articles(history)[2:] == [
        ("2026-03-13", "Background agents", "They run while you sleep."),
        ("2026-03-11", "SSO for all", "Free."),
    ]
    assert len({change.url for change in history.changes}) == 4
    assert all(change.owner == "Northwind" and not change.change for change in history.changes)


def test_one_date_may_stand_above_several_entries():
    html = "<h1>Changelog</h1><h2>3. März 2026</h2><h3>Agents</h3><p>One.</p><h3>Exports</h3><p>Two.</p>"
    assert articles(watched_history(html, url=URL)) == [
        ("2026-03-03", "Agents", "One."),
        ("2026-03-03", "Exports", "Two."),
    ]


def test_a_version_keeps_its_parts_together():
    html = "<h2>[2.1.0] - 2026-03-03</h2><h3>Added</h3><p>Agents.</p><h3>Fixed</h3><p>A typo.</p>"
    assert articles(watched_history(html, url=URL)) == [
        ("2026-03-03", "[2.1.0] - 2026-03-03", "Added\n\nAgents.\n\nFixed\n\nA typo.")
    ]


def test_an_undated_entry_is_news_only_once_the_page_was_seen_without_it():
    layout = "<h2>{1}</h2><p>{2}</p>"
    history = watched_history(
        page(layout, OLD), page(layout, NEW[:1] + OLD).replace("At last", "Finally"), url=URL
    )
    assert articles(history) == [("2026-03-15", "Background agents", "They run while you sleep.")]


def test_a_page_with_a_few_latest_posts_is_no_changelog():
    posts = "".join(f"<li><p>March {day}, 2026</p><p>Post {day}</p></li>" for day in (1, 2, 3))
    html = "".join(f"<p>We serve {number} ports.</p>" for number in range(20, 30)) + f"<ul>{posts}</ul>"
    (found,) = watched_history(html, html.replace("29", "40"), url="https://nw.example/").changes
    assert "We serve 40 ports" in found.change.headline


def test_an_entry_with_a_title_counts_among_those_with_a_version():
    old = "<h1>Changelog</h1>{}<h2>v2.3.1</h2><p>A typo.</p><h2>Dark mode</h2><p>At last.</p>"
    history = watched_history(old.format(""), old.format("<h2>Agents</h2><p>They run.</p>"), url=URL)
    assert articles(history) == [("2026-03-15", "Agents", "They run.")]


@pytest.mark.parametrize(
    ("html", "entries"),
    [
        (  # a version beside a bare date
            "<section><header><b>2.7.3</b><h2>Jan 24, 2026</h2></header><p>Fixed a crash.</p></section>"
            "<section><header><b>2.7.2</b><h2>Jan 2, 2026</h2></header><p>Added logs.</p></section>",
            [("2026-01-24", "2.7.3"), ("2026-01-02", "2.7.2")],
        ),
        (  # months, after a table of contents
            "<ul><li>March 2026<li>February 2026<li>January 2026</ul>"
            "<h2>March 2026</h2><h3>Agents</h3><p>One.</p><h3>Exports</h3><p>Two.</p>"
            "<h2>January 2026</h2><h3>Logs</h3><p>Three.</p>",
            [("2026-03-01", "Agents"), ("2026-03-01", "Exports"), ("2026-01-01", "Logs")],
        ),
        (  # days with no year, under their month
            "<h2>January 2025</h2><h3>Jan 9</h3><p>Agents run.</p><h3>Jan 2</h3><p>Exports work.</p>"
            "<h2>December 2024</h2><h3>Dec 5</h3><p>Logs stay.</p>",
            [("2025-01-09", "Agents run."), ("2025-01-02", "Exports work."), ("2024-12-05", "Logs stay.")],
        ),
        (  # a list with one line for each
            "<ul><li>2026-03-03: Agents run at night<li>2026-02-01: Exports are faster</ul>",
            [
                ("2026-03-03", "2026-03-03: Agents run at night"),
                ("2026-02-01", "2026-02-01: Exports are faster"),
            ],
        ),
        (  # a date within an entry is not its own
            "<h2>v3.1 (2 March 2026)</h2><ul><li>The old API ends on 1 June 2026</ul>"
            "<h2>v3.0 (1 February 2026)</h2><ul><li>A new API</ul>",
            [("2026-03-02", "v3.1 (2 March 2026)"), ("2026-02-01", "v3.0 (1 February 2026)")],
        ),
        (  # versions, of which one has no date yet
            "<h2>4.2.0</h2><p>Soon.</p><h2>4.1.0</h2><p>Released: 13/02/2026</p><p>Logs.</p>"
            "<h2>4.0.0</h2><p>Released: 05/01/2026</p><p>Agents.</p>",
            [("2026-02-13", "4.1.0"), ("2026-01-05", "4.0.0")],
        ),
        (  # dates that only the markup spells out
            '<div><h2>Agents</h2><time datetime="2026-03-02T09:00:00Z">6 days ago</time><p>One.</p></div>'
            '<div><h2>Logs</h2><time datetime="2026-02-02">a month ago</time><p>Two.</p></div>',
            [("2026-03-02", "Agents"), ("2026-02-02", "Logs")],
        ),
        (  # a weekday and a range of days
            "<h2>Monday, March 2, 2026</h2><h3>Agents</h3><p>One.</p><h2>Feb 3–9, 2025</h2><p>Logs stay.</p>",
            [("2026-03-02", "Agents"), ("2025-02-03", "Feb 3–9, 2025")],
        ),
        (  # a version and date in bold, above the usual parts
            "<p><b>2.1 – 3 March 2026</b></p><h4>Added</h4><p>Agents.</p>"
            "<p><b>2.0 – 1 Feb 2026</b></p><h4>Fixed</h4><p>Logs.</p>",
            [("2026-03-03", "2.1 – 3 March 2026"), ("2026-02-01", "2.0 – 1 Feb 2026")],
        ),
        (  # the date of the page itself
            "<p>Last updated: March 6, 2026</p><h2>Agents</h2><p>March 3, 2026</p><p>One.</p>"
            "<h2>Logs</h2><p>February 1, 2026</p><p>Two.</p>",
            [("2026-03-03", "Agents"), ("2026-02-01", "Logs")],
        ),
        (  # a label above each title, and no headings
            "".join(
                f"<div><p>Product</p><p>March {day}, 2026</p><p>Part {day}</p></div>" for day in (3, 2, 1)
            ),
            [("2026-03-03", "Part 3"), ("2026-03-02", "Part 2"), ("2026-03-01", "Part 1")],
        ),
        (  # a table
            "<table><tr><th>Date<th>Version<th>Change<tr><td>2026-03-03<td>2.1<td>Agents"
            "<tr><td>2026-02-01<td>2.0<td>Logs</table>",
            [("2026-03-03", "2.1"), ("2026-02-01", "2.0")],
        ),
        (  # a post with sections of its own
            '<div><p>June 3, 2025</p><h2 class="t">Speed</h2><h2>How</h2><p>So.</p></div>'
            '<div><p>May 3, 2025</p><h2 class="t">Logs</h2><p>Two.</p></div>',
            [("2025-06-03", "Speed"), ("2025-05-03", "Logs")],
        ),
    ],
)
def test_an_entry_takes_its_own_date_in_each_common_shape(html, entries):
    history = watched_history(f"<h1>Changelog</h1><div>{html}</div>", url=URL)
    assert [(day, title) for day, title, _ in articles(history)] == entries


def test_an_entry_that_joins_its_month_is_dated_when_it_appeared():
    month = "<h1>Changelog</h1><h2>March 2026</h2>{}<h3>Logs</h3><p>Two.</p>"
    history = watched_history(month.format(""), month.format("<h3>Agents</h3><p>One.</p>"), url=URL)
    assert articles(history) == [("2026-03-01", "Logs", "Two."), ("2026-03-15", "Agents", "One.")]


def test_entries_that_an_earlier_reader_saw_are_not_news_again():
    html = page("<h2>{1}</h2><p>{2}</p>", OLD)
    earlier = watched_history(html, url=URL).model_copy(update={"reader": "", "entries": ("other keys",)})
    assert not watched_history(html, url=URL, history=earlier).changes


def test_a_changelog_with_no_entries_is_a_gap():
    empty = read_watched_page("<h1>Release notes</h1><p>All that is new.</p><div id=notes></div>", URL)
    with pytest.raises(NeedsScripts, match="no changelog entries"):
        check_page(empty, URL, None, "snapshot")


def test_an_item_that_joins_a_months_list_is_an_entry():
    month = "<h1>Changelog</h1><h2>March 2026</h2><ul><li>Logs stay</li>{}</ul>"
    history = watched_history(month.format(""), month.format("<li>Agents run</li>"), url=URL)
    assert articles(history) == [("2026-03-01", "Logs stay", ""), ("2026-03-15", "Agents run", "")]


def test_a_routine_entry_reaches_the_brief_as_a_minor_move(tmp_path):
    team = Team(tmp_path)
    team.set(sources__seconds_between_requests=0)
    fix = ("March 4, 2026", "Small fixes", "We fixed a crash that happened when a list was sorted twice.")
    html = page("<h2>{0}</h2><h3>{1}</h3><p>{2}</p>", [fix, *OLD])
    with Server(lambda ask: Response(html) if ask.path == "/changelog" else Response(status=404)) as site:
        team.write("competitors.csv", f"name,pages\nNorthwind,{site.url}/changelog\n")
        (event,) = team.run().events
    assert (str(event.date), event.type) == ("2026-03-04", "other")


@pytest.mark.parametrize("dateline", ["<div>{}</div><div>2024</div>", "<div>2024</div><div>{}</div>"])
def test_a_year_on_a_line_of_its_own_dates_the_day_beside_it(dateline):
    entries = [("Mar 5", "Agents", "They run."), ("Feb 9", "Dark mode", "At last.")]
    html = page(f"<article>{dateline}<h2>{{}}</h2><p>{{}}</p></article>", entries)
    assert articles(watched_history(html, url=URL)) == [
        ("2024-03-05", "Agents", "They run."),
        ("2024-02-09", "Dark mode", "At last."),
    ]


def test_a_retitled_entry_is_not_new_but_another_with_the_same_text_is():
    layout = "<article><time>{}</time><h2>{}</h2><p>{}</p></article>"
    first = page(layout, OLD)
    assert len(watched_history(first, first.replace("Faster", "Quicker"), url=URL).changes) == 2
    second = page(layout, [(OLD[0][0], "Faster search", OLD[0][2]), *OLD])
    assert len(watched_history(first, second, url=URL).changes) == 3
