"""A sitemap's news pages as a feed, for a site that has none."""

import re
import zlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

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


class SitemapEntry(NamedTuple):
    url: str
    modified: date | None
    published: date | None


class PassedOver(Record):
    """Digests of pages that were there before the first look, or that hold no dated article."""

    pages: tuple[str, ...] = ()
    looked: bool = False


def is_sitemap(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b") or bool(ROOT.search(data[:2048]))


def news_pages(data: bytes, fetcher: Fetcher, shown: str) -> list[SitemapEntry]:
    """Those last changed first. Raises ValueError, or ServiceError for a part of an index."""
    listed, parts = _entries(data)
    parts.sort(
        key=lambda each: (bool(NEWS_PART.search(each.url.split("/", 3)[-1])), _changed(each)), reverse=True
    )
    for part in parts[:MOST_PARTS]:
        listed += _entries(fetcher.get_link(part.url, f"{shown}, a sitemap that it lists").body)[0]
    news = {each.url: each for each in listed if each.published or _is_news(each.url)}
    return sorted(news.values(), key=_changed, reverse=True)


def read_new_pages(
    pages: Sequence[SitemapEntry], stored: Sequence[Item], fetcher: Fetcher, window: Window, memory: Path
) -> tuple[Feed, list[str]]:
    """The new pages as a feed, each dated by the page itself, and what kept any from being read."""
    if not pages:
        raise ValueError("it is a sitemap that lists no news pages")
    record = load_record(memory, PassedOver, "old pages are then read once more")
    passed, known = set(record.pages), {item.guid for item in stored}
    new = [each for each in pages if each.url not in known and digest(each.url) not in passed]
    new = [each for each in new if (each.published or each.modified or date.max) >= window.start]
    chosen = _likeliest(new)
    items, problems, refusals = [], [], []
    for page in chosen:
        try:
            items.append(_item(page, fetcher))
        except ValueError as error:
            problems.append(f"{citable(page.url)}: {error}")
            passed.add(digest(page.url))
        except ServiceError as error:
            problems.append(str(error))
            if error.fault == "rejected":  # gone, or forbidden by robots.txt
                passed.add(digest(page.url))
            else:
                refusals.append(error)
        if len(refusals) == MOST_REFUSALS:
            break
    if refusals and not items:
        raise refusals[0]
    if left := [each for each in new if each not in chosen]:
        problems.append(f"only {MOST_PAGES} of {len(new)} are read in one run")
        passed |= set() if record.looked else {digest(each.url) for each in left}
    PassedOver(pages=tuple(sorted(passed)), looked=True).save(memory)
    return Feed("", "", items, whole=True), problems


def _likeliest(new: Sequence[SitemapEntry]) -> list[SitemapEntry]:
    """Without dates, the newest are at one end of the list."""
    if len(new) <= MOST_PAGES or _changed(new[0]) != _changed(new[-1]):
        return list(new[:MOST_PAGES])
    return [*new[: MOST_PAGES // 2], *new[-MOST_PAGES // 2 :]]


def _item(page: SitemapEntry, fetcher: Fetcher) -> Item:
    article = read_page(fetcher.get_link(page.url).text(), page.url)
    if not (published := article.published or page.published):
        raise ValueError("it gives no date")
    return Item(page.url, article._replace(published=published))


def _is_news(url: str) -> bool:
    return bool(NEWS_PAGE.search(url) and not LISTING.search(url))


def _changed(page: SitemapEntry) -> date:
    return page.published or page.modified or date.min


def _entries(data: bytes) -> tuple[list[SitemapEntry], list[SitemapEntry]]:
    """The pages that a sitemap lists, and the further sitemaps."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, LARGEST_REPLY)
        root = lxml.etree.fromstring(data.strip(), lxml.etree.XMLParser(resolve_entities=False))
    except (zlib.error, lxml.etree.XMLSyntaxError):
        raise ValueError(f"it is no well-formed sitemap of at most {LARGEST_REPLY // 10**6} MB") from None
    pages, parts = (
        [
            SitemapEntry(
                url.strip(),
                date_or_none(entry.findtext("{*}lastmod", "").strip()),
                date_or_none(entry.findtext("{*}news/{*}publication_date", "").strip()),
            )
            for entry in root.iterfind(tag)
            if (url := entry.findtext("{*}loc"))
        ]
        for tag in ("{*}url", "{*}sitemap")
    )
    return pages, parts
