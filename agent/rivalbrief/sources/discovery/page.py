"""What one page of a company's site says of the company, and where its links lead."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from rivalbrief.net.fetch import Fetched
from rivalbrief.sources import PARTS
from rivalbrief.sources.rss import advertised_feeds, resolve
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import words

TITLE_BREAK = re.compile(r" [-–—|·•»:]+ |: |[|｜]")
FEED_LINK = re.compile(r"(?:\.(?:rss|atom)|/(?:feed|rss|atom)(?:\.xml|\.json|/)?)$", re.IGNORECASE)
LISTING = re.compile(r"\(((?:NASDAQ|NYSE)[\w ]{0,20}: ?[A-Z]{1,5}(?:\.[A-C])?)\)", re.IGNORECASE)
FILER_LINK = re.compile(r"(?:[?&]cik=|/edgar/data/|/CIK)0*([1-9]\d{0,9})\b", re.IGNORECASE)
NO_NAMES = {"home", "homepage", "welcome", "startseite", "accueil", "inicio", "react app", "vite app"}
GREETING = re.compile(r"^(?:welcome to|willkommen bei|bienvenue (?:chez|sur)|bienvenidos? a) ", re.IGNORECASE)
SIGN_IN = re.compile(r"\s*(?:sign|log)[ -]?(?:in|on)\b", re.IGNORECASE)
COPYRIGHT = re.compile(r"©[ \d–-]*([^©]{1,60})")
LONGEST_NAME = 60
LONGEST_LOGIN = 600  # characters; a home page with a login box says more
LONGEST_DESCRIPTION = 200


class SitePage:
    """A fetched page of a company's site. Creating it raises ValueError if the reply is not HTML."""

    def __init__(self, reply: Fetched) -> None:
        self.url, self.html = reply.url, reply.text()
        if not re.search(r"(?i)<(?:!doctype html|html|head|body)\b", self.html[:20_000]):
            raise ValueError("it is no web page")
        self._tree = parse_html(self.html)

    @cached_property
    def text(self) -> str:
        """Return the text of the page's body on one line, without scripts and styles."""
        return one_line(
            " ".join(self._tree.xpath("//body//text()[not(ancestor::script or ancestor::style)]"))
        )

    @cached_property
    def links(self) -> dict[str, str]:
        """Return each address that the page links to, with the text of its first link."""
        found: dict[str, str] = {}
        for link in self._tree.xpath("//a[@href]"):
            if (url := resolve(self._tree, self.url, link.get("href"))) and url != self.url:
                found[url] = found.get(url) or one_line(link.text_content()) or link.get("aria-label", "")
        return found

    @property
    def feeds(self) -> list[str]:
        """Return the addresses of the feeds that the page advertises, then of those that it only links to."""
        linked = (url for url, text in self.links.items() if FEED_LINK.search(url) or text.upper() == "RSS")
        return list(dict.fromkeys([*advertised_feeds(self._tree, self.url), *linked]))

    @property
    def is_login(self) -> bool:
        """Return whether the page says little, and asks for a password or has the title of a sign-in."""
        titles = (
            part for title in self._tree.xpath("//head/title/text()") for part in TITLE_BREAK.split(title)
        )
        asks = self._tree.xpath("//input[@type='password']") or any(map(SIGN_IN.match, titles))
        return bool(asks) and len(self.text) < LONGEST_LOGIN

    @property
    def canonical(self) -> str:
        """Return the address that the page gives for itself, or ""."""
        return str(next(iter(self._tree.xpath("//link[@rel='canonical']/@href")), self._meta("og:url")))

    def links_to(self, part: str) -> list[str]:
        """Return the links that lead to one part of the site, such as "pricing", the likeliest first."""
        ranks = {}
        for url, text in self.links.items():
            found = _part(url, text)
            if found and found[0] == part:
                ranks[url] = found[1]
        return sorted(ranks, key=lambda url: ranks[url])

    def name(self, domain: str) -> str:
        """Return the company's name, from the page's metadata and titles.

        Titles hold slogans too, so the words that spell the domain are preferred.
        """
        stated = [self._meta("og:site_name"), self._json_ld("name"), self._meta("application-name")]
        titles = [*stated, *self._tree.xpath("//head/title/text()"), self._meta("og:title")]
        parts = [GREETING.sub("", one_line(part)) for title in titles for part in TITLE_BREAK.split(title)]
        parts = [part for part in parts if words(part) and part.casefold() not in NO_NAMES]
        label = "".join(words(max(domain.split(".")[:-1], key=len, default="")))
        if spelt := next((part for part in parts if label and _spells(part, label)), ""):
            return spelt
        matching_words = [word for word in " ".join(parts).split() if words(word) == [label]]
        if matching_words and not any(stated):
            return matching_words[0].strip(",.:!")
        owners = [words(owner)[:1] for owner in COPYRIGHT.findall(self.text)]
        by_likelihood = sorted(
            parts, key=lambda part: (words(part)[:1] not in owners, part.islower(), len(part.split()))
        )
        candidates = parts[:1] if any(stated) else by_likelihood
        return next((name for name in candidates if len(name) <= LONGEST_NAME), label.capitalize())

    @property
    def description(self) -> str:
        """Return a short description of the company, from the page's metadata or first paragraph."""
        paragraphs = (
            one_line(paragraph.text_content()) for paragraph in self._tree.xpath("//p[not(ancestor::footer)]")
        )
        stated = self._meta("description") or self._meta("og:description") or self._json_ld("description")
        text = stated or next((paragraph for paragraph in paragraphs if len(paragraph.split()) > 2), "")
        if len(text) <= LONGEST_DESCRIPTION:
            return text
        start = text[:LONGEST_DESCRIPTION]
        return start[: start.rfind(". ") + 1] or start.rpartition(" ")[0] or start

    def ticker(self, company: str) -> str:
        """Return the company's stock ticker as the page gives it, or "".

        A ticker in the text must directly follow the company's name, since pages name partners too.
        """
        for found in LISTING.finditer(self.text):
            words_before = words(self.text[max(0, found.start() - 80) : found.start()])[-5:]
            if set(words(company)[:1]) & set(words_before):
                return found[1].upper().replace(": ", ":")
        return re.sub(r"^(XNAS|XNYS) ", "", self._json_ld("tickerSymbol")).upper()

    @property
    def cik(self) -> str:
        """Return the company number in the page's links to the SEC, or "" unless all agree on one."""
        links = (url for url in self.links if "edgar" in url.lower() or host_of(url).endswith("sec.gov"))
        numbers = {found[1] for url in links if (found := FILER_LINK.search(url))}
        return numbers.pop() if len(numbers) == 1 else ""

    def _meta(self, name: str) -> str:
        found = self._tree.xpath("//meta[@name=$name or @property=$name]/@content", name=name)
        return one_line(found[0]) if found else ""

    def _json_ld(self, name: str) -> str:
        """Return a field of the organisation that the page's JSON-LD describes, or ""."""
        for script in self._tree.xpath("//script[@type='application/ld+json']/text()"):
            with suppress(ValueError, RecursionError):  # many are malformed, and the page has other clues
                for organisation in _organisations(json.loads(script)):
                    if isinstance(value := organisation.get(name), str):
                        return one_line(value)
        return ""


def _spells(name: str, label: str) -> bool:
    """Return whether a name spells a domain's main label.

    "Kite" spells getkite.example and "Kite Labs" spells kite.example, but "Kite for teams" does not.
    """
    squashed, parts = "".join(words(name)), name.split()
    if squashed in label:
        return len(squashed) >= len(label) / 2
    return squashed.startswith(label) and len(parts) <= 3 and not any(part.islower() for part in parts[1:])


def _organisations(data: Any) -> Iterator[dict[str, Any]]:
    for node in data if isinstance(data, list) else [data]:
        if isinstance(node, dict):
            if re.search("Organization|Corporation", str(node.get("@type"))):
                yield node
            yield from _organisations(node.get("@graph", []))


def _part(url: str, text: str) -> tuple[str, tuple[int, int]] | None:
    """Return the part of a site that a link leads to, with a rank in which lower is likelier.

    The link's address counts for more than its text.
    """
    folders = [
        folder for folder in urlsplit(url).path.split("/") if folder and not folder.startswith("index.")
    ]
    place = words(folders[-1].partition(".")[0] if folders else host_of(url).partition(".")[0])
    label = words(text)
    if any(folder.lower() in PARTS["news"] for folder in folders[:-1]):  # a post, whatever it is called
        return ("news", (4, 0)) if "".join(label) in PARTS["news"] else None
    clues = [["".join(place)], ["".join(label)], *(clue for clue in (place, label) if len(clue) <= 3)]
    for strength, clue in enumerate(clues):
        for part, names in PARTS.items():
            if places := [names.index(word) for word in clue if word in names]:
                return part, (strength, min(places))
    return None
