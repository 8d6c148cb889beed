"""Reads current reports: an 8-K, or a foreign issuer's 6-K."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from rivalbrief.sources.rss import Feed, Item
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.markup import one_line, plain_text
from rivalbrief.text.sentences import sentence_spans

FORMS = ("8-K", "8-K/A", "8-K12B", "8-K12B/A", "6-K", "6-K/A")
ITEMS = {
    "1.01": "a material agreement",
    "1.02": "the end of a material agreement",
    "1.03": "bankruptcy or receivership",
    "1.05": "a cybersecurity incident",
    "2.01": "a completed acquisition or disposal",
    "2.02": "its results",
    "2.03": "a financial obligation",
    "2.05": "exit or disposal costs",
    "2.06": "an impairment",
    "3.01": "its listing",
    "3.02": "a sale of shares",
    "4.01": "a change of auditor",
    "4.02": "unreliable financial statements",
    "5.01": "a change in control",
    "5.02": "its officers or directors",
    "5.03": "its bylaws",
    "5.07": "a shareholder vote",
}
EXHIBITS = "9.01"
ITEM_HEADING = re.compile(r"^Item\s+(\d\.\d\d)\b[.:\s–—-]*", re.MULTILINE | re.IGNORECASE)
END = re.compile(r"^(?:SIGNATURES?|(?:Cautionary .{0,40})?Forward[- ]Looking Statements?)\W*$", re.I | re.M)
PRESS_RELEASE = re.compile(r"ex(?:hibit)?[-_x]?99", re.IGNORECASE)
EXHIBIT_LABEL = re.compile(r"(?:ex(?:hibit)?[- ]?99\S*|\d+|\S+\.html?|document)(?: |$)", re.IGNORECASE)
FILE_NAME = re.compile(r"\w[\w.-]*")
LONGEST_CAPTION = 250
SHORTEST_SENTENCE = 6  # words; less is a subheading
LONGEST_TITLE = 600


class Filing(NamedTuple):
    """One entry in a company's list of filings."""

    form: str
    filed: date
    folder: str
    """Its path on the SEC's site."""
    document: str


class FilingItem(NamedTuple):
    """One numbered item of a filing, with its text."""

    number: str
    """Such as "5.02", or empty for a filing that has no items."""
    text: str


def current_reports(submissions: Any, cik: int) -> tuple[list[Filing], date | None]:
    """Return a company's 8-K and 6-K filings, newest first, and the day on which the list begins.

    The day is None if the list is complete. A reply of the wrong shape raises a built-in error.
    """
    recent = submissions["filings"]["recent"]
    columns = (recent[name] for name in ("form", "filingDate", "accessionNumber", "primaryDocument"))
    filings = [
        Filing(
            form, date.fromisoformat(day), f"/Archives/edgar/data/{cik}/{number.replace('-', '')}/", document
        )
        for form, day, number, document in zip(*columns, strict=True)
    ]
    begins = (
        min(filing.filed for filing in filings) if filings and submissions["filings"].get("files") else None
    )
    return [filing for filing in filings if filing.form in FORMS], begins


def filing_items(html: str) -> list[FilingItem]:
    """Split a filing into its items, without the cover page, official captions and list of exhibits."""
    text = _filing_text(html)
    _, *parts = ITEM_HEADING.split(text)
    found: dict[str, str] = {}
    for item, body in zip(parts[::2], parts[1::2], strict=True):
        found[item] = f"{found.get(item, '')}\n\n{_without_caption(END.split(body)[0].strip())}".strip()
    if not found:
        return [FilingItem("", END.split(text)[0].strip())]
    return [FilingItem(item, body) for item, body in found.items() if body and item != EXHIBITS]


def press_release_in(html: str) -> str:
    """Return the file name of a filing's exhibit 99.1, which holds its press release, or ""."""
    return next(_exhibit_links(parse_html(html)), "")


def read_press_release(html: str) -> tuple[str, str]:
    """Return the headline and the text of a press release. The headline may be empty."""
    lines = END.split(_filing_text(html))[0].strip().split("\n\n")
    while lines and (label := EXHIBIT_LABEL.match(lines[0])):
        lines[0:1] = filter(None, [lines[0][label.end() :]])
    headline = next((line for line in lines[:8] if len(line.split()) >= 4 and "@" not in line), "")
    if not headline or len(headline) > LONGEST_CAPTION:
        return "", "\n\n".join(lines)
    return headline, "\n\n".join(lines[lines.index(headline) + 1 :])


def opening_sentence(text: str) -> str:
    """Return the first full sentence of a filing's item, to serve as its headline."""
    sentences = (text[start:end] for start, end in sentence_spans(text))
    return next((sentence for sentence in sentences if len(sentence.split()) >= SHORTEST_SENTENCE), text)[
        :LONGEST_TITLE
    ]


def with_filing_titles(feed: Feed) -> Feed:
    """Retitle the entries of a company's EDGAR feed by the company, form and subjects.

    EDGAR calls every entry "8-K - Current report". Any other feed is returned unchanged.
    """
    if not (filer := re.fullmatch(r"(.+?) +\(\d{10}\)", feed.title)):
        return feed
    items = []
    for guid, article in feed.items:
        if (form := article.title.partition(" ")[0]) in FORMS:
            subjects = [
                f"on {ITEMS[number]}" for number in ITEM_HEADING.findall(article.text) if number in ITEMS
            ]
            article = article._replace(title=f"{filer[1]} files Form {form} {' and '.join(subjects)}".strip())
        items.append(Item(guid, article))
    return feed._replace(items=items)


def _filing_text(html: str) -> str:
    """Return a filing's plain text, without the tagged data that is hidden at its top."""
    return plain_text(re.sub(r"(?is)<ix:header>.*?</ix:header>", "", html))


def _without_caption(body: str) -> str:
    """Remove the official caption, known by its title case, from the start of an item.

    Captions mislead: that of item 5.02 speaks of departures whatever the item reports.
    """
    first, _, rest = body.partition("\n\n")
    caption, _, run_on = first.partition(". ")
    words = [word for word in caption.split() if len(word) > 4]
    is_caption = len(caption) < LONGEST_CAPTION and all(not word[0].islower() for word in words)
    return f"{run_on}\n\n{rest}".strip() if is_caption and not re.search(r"\d", caption) else body


def _exhibit_links(tree: Any) -> Iterator[str]:
    """Yield the names of the linked HTML files that are labelled or named as exhibit 99."""
    for link in tree.xpath("//a[@href]"):
        name = link.get("href").rpartition("/")[2]
        row = next(link.iterancestors("tr"), link)
        labelled = re.match(r"(?:exhibit )?99\.0?1\b", one_line(" ".join(row.itertext())), re.IGNORECASE)
        is_html_file = FILE_NAME.fullmatch(name) and name.endswith((".htm", ".html"))
        if is_html_file and (labelled or PRESS_RELEASE.search(name)):
            yield name
