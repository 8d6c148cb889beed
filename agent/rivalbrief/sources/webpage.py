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
    """The page's element tree. Raises ValueError if there is none."""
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
    """Raises ValueError if the page holds no article."""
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
    """The web address that a saved page gives for itself, if any."""
    addresses = tree.xpath("//link[@rel='canonical']/@href")
    addresses += tree.xpath("//meta[@property='og:url']/@content")
    addresses += re.findall(r"<!-- saved from url=\(\d+\)(\S+)", html[:2048])
    return next((each.strip() for each in addresses if re.match(r"\s*https?://", each)), "")


def dateline(line: str) -> date | None:
    """The date of a line that is only a date, or that opens like "BOSTON, May 5, 2025 /Wire/ --"."""
    day = (
        r"[A-Z][a-z]{2,8}\.? \d{1,2}(?:st|nd|rd|th)?,? \d{4}|\d{1,2} [A-Z][a-z]{2,8},? \d{4}|\d{4}-\d\d-\d\d"
    )
    alone = rf"(?:(?:Published|Posted)(?: on)?:? )?(?:[A-Z][a-z]+day,? )?({day})$"
    wire = rf"[A-Z]{{3}}[A-Za-z .,]{{0,50}}[,(–—-] ?({day})\)? ?[/(–—-]"
    found = re.match(f"{alone}|{wire}", line.strip(" *_"))
    return date_or_none(found[1] or found[2]) if found else None


def _title(tree: Any) -> str:
    """The page's title, or the heading within it, which lacks the site's name."""
    titles = tree.xpath("//meta[@property='og:title']/@content") + tree.xpath("//title/text()")
    headings = [text for heading in tree.iter("h1") if (text := one_line(heading.text_content()))]
    title = next(filter(None, map(one_line, titles + headings)), "")
    return next((each for each in headings if each in title and len(each) > len(title) / 2), title)


def _published(tree: Any) -> date | None:
    """Only a date that the page gives as its own. Guessing would sell an old story as new."""
    tags = {
        field_key(tag.get("property") or tag.get("itemprop") or tag.get("name") or ""): tag.get("content", "")
        for tag in reversed(tree.xpath("//meta"))
    }
    written = JSON_DATE.findall(" ".join(tree.xpath("//script[@type='application/ld+json']/text()")))[:1]
    written += [tags.get(name, "") for name in DATE_TAGS]
    written += tree.xpath("//*[@itemprop='datePublished']/@datetime")
    within = filter(
        _may_be_publication, tree.xpath("(//article)[1]//time[@datetime and not(ancestor::aside)]")
    )
    written += [time.get("datetime") for time in within][:1]
    times = tree.xpath("//time[not(ancestor::aside or ancestor::nav or ancestor::footer)]")
    times = list(filter(_may_be_publication, times))
    written += [times[0].get("datetime") or times[0].text_content()] if len(times) == 1 else []
    return next(filter(None, (date_or_none(each.strip()) for each in written)), None)


def _may_be_publication(time: Any) -> bool:
    """Not a time that is marked as an update, or that belongs to a comment or to another story."""
    around = [each for each in time.iterancestors() if each.tag not in ("html", "body", "main")]
    if any(COMMENT.search(f"{each.get('class', '')} {each.get('id', '')}") for each in [time, *around]):
        return False
    marks = f"{time.get('class', '')} {time.get('itemprop', '')}"
    if "publish" in marks.lower():
        return True
    label = time.xpath("string(preceding::text()[normalize-space()][1])").strip()[-20:]
    wrapper = time.getparent().get("class", "") if len(time.getparent().xpath(".//time")) == 1 else ""
    is_label = len(label.split()) <= 3 and bool(UPDATE.search(" ".join(label.split()[-3:])))
    return not (UPDATE.search(f"{marks} {wrapper[:40]} {time.text_content()}") or is_label)
