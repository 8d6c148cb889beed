"""Reads a watched page into lines, prices and changelog entries, and checks that it is the right page."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import urlsplit

from rivalbrief.domain.figures import Offer, PlanFeatures
from rivalbrief.domain.scope import digest
from rivalbrief.sources.pages.changelog import ChangelogEntry, read_changelog
from rivalbrief.sources.pages.history import History
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY, VOCABULARY, listed, says, sums_in
from rivalbrief.sources.pages.offers import read_page
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.markup import one_line, without_markup
from rivalbrief.text.words import words_in

SHRUNK = 0.25  # a page with less than this share of its text is an error page or a robot check
KEPT = 0.1  # and one that keeps less than this share of its lines is another page
SMALL = 1500  # characters; on a longer page, the words of a login or robot check prove nothing
LOADING = re.compile(
    r"(?:loading|fetching|please wait|wird geladen|chargement|cargando)\b.{0,40}", re.IGNORECASE
)
LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?|index|home")


class Page(NamedTuple):
    """Everything that is read from a watched page's HTML."""

    url: str
    title: str
    """The page's title followed by its main heading."""
    lines: list[Line]
    offers: tuple[Offer, ...]
    features: list[PlanFeatures]
    entries: list[ChangelogEntry]
    reader: str
    words: str
    """`History` describes these two."""
    plain_amounts: set[float]
    """The amounts that stand in that HTML's text with no need to interpret raised cents or footnotes."""
    screenshots: tuple[bytes, ...] = ()
    """A JPEG for each position of its billing switch, if it was read in a browser."""
    read_by_model: bool = False

    @property
    def about_prices(self) -> bool:
        """Return whether the page has a price table, or an address that calls it a pricing page."""
        return bool(self.offers) or says(urlsplit(self.url).path, listed("pricing"))

    @property
    def captions(self) -> str:
        """Return the short lines that are no prices, among which are the labels of a billing switch."""
        return " ".join(line.text for line in self.lines if len(line.text) < 80 and not line.plan)

    @property
    def has_switch(self) -> bool:
        """Return whether the page's captions name both monthly and annual billing."""
        captions = self.captions.casefold()  # the two labels may run together
        return all(
            any(word in captions for word in words.split()) for words in VOCABULARY["adverbs"].values()
        )


class Unwatchable(ValueError):
    """The error for a page that shows its content only to a person, so that it must be saved by one."""


class NeedsScripts(Unwatchable):
    """The error for a page whose content a script may fill in."""


def read_watched_page(html: str, url: str) -> Page:
    """Parse a page's HTML into its lines and either a price table or changelog entries.

    Raises ValueError if it is not HTML, or is too long.
    """
    tree = parse_html(html)
    headings = tree.xpath("/html/head/title | (//h1)[1]")
    title = one_line(" ".join(element.text_content() for element in headings))
    text = without_markup(html)
    words = tokens([text, *tree.xpath("//body//text()[not(parent::script or parent::style)]")])
    if is_changelog := _is_called_changelog(url, title):
        for frame in tree.xpath("//*[self::header or self::aside][not(parent::body or .//nav)]"):
            frame.tag = "div"  # it may hold an entry's date, and would be dropped as the page's frame
        for part in tree.xpath("//tr | //td | //th"):
            part.tag = "div"  # a row is an entry, and each cell a line of it
    reading = read_page(tree)
    is_priced = any(offer.amount for offer in reading.table) or says(f"{url} {title}", listed("pricing"))
    table = reading.table if is_priced and not is_changelog else []
    return Page(
        url=url,
        title=title,
        lines=reading.lines,
        offers=tuple(table),
        features=reading.features if table else [],
        entries=[] if table else read_changelog(reading, is_changelog),
        reader=reader_edition(),
        words=" ".join(sorted(words)),
        plain_amounts={money.amount for line in text.splitlines() for money in sums_in(one_line(line))},
    )


@cache
def reader_edition() -> str:
    """Return a digest of the code, words and weights that read pages, which any upgrade or refit changes."""
    parts = sorted((part for part in files(__package__).iterdir() if part.is_file()), key=str)
    return digest(*(part.read_bytes() for part in parts))


def tokens(texts: Iterable[str]) -> set[str]:
    """Return the runs of letters and the runs of digits in some texts, in lower case."""
    return set(re.findall(r"\d+|[^\W\d_]+", " ".join(texts).casefold()))


def check_page(page: Page, reached: str, history: History | None, snapshot: str) -> None:
    """Raise ValueError, with the cause, if a reply is not the watched page but an error, wall or other page.

    `reached` is the address at which the redirects ended, and `snapshot` names the file that the user can
    delete to accept the new page.
    """
    is_read = bool(page.entries or any(offer.amount for offer in page.offers))
    asked, got = _path_words(page.url), _path_words(reached)
    if asked and asked[-1:] != got[-1:] and not (got and is_read):
        raise ValueError(
            "it redirects to another page. If it has moved, put its new address in the watchlist"
        )
    if is_read:
        return
    if not page.lines or (_size(page.lines) < 300 and says(_text(page.lines), ["javascript"])):
        raise NeedsScripts("it shows no text without JavaScript")
    afresh = f"If it is right, delete {snapshot}"
    if history and _size(page.lines) < SHRUNK * _size(history.lines):
        raise ValueError(f"most of its text is gone, as on an error page. {afresh}")
    if wall := wall_in(page.lines, page.title):
        error = NeedsScripts if wall == "a loading screen" else Unwatchable
        raise error(f"it shows {wall} in place of the page")
    has_money = any(MONEY.search(line.text) for line in page.lines)
    if history and history.had_prices and not page.offers and not has_money:
        raise ValueError(f"its plans and prices are gone, as on a page that did not load. {afresh}")
    if history and history.entries:
        raise ValueError(f"its entries are gone, as on a page that did not load. {afresh}")
    if _is_called_changelog(page.url, page.title):
        raise NeedsScripts("no changelog entries were found on it")
    if page.about_prices and not (page.offers or has_money or says(_text(page.lines), listed("unpriced"))):
        raise NeedsScripts("it shows no prices, perhaps because a script fills them in")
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


def _is_called_changelog(url: str, title: str) -> bool:
    path = urlsplit(url).path
    return says(f"{url} {title}", listed("changelog")) and not says(f"{path} {title}", listed("pricing"))


def _path_words(url: str) -> list[str]:
    """Return an address's path as words, without the language or suffix that a redirect may change."""
    parts = re.sub(r"\.\w+$", "", urlsplit(url).path.lower()).split("/")
    return [" ".join(words_in(part)) for part in parts if part and not LOCALE.fullmatch(part)]


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _text(lines: Sequence[Line]) -> str:
    return " ".join(line.text for line in lines)
