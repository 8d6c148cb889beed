import gzip
import io
import json
import textwrap
import zipfile
from datetime import date

import pytest

from tests.support.news import article_page, item, line, rss, save, search, titles, workspace

URL = "https://wire.example/a"
TITLE = "Northwind buys Café Nord"
TEXT = "Northwind has agreed to buy Café Nord for €5 million, and will keep all of its shops open."
QUOTED = f'"{TEXT}"'
RECORD = {"url": URL, "title": TITLE, "published": "2025-09-16", "text": TEXT}
LINE = json.dumps(RECORD, ensure_ascii=False)
HEAD = f'<link rel="canonical" href="{URL}"><meta property="article:published_time" content="2025-09-16">'


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


SAME_ARTICLE = {
    "bom.jsonl": f"\ufeff{LINE}\r\n\r\n",
    "wide.jsonl": f"{LINE}\n".encode("utf-16"),
    "windows.JSONL": f"{LINE}\n".encode("cp1252"),
    "list.json": json.dumps([RECORD], indent=2),
    "one.json": json.dumps(RECORD, indent=2),
    "reply.json": json.dumps(
        {"articles": [{"Link": URL, "Headline": TITLE, "publishedAt": 1758013200, "body": TEXT}]}
    ),
    "pasted.csv": f"```csv\ntitle;date;url;text\n{TITLE};2025-09-16;{URL};{TEXT}\n```\n",
    "export.csv": f"Clippings;;;\nHeadline;Date;Link;Body\n{TITLE};16.09.2025;{URL};{TEXT}\n",
    "front.md": f"---\ntitle: {TITLE}\ndate: 2025-09-16\nurl: {URL}\n---\n\n# {TITLE}\n\n{TEXT}\n",
    "labels.md": f"# {TITLE}\n\n**Published:** Sept. 16, 2025\n**Source:** [Wire]({URL})\n\n{TEXT}\n",
    "bare.txt": f"{TITLE}\n16 September 2025\n{URL}\n\n{textwrap.fill(TEXT, 30)}",
    "2025-09-16 named.txt": f"{TITLE}\n\n{URL}\n\n{TEXT}",
    "saved.html": article_page(TITLE, TEXT, head=HEAD),
    "saved.html.gz": gzip.compress(article_page(TITLE, TEXT, head=HEAD).encode()),
    "feed.xml": rss("Wire", item(TITLE, URL, f"<p>{TEXT}</p>", "Tue, 16 Sep 2025 23:30:00 -0700")),
    "resaved.rss": rss("Wire", item(TITLE, URL, TEXT)).encode("utf-16"),
    "feed.atom": f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>{TITLE}&#xD83D;</title>'
    f'<link href="{URL}"/>'
    f"<published>2025-09-16T08:00:00Z</published><updated>2025-12-01T08:00:00Z</updated>"
    f"<content>{TEXT}</content></entry></feed>",
    "pack.zip": zipped("news/a.jsonl", LINE),
}


def read(root, name, content):
    space = workspace(root)
    save(space, name, content)
    return search(space, "archive")


@pytest.mark.parametrize("name", SAME_ARTICLE)
def test_every_format_gives_the_same_document(tmp_path, name):
    results, warnings = read(tmp_path, name, SAME_ARTICLE[name])
    assert ["is not UTF-8" in message for message in warnings] == [True] * (name == "windows.JSONL")
    assert not results.gaps
    assert [
        (document.url, document.title, document.published, document.text) for document in results.documents
    ] == [(URL, TITLE, date(2025, 9, 16), TEXT)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", f"# {TITLE}\n\nOn 16 September 2025 the shops close. {TEXT}"),
        ("a.html", article_page(TITLE, TEXT, "The deal closes on 2025-09-16.")),
    ],
)
def test_a_date_in_the_story_is_not_the_date_of_the_story(tmp_path, name, content):
    (document,) = read(tmp_path, name, content)[0].documents
    assert (document.published, document.url) == (None, f"data/news/{name}")


def test_a_wire_dateline_dates_a_text(tmp_path):
    (document,) = read(tmp_path, "a.txt", f"{TITLE}\n\nOSLO, Sept. 16, 2025 /Wire/ -- {TEXT}")[0].documents
    assert document.published == date(2025, 9, 16)


def test_a_files_other_dates_settle_an_ambiguous_one(tmp_path):
    _, warnings = read(tmp_path, "a.jsonl", line("Northwind one") + line("Northwind two", "09/10/2025"))
    assert "line 2" in warnings[0]
    assert "could be 2025-09-10 or 2025-10-09" in warnings[0]
    _, warnings = read(
        tmp_path, "a.jsonl", line("Northwind one", "16/09/2025") + line("Northwind two", "09/10/2025")
    )
    assert warnings == []


@pytest.mark.parametrize(("name", "content"), [("a.jsonl", ""), ("a.csv", "url,title\n"), ("a.json", "[]")])
def test_an_export_that_came_out_empty_is_named(tmp_path, name, content):
    assert read(tmp_path, name, content)[1][0].startswith(f"data/news/{name} holds no articles")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", "not json\nat all\n", "line 1: not valid JSON"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", line("Northwind", rivalbrief=2), "newer than this release"),
        ("a.jsonl.gz", gzip.compress(LINE.encode(), mtime=0)[:-20], "cut short"),
        ("a.json", '{\n "title": "Northwind",\n oops\n}', "line 3"),
        ("a.csv", "name,revenue\nNorthwind,5\n", "no column is called title"),
        ("a.xml", "<html><body>Log in</body></html>", "a web page, not an RSS"),
        ("a.xml", rss("Wire", item("Contoso", URL))[:-20], "cut short"),
        ("a.html", "<div>" * 5000 + TEXT, "nest deeper"),
        ("a.html", "<html><body><div id=app></div></body></html>", "no article text"),
        ("a.xml", f'<!DOCTYPE rss [<!ENTITY a "{"x" * 99}">]><rss>&a;</rss>', "XML entities"),
        ("a.txt", b"%PDF-1.7", "a PDF"),
        ("a.zip", zipped("internal/a.jsonl", LINE), "Unpack it"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_a_gap(tmp_path, name, content, cause):
    results, _ = read(tmp_path, name, content)
    assert not results.documents
    assert results.gaps[0].startswith(f"data/news/{name}")
    assert cause in results.gaps[0]


def test_an_unknown_format_is_named_and_litter_is_not(tmp_path):
    space = workspace(tmp_path)
    for name in ("deck.pdf", ".DS_Store", "logo.png", "saved_files/frame.html"):
        save(space, name, b"\0\1")
    save(space, "saved.html", SAME_ARTICLE["saved.html"])
    results, warnings = search(space, "archive")
    assert (titles(results), results.gaps) == ([TITLE], [])
    assert [warning.split()[0] for warning in warnings] == ["data/news/deck.pdf"]


def test_half_an_emoji_and_a_script_title_survive(tmp_path):
    (document,) = read(tmp_path, "a.jsonl", line("Northwind <script>", text="Cut \ud83d"))[0].documents
    assert (document.title, document.text) == ("Northwind <script>", "Cut ?")


@pytest.mark.parametrize(
    ("headings", "cells", "warning"),
    [
        ("Article Content", QUOTED, ""),
        ("Hit Sentence,Keywords", f'{QUOTED},"a, b, c, d, e, f, g, h, i"', ""),
        ("Summary,Full Story", f"Short.,{QUOTED}", ""),
        ("Copy,Analyst notes", f"{QUOTED},We think that this is {'very ' * 40}dull.", '"Copy" was read as'),
    ],
)
def test_the_text_is_found_under_an_unknown_heading(tmp_path, headings, cells, warning):
    results, warnings = read(tmp_path, "a.csv", f"Headline,Date,{headings}\n{TITLE},2025-09-16,{cells}\n")
    assert results.documents[0].text == TEXT
    assert [warning in message for message in warnings] == [True] * bool(warning)


def test_the_teams_remarks_are_never_taken_for_the_article(tmp_path):
    results, (warning,) = read(tmp_path, "a.csv", f"Headline,Date,Our notes\n{TITLE},2025-09-16,{QUOTED}\n")
    assert results.documents[0].text == "" and '"Our notes" was not read' in warning


def test_a_tracking_link_is_unwrapped(tmp_path):
    results, _ = read(tmp_path, "a.jsonl", line(TITLE, url=f"https://alerts.example/url?url={URL}"))
    assert results.documents[0].url == URL


@pytest.mark.parametrize(
    "times",
    [
        'Updated <time datetime="2025-09-16">then</time>, published <time datetime="2023-05-02">once</time>',
        '<time class="updated" datetime="2025-09-16"></time><time datetime="2023-05-02"></time>',
        '<span class="comment-meta"><time datetime="2025-09-16">then</time></span>',
    ],
)
def test_an_update_or_a_comment_does_not_date_a_page(tmp_path, times):
    results, _ = read(tmp_path, "a.html", article_page(TITLE, times, TEXT))
    assert not any(document.published for document in results.documents)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "title,published\nNorthwind buys Żabka Łódź,2025-09-16\n"),
        ("a.jsonl", '{"title": "Northwind buys Żabka Łódź", "published": "2025-09-16"}\n'),
        ("a.md", "# Northwind buys Żabka Łódź\n2025-09-16\n"),
    ],
)
def test_a_guessed_encoding_is_told_on_every_run_until_it_is_named(tmp_path, name, text):
    save(space := workspace(tmp_path), name, text.encode("cp1250"))
    for _ in range(2):
        (warning,) = search(space, "archive")[1]
        assert warning.startswith(f"data/news/{name} is not UTF-8")
    results, warnings = search(workspace(tmp_path, '[encodings]\n"data/news/*" = "cp1250"'), "archive")
    assert (titles(results), warnings) == (["Northwind buys Żabka Łódź"], [])
