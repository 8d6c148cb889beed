"""Reads a watched page into lines, prices and changelog entries, and checks that it is the right page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from rivalbrief.domain.scope import digest, slugify
from rivalbrief.sources.pages.labels import PRICING, UNPRICED, Block, Outline
from rivalbrief.sources.pages.lines import Line, labelled_lines, read_blocks
from rivalbrief.sources.pages.money import MONEY, VOCABULARY, listed, says, sums_in
from rivalbrief.sources.pages.offers import TableRow, read_table, stated_prices
from rivalbrief.sources.pages.typesetting import settle_prices
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.dates import DateOrder, date_order, is_date, parse_date
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import words_in

if TYPE_CHECKING:
    from rivalbrief.sources.pages.history import History


MOST_LINES = 20_000

ENTRY_PARTS = listed("entry_parts")
VERSION = re.compile(r"(?:(?:version|release) |\[)?v?\d+\.\d+[\w.+-]*\]?", re.IGNORECASE)
SEPARATOR = re.compile(r" [-–—·•|] |[()]|: ")
LONGEST_TITLE = 140

SHRUNK = 0.25  # a page with less than this share of its text is an error page or a robot check
KEPT = 0.1  # and one that keeps less than this share of its lines is another page
SMALL = 1500  # characters; on a longer page, the words of a login or robot check prove nothing
LOADING = re.compile(
    r"(?:loading|fetching|please wait|wird geladen|chargement|cargando)\b.{0,40}", re.IGNORECASE
)
LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?|index|home")


class ChangelogEntry(NamedTuple):
    """One entry of a changelog page."""

    title: str
    text: str
    day: date | None
    anchor: str

    @property
    def key(self) -> str:
        """Return an identifier from the entry's title and date, which survives an edit of its text."""
        return digest(*words_in(self.title), self.day)


class Page(NamedTuple):
    """Everything that is read from a watched page's HTML."""

    html: str
    url: str
    title: str
    """The page's title followed by its main heading."""
    lines: list[Line]
    table: list[TableRow]
    entries: list[ChangelogEntry]

    @property
    def about_prices(self) -> bool:
        """Return whether the page has a price table, or an address that calls it a pricing page."""
        return bool(self.table) or says(urlsplit(self.url).path, PRICING)


class Unwatchable(ValueError):
    """The error for a page that shows its content only to a browser, so that it must be saved from one."""


def read_watched_page(html: str, url: str) -> Page:
    """Parse a page's HTML into its lines and either a price table or changelog entries.

    Raises ValueError if it is not HTML, or is too long.
    """
    tree = parse_html(html)
    title = one_line(
        " ".join(element.text_content() for element in tree.xpath("/html/head/title | (//h1)[1]"))
    )
    stated = stated_prices(tree)
    settle_prices(tree)
    blocks = read_blocks(tree)
    if len(blocks) > MOST_LINES:
        raise ValueError(f"it has more than the limit of {MOST_LINES:,} lines")
    outline = Outline(blocks)
    lines = labelled_lines(blocks, outline)
    lines += _unshown_prices(stated, lines)
    table = read_table(lines)
    if not any(row.offer.amount for row in table) and not says(f"{url} {title}", PRICING):
        table = []
    named = says(f"{url} {title}", listed("changelog")) and not says(f"{urlsplit(url).path} {title}", PRICING)
    entries = _read_changelog(blocks, outline, named) if named or not table else []
    return Page(html, url, title, lines, [] if entries else table, entries)


def check_page(page: Page, reached: str, history: "History | None", snapshot: str) -> None:
    """Raise ValueError, with the cause, if a reply is not the watched page but an error, wall or other page.

    `reached` is the address at which the redirects ended, and `snapshot` names the file that the user can
    delete to accept the new page.
    """
    is_read = bool(page.entries or any(row.offer.amount for row in page.table))
    asked, got = _path_words(page.url), _path_words(reached)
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
    """Return the kind of wall that the lines show, such as a login or "a loading screen", or else ""."""
    if any(line.plan or MONEY.fullmatch(line.text) for line in lines):
        return ""
    small = _size(lines) < SMALL
    for line in lines:
        if LOADING.fullmatch(line.text) and (small or says(line.text, ["plans", "prices", "pricing"])):
            return "a loading screen"
    for wall, phrases in VOCABULARY["walls"].items():
        said = sum(says(_text(lines), [phrase]) for phrase in phrases) if small else 0
        if says(title, phrases) or said >= (1 if _size(lines) < SMALL / 3 else 2):
            return str(wall)
    return ""


def is_another_page(before: Sequence[Line], after: Sequence[Line]) -> bool:
    """Return whether so little of the earlier text remains that this must be a different page."""
    texts = {line.text for line in after}
    return len(before) >= 3 and _size([line for line in before if line.text in texts]) < KEPT * _size(before)


def _unshown_prices(stated: list[Line], lines: list[Line]) -> list[Line]:
    """Return the JSON-LD prices to add to a page's lines.

    JSON-LD is often out of date, so it counts only if the text gives no table and shows no other amounts.
    """
    if any(row.offer.amount for row in read_table(lines)):
        return []
    shown = {money.amount for line in lines for money in sums_in(line.text)} - {0}
    return [
        line for line in stated if not shown or all(money.amount in shown for money in sums_in(line.text))
    ]


def _path_words(url: str) -> list[str]:
    """Return an address's path as words, without the language or suffix that a redirect may change."""
    parts = re.sub(r"\.\w+$", "", urlsplit(url).path.lower()).split("/")
    return [" ".join(words_in(part)) for part in parts if part and not LOCALE.fullmatch(part)]


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _text(lines: Sequence[Line]) -> str:
    return " ".join(line.text for line in lines)


# Changelogs.


def _read_changelog(
    blocks: Sequence[Block], outline: Outline, is_called_changelog: bool
) -> list[ChangelogEntry]:
    """Split a page into changelog entries, or return none if it is not a changelog.

    `is_called_changelog` says whether its address or title calls it one.
    """
    marks = _entry_marks(blocks, is_called_changelog)
    if len(marks) < (1 if is_called_changelog else 3):
        return []
    order = date_order(filter(None, map(_written_date, blocks)))
    repeated = Counter(block.text for block in blocks if block.level)
    spans = _card_spans(blocks, outline, marks) or _flat_spans(blocks, marks)
    if not is_called_changelog and 2 * sum(map(len, spans)) < len(blocks):
        return []  # a page with a few latest posts on it
    return [entry for span in spans for entry in _entries([blocks[at] for at in span], order, repeated)]


def _entry_marks(blocks: Sequence[Block], is_called_changelog: bool) -> list[int]:
    """Return the positions of the lines that mark entries: dates, else version numbers, else headings."""
    dates = [at for at, block in enumerate(blocks) if _written_date(block)]
    if not is_called_changelog:
        return dates
    versions = [at for at, block in enumerate(blocks) if block.level and VERSION.match(block.text)]
    if len(versions) > len(dates):
        top = min(
            blocks[at].level for at in versions
        )  # an entry with a title has a heading of this level too
        return [
            at
            for at, block in enumerate(blocks)
            if at in versions or (block.level == top > 1 and _is_title(block))
        ]
    if dates:
        return dates
    levels = [block.level for block in blocks if block.level > 1]
    return [at for at, block in enumerate(blocks) if levels and block.level == min(levels)]


def _written_date(block: Block) -> str:
    """Return the date that a line is, or has beside a version, a title or an author, or else ""."""
    if len(block.text) > LONGEST_TITLE or not re.search(r"\d", block.text):
        return ""
    is_short = len(block.text) < 60
    candidates = [block.text]
    if is_short:
        times = block.element.xpath("time | */time")
        candidates += [time.get("datetime") or time.text_content().strip() for time in times]
    if is_short and not (block.level or block.element.text):  # beside a label such as "New"
        labels = (one_line(child.text_content()) for child in block.element[:3])
        candidates += [text for text in labels if text in block.text and not text.isdigit()]
    if is_short or block.level:
        candidates += SEPARATOR.split(block.text)
    if block.level:
        candidates.append(VERSION.sub("", block.text, 1))
    for text in candidates:
        if (is_date(text) and not VERSION.fullmatch(text.strip())) or _is_dotted_date(text):
            return str(text)
    return ""


def _is_dotted_date(text: str) -> bool:
    """Return whether a text is a date such as 13.08.2026, rather than a version such as 1.2.24."""
    return bool(re.fullmatch(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d", text.strip())) and is_date(text)


def _card_spans(blocks: Sequence[Block], outline: Outline, marks: list[int]) -> list[range]:
    """Return the lines of the largest element around each mark, or none unless each holds one entry."""

    def card(mark: int) -> range:
        spans = (outline.spans[holder] for holder in blocks[mark].holders)
        alone = [span for span in spans if not any(other in span for other in near[mark])]
        return alone[-1] if alone else range(0)

    near = {mark: [*marks[max(i - 1, 0) : i], *marks[i + 1 : i + 2]] for i, mark in enumerate(marks)}
    cards = list(map(card, marks))
    whole = all(first.stop + 1 >= second.start for first, second in pairwise(cards))
    return cards if len(marks) > 1 and whole and all(len(span) > 1 for span in cards) else []


def _flat_spans(blocks: Sequence[Block], marks: list[int]) -> list[range]:
    """Return the lines from each mark to the next. An entry's title may stand just before its date."""
    title_first = all(mark and blocks[mark - 1].level > 1 and not blocks[mark].level for mark in marks)
    starts = [mark - title_first for mark in marks]
    return [range(start, stop) for start, stop in pairwise([*starts, len(blocks)])]


def _entries(
    blocks: list[Block], order: DateOrder | None, repeated: Counter[str]
) -> Iterator[ChangelogEntry]:
    """Yield the entry that these lines hold, or one per title if a date stands above several."""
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
