"""Everything that is read from one page's HTML."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from rivalbrief.domain.scope import digest, slugify
from rivalbrief.sources.pages.history import History
from rivalbrief.sources.pages.labels import PRICING, UNPRICED, Block, Outline
from rivalbrief.sources.pages.lines import Line, labelled, read_blocks
from rivalbrief.sources.pages.money import MONEY, VOCABULARY, listed, says, sums_in, words_in
from rivalbrief.sources.pages.offers import TableRow, read_table, stated_prices
from rivalbrief.sources.pages.typesetting import settle_prices
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.dates import DateOrder, date_order, is_date, parse_date
from rivalbrief.text.markup import one_line

# Splits a changelog into its entries.


ENTRY_PARTS = listed("entry_parts")
VERSION = re.compile(r"(?:(?:version|release) |\[)?v?\d+\.\d+[\w.+-]*\]?", re.IGNORECASE)
SEPARATOR = re.compile(r" [-–—·•|] |[()]|: ")
LONGEST_TITLE = 140


class ChangelogEntry(NamedTuple):
    title: str
    text: str
    day: date | None
    anchor: str

    @property
    def key(self) -> str:
        """The same when its text is edited."""
        return digest(*words_in(self.title), self.day)


def read_entries(blocks: Sequence[Block], outline: Outline, named: bool) -> list[ChangelogEntry]:
    """Empty if it is no changelog. `named` says that its address or title calls it one."""
    marks = [at for at, block in enumerate(blocks) if _written_date(block)]
    versions = [at for at, block in enumerate(blocks) if block.level and VERSION.match(block.text)]
    if named and len(versions) > len(marks):
        levels = [
            blocks[at].level for at in versions
        ]  # an entry with a title is set like those with a number
        marks = [
            at
            for at, block in enumerate(blocks)
            if at in versions or (block.level == min(levels) > 1 and _is_title(block))
        ]
    if named and not marks:
        levels = [block.level for block in blocks if block.level > 1]
        marks = [at for at, block in enumerate(blocks) if levels and block.level == min(levels)]
    if len(marks) < (1 if named else 3):
        return []
    order = date_order(filter(None, map(_written_date, blocks)))
    repeated = Counter(block.text for block in blocks if block.level)
    spans = _cards(blocks, outline, marks) or _runs(blocks, marks)
    if not named and 2 * sum(map(len, spans)) < len(blocks):
        return []  # a page with a few latest posts on it
    return [entry for span in spans for entry in _entries([blocks[at] for at in span], order, repeated)]


def _written_date(block: Block) -> str:
    """The date of a line that is one, or that has one beside a version, a title or an author."""
    if len(block.text) > LONGEST_TITLE or not re.search(r"\d", block.text):
        return ""
    times = block.element.xpath("time | */time") if len(block.text) < 60 else []
    stamps = [each.get("datetime") or each.text_content().strip() for each in times]
    if len(block.text) < 60 and not (block.level or block.element.text):  # beside a label such as "New"
        labels = (one_line(each.text_content()) for each in block.element[:3])
        stamps += [text for text in labels if text in block.text and not text.isdigit()]
    parts = SEPARATOR.split(block.text) if block.level or len(block.text) < 60 else []
    parts += [VERSION.sub("", block.text, 1)] if block.level else []
    candidates = [block.text, *stamps, *parts]
    return next(
        (
            str(each)
            for each in candidates
            if (is_date(each) and not VERSION.fullmatch(each.strip())) or _is_dotted(each)
        ),
        "",
    )


def _is_dotted(text: str) -> bool:
    """Whether it is a date such as 13.08.2026, rather than a version such as 1.2.24."""
    return bool(re.fullmatch(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d", text.strip())) and is_date(text)


def _cards(blocks: Sequence[Block], outline: Outline, marks: list[int]) -> list[range]:
    """The lines of the largest element around each mark, if each holds an entry of its own."""

    def card(mark: int) -> range:
        spans = (outline.spans[holder] for holder in blocks[mark].holders)
        alone = [span for span in spans if not any(other in span for other in near[mark])]
        return alone[-1] if alone else range(0)

    near = {mark: [*marks[max(i - 1, 0) : i], *marks[i + 1 : i + 2]] for i, mark in enumerate(marks)}
    cards = list(map(card, marks))
    whole = all(first.stop + 1 >= second.start for first, second in pairwise(cards))
    return cards if len(marks) > 1 and whole and all(len(each) > 1 for each in cards) else []


def _runs(blocks: Sequence[Block], marks: list[int]) -> list[range]:
    """On a flat page an entry runs to the next. Its title may stand before its date."""
    title_first = all(mark and blocks[mark - 1].level > 1 and not blocks[mark].level for mark in marks)
    starts = [mark - title_first for mark in marks]
    return [range(start, stop) for start, stop in pairwise([*starts, len(blocks)])]


def _entries(
    blocks: list[Block], order: DateOrder | None, repeated: Counter[str]
) -> Iterator[ChangelogEntry]:
    """One entry or, where a date stands above several titles, one for each."""
    dated = next(filter(_written_date, blocks), None)
    day = _day(_written_date(dated), order) if dated else None
    bare = dated and (not dated.level or is_date(dated.text))
    blocks = [block for block in blocks if not (bare and block is dated)]
    titles = [at for at, block in enumerate(blocks) if _is_title(block) and repeated[block.text] < 3]
    top = min((blocks[at].level for at in titles), default=0)
    titles = [at for at in titles if blocks[at].level == top]
    if not titles and (plain := [block for block in blocks if not block.level]):
        yield _entry(plain[0], blocks, day)
    for start, stop in pairwise([*titles, len(blocks)]):
        yield _entry(blocks[start], blocks[start + 1 : stop], day)


def _is_title(block: Block) -> bool:
    return bool(block.level) and not ENTRY_PARTS.issuperset(words_in(block.text))


def _entry(heading: Block, body: list[Block], day: date | None) -> ChangelogEntry:
    title = heading.text.strip(" #¶")
    title = title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE].rpartition(' ')[0]}…"
    element: Any = heading.element
    anchor = (heading.level and element.get("id")) or slugify(f"{day or ''} {title}")
    return ChangelogEntry(title, "\n\n".join(block.text for block in body), day, anchor)


def _day(written: str, order: DateOrder | None) -> date | None:
    try:
        return parse_date(written, order)
    except ValueError:
        return None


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


# Tells when an address answered with something other than the page that is watched.


SHRUNK = 0.25  # a page with less than this share of its text is an error page or a robot check
KEPT = 0.1  # and one that keeps less than this share of its lines is another page
SMALL = 1500  # characters; on a longer page, a wall's words prove nothing
LOADING = re.compile(
    r"(?:loading|fetching|please wait|wird geladen|chargement|cargando)\b.{0,40}", re.IGNORECASE
)
LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?|index|home")


class Unwatchable(ValueError):
    """A browser may be shown more than we are."""


def check_page(page: Page, reached: str, history: History | None, snapshot: str) -> None:
    """Raises ValueError with the cause. `reached` is where the redirects ended."""
    is_read = bool(page.entries or any(row.offer.amount for row in page.table))
    asked, got = _path(page.url), _path(reached)
    if asked and asked[-1:] != got[-1:] and not (got and is_read):
        raise ValueError(
            "it redirects to another page. If it has moved, put its new address in the watchlist"
        )
    if is_read:
        return
    if not page.lines or (_size(page.lines) < 300 and says(_text(page.lines), ["javascript"])):
        raise Unwatchable("it shows no text without JavaScript")
    afresh = f"If it is right, delete {snapshot}"
    if history and _size(page.lines) < SHRUNK * _size(history.lines):
        raise ValueError(f"most of its text is gone, as on an error page. {afresh}")
    if wall := wall_in(page.lines, page.title):
        raise Unwatchable(f"it shows {wall} in place of the page")
    has_money = any(MONEY.search(line.text) for line in page.lines)
    if history and history.had_prices and not page.table and not has_money:
        raise ValueError(f"its plans and prices are gone, as on a page that did not load. {afresh}")
    if history and history.entries:
        raise ValueError(f"its entries are gone, as on a page that did not load. {afresh}")
    if page.about_prices and not (page.table or has_money or says(_text(page.lines), UNPRICED)):
        raise Unwatchable("it shows no prices, perhaps because a script fills them in")
    if history and is_another_page(history.lines, page.lines) and not wall_in(history.lines):
        raise ValueError(f"it shows a wholly different page. {afresh}")


def wall_in(lines: Sequence[Line], title: str = "") -> str:
    """What kind of wall the lines are, or nothing."""
    if any(line.plan or MONEY.fullmatch(line.text) for line in lines):
        return ""
    small = _size(lines) < SMALL
    if any(
        LOADING.fullmatch(line.text) and (small or says(line.text, ["plans", "prices", "pricing"]))
        for line in lines
    ):
        return "a loading screen"
    for wall, phrases in VOCABULARY["walls"].items():
        said = sum(says(_text(lines), [phrase]) for phrase in phrases) if small else 0
        if says(title, phrases) or said >= (1 if _size(lines) < SMALL / 3 else 2):
            return str(wall)
    return ""


def is_another_page(before: Sequence[Line], after: Sequence[Line]) -> bool:
    texts = {line.text for line in after}
    return len(before) >= 3 and _size([line for line in before if line.text in texts]) < KEPT * _size(before)


def _path(url: str) -> list[str]:
    """Its words, without a language or a suffix, in which a mere redirect may differ."""
    parts = re.sub(r"\.\w+$", "", urlsplit(url).path.lower()).split("/")
    return [" ".join(words_in(part)) for part in parts if part and not LOCALE.fullmatch(part)]


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _text(lines: Sequence[Line]) -> str:
    return " ".join(line.text for line in lines)
