import gzip
import shutil
import subprocess
import sys
from datetime import date

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.archive import records
from rivalbrief.sources.articles import Mentions
from rivalbrief.sources.registry import open_sources
from tests.support.news import NORTHWIND, WEEK, line, save, search, titles, workspace
from tests.support.team import FUNDING, WEEK_2, Team, article


@pytest.fixture
def space(tmp_path):
    return workspace(tmp_path)


def found(space, **options):
    return titles(search(space, "archive", **options)[0])


def calls_to(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **more: calls.append(args) or real(*args, **more))
    return calls


def test_no_files_and_no_key_means_no_source(space):
    save(space, "README.md", "Put news here.")
    with open_sources(space, [NORTHWIND]) as sources:
        assert (sources.news, sources.archive) == ([], None)


def test_it_returns_the_window_and_what_is_undated(space):
    days = {
        "before": "2025-09-14",
        "first": "2025-09-15",
        "last": "2025-09-21",
        "after": "2025-09-22",
        "none": "",
    }
    save(space, "a.jsonl", "".join(line(f"Northwind {name}", day) for name, day in days.items()))
    results, _ = search(space, "archive")
    assert [document.published for document in results.documents] == [WEEK.start, WEEK.end, None]


@pytest.mark.parametrize(
    ("row", "text", "matches"),
    [
        ({"name": "Meta"}, "Metadata is data.", False),
        ({"name": "Meta"}, "META’s new plan", True),
        ({"name": "Acme Labs, Inc."}, "<p>Acme\n<b>Labs</b>™ grew</p>", True),
        ({"name": "Smith & Sons"}, "Smith &amp; Sons grew", True),
        ({"name": "Société Vélo"}, "Societe Velo grew", True),
        ({"name": "北风科技"}, "据悉北风科技完成融资", True),
        ({"name": "Acme"}, "据悉Acme完成融资", True),
        ({"name": "Acme", "aliases": ("Roadrunner",)}, "Roadrunner grew", True),
        ({"name": "Acme", "ticker": "ALL"}, "It is all good", False),
        ({"name": "Acme", "ticker": "ALL"}, "The firm (NYSE: ALL) grew", False),
        ({"name": "Acme", "ticker": "A"}, "A firm grew", False),
        ({"name": "Acme", "domain": "getthings.io"}, "See www.getthings.io today", False),
        ({"name": "Acme"}, "[A story](https://wire.example/acme)", False),
    ],
)
def test_names_match_as_whole_words(space, row, text, matches):
    save(space, "a.jsonl", line("News", text=text))
    assert bool(found(space, competitor=Competitor(**row))) == matches


def test_a_rivals_newsroom_counts_only_where_its_title_names_the_company(space):
    posts = line("We buy Northwind", newsroom="Contoso")
    posts += line("We launch", text="It works with Northwind.", newsroom="Contoso")
    save(space, "a.jsonl", posts)
    assert found(space) == ["We buy Northwind"]
    assert found(space, competitor=Competitor(name="Contoso")) == ["We buy Northwind", "We launch"]


def test_changed_and_removed_files_are_followed(space):
    save(space, "a.jsonl", line("Northwind one"))
    other = save(
        space, "deep/b.jsonl.gz", gzip.compress((line("Northwind two") + line("Northwind one")).encode())
    )
    assert found(space) == ["Northwind one", "Northwind two"]
    save(space, "a.jsonl", line("Northwind three") + line("Northwind four"))
    other.unlink()
    assert found(space) == ["Northwind four", "Northwind three"]


def test_old_articles_cost_nothing_after_their_ingest(space, monkeypatch):
    old = "".join(line(f"Northwind {number}", "2024-01-01") for number in range(50))
    save(space, "a.jsonl", old)
    found(space)
    save(space, "a.jsonl", old + line("Northwind new"))
    read, matched = (
        calls_to(monkeypatch, records, "article_from"),
        calls_to(monkeypatch, Mentions, "names_in"),
    )
    rivals = [NORTHWIND, *(Competitor(name=f"Rival{number}") for number in range(20))]
    with open_sources(space, rivals) as sources:
        assert sum(len(sources.archive.search(rival, "", WEEK).documents) for rival in rivals) == 1
        assert (len(read), len(matched), sources.archive.count) == (1, 1, 51)


def test_a_broken_line_is_named_on_every_run(space):
    save(space, "a.jsonl", '{"title": \n' + line("Northwind one") + line("Northwind two", "soon") + "[1]\n")
    for _ in range(2):
        results, warnings = search(space, "archive")
        assert (titles(results), results.gaps) == (["Northwind one"], [])
        assert [warning.partition(":")[0] for warning in warnings] == [
            f"data/news/a.jsonl, line {n}" for n in (1, 3, 4)
        ]


def test_warnings_are_capped_and_every_file_gets_one(space):
    save(space, "a.jsonl", line("Northwind one") + "broken\n" * 100)
    save(space, "b.jsonl", line("Northwind two") + "broken\n")
    _, warnings = search(space, "archive")
    assert len(warnings) == 21
    assert "b.jsonl" in warnings[1]
    assert "81 more" in warnings[-1]


def test_an_external_run_learns_nothing_of_internal_files(space):
    save(space, "a.jsonl", line("Northwind public"))
    secret = save(space, "Internal/plan.jsonl", line("Northwind secret", "2025-09-20") + "broken\n")
    save(space, "Internal/bid.jsonl", b"\0\1\2\0\0\0")
    (space.news / "link.jsonl").symlink_to(secret)
    results, warnings = search(space, "archive")
    assert {document.title: document.internal for document in results.documents} == {
        "Northwind public": False,
        "Northwind secret": True,
    }
    assert warnings and results.gaps
    with open_sources(space, [NORTHWIND], audience="external") as sources:
        results = sources.archive.search(NORTHWIND, "", WEEK)
        assert (titles(results), results.gaps, sources.warnings) == (["Northwind public"], [], [])
        assert (sources.archive.count, sources.archive.newest(date.max)) == (1, date(2025, 9, 16))


def test_linked_folders_are_read_and_circles_are_not(space, tmp_path_factory):
    drive = tmp_path_factory.mktemp("drive")
    (drive / "a.jsonl").write_text(line("Northwind one"))
    (drive / "again").symlink_to(drive)
    space.news.mkdir(parents=True)
    (space.news / "drive").symlink_to(drive)
    (space.news / "unmounted.jsonl").symlink_to(drive / "missing")
    results, _ = search(space, "archive")
    assert titles(results) == ["Northwind one"]
    assert "unmounted.jsonl links to a place that is gone" in results.gaps[0]


def test_damage_within_an_article_is_noticed(space):
    save(space, "a.jsonl", line("Northwind raises $50M"))
    found(space)
    cache = space.cache / "news.sqlite"
    cache.write_bytes(cache.read_bytes().replace(b"$50M", b"$90M"))
    assert found(space) == ["Northwind raises $50M"]


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_damaged_cache_is_rebuilt(space, share):
    save(space, "a.jsonl", "".join(line(f"Northwind {number}", text="word " * 300) for number in range(200)))
    before = found(space)
    cache = space.cache / "news.sqlite"
    with cache.open("r+b") as file:
        file.seek(int(cache.stat().st_size * share))
        file.write(b"\xff" * 20_000)
    assert found(space) == before


def test_another_process_does_not_disturb_an_open_archive(space):
    save(space, "a.jsonl", line("Northwind one"))
    other = f"from tests.support.news import *; search(Workspace.open({str(space.root)!r}), 'archive')"
    with open_sources(space, [NORTHWIND]) as sources:
        save(space, "a.jsonl", line("Northwind second"))
        subprocess.run([sys.executable, "-c", other], check=True)
        assert titles(sources.archive.search(NORTHWIND, "", WEEK)) == ["Northwind one"]
    assert found(space) == ["Northwind second"]


def test_a_company_off_the_watchlist_can_be_searched(space):
    save(space, "a.jsonl", line("Contoso grows", "2020-01-01"))
    with open_sources(space, [NORTHWIND]) as sources:
        assert sources.archive.mentions(Competitor(name="Contoso"))
        assert not sources.archive.mentions(NORTHWIND)


@pytest.fixture
def drive(space, tmp_path_factory):
    """A shared drive with one article, linked in as the only source and read once."""
    folder = tmp_path_factory.mktemp("drive") / "news"
    folder.mkdir()
    (folder / "a.jsonl").write_text(line("Northwind ships"))
    space.news.mkdir(parents=True)
    (space.news / "shared").symlink_to(folder)
    assert not search(space, "archive")[0].gaps
    return folder


def test_a_linked_folder_that_is_gone_is_a_gap(space, drive):
    drive.rename(drive.with_name("unplugged"))
    assert search(space, "archive")[0].gaps == [
        "data/news/shared links to a place that is gone. Connect that drive, or remove the link."
    ]
    drive.with_name("unplugged").rename(drive)
    assert not search(space, "archive")[0].gaps


def test_an_empty_mount_point_is_a_gap_until_it_is_removed(space, drive):
    (drive / "a.jsonl").unlink()
    save(space, "b.jsonl", line("Northwind hires"))
    for _ in range(2):
        shutil.rmtree(space.cache)
        (gap,) = search(space, "archive")[0].gaps
        assert gap.startswith("data/news/shared held news files, and now holds none")
    (space.news / "shared").unlink()
    assert not search(space, "archive")[0].gaps


def test_a_folder_that_was_moved_is_not_missed(space, drive):
    (space.news / "shared").rename(space.news / "renamed")
    assert not search(space, "archive")[0].gaps


@pytest.mark.parametrize("loss", [lambda news: (news / "news.jsonl").unlink(), shutil.rmtree])
def test_losing_the_only_source_is_a_gap_and_no_bad_input(tmp_path, loss):
    team = Team(tmp_path)
    team.archive(article(FUNDING))
    team.run()
    loss(tmp_path / "data/news")
    result = team.cli("run", "--as-of", WEEK_2)
    assert result.exit_code == 3 and "held news files" in team.read(as_of=WEEK_2)
