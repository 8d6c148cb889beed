"""`rivalbrief init`: starts a workspace from options, or from answers typed at a terminal."""

import re
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.add import propose
from rivalbrief.cli.console import print_warnings

if TYPE_CHECKING:
    from rivalbrief.workspace.folder import Workspace
    from rivalbrief.workspace.scaffold import Choices

ADDRESS = re.compile(r"https?://[^\s/|]+[^\s|]*", re.IGNORECASE)
SEARCH_QUESTION = "Search GDELT for news of them? It needs no key and is best effort, but is sent their names"


@click.command("init")
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@click.option(
    "-c",
    "--competitor",
    "competitors",
    metavar="ADDRESS|NAME[=FEED]",
    multiple=True,
    help="A company to watch: its site, which is then read as by `add`, or its name. May be repeated.",
)
@click.option("--feed", "feeds", metavar="URL", multiple=True, help="An industry feed. May be repeated.")
@click.option("--company", metavar="NAME", default="", help="Your own company.")
@click.option(
    "--search-news",
    is_flag=True,
    help="Search GDELT, with no key and on a best-effort basis. Runs then send it the competitors' names.",
)
@click.option(
    "--contact", metavar="TEXT", default="", help="Your company and email address, for SEC filings."
)
@click.option("--templates", is_flag=True, help="Copy the brief's templates into the workspace, to edit.")
def init_command(
    folder: Path,
    competitors: tuple[str, ...],
    feeds: tuple[str, ...],
    company: str,
    search_news: bool,
    contact: str,
    templates: bool,
) -> None:
    """Start a workspace of your own. Nothing is overwritten.

    On a terminal, with no competitor given, it asks a few questions.

    \b
    Examples:
      rivalbrief init rivals
      rivalbrief init rivals -c https://acme.example -c https://northwind.example
      rivalbrief init rivals -c Acme -c "Northwind Fleet" --search-news
      rivalbrief init rivals -c Acme=https://acme.example/news.rss
      rivalbrief init rivals --templates
    """
    from rivalbrief.workspace.folder import Workspace
    from rivalbrief.workspace.scaffold import Choices, has_watchlist, scaffold
    from rivalbrief.workspace.settings.loading import SETTINGS_FILE

    folder = folder.expanduser()
    choices = Choices(
        _name(company), {}, [_address(feed) for feed in feeds if feed.strip()], search_news, templates
    )
    choices.contact = _contact(contact)
    for competitor in competitors:
        _add_competitor(choices, competitor)
    if not competitors and not has_watchlist(folder) and _on_terminal():
        _ask(choices, about_settings=not (folder / SETTINGS_FILE).exists())

    written = scaffold(folder, choices)
    for verb, state in (("Wrote", True), ("Kept", False)):
        if names := [name for name in written if written[name] is state]:
            click.echo(f"{verb} {', '.join(dict.fromkeys(name.split('/')[0] for name in names))} in {folder}")
    if b".env" not in (folder / ".gitignore").read_bytes():
        click.echo("Add .env to your .gitignore: it will hold keys.")
    all_read = _add_sites(Workspace.open(folder), choices.sites) if choices.sites else True
    print_warnings(_watchlist_warnings(folder, choices))
    click.echo("\nNext:")
    for number, step in enumerate(_next_steps(Workspace.open(folder), folder), 1):
        click.echo(f"  {number}. " + step.replace("\n", "\n     "))
    sys.exit(0 if all_read else 1)


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _name(text: str) -> str:
    """Return a typed name with its spaces tidied. Raises a usage error if it cannot be printed."""
    name = " ".join(text.split())
    if not name.isprintable():
        raise click.UsageError(f"{name!r} holds a character that cannot be printed. Type it again.")
    return name


def _address(text: str) -> str:
    """Return a typed web address, which may be empty. Raises a usage error if it is no address."""
    address = _name(text)
    if address and not ADDRESS.fullmatch(address):
        raise click.UsageError(
            f"{address!r} is not a web address. Write it like https://acme.example/news.rss"
        )
    return address


def _contact(text: str) -> str:
    """Return the contact for the SEC as the settings accept it, or raise a usage error."""
    from pydantic import ValidationError

    from rivalbrief.workspace.settings.sources import SourceSettings

    try:
        return SourceSettings(contact=text).contact
    except ValidationError:
        raise click.UsageError('Write --contact like "Waypost it@waypost.example".') from None


def _add_sites(workspace: "Workspace", sites: list[str]) -> bool:
    """Read the sites and add their companies to tier 1. Returns whether all were added.

    "monday.com" is also a name, and is added as one if its site cannot be read.
    """
    from rivalbrief.domain.scope import Competitor
    from rivalbrief.pipeline.rivals import could_be_name
    from rivalbrief.workspace.watchlist_edit import append

    proposals, rows = propose(workspace, sites)
    unread = [proposal.address for proposal in proposals if not proposal.competitor]
    names = [Competitor(name=address) for address in unread if could_be_name(address)]
    if rows := [row.model_copy(update={"tier": 1}) for row in (*rows, *names)]:
        path = append(workspace.root, rows, workspace.settings.encodings)
        click.echo(f"Added {', '.join(row.name for row in rows)} to {path.name}.")
    return len(unread) == len(names)


def _add_competitor(choices: "Choices", text: str) -> None:
    """Add one --competitor value to the choices: a site, a name, or NAME=FEED."""
    from rivalbrief.pipeline.rivals import is_site, site_address

    if is_site(text := _name(text)):
        choices.sites.append(site_address(text))
        return
    name, _, feed = text.partition("=")
    if not re.search(r"\w", name) or "://" in name:
        raise click.UsageError(
            f"{text!r} names no company. Write https://acme.example, Acme, or Acme=https://acme.example/news.rss"
        )
    feeds = [_address(feed)] if feed else []
    choices.competitors.setdefault(name.strip(), []).extend(feeds)


def _ask(choices: "Choices", about_settings: bool) -> None:
    """Ask for competitors and, if `about_settings`, for the company and whether to search the news."""
    from rivalbrief.pipeline.rivals import is_site

    while name := _prompt("A competitor's web address or name (Enter when done)", _name):
        if is_site(name):
            choices.sites.append(name)
            continue
        feed = _prompt("  Its news feed's address (Enter for none)", _address)
        feeds = choices.competitors.setdefault(name, [])
        if feed:
            feeds.append(feed)
    if about_settings and not choices.company:
        choices.company = _prompt("Your own company (Enter to skip)", _name)
    if about_settings and (choices.competitors or choices.sites) and not choices.search_news:
        choices.search_news = click.confirm(SEARCH_QUESTION, default=False)


def _prompt(question: str, check: Callable[[str], str]) -> str:
    return str(click.prompt(question, default="", show_default=False, value_proc=check))


def _watchlist_warnings(folder: Path, choices: "Choices") -> list[str]:
    """Return warnings about watchlist rows that are ignored or look wrong.

    A watchlist that cannot be read at all is listed among the next steps.
    """
    from rivalbrief.domain.errors import InputError
    from rivalbrief.workspace.watchlist import load_watchlist

    warnings = [
        f'"{name}" is not watched, because a row that starts with # is a comment. Remove the #.'
        for name in choices.competitors
        if name.startswith("#")
    ]
    with suppress(InputError):
        warnings += load_watchlist(folder).warnings
    return warnings


def _next_steps(workspace: "Workspace", folder: Path) -> list[str]:
    """Return what the user should do next: what the workspace lacks, and then the commands to run."""
    from rivalbrief.domain.errors import InputError

    steps = []
    try:
        competitors = workspace.watchlist().competitors
    except InputError as error:
        competitors = ()
        steps.append(str(error))
    sources = workspace.settings.sources
    shared = sources.feeds or sources.search_feed or sources.tavily.api_key or sources.mcp
    if not shared and not any(workspace.news.iterdir()):
        unserved = [rival.name for rival in competitors if not (rival.feeds or rival.pages or rival.jobs)]
        if unserved or not competitors:
            whom = f" for {', '.join(unserved[:3])}" if unserved else ""
            if len(unserved) > 3:
                whom += " and others"
            steps.append(
                f"Add a source of news{whom}. Any one will do:\n"
                "- its site, read for feeds, prices and jobs: rivalbrief add ADDRESS\n"
                "- a search with no key: remove the # before search_feed in rivalbrief.toml\n"
                "- a newsroom's feed: its address under `feeds` in competitors.csv\n"
                "- web news: TAVILY_API_KEY in .env\n"
                "- articles that you already have: files in data/news/"
            )
    if not all(rival.description for rival in competitors):
        steps.append("Give each competitor a one-line description in competitors.csv, to keep namesakes out.")
    if not workspace.settings.company.pricing_page:
        steps.append("For battlecards with your prices beside theirs, set pricing_page in rivalbrief.toml.")
    where = "" if workspace.root == Path.cwd() else f" -w {shlex.quote(str(folder))}"
    return [
        *steps,
        f"Check the sources:  rivalbrief doctor{where}",
        f"Write a brief:      rivalbrief run{where}",
        f"Every Monday:       rivalbrief schedule{where}",
        "For more: a model and delivery addresses in .env, exports in data/market/, your notes in notes/.",
    ]
