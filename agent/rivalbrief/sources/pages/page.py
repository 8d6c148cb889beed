"""Everything that is read from one page's HTML."""

from typing import NamedTuple
from urllib.parse import urlsplit

from rivalbrief.sources.pages.changelog import ChangelogEntry, read_entries
from rivalbrief.sources.pages.labels import PRICING, Outline
from rivalbrief.sources.pages.lines import Line, labelled, read_blocks
from rivalbrief.sources.pages.money import sums_in
from rivalbrief.sources.pages.offers import TableRow, read_table
from rivalbrief.sources.pages.structured import stated_prices
from rivalbrief.sources.pages.typesetting import settle_prices
from rivalbrief.sources.pages.vocabulary import listed, says
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.markup import one_line

MOST_LINES = 20_000


class Page(NamedTuple):
    html: str
    url: str
    title: str
    """With its main heading."""
    lines: list[Line]
    table: list[TableRow]
    entries: list[ChangelogEntry]

    @property
    def about_prices(self) -> bool:
        return bool(self.table) or says(urlsplit(self.url).path, PRICING)


def read_watched_page(html: str, url: str) -> Page:
    """Raises ValueError if it is no page."""
    tree = parse_html(html)
    title = one_line(" ".join(each.text_content() for each in tree.xpath("/html/head/title | (//h1)[1]")))
    stated = stated_prices(tree)
    settle_prices(tree)
    blocks = read_blocks(tree)
    if len(blocks) > MOST_LINES:
        raise ValueError(f"it has more than the limit of {MOST_LINES:,} lines")
    outline = Outline(blocks)
    lines = labelled(blocks, outline)
    lines += _unshown(stated, lines)
    table = read_table(lines)
    if not any(row.offer.amount for row in table) and not says(f"{url} {title}", PRICING):
        table = []
    named = says(f"{url} {title}", listed("changelog")) and not says(f"{urlsplit(url).path} {title}", PRICING)
    entries = read_entries(blocks, outline, named) if named or not table else []
    return Page(html, url, title, lines, [] if entries else table, entries)


def _unshown(stated: list[Line], lines: list[Line]) -> list[Line]:
    """JSON-LD is often out of date, so it counts only where the text gives no table and does not differ."""
    if any(row.offer.amount for row in read_table(lines)):
        return []
    shown = {each.amount for line in lines for each in sums_in(line.text)} - {0}
    return [line for line in stated if not shown or all(each.amount in shown for each in sums_in(line.text))]
