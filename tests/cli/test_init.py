import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.report.templates import Templates
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.loading import VARIABLES
from rivalbrief.workspace.settings.schema import Settings
from rivalbrief.workspace.watchlist import load_watchlist
from tests.support.servers import Response, Server
from tests.support.sites import CONTACT, Site, web_page


def init(root, *options, answers=None):
    return CliRunner().invoke(main, ["init", str(root), *options], input=answers)


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_bare_workspace_has_the_defaults_and_says_what_it_lacks(tmp_path):
    result = init(root := tmp_path / "new" / "rivals")
    assert result.exit_code == 0
    assert Workspace.open(root).settings == Settings()
    assert "names no competitor" in result.stdout and "Add a source of news" in result.stdout
    assert ".env" in (root / ".gitignore").read_text().split()
    assert (root / ".env").stat().st_mode & 0o077 == 0
    assert set(re.findall(r"^#(\w+)=", (root / ".env").read_text(), re.MULTILINE)) <= set(VARIABLES)


def test_each_commented_setting_is_valid_alone_and_with_all_others(tmp_path):
    init(tmp_path)
    path = tmp_path / "rivalbrief.toml"
    text, subscription = path.read_text().split("#[[subscriptions]]")
    path.write_text(f"{text}[[subscriptions]]" + re.sub(r"(?m)^#(?=\w)", "", subscription))
    assert [found.name for found in Workspace.open(tmp_path).settings.subscriptions] == ["sales"]

    lines = re.findall(r"^#(\w+ = .*)", text, re.MULTILINE)
    assert len(lines) > 10
    for chosen in [*([line] for line in lines), lines]:
        path.write_text("\n".join(row[1:] if row[1:] in chosen else row for row in text.splitlines()))
        assert len(Workspace.open(tmp_path).origins) == len(chosen) + 1


def test_names_and_feeds_come_back_as_they_were_given(tmp_path):
    names = ['Acme "the" Best, Inc.', "Müller & Söhne", "+Plus", "北风"]
    feed, company = "https://acme.example/rss?a=1&b=2", 'Our "own" \\1 {{ firm }}'
    options = [word for name in [*names, f"Kite={feed}"] for word in ("-c", name)]
    assert init(tmp_path, *options, "--feed", feed, "--company", company).exit_code == 0
    watchlist, settings = load_watchlist(tmp_path), Workspace.open(tmp_path).settings
    assert [rival.name for rival in watchlist.competitors] == [*names, "Kite"]
    assert (watchlist.competitors[-1].feeds, watchlist.warnings) == ((feed,), ())
    assert (settings.company.name, settings.sources.feeds, settings.model.name) == (company, (feed,), "")
    assert "\n+Plus" not in watchlist.path.read_text()


def test_the_keyless_search_is_off_unless_asked_for(tmp_path):
    off, on = init(tmp_path / "off", "-c", "Acme"), init(tmp_path / "on", "-c", "Acme", "--search-news")
    assert not Workspace.open(tmp_path / "off").settings.sources.search_feed
    assert (
        "gdeltproject.org/api/v2/doc/doc?query={query}"
        in Workspace.open(tmp_path / "on").settings.sources.search_feed
    )
    assert "Add a source of news for Acme" in off.stdout and "Add a source" not in on.stdout


def test_on_a_terminal_it_asks(tmp_path, monkeypatch):
    monkeypatch.setattr("rivalbrief.cli.init._on_terminal", lambda: True)
    result = init(tmp_path, answers="Acme\nnonsense\nhttps://acme.example/rss\nKite\n\n\nWaypost\n\n")
    assert "not a web address" in result.output
    feeds = {rival.name: rival.feeds for rival in load_watchlist(tmp_path).competitors}
    assert feeds == {"Acme": ("https://acme.example/rss",), "Kite": ()}
    settings = Workspace.open(tmp_path).settings
    assert (settings.company.name, settings.sources.search_feed) == ("Waypost", "")


def test_nothing_is_overwritten_or_shadowed(tmp_path):
    (tmp_path / "templates").mkdir()
    for name in ("rivalbrief.toml", ".env", ".gitignore", "competitors.txt", "templates/brief.html.j2"):
        (tmp_path / name).write_text("Acme\n" if name == "competitors.txt" else "# ours\n")
    before = snapshot(tmp_path)
    result = init(tmp_path, "--templates")
    assert result.exit_code == 0 and "Add .env to your .gitignore" in result.stdout
    assert before.items() <= snapshot(tmp_path).items()
    assert not (tmp_path / "competitors.csv").exists()


@pytest.mark.parametrize("options", [["-c", "Kite"], ["--search-news"]])
def test_a_choice_that_would_need_overwriting_is_refused(tmp_path, options):
    init(tmp_path, "-c", "Acme")
    before, result = snapshot(tmp_path), init(tmp_path, *options)
    assert result.exit_code == 2 and "never overwritten" in result.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "options",
    [["-c", " "], ["-c", "ftp://a.example"], ["--contact", "Waypost"], ["--feed", "acme"], ["-c", "A\x7f"]],
)
def test_bad_choices_write_nothing(tmp_path, options):
    assert init(tmp_path, *options).exit_code == 2
    assert not any(tmp_path.iterdir())


def test_copied_templates_pass_the_check(tmp_path):
    init(tmp_path, "--templates")
    assert (tmp_path / "templates/brief.html.j2").is_file()
    Templates(Workspace.open(tmp_path)).check()


def test_a_name_and_a_feed_lead_to_a_first_brief(tmp_path):
    feed = f"""<rss version="2.0"><channel><title>Acme</title><item>
        <title>Acme raises $50 million</title>
        <pubDate>{format_datetime(datetime.now(UTC) - timedelta(days=3))}</pubDate>
        <description>Acme has raised $50 million in a Series B round led by Harrowgate.</description>
        </item></channel></rss>"""
    with Server(lambda request: Response(feed) if request.path == "/rss" else Response(status=404)) as site:
        init(tmp_path, "-c", f"Acme={site.url}/rss")
        result = CliRunner().invoke(main, ["run", "-w", str(tmp_path)])
    assert result.exit_code == 0, result.output
    assert "$50 million" in result.stdout


def test_names_that_will_not_be_watched_as_typed_are_pointed_out(tmp_path):
    result = init(tmp_path, "-c", "Acme,Globex", "-c", "Total", "-c", "#Paid")
    assert result.exit_code == 0
    for part in (
        '"Acme,Globex" is read as one name',
        '"Total" looks like a footer',
        '"#Paid" is not watched',
    ):
        assert part in result.stderr


def test_a_competitor_given_as_an_address_is_read_from_its_site(tmp_path):
    (tmp_path / "rivalbrief.toml").write_text("sources.seconds_between_requests = 0")
    home = web_page("Orvane", "<p>Code review for teams.</p><a href='/pricing'>Pricing</a>")
    with Site({"/": home, "/pricing": web_page("Pricing", "$20")}) as site:
        result = init(tmp_path, "-c", site.url, "-c", "Kite", "-c", f"{site.url}/gone")
    assert result.exit_code == 1 and "HTTP 404" in result.stderr
    kite, orvane = load_watchlist(tmp_path).competitors
    assert (kite.name, orvane.name, orvane.tier, orvane.pages) == (
        "Kite",
        "Orvane",
        1,
        (f"{site.url}/pricing",),
    )


def test_the_contact_is_kept_for_the_sec(tmp_path):
    init(tmp_path, "--contact", CONTACT)
    assert Workspace.open(tmp_path).settings.sources.contact == CONTACT
