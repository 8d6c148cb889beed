"""Tells when an address answered with something other than the page that is watched."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from rivalbrief.sources.pages.history import History
from rivalbrief.sources.pages.labels import UNPRICED
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.sources.pages.page import Page
from rivalbrief.sources.pages.vocabulary import VOCABULARY, says, words_in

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
