"""A page as the lines that a visitor reads, without its navigation."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from rivalbrief.domain.figures import Billing
from rivalbrief.sources.pages.labels import BLOCK_TAGS, Block, Outline
from rivalbrief.sources.pages.money import (
    ADVERBS,
    FROM,
    MONEY,
    PERIODS,
    SIGN,
    listed,
    read_money,
    read_terms,
    words_in,
    words_in_name,
)
from rivalbrief.text.markup import one_line

# Prices that a monthly or annual switch shows in turn. Both are in the markup, and one is hidden.


BILLING = "data-rivalbrief-billing"
"""The attribute that says which position of the switch shows an element."""
OPPOSITE = {"monthly": "annually", "annually": "monthly"}
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
HIDDEN_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "sr-only", "visually-hidden"}
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
CONTROLS = "//body//*[self::a or self::button or self::label or @role='tab' or @role='radio']"
SELECTED_CLASSES = {"active", "selected", "current"}
SHORT = 160  # characters; a longer element is more than a price


def split_switches(tree: Any) -> None:
    """Gives each position a whole line, with its sign and terms. With no switch, a hidden amount goes."""
    for element in tree.xpath("//body//*[not(*)][count(@*[starts-with(name(), 'data-')]) > 1]"):
        _write_out_positions(element)
    has_switch = {ADVERBS.get(word) for word in words_in(tree.text_content())} >= OPPOSITE.keys()
    for parent in tree.xpath("//body//*[count(*) > 1][not(self::tr)]"):
        amounts = [child for child in parent if _is_amount(child)]
        if len(amounts) < 2 or not MONEY.search(one_line(parent.text_content())):
            continue
        hinted = {_hint(each) for each in amounts} >= OPPOSITE.keys()
        hidden = list(filter(_is_hidden, amounts))
        if not (hinted or has_switch):
            for each in hidden if len(hidden) < len(amounts) else ():
                each.drop_tree()
        elif (hinted or hidden) and not any(each.tag in BLOCK_TAGS for each in amounts):
            _split(parent, [each for each in amounts if _hint(each) or not hinted])


def mark_billing(tree: Any, prices: list[Any]) -> None:
    """By classes, attributes or tabs that name both positions, or else by the position that is selected."""
    controls = {each: kind for each in tree.xpath(CONTROLS) if (kind := _position_named_by(each))}
    if not OPPOSITE.keys() <= set(controls.values()):
        controls = {}
    panes = {pane: kind for control, kind in controls.items() for pane in _panes(tree, control)}

    def position(price: Any) -> str:
        found = (panes.get(each) or _hint(each) for each in (price, *price.iterancestors()))
        return next(filter(None, found), "")

    hints = {price: position(price) for price in prices}
    if not OPPOSITE.keys() <= set(hints.values()):
        selected = {kind for control, kind in controls.items() if _is_selected(control)}
        hints = dict.fromkeys(filter(_is_by_month, prices), selected.pop()) if len(selected) == 1 else {}
    for price, hint in hints.items():
        price.set(BILLING, hint)


def _write_out_positions(element: Any) -> None:
    """Makes two elements of <b data-monthly="15" data-annual="12">15</b>, which a script would rewrite."""
    values = {
        ADVERBS[word]: number[0]
        for key, value in element.items()
        for word in words_in_name(key)
        if word in ADVERBS and len(value) < 20 and (number := NUMBER.search(value))
    }
    shown = NUMBER.search(element.text or "")
    if values.keys() != OPPOSITE.keys() or not shown or shown[0] not in values.values():
        return
    monthly, annual = (read_money(f"${values[kind]}") for kind in OPPOSITE)
    if not (monthly and annual) or annual > monthly:  # the script would change the period beside it too
        return
    for kind in OPPOSITE:
        element.addprevious(position := element.makeelement(element.tag, {BILLING: kind}))
        position.text = element.text.replace(shown[0], values[kind], 1)
    element.drop_tree()


def _position_named_by(control: Any) -> str:
    text = one_line(" ".join(control.itertext()))
    kinds = {ADVERBS[word] for word in words_in(text) if word in ADVERBS}
    return kinds.pop() if len(kinds) == 1 and len(text) < 40 else ""


def _panes(tree: Any, tab: Any) -> Iterator[Any]:
    """What a tab shows, as ARIA, Bootstrap and Webflow link the two."""
    for key in ("aria-controls", "href", "data-target", "data-bs-target"):
        yield from tree.xpath("//*[@id=$id]", id=tab.get(key).removeprefix("#")) if tab.get(key) else ()
    for key, own in (("aria-labelledby", "id"), ("data-w-tab", "data-w-tab")):
        yield from tree.xpath(f"//*[@{key}=$name]", name=tab.get(own)) if tab.get(own) else ()


def _is_selected(control: Any) -> bool:
    stated = any(control.get(f"aria-{state}") == "true" for state in ("selected", "pressed", "checked"))
    classes = [name.rpartition("-")[2] for name in control.get("class", "").split()]
    return stated or not SELECTED_CLASSES.isdisjoint(classes)


def _is_by_month(price: Any) -> bool:
    """A price by use, or one paid once, is the same in both positions."""
    near = [price, price.getnext()] if price.getnext() is not None else [price]
    text = " ".join([*(part for each in near for part in each.itertext()), price.tail or ""])
    return any(PERIODS.get(word) == "month" for word in words_in(text))


def _split(parent: Any, positions: list[Any]) -> None:
    if any(child.tag in BLOCK_TAGS for child in parent):
        for position in positions:
            position.tag = "div"
        return
    lines = []
    for kind in dict.fromkeys((_hint(each), _is_hidden(each)) for each in positions):
        line = deepcopy(parent)
        for child, copy in zip(parent, list(line), strict=True):
            other = (_hint(child), _is_hidden(child)) != kind
            if other and (child in positions or _hint(child) == OPPOSITE.get(kind[0])):
                copy.drop_tree()
        line.attrib.clear()
        line.tag, line.tail = "div", None
        line.set(BILLING, kind[0])
        lines.append(line)
    parent.text = None
    parent[:] = lines


def _is_amount(element: Any) -> bool:
    text = one_line(element.text_content())
    return len(text) < 60 and bool(MONEY.search(text) or re.fullmatch(r"\d[\d,. ]*", text))


def _hint(element: Any) -> str:
    """The position that its classes or attributes name, as in class="annual" or x-show="!yearly"."""
    attributes = " ".join(f"{key} {value}" for key, value in element.items() if key not in ("href", "style"))
    words = words_in_name(attributes[:500])
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    if "per" not in words:
        kinds |= {kind for word, kind in (("month", "monthly"), ("year", "annually")) if word in words}
    kind = element.get(BILLING) or (kinds.pop() if len(kinds) == 1 else "")
    return OPPOSITE.get(kind, "") if re.search(r"\s!\w", attributes) else kind


def _is_hidden(element: Any) -> bool:
    classes = element.get("class", "").split()
    at_some_width = any(re.search(r"[:-](?:block|flex|inline|grid)", name) for name in classes)
    return (
        element.get("hidden") is not None
        or bool(HIDDEN_STYLE.search(element.get("style", "")))
        or (not HIDDEN_CLASSES.isdisjoint(classes) and not at_some_width)
    )


FURNITURE = listed("furniture")
UNREAD_TAGS = {"head", "script", "style", "noscript", "template", "svg", "iframe", "nav", "select", "dialog"}
FORMER_TAGS = {"s", "del", "strike"}  # a crossed-out price is not the price
FRAME_TAGS = {"header", "footer", "aside"}
FRAME_ROLES = {"navigation", "banner", "contentinfo", "dialog", "alertdialog", "search", "timer"}
CENTS = re.compile(r"[.,]\d\d\b")
PER = re.compile(r"(?:/|per )\s?\w[\w /,]{0,40}\*?", re.IGNORECASE)


class Line(NamedTuple):
    text: str
    label: str = ""
    """What it stands under: a plan's name or a heading."""
    plan: str = ""
    """Set if the line is that plan's price."""
    billing: Billing = ""
    """The position of a monthly or annual switch that shows it."""


def read_blocks(tree: Any) -> list[Block]:
    """Takes the navigation and other noise out of the tree."""
    _drop_noise(tree)
    return _with_whole_prices(list(_blocks(tree)))


def labelled(blocks: list[Block], outline: Outline) -> list[Line]:
    plans = outline.plans()
    return [
        Line(block.text, label, plans.get(at, ""), _billing(block) if at in plans else "")
        for at, (block, label) in enumerate(zip(blocks, outline.labels(), strict=True))
    ]


def _billing(block: Block) -> Any:
    marks = block.element.xpath(f"ancestor-or-self::*/@{BILLING} | .//@{BILLING}")
    return str(marks[0]) if len(set(marks)) == 1 else ""


def _drop_noise(tree: Any) -> None:
    for element in [each for each in tree.iter() if each.tag in UNREAD_TAGS | FORMER_TAGS]:
        element.drop_tree()
    half = len(tree.text_content()) / 2
    for element in list(tree.iterdescendants()):
        framing = element.tag in FRAME_TAGS and not element.xpath("ancestor::main | ancestor::article")
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        named = FURNITURE.intersection(re.split(r"[\s_-]", names))
        if element.get("role") in FRAME_ROLES:
            element.drop_tree()
        elif framing or named:
            # A name is only a hint: cards have headers too, and a wrapper may be called "has-nav".
            text = element.text_content()
            top = framing and element.getparent().tag == "body"
            if len(text) < half and (top or not MONEY.search(text)) and not _heads_a_card(element):
                element.drop_tree()


def _heads_a_card(element: Any) -> bool:
    parent = element.getparent()
    card = parent.text_content() if element.tag == "header" and parent.tag != "body" else ""
    return len(card) < 3000 and bool(MONEY.search(card)) and not parent.xpath(".//main | .//h1")


def _blocks(root: Any) -> Iterator[Block]:
    text = ""
    for part in _parts(root):
        if isinstance(part, str):
            text += part
        else:
            yield from [Block(line, root)] if (line := one_line(text)) else []
            text = ""
            if part.tag == "tr" and not part.xpath(".//table"):
                yield from (Block(line, part) for line in _row_lines(part))
            else:
                yield from _blocks(part)
    yield from [Block(line, root)] if (line := one_line(text)) else []


def _row_lines(row: Any) -> list[str]:
    """Keeps a value with what it is for: "Storage, Pro: $2" under a header, else "Storage | $1 | $2"."""
    cells = _cells(row)
    table = next(row.iterancestors("table"), row)
    top = next(table.iter("tr"))
    header = _cells(top) if top is not row and top.xpath("th[2] | parent::thead") else []
    narrow = len(cells) < 3 and not (header and any(read_terms(header[-1])))
    if len(header) != len(cells) or narrow or MONEY.search(cells[0]):
        return [" | ".join(filter(None, cells))] if any(cells) else []
    lines = []
    for column, cell in zip(header[1:], cells[1:], strict=True):
        names = cells[0], MONEY.split(column)[0].strip(" :–—-(")
        name = ", ".join(each for each in names if each.casefold() not in ("", "price"))
        lines += [f"{name}: {cell}"] if cell else []
    return lines


def _cells(row: Any) -> list[str]:
    return [" ".join(block.text for block in _blocks(cell)) for cell in row]


def _parts(element: Any) -> Iterator[Any]:
    """Running text, and the block elements that interrupt it."""
    yield element.text or ""
    for child in element:
        if child.tag in BLOCK_TAGS:
            yield child
        else:
            if child.tag == "sup" and re.fullmatch(r"\d\d", child.text or ""):
                yield " "  # raised cents or a footnote: $19 and 99 are not $1999
            yield from _parts(child)
            if not child.tail and _are_apart(child, child.getnext()):
                yield " "
        yield child.tail or ""


def _are_apart(left: Any, right: Any) -> bool:
    """Whether two neighbouring elements hold words of their own, which only a style sheet separates."""
    edges = f"{left.text_content()[-1:]}{right.text_content()[:1]}" if right is not None else ""
    return bool(re.fullmatch(r"\w[\w$€£¥]", edges))


def _with_whole_prices(blocks: list[Block]) -> list[Block]:
    """Joins "$", "20" and "/ month", which pages often set as three blocks."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1].text if joined else ""
        if SIGN.fullmatch(last) and block.text[0].isdigit():
            joined[-1] = Block(last + block.text, block.element)
        elif (MONEY.fullmatch(last) and CENTS.match(block.text)) or (
            last.isdigit() and SIGN.fullmatch(block.text)
        ):
            joined[-1] = Block(last + block.text, joined[-1].element)
        elif FROM.fullmatch(last) and MONEY.match(block.text):
            joined[-1] = Block(f"{last} {block.text}", block.element)
        elif MONEY.fullmatch(last) and PER.fullmatch(block.text):
            joined[-1] = Block(f"{last} {block.text}", joined[-1].element)
        else:
            joined.append(block)
    return joined
