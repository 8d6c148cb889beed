"""A changelog's new entries are articles."""

import pytest

from tests.sources.pages import watched_history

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
