"""Reads RSS and Atom."""

import io
import re
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import urljoin

from rivalbrief.sources.articles import Article, date_or_none
from rivalbrief.text.markup import one_line, plain_text, plain_title

FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>|<(?:rss|feed)\b[^<>]*/>")
LONG_ENTITY = re.compile(rb"""<!ENTITY[^"'<]{1,200}+(?:"[^"]{21}|'[^']{21})""")
CHARACTER_CODE = re.compile(rb"&#(?:[xX]([\da-fA-F]{4,20})|(\d{5,20}));")


class Item(NamedTuple):
    guid: str
    article: Article
    """Its title and text are plain."""


class Feed(NamedTuple):
    title: str
    link: str
    items: list[Item]
    complete: bool
    """False if the file stops before its closing tag."""


def parse_feed(data: bytes, address: str, content_type: str = "application/xml") -> Feed:
    """Raises ValueError if it is no feed. An item without a link gets `address`."""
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
        found = (
            "a web page" if re.search(rb"(?i)<(!doctype html|html|body)", data[:4096]) else "something else"
        )
        raise ValueError(f"it is {found}, not an RSS or Atom feed")
    link = parsed.feed.get("link", "")
    language = parsed.feed.get("language") or ""
    items = [_item(entry, address, link, language) for entry in parsed.entries]
    ending = data[-4096:].replace(b"\0", b"").decode(errors="ignore")
    return Feed(
        plain_title(parsed.feed.get("title", "")),
        link,
        [item for item in items if item.article.title or item.article.text],
        complete=not parsed.bozo or bool(FEED_END.search(ending)),
    )


def _if_a_character(code: re.Match[bytes]) -> bytes:
    """Half an emoji, or a number past Unicode, would cost the whole feed."""
    number = int(code[1], 16) if code[1] else int(code[2])
    return b"" if 0xD800 <= number <= 0xDFFF or number > 0x10FFFF else code[0]


def _item(entry: Any, address: str, site: str, language: str) -> Item:
    bodies = [part.get("value", "") for part in entry.get("content", [])] + [entry.get("summary", "")]
    text = max(map(plain_text, bodies), key=len)
    title = plain_title(entry.get("title", ""))
    # A news search appends the publisher's name to each title, and has that again as the only text.
    if publisher := one_line(entry.get("source", {}).get("title", "")):
        title = title.removesuffix(f" - {publisher}")
    if one_line(text) in (title, f"{title} {publisher}"):
        text = ""
    url = _absolute(entry.get("link", "").strip(), address if "://" in address else site) or address
    return Item(entry.get("id", "").strip(), Article(url, title, text, _date(entry), language, plain=True))


def _absolute(link: str, base: str) -> str:
    """The link as a web address, or empty: a guid that stands in for a link is often none."""
    if not re.match(r"https?://|[./]|[\w-]+/", link, re.IGNORECASE):
        return ""
    try:
        return urljoin(base, link)
    except ValueError:
        return ""


def _date(entry: Any) -> date | None:
    """The day in the publisher's own time zone. An update's date counts only where there is no other."""
    for key in ("published", "created", "updated"):
        if key in entry and (written := entry[key].strip()):
            # feedparser knows more forms, but fills in what is missing from a date without a time.
            known = entry.get(f"{key}_parsed") if ":" in written else None
            return date_or_none(written) or (date(*known[:3]) if known and known[0] > 0 else None)
    return None
