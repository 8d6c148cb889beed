"""Splits a page into the blocks of text that a visitor sees, with each amount whole and no navigation."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rivalbrief.sources.pages.money import FROM, LONGEST_LINE, MONEY, SIGN, VOCABULARY, listed, words_in_name
from rivalbrief.sources.pages.switch import OPPOSITE, Switch, write_out_positions
from rivalbrief.text.markup import BLOCKS, one_line

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = {*f"{BLOCKS}|caption|details|summary|button|label|form|td|th".split("|"), *HEADINGS}
UNREAD_TAGS = ["head", "script", "style", "noscript", "template", "iframe", "nav", "select", "dialog"]
STRUCK_TAGS = ["s", "del", "strike"]
FRAME_TAGS = {"header", "footer", "aside"}
FRAME_ROLES = {"navigation", "banner", "contentinfo", "dialog", "alertdialog", "search", "timer"}
FORMER = re.compile(rf"\b(?:{VOCABULARY['former'].replace(chr(10), '')})\b")
STRUCK_CLASS = re.compile(r"\.([\w-]{1,80})\s*\{[^{}]{0,400}line-through")
AFTER_DIGITS = re.compile(r"[\[(]?\d\d?(?:, ?\d)*[\])]?|[.,](?:\d\d\b.*)?")  # a footnote's mark, or cents
FIGURE = re.compile(r"\d[\d.,]*")
PER = re.compile(r"(?:/|per )\s?\w[\w /,]{0,40}\*?", re.IGNORECASE)
USUAL_CENTS = ("00", "49", "50", "90", "95", "99")
LARGEST_CARDS = 6000  # characters in an element that holds a page's plans and little else


class Run(NamedTuple):
    """A stretch of text, and the element that directly holds it."""

    text: str
    element: Any


class Block(NamedTuple):
    """One line of a page's text, with the element that it came from."""

    text: str
    element: Any
    runs: tuple[Run, ...] = ()
    """The text in its parts, which put together make `text`."""

    @property
    def holders(self) -> list[Any]:
        """Return the block's element and its ancestors, innermost first."""
        return [self.element, *self.element.iterancestors()]

    @property
    def level(self) -> int:
        """Return the block's heading level, from 1 to 6, or 0 if it is not a heading."""
        return HEADINGS.index(self.element.tag) + 1 if self.element.tag in HEADINGS else 0


def read_blocks(tree: Any, switch: Switch) -> list[Block]:
    """Return a page's blocks, one for each cell of a table. Removes noise and former prices from the tree."""
    _drop_former_prices(tree)
    _drop_noise(tree)
    write_out_positions(tree)
    joined: list[Block] = []
    for block in _blocks(tree):
        if joined and _continues_price(joined[-2:], block, switch):
            last = joined.pop()
            gap = [] if SIGN.fullmatch(last.text) else [Run(" ", last.element)]
            element = last.element if FIGURE.search(last.text) else block.element
            block = _block([*last.runs, *gap, *block.runs], element)
        joined.append(block)
    return [view for block in joined for view in _views(block, switch)]


def _drop_former_prices(tree: Any) -> None:
    """Remove the amounts that a style strikes out, or that a class calls a former price."""
    struck = set(STRUCK_CLASS.findall(" ".join(tree.xpath("//style/text()"))))
    short = "//body//*[@class or @style][string-length(normalize-space()) < 40]"
    for element in tree.xpath(f"{short}[translate(., '0123456789', '') != .]"):
        classes = [name for name in element.get("class", "").split() if ":" not in name]
        named = any(name in struck or FORMER.search(" ".join(words_in_name(name))) for name in classes)
        if (named or "line-through" in element.get("style", "")) and len(MONEY.findall(_text(element))) < 2:
            element.drop_tree()


def _drop_noise(tree: Any) -> None:
    """Remove scripts, navigation, banners, footers and crossed-out text from the tree."""
    for element in list(tree.iter(*UNREAD_TAGS, *STRUCK_TAGS)):
        element.drop_tree()
    half = len(tree.text_content()) / 2
    for element in list(tree.iterdescendants()):
        framing = element.tag in FRAME_TAGS and not element.xpath("ancestor::main | ancestor::article")
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        named = listed("furniture").intersection(re.split(r"[\s_-]", names))
        if element.get("role") in FRAME_ROLES:
            element.drop_tree()
        elif framing or named:
            # A name is only a hint: cards have headers and footers, and a wrapper may be called "has-nav".
            text = element.text_content()
            top = framing and element.getparent().tag == "body"
            of_a_card = not top and named <= {"footer"} and _is_among_prices(element)
            if len(text) < half and (top or not MONEY.search(one_line(text))) and not of_a_card:
                element.drop_tree()


def _is_among_prices(element: Any) -> bool:
    near = element.xpath("ancestor::*[position() < 4][not(self::body or .//main or .//h1)]")
    return any(len(text) < LARGEST_CARDS and MONEY.search(text) for text in map(_text, near))


def _text(element: Any) -> str:
    return one_line(element.text_content())


def _blocks(root: Any) -> Iterator[Block]:
    """Yield the blocks within an element, in reading order."""
    runs: list[Run] = []
    for part in [*_parts(root), None]:
        if isinstance(part, Run):
            runs.append(part)
            continue
        if (block := _block(runs, root)).text:
            yield block
        runs = []
        if part is not None:
            yield from _blocks(part)


def _parts(element: Any) -> Iterator[Any]:
    """Yield an element's running text as runs, and the block elements that interrupt it."""
    yield Run(element.text or "", element)
    for child in element:
        if child.tag in BLOCK_TAGS:
            yield child
        elif child.tag != "svg":
            yield from _parts(child)
            if not child.tail and (following := child.getnext()) is not None:
                edges = child.text_content()[-1:] + following.text_content()[:1]
                yield Run(" " if re.fullmatch(r"\w[\w$€£¥]", edges) else "", element)  # parted by a style
        yield Run(child.tail or "", element)


def _block(runs: list[Run], element: Any) -> Block:
    """Join runs into a block, with single spaces."""
    kept: list[Run] = []
    for text, holder in runs:
        text = re.sub(r"\s+", " ", text)
        if text := text if kept and kept[-1].text[-1] != " " else text.lstrip():
            kept.append(Run(text, holder))
    return Block("".join(run.text for run in kept).rstrip(), element, tuple(kept))


def _with_cents(runs: list[Run]) -> list[Run]:
    """Return a price's runs with its sign and raised cents joined to the digits, and no footnote marks."""
    kept: list[Run] = []
    for run in runs:
        before = "".join(text for text, _ in kept[-5:]).rstrip()
        if re.search(r"\d[.,]?$", before) and AFTER_DIGITS.fullmatch(run.text.strip()):
            kept = kept if kept[-1].text.strip() else kept[:-1]
            kept[-1] = kept[-1]._replace(text=kept[-1].text.rstrip())
            run = run._replace(text=_after_digits(before, run.text, run.element))
        elif run.text[0].isdigit() and re.fullmatch(r"\D*[$€£¥₹]", before):
            kept = [Run(before, kept[0].element)] if len(kept) < 5 and len(before) < 4 else kept
        kept.append(run)
    return kept


def _after_digits(before: str, part: str, element: Any) -> str:
    """Return the text for a run after an amount's digits: cents, nothing for a footnote, or set apart."""
    digits = part.strip()
    if digits[0] in ".," or before[-1] in ".,":
        return part.lstrip()
    classes = element.get("class", "").lower()
    noted = element.tag == "a" or "note" in classes or "ref" in classes
    small = element.tag in ("sup", "sub", "small") or re.search("cents?\\b|decimal|fraction", classes)
    has_cents = re.search(r"[.,]\d\d?$", before)
    if len(digits) == 2 and not (noted or has_cents) and (small or digits in USUAL_CENTS):
        return f".{part.lstrip()}"
    return "" if noted or small else f" {part.lstrip()}"


def _continues_price(above: list[Block], block: Block, switch: Switch) -> bool:
    """Return whether a block continues the price above, as where "$", "20" and "/ month" are blocks."""
    last, text = above[-1].text, block.text
    if len(last) > 30 or block.element.tag in ("td", "th") or above[-1].element.tag in ("td", "th"):
        return False
    if SIGN.fullmatch(last) or FROM.fullmatch(last):
        return bool(MONEY.match(f"{last} {text}") or MONEY.match(text) or SIGN.fullmatch(text))
    if FIGURE.fullmatch(last):
        return bool(SIGN.fullmatch(text) or re.fullmatch(r"[.,]\d\d", text))
    if not ((amount := MONEY.search(last)) and re.fullmatch(r"[\d., ]*", last[amount.end() :])):
        return False
    if FIGURE.fullmatch(text):
        other_position = switch.view(block.runs[0].element) != switch.view(above[-1].runs[-1].element)
        return other_position or _after_digits(last, text, block.runs[0].element)[:1] == "."
    shares_terms = len(above) > 1 and MONEY.fullmatch(above[0].text)
    return bool(re.match(r"[.,]\d\d\b", text) or (PER.fullmatch(text) and not shares_terms))


def _views(block: Block, switch: Switch) -> list[Block]:
    """Return a block once for each view that has an amount in it, without what that view does not show."""
    if len(block.runs) < 2 or not SIGN.search(block.text[:LONGEST_LINE]):
        return [block]
    views = [switch.view(run.element) for run in block.runs]
    is_amount = [bool(FIGURE.fullmatch(text.strip()) or MONEY.search(text)) for text, _ in block.runs]
    shown = dict.fromkeys(view for view, amount in zip(views, is_amount, strict=True) if amount)
    blocks = []
    for billing, hidden in shown:
        runs = [
            run
            for run, view, amount in zip(block.runs, views, is_amount, strict=True)
            if view == (billing, hidden)
            or not (amount or view.hidden or view.billing == OPPOSITE.get(billing))
        ]
        if billing or not hidden or len(shown) == 1:
            blocks.append(_block(_with_cents(runs), block.element))
    return blocks or [block]
