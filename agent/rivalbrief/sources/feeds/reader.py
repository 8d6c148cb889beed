"""Reads a feed and keeps its items in the archive, since a feed shows only its latest ones."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import groupby
from typing import NamedTuple

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.files.reading import read_text, write_atomically
from rivalbrief.net.addresses import origin_of, site_of
from rivalbrief.net.fetch import Fetched, Fetcher
from rivalbrief.net.secrets import passphrases_in, without_secrets, without_secrets_in
from rivalbrief.sources import NEWSROOM
from rivalbrief.sources.archive.records import FORMAT
from rivalbrief.sources.articles import Article, Mentions, article_from
from rivalbrief.sources.feeds import undated
from rivalbrief.sources.rss import Feed, Item, parse_feed
from rivalbrief.sources.sec.filings import with_filing_titles
from rivalbrief.sources.webpage import read_page
from rivalbrief.store.records import refresh_snapshot
from rivalbrief.text.hosts import host_of, is_within, unwrap
from rivalbrief.text.names import name_forms, words
from rivalbrief.workspace.folder import Workspace

# The kinds of warning: why a feed that answered may still not show all the news.
SILENT = "Feeds that have long been silent, and may have moved"
SHORT = "Feeds that do not reach back far enough, so that items may be missing"
STRANGERS = "Feeds that never name their competitor and do not look like its own newsroom"
TEASERS = "Feeds with new items of which only the teaser could be read"
CROWDED = "Competitors with more news than one search returns, so that some is missing"
UNREAD = "Sitemaps with news pages that were not read"

FULL_FEED = 10  # a feed with this many items may have dropped older ones
ABANDONED = timedelta(days=180)
MOST_NAMED = 5

SEARCH = re.compile(r"[?&](q|query|search|keywords?)=|/search\b|/alerts/", re.IGNORECASE)
ABOUT = re.compile(r"/(tags?|topics?|r|compan(y|ies))/", re.IGNORECASE)
NOTICE = re.compile(r"//[^/]*status[^/]*/|/incidents?/", re.IGNORECASE)  # the address of a status notice
NOTICE_OPEN = timedelta(3)  # how far an update may move a notice's date, and still be news of the incident

TEASER = 600  # characters; an item with less text has its article fetched
MOST_LINKS = 20  # followed for one feed in one run
MOST_SEARCH_LINKS = 5  # fewer for a search: there is one for each competitor, all on one host


class FeedWarning(NamedTuple):
    """A reason why a feed may not show all the news: the kind of warning, and the feed concerned."""

    kind: str
    case: str


class FeedUpdate(NamedTuple):
    """The outcome of reading one feed."""

    items: list[Item]
    """Every item that the feed has shown, in this run or an earlier one. An undated one only when new."""
    gaps: list[str]
    fault: Fault | None
    warnings: list[FeedWarning]
    arrived: list[Item]
    """The items that have appeared since the feed was last read. Empty the first time."""


class FeedStore:
    """The file of JSON lines that holds one feed's items.

    An item stays as it was first seen, so an edit never makes it news again. Only a status notice is updated.
    """

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._path = workspace.news / "feeds" / f"{name}.jsonl"
        self._name = self._path.relative_to(workspace.root).as_posix()
        self.lock = workspace.cache / "locks" / f"{name}.lock"
        self.last_read = workspace.state / "feeds" / f"{name}.json"

    def load(self) -> list[Item]:
        """Return the stored items. Raises InputError for a damaged or newer file, which is left untouched."""
        lines = read_text(self._path, self._name).split("\n") if self._path.exists() else []
        return [self._item(line, number) for number, line in enumerate(lines, 1) if line.strip()]

    def save(self, items: Sequence[Item]) -> None:
        """Replace the stored items. The caller holds `lock`."""
        write_atomically(self._path, "".join(map(_json_line, items)))

    def _item(self, line: str, number: int) -> Item:
        place = f"{self._name}, line {number}"
        try:
            record = json.loads(line)
            if record["rivalbrief"] > FORMAT:
                raise InputError(f"{place} has a format that is newer than this release. Upgrade rivalbrief.")
            return Item(str(record["guid"]), article_from(record))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{place} is damaged, so the feed was not read. Delete that line.") from None


class WatchedFeed(NamedTuple):
    """A feed to read, with the file for its items."""

    address: str
    shown: str
    """The feed's name in messages."""
    store: FeedStore
    competitors: Sequence[Competitor] = ()
    """The competitors whose watchlist rows list the feed."""
    search: bool = False


class FeedReader:
    """Adds feeds' new items to their stores, fetching the articles behind short teasers."""

    def __init__(self, fetcher: Fetcher, mentions: Mentions, follow_links: bool) -> None:
        self._fetcher = fetcher
        self._mentions = mentions
        self._follow_links = follow_links

    def read(
        self, watched: WatchedFeed, load: Callable[[Sequence[Item]], Feed], window: Window
    ) -> FeedUpdate:
        """Fetch a feed with `load`, store its new items, and return all of its items.

        `load` is given the stored items. If it fails, they are still returned, beside the gap.
        """
        warnings: list[FeedWarning] = []
        gaps = []
        added: set[Item] = set()
        arrived: list[Item] = []

        def fetch(stored: list[Item] | None) -> tuple[list[Item], bool]:
            stored = stored or []
            feed = load(stored)
            items = self._merge(watched, feed, stored, window, warnings)
            added.update(items[len(stored) :])
            if stored:
                arrived.extend(items[len(stored) :])
            if not feed.complete:
                gaps.append(f"{watched.shown}: the feed is cut short")
            return items, items != stored

        refreshed = refresh_snapshot(
            watched.shown,
            lock=watched.store.lock,
            load=watched.store.load,
            fetch=fetch,
            save=watched.store.save,
            cannot_store="its items cannot be stored in data/news/feeds",
        )
        items = [item for item in refreshed.snapshot or () if item.article.published or item in added]
        return FeedUpdate(items, refreshed.gaps or gaps, refreshed.fault, warnings, arrived)

    def _merge(
        self,
        watched: WatchedFeed,
        feed: Feed,
        stored: list[Item],
        window: Window,
        warnings: list[FeedWarning],
    ) -> list[Item]:
        """Return the stored items followed by the feed's new ones, and add to `warnings`."""
        address, shown, store, competitors, search = watched
        owners = (competitor.name for competitor in competitors if is_newsroom(competitor, address, feed))
        owner = next(owners, "")
        without_keys = partial(_without_keys, (address, feed.address), _passphrases(watched, feed))
        stored = list(map(without_keys, stored))
        links = {without_keys(item): item.article.url for item in feed.items}
        if owner:
            stored = _with_updated_notices(stored, list(links))
        new = undated.without_repeats(_unseen(list(links), stored), stored)
        arrivals = undated.arrivals(list(links), new, len(stored))
        day = None
        is_search = search or SEARCH.search(address)  # its new results may be of any age
        if not is_search and not all(item.article.published for item in feed.items):
            day = undated.record_reading(store.last_read, window)
        full: dict[Item, Item] = {}
        if not (search or feed.first_party):
            warnings += _coverage_warnings(shown, feed, new, stored, window)
        if len(competitors) == 1 and not owner:
            warnings += _owner_warnings(shown, feed, competitors[0], self._mentions)
        if self._follow_links and not feed.first_party:
            teasers = self._teasers(new, links, feed, owner, window)
            limit = MOST_SEARCH_LINKS if search else MOST_LINKS
            full, cause = self._with_articles({item: links[item] for item in teasers[:limit]}, feed)
            if cause:
                warnings.append(FeedWarning(TEASERS, f"{shown} ({len(teasers) - len(full)}, as {cause})"))
        new = [_dated(without_keys(full.get(item, item)), day if item in arrivals else None) for item in new]
        items = [*stored, *_unseen(new, stored)]  # a full article may be a repeat
        if competitors and feed.items:
            items = [Item(guid, article._replace(owner=owner)) for guid, article in items]
        return items

    def _teasers(
        self, new: Sequence[Item], links: Mapping[Item, str], feed: Feed, owner: str, window: Window
    ) -> list[Item]:
        """Return the new short items whose articles are worth fetching, nearest the window's end first.

        They are about a watched company, and date from the window or later.
        """
        uses = Counter(item.article.url.partition("#")[0] for item in feed.items)
        teasers = [
            item
            for item in new
            if len(item.article.text) < TEASER
            and uses[links[item]] == 1
            and links[item] != feed.link
            and not (owner and NOTICE.search(item.article.url))  # the feed has all of a notice
            and (item.article.published or date.max) >= window.start
            and (owner or self._mentions.names_in(item.article))
        ]
        return sorted(teasers, key=lambda item: abs((item.article.published or date.min) - window.end))

    def _with_articles(self, teasers: Mapping[Item, str], feed: Feed) -> tuple[dict[Item, Item], str]:
        """Fetch the teasers' articles, each from its link as the feed gave it, with any key.

        Return the full item for each teaser, and the first failure's cause.
        """
        full, cause = {}, ""
        for item, link in teasers.items():
            try:
                full[item] = Item(item.guid, self._article_behind(item.article, link, feed.crawl_dates))
            except (ServiceError, ValueError) as error:
                cause = cause or str(error)
                if isinstance(error, ServiceError) and error.fault in ("timeout", "rate-limited"):
                    break
        return full, cause

    def _article_behind(self, teaser: Article, link: str, crawl_dates: bool) -> Article:
        """Fetch the page that a teaser links to, and return the teaser with that page's text."""
        page = read_page(self._fetcher.get_link(link).text(), teaser.url)
        title = set(words(teaser.title))
        if len(title & set(words(f"{page.title} {page.text}"))) < 0.7 * len(title):
            raise ValueError(f"{site_of(teaser.url)} shows another page, such as a login")
        repeated = " ".join(words(teaser.text)[:8]) in " ".join(words(page.text))
        text = page.text if repeated else f"{teaser.text}\n\n{page.text}"
        published = (
            (page.published if crawl_dates else teaser.published) or teaser.published or page.published
        )
        return teaser._replace(text=max(text, teaser.text, key=len), published=published)


def read_feed(reply: Fetched) -> Feed:
    """Parse a fetched reply as a feed. Raises ValueError if it is not one."""
    return with_filing_titles(parse_feed(reply.body, reply.url, reply.content_type))


def is_newsroom(competitor: Competitor, address: str, feed: Feed) -> bool:
    """Return whether a feed is the competitor's own, in which "we" means the competitor.

    It is if it lies on the company's site, or if its title is the company's name and little else.
    """
    if feed.first_party:
        return True
    if SEARCH.search(address):
        return False
    if origin_of(address) in map(origin_of, competitor.pages) and not competitor.domain:
        return True
    sites = Counter(host_of(item.article.url) for item in feed.items)
    main_hosts = [host for host, count in sites.items() if count > len(feed.items) / 2]
    names = [words(form) for form in name_forms(competitor)]
    hosts = (host_of(address), host_of(feed.link), *main_hosts)
    if any(_is_own_site(host, competitor.domain, names) for host in hosts):
        return True
    title = words(feed.title)
    named = any(set(name) <= set(title) for name in names if name)
    name_words = set(words(competitor.name)).union(*names)
    other_words = {word for word in title if not word.isdecimal()} - NEWSROOM - name_words
    return named and not other_words and bool(main_hosts) and not ABOUT.search(address)


def begins_after(items: Sequence[Item], window: Window) -> date | None:
    """Return the day of a full feed's oldest item if that is after the window, and otherwise None."""
    days = [item.article.published for item in items if item.article.published]
    return min(days) if len(days) >= FULL_FEED and min(days) > window.end else None


def summarise_warnings(feed_warnings: Sequence[FeedWarning]) -> list[str]:
    """Word the feeds' warnings for the brief, as one sentence per kind however long the watchlist."""
    warnings = []
    for kind, group in groupby(sorted(feed_warnings), lambda warning: warning.kind):
        cases = [warning.case for warning in group]
        more = f"; and {len(cases) - MOST_NAMED} more" if len(cases) > MOST_NAMED else ""
        warnings.append(f"{kind}: {'; '.join(cases[:MOST_NAMED])}{more}.")
    return warnings


def _coverage_warnings(
    shown: str, feed: Feed, new: Sequence[Item], stored: Sequence[Item], window: Window
) -> list[FeedWarning]:
    """Warn if a feed has long been silent, or may have dropped items before they were read."""
    days = [item.article.published for item in feed.items if item.article.published]
    known = [item.article.published for item in stored if item.article.published]
    if days and max(days) < window.end - ABANDONED:
        return [FeedWarning(SILENT, f"{shown} (nothing new since {max(days)})")]
    if len(days) < FULL_FEED:
        return []
    rolled_over = known and len(new) == len(feed.items) and min(days) > max(known)
    if rolled_over or min(days + known) > window.end - timedelta(days=6):
        return [FeedWarning(SHORT, f"{shown} (only to {min(days)})")]
    return []


def _owner_warnings(shown: str, feed: Feed, competitor: Competitor, mentions: Mentions) -> list[FeedWarning]:
    """Warn if none of a feed's items names the competitor that lists it."""
    if not feed.items or any(competitor.name in mentions.names_in(item.article) for item in feed.items):
        return []
    site = host_of(feed.items[0].article.url)
    return [FeedWarning(STRANGERS, f"{shown} (if it is, give {competitor.name} the domain {site})")]


def _is_own_site(host: str, domain: str, names: list[list[str]]) -> bool:
    """Return whether a host is the company's, as acme.com, blog.acme.dev and acme.substack.com are.

    For "Acme AI", so is acme.ai.
    """
    if is_within(host, domain):
        return True
    labels = host.replace("-", "").split(".")
    return any("".join(name) in (*labels[:-1], "".join(labels[-2:])) for name in names if name)


def _passphrases(watched: WatchedFeed, feed: Feed) -> set[str]:
    """Return the keys made of words in a feed's addresses. Only a feed with items shows its home page."""
    if feed.first_party or not feed.items:
        return set()
    public_words = NEWSROOM.union(*(words(competitor.name) for competitor in watched.competitors))
    addresses = watched.address, feed.address
    return {key for address in addresses for key in passphrases_in(address, feed.link, public_words)}


def _without_keys(addresses: tuple[str, ...], passphrases: set[str], item: Item) -> Item:
    """Remove from an item's links, and from those in its text, any key that the feed's addresses hold."""
    guid, url = (without_secrets(link, addresses, passphrases) for link in (item.guid, item.article.url))
    text = without_secrets_in(item.article.text, addresses, passphrases)
    return Item(guid, item.article._replace(url=url, text=text))


def _dated(item: Item, day: date | None) -> Item:
    """Give an item a day, unless its feed or its page gave one."""
    return Item(item.guid, item.article._replace(published=item.article.published or day))


def _with_updated_notices(stored: Sequence[Item], shown: Sequence[Item]) -> list[Item]:
    """Return the stored items, with each status notice as the feed now shows it.

    A status page rewrites one item as an incident goes on, and its first words seldom say how bad it is.
    """
    uses = Counter(item.article.url for item in shown)
    notices = {
        (item.guid, item.article.url): item
        for item in shown
        if uses[item.article.url] == 1 and NOTICE.search(item.article.url)
    }
    items = []
    for item in stored:
        notice = notices.get((item.guid, item.article.url))
        items.append(notice if notice and _is_update(notice.article, item.article) else item)
    return items


def _is_update(notice: Article, earlier: Article) -> bool:
    """Return whether a notice says more than its stored version, and is of the same few days."""
    if not (notice.published and earlier.published):
        return False
    known = words(f"{earlier.title} {earlier.text}")
    says_more = not set(words(f"{notice.title} {notice.text}")).issubset(known)
    return says_more and timedelta(0) <= notice.published - earlier.published <= NOTICE_OPEN


def _unseen(items: Sequence[Item], stored: Sequence[Item]) -> list[Item]:
    """Return the items that are not yet stored, without repeats.

    Some feeds renumber their items, some reword them, and some give them all one link.
    """
    seen = {key for item in stored for key in _identities(item)}
    new = []
    for item in items:
        if seen.isdisjoint(keys := _identities(item)):
            new.append(item)
            seen.update(keys)
    return new


def _identities(item: Item) -> list[object]:
    """Return the keys by which an item is recognised when it is seen again.

    A guid counts only together with another field, since some feeds give every item the same one.
    """
    title, day, url = item.article.title, item.article.published, unwrap(item.article.url)
    if item.guid:
        return [(url, title, day), *((item.guid, field) for field in (url, title, day) if field)]
    return [(url, title, day), (url, title), (title, day, item.article.text or url)]


def _json_line(item: Item) -> str:
    article = item.article
    record = {
        "rivalbrief": FORMAT,
        "url": article.url,
        "title": article.title,
        "published": article.published and str(article.published),
        "text": article.text,
        "plain": True,
        "language": article.language,
        "newsroom": article.owner,
        "guid": item.guid,
    }
    return json.dumps(record) + "\n"
