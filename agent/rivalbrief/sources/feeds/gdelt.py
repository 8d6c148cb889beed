"""GDELT's news search, which needs no key, gives only titles, and reports its errors under status 200."""

import re
from datetime import timedelta
from urllib.parse import quote

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.fetch import Fetched
from rivalbrief.sources.rss import Entry, Feed, build_feed
from rivalbrief.text.markup import one_line

PAUSE = 5.5  # seconds; it allows one request in five
SHORTEST_PHRASE = 5  # a shorter one in quotation marks voids the query
LONGEST_QUERY = 200
MOST_RESULTS = 250
CREDIT = (
    "News was searched with the GDELT Project (gdeltproject.org), which is best effort and may miss stories."
)


def is_gdelt(template: str) -> bool:
    return "/api/v2/doc/doc?" in template


def search_address(template: str, competitor: Competitor, window: Window) -> str:
    """Asks for the company's names alone, as GDELT would require every other word of a query too."""
    terms: list[str] = []
    for name in dict.fromkeys(
        " ".join(re.findall(r"\w+", each)) for each in (competitor.name, *competitor.aliases)
    ):
        term = f'"{name}"' if len(name) >= SHORTEST_PHRASE else name
        if not terms or (term != name and len(" OR ".join([*terms, term])) < LONGEST_QUERY):
            terms.append(term)
    query = terms[0] if len(terms) == 1 else f"({' OR '.join(terms)})"
    address = template.replace("{query}", quote(query, safe=""))
    if re.search("[?&](timespan|startdatetime)=", address):
        return address
    start, end = (f"{day:%Y%m%d}000000" for day in (window.start, window.end + timedelta(1)))
    return f"{address}&startdatetime={start}&enddatetime={end}"


def read_results(reply: Fetched, shown: str) -> Feed:
    """Raises ServiceError."""
    text = reply.body.decode(errors="replace").strip()
    if "limit requests" in text[:200].lower() and not text.startswith("{"):
        raise ServiceError(f"{shown}: too many requests", "rate-limited")
    if text and not text.startswith("{"):
        raise ServiceError(f"{shown}: it answered: {one_line(text)[:200]}", "rejected")
    try:
        entries = [
            Entry("", each["url"], _tidy(each["title"]), "", each["seendate"])
            for each in reply.json().get("articles", ())
        ]
        return build_feed({}, entries, reply.url)._replace(sighted=True)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ServiceError(f"{shown}: its reply is no list of articles", "garbage") from None


def _tidy(title: str) -> str:
    """It puts spaces around punctuation: "$1 . 5 billion , sources say"."""
    title = re.sub(r"(?<=\d) ([.,]) (?=\d)", r"\1", one_line(title))
    return re.sub(r" (?=[,.:;?!%](?: |$))", "", title)
