"""Reads RSS, Atom and JSON Feed."""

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

from rivalbrief.net.addresses import citable, origin_of
from rivalbrief.sources.articles import Article
from rivalbrief.text.dates import DateOrder, date_order, is_date, parse_date
from rivalbrief.text.hosts import unwrap
from rivalbrief.text.markup import one_line, paragraphs, plain_text, plain_title

# The dates of a feed's items, which are often in the publisher's own language and order.


WEEKDAY = re.compile(r"^[^\W\d]+\.?,? +(?=\d)")
NAMED_MONTH = re.compile(r"(?=.*\b\d{4}\b)(?!.*\d[-/.]\d\d?[-/.]\d).*[^\W\d_]{3}")
LONGEST = 80

_dateparser_lock = threading.Lock()  # its caches are not safe for threads


def read_dates(texts: Sequence[str], language: str) -> list[date | None]:
    """Each day in the publisher's own time zone. One with two readings needs another to prove the order."""
    texts = [text if is_date(text) else WEEKDAY.sub("", text) for text in texts]
    order = date_order(texts)
    return [_read(text, order, language[:2].lower()) for text in texts]


def _read(text: str, order: DateOrder | None, language: str) -> date | None:
    try:
        return parse_date(text, order)
    except ValueError:
        return _in_any_language(text, language) if len(text) < LONGEST and NAMED_MONTH.match(text) else None


@lru_cache(maxsize=4096)
def _in_any_language(text: str, language: str) -> date | None:
    import dateparser
    from dateparser.data.languages_info import language_order

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    with _dateparser_lock:
        for languages in ([language], None) if language in language_order else (None,):
            if moment := dateparser.parse(text, languages=languages, settings=settings):
                return date(moment.year, moment.month, moment.day)
    return None


# The feeds that a web page advertises.


FEED_TYPE = re.compile(r"application/(?:rss\+xml|atom\+xml|feed\+json)", re.IGNORECASE)
COMMENTS = re.compile(r"\bcomments?\b|kommentar|commentaires|comentarios", re.IGNORECASE)


def advertised_feeds(tree: Any, address: str) -> list[str]:
    """In the page's own order, without feeds of comments."""
    links = [
        link.get("href")
        for link in tree.xpath("//link[@href and @type]")
        if "alternate" in link.get("rel", "").lower().split()
        and FEED_TYPE.match(link.get("type").strip())
        and not COMMENTS.search(f"{link.get('href')} {link.get('title', '')}")
    ]
    return list(dict.fromkeys(filter(None, (resolve(tree, address, link) for link in links))))


def resolve(tree: Any, address: str, link: str) -> str:
    """A page's link as a web address, or empty."""
    base = tree.find("head/base[@href]")
    with suppress(ValueError):
        url = urljoin(urljoin(address, "" if base is None else base.get("href")), link.strip())
        if re.fullmatch(r"https?://[^\s|]+", url):
            return url.partition("#")[0]
    return ""


FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>|<(?:rss|feed)\b[^<>]*/>")
RELEASE_LINK = re.compile(r"/([^/]+)/releases/tag/[^/]+$")
LONG_ENTITY = re.compile(rb"""<!ENTITY[^"'<]{1,200}+(?:"[^"]{21}|'[^']{21})""")
CHARACTER_CODE = re.compile(rb"&#(?:[xX]([\da-fA-F]{4,20})|(\d{5,20}));")


class NoFeed(ValueError):
    def __init__(self, is_page: bool) -> None:
        super().__init__(f"it is {'a web page' if is_page else 'something else'}, not an RSS or Atom feed")
        self.is_page = is_page


class Item(NamedTuple):
    guid: str
    article: Article
    """Its title and text are plain."""


class Feed(NamedTuple):
    title: str
    link: str
    """Its site, which is also cited for an item that has no link."""
    items: list[Item]
    complete: bool = True
    """False if the file stops before its closing tag."""
    whole: bool = False
    """A sitemap's pages or a repository's releases: the company's own, and each with its whole text."""
    sighted: bool = False
    """Whether its dates say only when a crawler saw each article."""


class Entry(NamedTuple):
    """An item as the feed writes it."""

    guid: str
    link: str
    title: str
    text: str
    date: str


def parse_feed(data: bytes, address: str, content_type: str = "application/xml") -> Feed:
    """Raises ValueError if it is no feed. `address` is its web address or, if it was saved, its file."""
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b"jsonfeed.org" in data:
        return _json_feed(data, address)
    import feedparser

    if LONG_ENTITY.search(data.replace(b"\0", b"")):
        raise ValueError("it declares XML entities of over 20 characters, which could expand without bound")
    data = CHARACTER_CODE.sub(_if_a_character, data)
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
    """`about` may give the feed's title, link and language."""
    on_web, language = "://" in address, str(about.get("language") or "")
    site = _absolute(str(about.get("link") or ""), f"{origin_of(address)}/" if on_web else "")
    if on_web and site in ("", address):
        site = f"{origin_of(address)}/"
    base = citable(address) if on_web else site
    titles = Counter(guid for guid, _ in {(entry.guid, entry.title) for entry in entries})
    items = []
    for entry, day in zip(entries, read_dates([each.date for each in entries], language), strict=True):
        url = unwrap(_absolute(entry.link, base))
        article = Article(url or (site if on_web else address), _titled(entry), entry.text, day, language)
        guid = entry.guid if titles[entry.guid] == 1 else ""  # one that several items share identifies none
        if entry.title or entry.text:
            items.append(Item(guid, article._replace(plain=True)))
    return Feed(plain_title(str(about.get("title") or "")), site, items)


def _if_a_character(code: re.Match[bytes]) -> bytes:
    """Half an emoji, or a number past Unicode, would cost the whole feed."""
    number = int(code[1], 16) if code[1] else int(code[2])
    return b"" if 0xD800 <= number <= 0xDFFF or number > 0x10FFFF else code[0]


def _xml_entry(entry: Any) -> Entry:
    bodies = [part.get("value", "") for part in entry.get("content", [])] + [entry.get("summary", "")]
    text = max(map(plain_text, bodies), key=len)
    title = plain_title(entry.get("title", ""))
    # A news search appends the publisher's name to each title, and has that again as the only text.
    if publisher := one_line(entry.get("source", {}).get("title", "")):
        title = title.removesuffix(f" - {publisher}")
    if one_line(text) in (title, f"{title} {publisher}"):
        text = ""
    guid, link = (
        entry.get("id", "").strip(),
        (entry.get("feedburner_origlink") or entry.get("link", "")).strip(),
    )
    if link == guid and not re.match(r"https?://|[./]|[\w-]+(/|\.\w+(\?|$))", link, re.IGNORECASE):
        link = ""  # a guid that stands in for a link is often none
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


def _titled(entry: Entry) -> str:
    """A release is often titled by its number alone, which says nothing in a brief."""
    release = RELEASE_LINK.search(entry.link)
    bare = re.match(r"v?\d+\.\d", entry.title, re.IGNORECASE)
    return f"{release[1]} {entry.title}" if release and bare else entry.title


def _absolute(link: str, base: str) -> str:
    """The link as a web address, or empty."""
    try:
        url = urljoin(base, link) if link else ""
    except ValueError:
        return ""
    return url if re.match("https?://", url, re.IGNORECASE) else ""
