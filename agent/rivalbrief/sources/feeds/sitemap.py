"""Reads a sitemap's news pages as a feed, for a site that has no feed."""

import re
import zlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import lxml.etree

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Window, digest
from rivalbrief.net.addresses import citable
from rivalbrief.net.fetch import LARGEST_REPLY, Fetcher
from rivalbrief.sources import PARTS
from rivalbrief.sources.articles import date_or_none
from rivalbrief.sources.rss import Feed, Item
from rivalbrief.sources.webpage import read_page
from rivalbrief.store.records import Record, load_record

ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")
SECTIONS = "|".join([*PARTS["news"], "changelog"])
NEWS_PAGE = re.compile(rf"://(?:(?:{SECTIONS})\.[^/]+|.*/(?:[\w]+-)?(?:{SECTIONS})(?:-\w+)?)/[^/?#]", re.I)
LISTING = re.compile(r"/(?:tags?|categor(?:y|ies)|authors?|topics?|page)/|/\d{4}(?:/\d\d)?/?$", re.I)
NEWS_PART = re.compile(f"{SECTIONS}|post", re.I)
MOST_PARTS = 10  # of a sitemap index
MOST_PAGES = 20  # read in one run
MOST_REFUSALS = 3
MOST_ADDED = 100  # more new addresses with old dates are a site that has moved its pages


class SitemapEntry(NamedTuple):
    """A page or a further sitemap, as a sitemap lists it."""

    url: str
    modified: date | None
    published: date | None


class _SkippedPages(Record):
    """The stored digests of the pages that are not to be fetched again.

    They are the backlog left unread on the first run, and pages that are gone or hold no dated article.
    """

    ADDED_IN: ClassVar = {"old": 2}

    format: int = 2
    pages: tuple[str, ...] = ()
    looked: bool = False
    """Whether the sitemap has been read before."""
    old: tuple[str, ...] | None = None
    """The pages that were passed over for their dates. They are fetched only if a later date is given."""


def is_sitemap(data: bytes) -> bool:
    """Return whether the bytes look like a sitemap. Any gzip file is taken for one."""
    return data.startswith(b"\x1f\x8b") or bool(ROOT.search(data[:2048]))


def news_pages(data: bytes, fetcher: Fetcher, shown: str) -> list[SitemapEntry]:
    """Return the news pages that a sitemap or sitemap index lists, the last changed first.

    Raises ValueError, or ServiceError if a sitemap within an index cannot be fetched.
    """
    listed, parts = _parse_sitemap(data)
    parts.sort(
        key=lambda entry: (bool(NEWS_PART.search(entry.url.split("/", 3)[-1])), _last_changed(entry)),
        reverse=True,
    )
    for part in parts[:MOST_PARTS]:
        listed += _parse_sitemap(fetcher.get_link(part.url, f"{shown}, a sitemap that it lists").body)[0]
    news = {entry.url: entry for entry in listed if entry.published or _is_news(entry.url)}
    return sorted(news.values(), key=_last_changed, reverse=True)


def read_new_pages(
    pages: Sequence[SitemapEntry],
    stored: Sequence[Item],
    fetcher: Fetcher,
    window: Window,
    skipped_path: Path,
) -> tuple[Feed, list[str]]:
    """Fetch a sitemap's new pages, and return them as a feed, with the reasons why any were not read.

    Each article is dated by its own page where possible. This runs within the feed's `refresh_snapshot`,
    whose lock also guards the file at `skipped_path`.
    """
    if not pages:
        raise ValueError("it is a sitemap that lists no news pages")
    record = load_record(skipped_path, _SkippedPages, "old pages are then read once more")
    skipped, known = set(record.pages), {item.guid for item in stored}
    unread = [page for page in pages if page.url not in known and digest(page.url) not in skipped]
    is_frozen = record.old is None and len(pages) > 1 and _last_changed(pages[0]) == _last_changed(pages[-1])
    new = _possibly_new(unread, record.old, is_frozen, window)
    old = {*(record.old or ()), *(digest(page.url) for page in set(unread).difference(new))}
    chosen = _likeliest(new)
    items, problems, refusals = [], [], []
    for page in chosen:
        try:
            items.append(_fetch_item(page, fetcher))
        except ValueError as error:
            problems.append(f"{citable(page.url)}: {error}")
            skipped.add(digest(page.url))
        except ServiceError as error:
            problems.append(str(error))
            if error.fault == "rejected":  # gone, or forbidden by robots.txt
                skipped.add(digest(page.url))
            else:
                refusals.append(error)
        if len(refusals) == MOST_REFUSALS:
            break
    if refusals and not items:
        raise refusals[0]
    if left := [page for page in new if page not in chosen]:
        problems.append(f"only {MOST_PAGES} of {len(new)} are read in one run")
        if is_frozen or not record.looked:
            skipped |= {digest(page.url) for page in left}
    _SkippedPages(pages=tuple(sorted(skipped)), looked=True, old=tuple(sorted(old))).save(skipped_path)
    return Feed("", "", items, first_party=True), problems


def _possibly_new(
    unread: Sequence[SitemapEntry], old: Sequence[str] | None, is_frozen: bool, window: Window
) -> list[SitemapEntry]:
    """Return the pages that the sitemap dates in the window or later, and those whose dates prove nothing.

    Many sites give every page, even a new one, the day on which the site was built. So an old `lastmod`
    rules out neither an address that was not listed before, nor any page at first if all have the same.
    """
    earlier = [page for page in unread if (page.published or page.modified or date.max) < window.start]
    doubtful = {page for page in earlier if not page.published}
    if not is_frozen:
        listed = set(old or ())
        doubtful = {page for page in doubtful if digest(page.url) not in listed}
        if old is None or len(doubtful) > MOST_ADDED:
            doubtful = set()
    passed_over = set(earlier) - doubtful
    return [page for page in unread if page not in passed_over]


def _likeliest(new: Sequence[SitemapEntry]) -> list[SitemapEntry]:
    """Choose the pages to fetch in this run. If dates do not order them, take both ends of the list."""
    if len(new) <= MOST_PAGES or _last_changed(new[0]) != _last_changed(new[-1]):
        return list(new[:MOST_PAGES])
    return [*new[: MOST_PAGES // 2], *new[-MOST_PAGES // 2 :]]


def _fetch_item(page: SitemapEntry, fetcher: Fetcher) -> Item:
    article = read_page(fetcher.get_link(page.url).text(), page.url)
    if not (published := article.published or page.published):
        raise ValueError("it gives no date")
    return Item(page.url, article._replace(published=published))


def _is_news(url: str) -> bool:
    return bool(NEWS_PAGE.search(url) and not LISTING.search(url))


def _last_changed(page: SitemapEntry) -> date:
    return page.published or page.modified or date.min


def _parse_sitemap(data: bytes) -> tuple[list[SitemapEntry], list[SitemapEntry]]:
    """Return the pages that a sitemap lists, and the further sitemaps that it lists."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, LARGEST_REPLY)
        root = lxml.etree.fromstring(data.strip(), lxml.etree.XMLParser(resolve_entities=False))
    except (zlib.error, lxml.etree.XMLSyntaxError):
        raise ValueError(f"it is no well-formed sitemap of at most {LARGEST_REPLY // 10**6} MB") from None
    return _entries_in(root, "{*}url"), _entries_in(root, "{*}sitemap")


def _entries_in(root: Any, tag: str) -> list[SitemapEntry]:
    entries = []
    for element in root.iterfind(tag):
        if url := element.findtext("{*}loc"):
            modified = date_or_none(element.findtext("{*}lastmod", "").strip())
            published = date_or_none(element.findtext("{*}news/{*}publication_date", "").strip())
            entries.append(SitemapEntry(url.strip(), modified, published))
    return entries
