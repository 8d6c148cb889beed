"""Reads a company's site and proposes its row for the watchlist. Only what could be read is proposed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple, TypeVar
from urllib.parse import urljoin

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.addresses import citable, origin_of, site_of
from rivalbrief.net.fetch import Fetched, Fetcher
from rivalbrief.net.retry import Once
from rivalbrief.sources.discovery.page import SitePage
from rivalbrief.sources.feeds.apis import GitHub, repository_at
from rivalbrief.sources.feeds.reader import read_feed
from rivalbrief.sources.feeds.sitemap import is_sitemap, news_pages
from rivalbrief.sources.jobs import fetch_postings
from rivalbrief.sources.jobs.boards import PROVIDER_NAMES, board_in
from rivalbrief.sources.pages.page import read_watched_page, wall_in
from rivalbrief.sources.sec.client import Edgar
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.names import name_key, words
from rivalbrief.workspace.folder import Workspace

T = TypeVar("T")

USUAL_FEEDS = ("feed", "rss.xml", "atom.xml", "index.xml", "feed.xml")
BOARD_API = re.compile(
    r"""[^\s"'<>=(]*(?:/boards/[\w-]+/jobs|/postings/[\w-]+|/job-board/[\w.-]+|\.json)[^\s"'<>)]*"""
)
GITHUB_ACCOUNT = re.compile(r"https?://(?:www\.)?github\.com/([\w-]+)", re.IGNORECASE)
MOST_TRIED = 3  # links of one kind
FEWEST_LINKS = 3  # a page with this many links is the real site, even under a cookie or login notice
MOST_NEWS_FEEDS = 3
SITES_AT_ONCE = 8


class Proposal(NamedTuple):
    """The watchlist row that is proposed for one site, with notes for the user."""

    address: str
    competitor: Competitor | None
    """None if the site could not be read."""
    found: dict[str, list[str]]
    """The row's addresses, by what they are for."""
    notes: list[str]
    """What is missing or doubtful, and why."""


def discover(workspace: Workspace, addresses: Sequence[str], *, public_only: bool = False) -> list[Proposal]:
    """Read each company's site and return a proposed watchlist row for it, in the order given.

    With `public_only` the addresses are trusted no more than links, so a private one is refused.
    """
    with ExitStack() as stack:
        fetcher = stack.enter_context(closing(Fetcher(workspace, () if public_only else addresses)))
        github = stack.enter_context(closing(GitHub(workspace)))
        edgar = stack.enter_context(closing(Edgar(workspace))) if workspace.settings.sources.contact else None

        def propose(address: str) -> Proposal:
            try:
                return _Survey(address, fetcher, github, edgar).proposal()
            except ServiceError as error:
                return Proposal(address, None, {}, [f"{error}. Check the address, or add its row by hand"])
            except ValueError as error:
                return Proposal(
                    address, None, {}, [f"{site_of(address)}: {error}. Give the company's home page"]
                )

        with ThreadPoolExecutor(SITES_AT_ONCE) as pool:
            return list(pool.map(propose, addresses))


class _Survey:
    """A search of one company's site for its name, feeds, pages, job board and ticker.

    Creating it fetches the home page, and raises ServiceError or ValueError if that cannot be read.
    """

    def __init__(self, address: str, fetcher: Fetcher, github: GitHub, edgar: Edgar | None) -> None:
        if board_in(address) or GITHUB_ACCOUNT.match(address):
            raise ValueError("it is another company's site")
        self._address, self._fetcher, self._github, self._edgar = address, fetcher, github, edgar
        self._home = SitePage(fetcher.get(address, conditional=False))
        self._home_as_watched = read_watched_page(self._home.html, self._home.url)
        if wall := self._wall():
            raise ServiceError(f"{site_of(address)}: it shows {wall} in place of the page", "rejected")
        hosts = (host_of(url) for url in (self._home.url, self._home.canonical))
        self._domain = next((host for host in hosts if re.search(r"\.[^\W\d][\w-]+$", host)), "")
        self._name = self._home.name(self._domain)
        if not self._name:
            raise ValueError("it does not say whose site it is")
        self._pages: Once[SitePage | None] = Once()
        self._feeds_seen: set[str] = set()
        self._notes: list[str] = []

    def proposal(self) -> Proposal:
        """Follow the site's links and build its watchlist row."""
        changelog = self._first_page("changelog")
        pricing = self._first_page("pricing") or self._page(urljoin(self._home.url, "pricing"), guessed=True)
        home_prices = [offer for offer in self._home_as_watched.offers if offer.amount and offer.period]
        if not pricing and len(home_prices) > 1:
            pricing = self._home
        news = self._news()
        changelog_feed = self._readable_feeds(changelog.feeds[:1]) if changelog else []
        found = {
            "news": news,
            "changelog": changelog_feed or ([changelog.url] if changelog else []),
            "status": self._status(),
            "releases": self._releases(),
            "pricing": [pricing.url] if pricing else [],
            "jobs": self._jobs(),
        }
        if not news:
            self._notes.append("No feed, and no news pages in a sitemap.")
        pages = list(found["pricing"])
        if not changelog_feed:
            pages += found["changelog"]
        competitor = Competitor(
            name=self._name,
            domain=self._domain,
            description=self._home.description,
            feeds=(*news, *changelog_feed, *found["status"], *found["releases"]),
            pages=tuple(dict.fromkeys(pages)),
            jobs="".join(found["jobs"]),
        )
        found = {part: addresses for part, addresses in found.items() if addresses}
        return Proposal(
            self._address, competitor.model_copy(update=self._ticker_and_cik()), found, self._notes
        )

    def _wall(self) -> str:
        """Return what is shown in place of the home page, such as "a sign-in page", or "".

        A sign-in page has links of its own, and may bear the name of whoever runs the sign-in.
        """
        if self._home.is_login:
            return "a sign-in page"
        if len(self._home.links) >= FEWEST_LINKS:
            return ""
        return wall_in(self._home_as_watched.lines, self._home_as_watched.title)

    def _news(self) -> list[str]:
        """Return the site's news feeds: those advertised, else one at a usual address, else a sitemap."""
        sections = list(self._own_pages("news"))
        feeds = self._readable_feeds(
            feed for page in (self._home, *sections) for feed in page.feeds[:MOST_TRIED]
        )
        bases = [*(f"{page.url.rstrip('/')}/" for page in sections[:1]), self._home.url]
        guesses = dict.fromkeys(urljoin(base, name) for base in bases for name in USUAL_FEEDS)
        return feeds[:MOST_NEWS_FEEDS] or self._readable_feeds(guesses, guessed=True) or self._sitemap()

    def _sitemap(self) -> list[str]:
        """Return the first sitemap that lists news pages, as a list of at most one."""
        listed = self._try(self._fetcher.sitemaps, self._home.url) or []
        for url in dict.fromkeys([*listed[:MOST_TRIED], urljoin(self._home.url, "sitemap.xml")]):
            if self._try(self._lists_news, url, guessed=url not in listed):
                return [url]
        return []

    def _lists_news(self, url: str) -> bool:
        body = self._get(url).body
        return is_sitemap(body) and bool(news_pages(body, self._fetcher, citable(url)))

    def _status(self) -> list[str]:
        """Return the feed of the site's status page, as a list of at most one."""
        links = self._home.links_to("status")
        page = self._page(links[0]) if links else None
        if not page:
            return []
        usual = (urljoin(page.url, "history.atom"), f"{page.url.rstrip('/')}/history.atom")
        return self._readable_feeds([*page.feeds[:MOST_TRIED], *dict.fromkeys(usual)], guessed=True)

    def _releases(self) -> list[str]:
        """Return the GitHub releases address of the company's repository, as a list of at most one.

        Only an account named after the company counts, since sites link to others' projects too.
        """
        own_names = {"".join(words(name)) for name in (self._name, self._domain.partition(".")[0])} - {""}
        for url in self._home.links:
            account = GITHUB_ACCOUNT.match(url)
            if account and any(name in "".join(words(account[1])) for name in own_names):
                return self._try(partial(self._repository, account[1]), url) or []
        return []

    def _repository(self, account: str, url: str) -> list[str]:
        """Return the releases address of the linked or most starred repository, if it has releases."""
        repository = repository_at(url) or self._github.most_starred(account)
        has_releases = repository and self._github.releases(repository, f"github.com/{repository}").items
        return [f"https://github.com/{repository}/releases"] if has_releases else []

    def _jobs(self) -> list[str]:
        """Return the first job board that can be read, as a list of at most one."""
        careers = self._home.links_to("jobs")[:MOST_TRIED]
        read = partial(fetch_postings, self._fetcher, sample=True)
        for url in dict.fromkeys(self._boards(careers)):
            if self._try(read, url, guessed=not board_in(url)) is not None:
                return [url]
        if careers:
            self._notes.append(f"Its careers page leads to no job board of {PROVIDER_NAMES}.")
        return []

    def _boards(self, careers: Sequence[str]) -> Iterator[str]:
        """Yield addresses that may be the job board: a provider's, or one of that shape on another host."""
        if board := board_in(self._home.html):
            yield board.page
        for url in careers:
            if board_in(url) or not (page := self._page(url, guessed=True)):
                yield url
            elif board := board_in(page.html):
                yield board.page
            else:
                named = (
                    urljoin(page.url, address)
                    for address in BOARD_API.findall(page.html)
                    if re.search("job|post", address)
                )
                yield from [*named, *page.links_to("jobs")][:MOST_TRIED]

    def _ticker_and_cik(self) -> dict[str, str]:
        """Find the company's ticker and SEC number on its own pages, or else at the SEC by its name."""
        pages = [self._home, *self._own_pages("investors"), *self._own_pages("news")]
        ticker = next(filter(None, (page.ticker(self._name) for page in pages)), "")
        cik = next(filter(None, (page.cik for page in pages)), "")
        if not self._edgar and (ticker or cik):
            self._notes.append("For its filings and revenue from the SEC, set sources.contact.")
        if (edgar := self._edgar) and not (ticker or cik):
            filers = self._try(lambda _: edgar.filers(), edgar.address) or []
            namesakes = [filer for filer in filers if name_key(filer.name) == name_key(self._name)]
            if len({filer.cik for filer in namesakes}) == 1:
                ticker, cik = namesakes[0].ticker, str(namesakes[0].cik)
                self._notes.append(
                    f"It is taken for {namesakes[0].name} at the SEC by its name alone. Check that."
                )
        return {"ticker": ticker, "cik": cik}

    def _own_pages(self, part: str) -> Iterator[SitePage]:
        """Fetch the pages on the company's own site that belong to one part, such as "news"."""
        own = [url for url in self._home.links_to(part) if self._is_own(url)]
        return filter(None, map(self._page, own[:MOST_TRIED]))

    def _first_page(self, part: str) -> SitePage | None:
        return next(self._own_pages(part), None)

    def _is_own(self, url: str) -> bool:
        return origin_of(url) == origin_of(self._home.url) or is_within(host_of(url), self._domain)

    def _page(self, url: str, guessed: bool = False) -> SitePage | None:
        """Fetch a page once, and return None if it is unreadable or missing.

        Many sites answer a missing address with the home page, or with status 200 and "not found".
        """
        read = partial(self._try, lambda url: SitePage(self._get(url)), url, guessed)
        page = self._pages.get(url, read)
        missing = page and (
            page.text == self._home.text or re.search(r"(?i)\b404\b|not found", page.text[:200])
        )
        return None if missing else page

    def _readable_feeds(self, feeds: Iterable[str], guessed: bool = False) -> list[str]:
        """Return the addresses that parse as feeds and repeat no feed seen before.

        With `guessed`, stop at the first.
        """
        kept = []
        for url in feeds:
            if url in self._feeds_seen:
                continue
            self._feeds_seen.add(url)
            feed = self._try(lambda url: read_feed(self._get(url)), url, guessed)
            contents = "\n".join(item.article.title for item in feed.items[:5]) if feed else ""
            if feed and contents not in self._feeds_seen:
                self._feeds_seen.add(contents or url)
                kept.append(url)
            if guessed and kept:
                break
        return kept

    def _get(self, url: str) -> Fetched:
        return self._fetcher.get_link(url, citable(url))

    def _try(self, read: Callable[[str], T], url: str, guessed: bool = False) -> T | None:
        """Return `read(url)`, or None if that fails.

        A failure adds a note, unless the address was guessed.
        """
        try:
            return read(url)
        except ServiceError as error:
            cause = str(error)
        except ValueError as error:
            cause = f"{url}: {error}"
        if not guessed:
            self._notes.append(f"Left out {cause}.")
        return None
