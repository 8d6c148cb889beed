"""Reads the article out of a web page."""

import re
import warnings
from datetime import date
from typing import Any

from rivalbrief.sources import DATE_TAGS
from rivalbrief.sources.articles import Article, date_or_none, field_key
from rivalbrief.text.markup import one_line

UPDATE = re.compile(r"updat|modif|revis|edited|review|aktualis|geändert|mis à jour|actualiz", re.IGNORECASE)
COMMENT = re.compile(r"(?:^|\s)(?:comments?|reply|replies|related)(?:$|[\s_-](?!open|closed))", re.IGNORECASE)
JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{6,40})"')


def parse_html(html: str) -> Any:
    """Parse HTML into an lxml element tree. Raises ValueError if it is empty or too deeply nested."""
    import lxml.etree
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        tree = lxml.html.document_fromstring(html.encode(errors="replace"), parser)
    except lxml.etree.LxmlError:
        raise ValueError("it holds no HTML") from None
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise ValueError("its elements nest deeper than 256 levels, or one holds over 10 MB")
    return tree


def read_page(html: str, fallback_url: str) -> Article:
    """Extract the article from a web page's HTML. Raises ValueError if it holds none.

    `fallback_url` is used if the page does not give its own address.
    """
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # trafilatura's downloader is not used
    import trafilatura

    tree = parse_html(html)
    url = own_address(tree, html) or fallback_url
    title, published, language = _title(tree), _published(tree), tree.get("lang", "")
    if not (text := trafilatura.extract(tree, include_comments=False)):
        raise ValueError(
            "it holds no article text; a page that needs JavaScript must be saved from a browser"
        )
    lines = [line for line in text.splitlines() if one_line(line) != title]
    published = published or next(filter(None, map(dateline, lines[:3])), None)
    return Article(url, title, "\n\n".join(lines), published, language, plain=True)


def own_address(tree: Any, html: str) -> str:
    """Return the web address that a page gives for itself, or "" if it gives none."""
    addresses = tree.xpath("//link[@rel='canonical']/@href")
    addresses += tree.xpath("//meta[@property='og:url']/@content")
    addresses += re.findall(r"<!-- saved from url=\(\d+\)(\S+)", html[:2048])
    return next((address.strip() for address in addresses if re.match(r"\s*https?://", address)), "")


def dateline(line: str) -> date | None:
    """Return the date in a line that is only a date, or that opens like "BOSTON, May 5, 2025 /Wire/ --"."""
    day = (
        r"[A-Z][a-z]{2,8}\.? \d{1,2}(?:st|nd|rd|th)?,? \d{4}|\d{1,2} [A-Z][a-z]{2,8},? \d{4}|\d{4}-\d\d-\d\d"
    )
    alone = rf"(?:(?:Published|Posted)(?: on)?:? )?(?:[A-Z][a-z]+day,? )?({day})$"
    wire = rf"[A-Z]{{3}}[A-Za-z .,]{{0,50}}[,(–—-] ?({day})\)? ?[/(–—-]"
    found = re.match(f"{alone}|{wire}", line.strip(" *_"))
    return date_or_none(found[1] or found[2]) if found else None


def _title(tree: Any) -> str:
    """Return the page's title, preferring a heading within it, which lacks the site's name."""
    titles = tree.xpath("//meta[@property='og:title']/@content") + tree.xpath("//title/text()")
    headings = [text for heading in tree.iter("h1") if (text := one_line(heading.text_content()))]
    title = next(filter(None, map(one_line, titles + headings)), "")
    return next(
        (heading for heading in headings if heading in title and len(heading) > len(title) / 2), title
    )


def _published(tree: Any) -> date | None:
    """Return the publication date that the page states, if any.

    No date is guessed, since that could pass off an old story as new.
    """
    tags = {
        field_key(tag.get("property") or tag.get("itemprop") or tag.get("name") or ""): tag.get("content", "")
        for tag in reversed(tree.xpath("//meta"))
    }
    written = JSON_DATE.findall(" ".join(tree.xpath("//script[@type='application/ld+json']/text()")))[:1]
    written += [tags.get(name, "") for name in DATE_TAGS]
    written += tree.xpath("//*[@itemprop='datePublished']/@datetime")
    in_article = filter(
        _may_be_publication, tree.xpath("(//article)[1]//time[@datetime and not(ancestor::aside)]")
    )
    written += [time.get("datetime") for time in in_article][:1]
    times = tree.xpath("//time[not(ancestor::aside or ancestor::nav or ancestor::footer)]")
    times = list(filter(_may_be_publication, times))
    if len(times) == 1:
        written.append(times[0].get("datetime") or times[0].text_content())
    return next(filter(None, (date_or_none(text.strip()) for text in written)), None)


def _may_be_publication(time: Any) -> bool:
    """Return whether a <time> element may date the article, and not an update, comment or other story."""
    around = [element for element in time.iterancestors() if element.tag not in ("html", "body", "main")]
    if any(
        COMMENT.search(f"{element.get('class', '')} {element.get('id', '')}") for element in [time, *around]
    ):
        return False
    marks = f"{time.get('class', '')} {time.get('itemprop', '')}"
    if "publish" in marks.lower():
        return True
    label = time.xpath("string(preceding::text()[normalize-space()][1])").strip()[-20:]
    wrapper = time.getparent().get("class", "") if len(time.getparent().xpath(".//time")) == 1 else ""
    is_label = len(label.split()) <= 3 and bool(UPDATE.search(" ".join(label.split()[-3:])))
    return not (UPDATE.search(f"{marks} {wrapper[:40]} {time.text_content()}") or is_label)
