"""Parses RSS, Atom and JSON Feed, and finds the feeds that a web page advertises."""

import io
import json
import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin

from rivalbrief.net.addresses import origin_of
from rivalbrief.sources.articles import Article
from rivalbrief.text.dates import DateOrder, date_order, is_date, parse_date
from rivalbrief.text.hosts import unwrap
from rivalbrief.text.markup import one_line, paragraphs, plain_text, plain_title

WEEKDAY = re.compile(r"^[^\W\d]+\.?,? +(?=\d)")
NAMED_MONTH = re.compile(r"(?=.*\b\d{4}\b)(?!.*\d[-/.]\d\d?[-/.]\d).*[^\W\d_]{3}")
LONGEST_DATE = 80

_dateparser_lock = threading.Lock()  # its caches are not safe for threads

FEED_TYPE = re.compile(r"application/(?:rss\+xml|atom\+xml|feed\+json)", re.IGNORECASE)
COMMENTS = re.compile(r"\bcomments?\b|kommentar|commentaires|comentarios", re.IGNORECASE)

FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>|<(?:rss|feed)\b[^<>]*/>")
RELEASE_LINK = re.compile(r"/([^/]+)/releases/tag/[^/]+$")
LONG_ENTITY = re.compile(rb"""<!ENTITY[^"'<]{1,200}+(?:"[^"]{21}|'[^']{21})""")
CHARACTER_CODE = re.compile(rb"&#(?:[xX]([\da-fA-F]{4,20})|(\d{5,20}));")


class NoFeed(ValueError):
    """The error for a reply that is not a feed. `is_page` says whether it is a web page."""

    def __init__(self, is_page: bool) -> None:
        super().__init__(f"it is {'a web page' if is_page else 'something else'}, not an RSS or Atom feed")
        self.is_page = is_page


class Item(NamedTuple):
    """An article from a feed, with the identifier that the feed gave it."""

    guid: str
    article: Article
    """Its title and text are plain text."""


class Feed(NamedTuple):
    """A parsed feed, or anything else that is read as one."""

    title: str
    link: str
    """The feed's site, which is also cited for an item that has no link."""
    items: list[Item]
    complete: bool = True
    """False if the file stops before its closing tag."""
    first_party: bool = False
    """True for a sitemap's pages or a repository's releases: the company's own, with their full text."""
    crawl_dates: bool = False
    """Whether the dates say only when a crawler saw each article."""
    address: str = ""
    """Where it was read, after any redirect. A key in that address may be repeated in the items' links."""


class Entry(NamedTuple):
    """A feed item's fields as written, before its link and date are interpreted."""

    guid: str
    link: str
    title: str
    text: str
    date: str


def parse_feed(data: bytes, address: str, content_type: str = "application/xml") -> Feed:
    """Parse the bytes of an RSS, Atom or JSON feed. Raises ValueError if they are not a feed.

    `address` is the feed's web address or, if it was saved, its file.
    """
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b"jsonfeed.org" in data:
        return _json_feed(data, address)
    import feedparser

    if LONG_ENTITY.search(data.replace(b"\0", b"")):
        raise ValueError("it declares XML entities of over 20 characters, which could expand without bound")
    data = CHARACTER_CODE.sub(_drop_invalid_code, data)
    try:
        # A stream, since feedparser would open bytes as a file's name. Its sanitiser drops text like <T>.
        parsed = feedparser.parse(
            io.BytesIO(data),
            response_headers={"content-type": content_type},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except (OverflowError, RecursionError, LookupError) as error:
        raise ValueError(f"it is not well-formed ({type(error).__name__})") from None
    if not parsed.get("version"):
        raise NoFeed(is_page=bool(re.search(rb"(?i)<(!doctype html|html|head|body)", data[:4096])))
    ending = data[-4096:].replace(b"\0", b"").decode(errors="ignore")
    feed = build_feed(parsed.feed, [_xml_entry(entry) for entry in parsed.entries], address)
    return feed._replace(complete=not parsed.bozo or bool(FEED_END.search(ending)))


def build_feed(about: Mapping[str, Any], entries: Sequence[Entry], address: str) -> Feed:
    """Build a feed from raw entries, resolving their links and dates.

    `about` may give the feed's title, link and language.
    """
    on_web, language = "://" in address, str(about.get("language") or "")
    site = _absolute(str(about.get("link") or ""), f"{origin_of(address)}/" if on_web else "")
    if on_web and site in ("", address):
        site = f"{origin_of(address)}/"
    base = address if on_web else site
    titles_per_guid = Counter(guid for guid, _ in {(entry.guid, entry.title) for entry in entries})
    days = _read_dates([entry.date for entry in entries], language)
    items = []
    for entry, day in zip(entries, days, strict=True):
        url = unwrap(_absolute(entry.link, base))
        article = Article(
            url or (site if on_web else address), _entry_title(entry), entry.text, day, language
        )
        guid = entry.guid if titles_per_guid[entry.guid] == 1 else ""  # a shared guid identifies nothing
        if entry.title or entry.text:
            items.append(Item(guid, article._replace(plain=True)))
    return Feed(plain_title(str(about.get("title") or "")), site, items, address=address)


def advertised_feeds(tree: Any, address: str) -> list[str]:
    """Return the addresses of the feeds that a page advertises, in order, without comment feeds."""
    links = [
        link.get("href")
        for link in tree.xpath("//link[@href and @type]")
        if "alternate" in link.get("rel", "").lower().split()
        and FEED_TYPE.match(link.get("type").strip())
        and not COMMENTS.search(f"{link.get('href')} {link.get('title', '')}")
    ]
    return list(dict.fromkeys(filter(None, (resolve(tree, address, link) for link in links))))


def resolve(tree: Any, address: str, link: str) -> str:
    """Return a page's link as an absolute web address without its fragment, or "" if it is none."""
    base = tree.find("head/base[@href]")
    with suppress(ValueError):
        url = urljoin(urljoin(address, "" if base is None else base.get("href")), link.strip())
        if re.fullmatch(r"https?://[^\s|]+", url):
            return url.partition("#")[0]
    return ""


def _drop_invalid_code(code: re.Match[bytes]) -> bytes:
    """Remove a character reference to half an emoji or past Unicode, which would break the whole feed."""
    number = int(code[1], 16) if code[1] else int(code[2])
    return b"" if 0xD800 <= number <= 0xDFFF or number > 0x10FFFF else code[0]


def _xml_entry(entry: Any) -> Entry:
    """Convert one of feedparser's entries to an `Entry`."""
    bodies = [part.get("value", "") for part in entry.get("content", [])] + [entry.get("summary", "")]
    text = max(map(plain_text, bodies), key=len)
    title = plain_title(entry.get("title", ""))
    # A news search appends the publisher's name to each title, and has that again as the only text.
    if publisher := one_line(entry.get("source", {}).get("title", "")):
        title = title.removesuffix(f" - {publisher}")
    if one_line(text) in (title, f"{title} {publisher}"):
        text = ""
    guid = entry.get("id", "").strip()
    link = (entry.get("feedburner_origlink") or entry.get("link", "")).strip()
    if link == guid and not re.match(r"https?://|[./]|[\w-]+(/|\.\w+(\?|$))", link, re.IGNORECASE):
        link = ""  # feedparser uses the guid for a missing link, even when it is no address
    # An update's date counts only where there is no other.
    dates = (entry[key].strip() for key in ("published", "created", "updated") if key in entry)
    return Entry(guid, link, title, text, next(filter(None, dates), ""))


def _json_feed(data: bytes, address: str) -> Feed:
    try:
        feed = json.loads(data)
        entries = [
            Entry(
                guid=str(item.get("id") or ""),
                link=str(item.get("url") or item.get("external_url") or ""),
                title=one_line(item.get("title") or ""),
                text=plain_text(item.get("content_html") or "")
                or paragraphs(item.get("content_text") or item.get("summary") or ""),
                date=str(item.get("date_published") or item.get("date_modified") or ""),
            )
            for item in feed["items"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a well-formed JSON Feed") from None
    return build_feed(feed | {"link": feed.get("home_page_url")}, entries, address)


def _entry_title(entry: Entry) -> str:
    """Return the entry's title, with the repository's name before a bare version number."""
    release = RELEASE_LINK.search(entry.link)
    bare = re.match(r"v?\d+\.\d", entry.title, re.IGNORECASE)
    return f"{release[1]} {entry.title}" if release and bare else entry.title


def _absolute(link: str, base: str) -> str:
    """Return the link as an absolute web address, or "" if it is none."""
    try:
        url = urljoin(base, link) if link else ""
    except ValueError:
        return ""
    return url if re.match("https?://", url, re.IGNORECASE) else ""


def _read_dates(texts: Sequence[str], language: str) -> list[date | None]:
    """Parse the dates of a feed's items, each as a day in the publisher's time zone.

    A date such as 03/04/2026 is read only if another of the dates proves the order of day and month.
    """
    texts = [text if is_date(text) else WEEKDAY.sub("", text) for text in texts]
    order = date_order(texts)
    return [_read_date(text, order, language[:2].lower()) for text in texts]


def _read_date(text: str, order: DateOrder | None, language: str) -> date | None:
    try:
        return parse_date(text, order)
    except ValueError:
        if len(text) < LONGEST_DATE and NAMED_MONTH.match(text):
            return _date_in_any_language(text, language)
        return None


@lru_cache(maxsize=4096)
def _date_in_any_language(text: str, language: str) -> date | None:
    """Parse a date whose month is named, trying the feed's language before all others."""
    import dateparser
    from dateparser.data.languages_info import language_order

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    attempts: list[list[str] | None] = [None]  # None tries every language
    if language in language_order:
        attempts.insert(0, [language])
    with _dateparser_lock:
        for languages in attempts:
            if moment := dateparser.parse(text, languages=languages, settings=settings):
                return date(moment.year, moment.month, moment.day)
    return None
