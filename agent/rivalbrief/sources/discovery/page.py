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
COPYRIGHT = re.compile(r"©[ \d–-]*([^©]{1,60})")
LONGEST_NAME = 60
LONGEST_DESCRIPTION = 200


class SitePage:
    """Raises ValueError if the reply is no web page."""

    def __init__(self, reply: Fetched) -> None:
        self.url, self.html = reply.url, reply.text()
        if not re.search(r"(?i)<(?:!doctype html|html|head|body)\b", self.html[:20_000]):
            raise ValueError("it is no web page")
        self._tree = parse_html(self.html)

    @cached_property
    def text(self) -> str:
        return one_line(
            " ".join(self._tree.xpath("//body//text()[not(ancestor::script or ancestor::style)]"))
        )

    @cached_property
    def links(self) -> dict[str, str]:
        """Each address with its first text."""
        found: dict[str, str] = {}
        for link in self._tree.xpath("//a[@href]"):
            if (url := resolve(self._tree, self.url, link.get("href"))) and url != self.url:
                found[url] = found.get(url) or one_line(link.text_content()) or link.get("aria-label", "")
        return found

    @property
    def feeds(self) -> list[str]:
        """Those that it advertises, then those that it only links to."""
        linked = (url for url, text in self.links.items() if FEED_LINK.search(url) or text.upper() == "RSS")
        return list(dict.fromkeys([*advertised_feeds(self._tree, self.url), *linked]))

    @property
    def canonical(self) -> str:
        return str(next(iter(self._tree.xpath("//link[@rel='canonical']/@href")), self._meta("og:url")))

    def links_to(self, part: str) -> list[str]:
        """The links to one of `PARTS`, the likeliest first."""
        ranked = [
            (found[1], url)
            for url, text in self.links.items()
            if (found := _part(url, text)) and found[0] == part
        ]
        return [url for _, url in sorted(ranked, key=lambda each: each[0])]

    def name(self, domain: str) -> str:
        """Titles hold slogans too, so the words that spell the domain are preferred."""
        stated = [self._meta("og:site_name"), self._fact("name"), self._meta("application-name")]
        titles = [*stated, *self._tree.xpath("//head/title/text()"), self._meta("og:title")]
        parts = [one_line(part) for title in titles for part in TITLE_BREAK.split(title)]
        parts = [part for part in parts if words(part) and part.casefold() not in NO_NAMES]
        label = "".join(words(max(domain.split(".")[:-1], key=len, default="")))
        if spelt := next((part for part in parts if label and _spells(part, label)), ""):
            return spelt
        if not any(stated) and (
            word := next((w for p in parts for w in p.split() if words(w) == [label]), "")
        ):
            return word.strip(",.:!")
        owners = [words(each)[:1] for each in COPYRIGHT.findall(self.text)]
        by_likelihood = sorted(parts, key=lambda part: (words(part)[:1] not in owners, len(part.split())))
        candidates = parts[:1] if any(stated) else by_likelihood
        return next((each for each in candidates if len(each) <= LONGEST_NAME), label.capitalize())

    @property
    def description(self) -> str:
        paragraphs = (
            one_line(each.text_content()) for each in self._tree.xpath("//p[not(ancestor::footer)]")
        )
        stated = self._meta("description") or self._meta("og:description") or self._fact("description")
        text = stated or next((each for each in paragraphs if len(each.split()) > 2), "")
        if len(text) <= LONGEST_DESCRIPTION:
            return text
        start = text[:LONGEST_DESCRIPTION]
        return start[: start.rfind(". ") + 1] or start.rpartition(" ")[0] or start

    def ticker(self, company: str) -> str:
        """Only one that stands right after the company's name, as its pages name partners too."""
        for found in LISTING.finditer(self.text):
            if set(words(company)[:1]) & set(
                words(self.text[max(0, found.start() - 80) : found.start()])[-5:]
            ):
                return found[1].upper().replace(": ", ":")
        return re.sub(r"^(XNAS|XNYS) ", "", self._fact("tickerSymbol")).upper()

    @property
    def cik(self) -> str:
        """From its links to the SEC, if all are to one company."""
        links = (url for url in self.links if "edgar" in url.lower() or host_of(url).endswith("sec.gov"))
        numbers = {found[1] for url in links if (found := FILER_LINK.search(url))}
        return numbers.pop() if len(numbers) == 1 else ""

    def _meta(self, name: str) -> str:
        found = self._tree.xpath("//meta[@name=$name or @property=$name]/@content", name=name)
        return one_line(found[0]) if found else ""

    def _fact(self, name: str) -> str:
        """From the page's JSON-LD on an organisation."""
        for script in self._tree.xpath("//script[@type='application/ld+json']/text()"):
            with suppress(ValueError, RecursionError):  # many are malformed, and the page has other clues
                for each in _organisations(json.loads(script)):
                    if isinstance(value := each.get(name), str):
                        return one_line(value)
        return ""


def _spells(name: str, label: str) -> bool:
    """Both "Kite" for getkite.example and "Kite Labs" for kite.example do, but not "Kite for teams"."""
    squashed, parts = "".join(words(name)), name.split()
    if squashed in label:
        return len(squashed) >= len(label) / 2
    return squashed.startswith(label) and len(parts) <= 3 and not any(part.islower() for part in parts[1:])


def _organisations(data: Any) -> Iterator[dict[str, Any]]:
    for each in data if isinstance(data, list) else [data]:
        if isinstance(each, dict):
            if re.search("Organization|Corporation", str(each.get("@type"))):
                yield each
            yield from _organisations(each.get("@graph", []))


def _part(url: str, text: str) -> tuple[str, tuple[int, int]] | None:
    """The part of a site that a link leads to, and its rank. The address tells more than the text."""
    folders = [each for each in urlsplit(url).path.split("/") if each and not each.startswith("index.")]
    place = words(folders[-1].partition(".")[0] if folders else host_of(url).partition(".")[0])
    label = words(text)
    if any(each.lower() in PARTS["news"] for each in folders[:-1]):  # a post, whatever it is called
        return ("news", (4, 0)) if "".join(label) in PARTS["news"] else None
    clues = [["".join(place)], ["".join(label)], *(each for each in (place, label) if len(each) <= 3)]
    for strength, clue in enumerate(clues):
        for part, names in PARTS.items():
            if places := [names.index(word) for word in clue if word in names]:
                return part, (strength, min(places))
    return None
