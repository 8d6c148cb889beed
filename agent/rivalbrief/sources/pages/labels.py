"""Works out what each line of a page stands under. A price under the wrong plan would be a false fact."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

MONEY = re.compile(
    r"(?:[A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR) ?\d+(?:[,.'’]\d+)*(?:[kKMB]\b)?"
    r"|(?<![\d.,])\d{1,9}(?:[,.'’]\d+| \d{3}\b){0,4} ?"
    r"(?:[€£$¢元円](?! ?\d)|(?:USD|EUR|GBP|CHF|kr|zł|cents)\b)"
)
BADGE = re.compile(
    r"((most )?popular|recommended|best value|new|only|just|from|start(s|ing) (at|from)|"
    r"monthly|yearly|annual|(save )?\d+%( off)?|price)?",
    re.IGNORECASE,
)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LONGEST_LABEL = 60
CARD_LINES = 6  # a price comes within this many lines of its plan's name


class Block(NamedTuple):
    text: str
    element: Any

    @property
    def holders(self) -> list[Any]:
        """The elements that hold it, innermost first."""
        return [self.element, *self.element.iterancestors()]


def labels(blocks: Sequence[Block]) -> list[str]:
    """For each block, the latest name whose part of the page it lies in, or nothing."""
    scopes = _heading_scopes(blocks) | _plan_scopes(blocks)
    repeated = Counter(blocks[position].text for position in scopes)
    names: dict[Any, str] = {}
    found = []
    for position, block in enumerate(blocks):
        if position in scopes:
            names[scopes[position]] = block.text
        path = [names[holder] for holder in block.holders if holder in names]
        # "Input" says little on a page that has it for each product, so the name above it is added.
        depth = next((i for i, name in enumerate(path[:3]) if repeated[name] == 1), 2)
        found.append("" if position in scopes else ", ".join(reversed(path[: depth + 1])))
    return found


def own_name(text: str) -> str:
    """The words before the first price in a line such as "Pro: $20" or "Pro | $20 | 5 users"."""
    lead = MONEY.split(text)[0].partition(" | ")[0].strip(" :–—-(") if MONEY.search(text) else ""
    return "" if BADGE.fullmatch(lead) else lead


def row_name(text: str) -> str:
    """The name of a line that is a name and a value, such as "Users: 5" or "Pro | $20"."""
    found = re.match(r"([^:|]{1,80}?)(?::| [|–—-]) ", text)
    return found[1] if found and not MONEY.search(found[1]) else ""


def _heading_scopes(blocks: Sequence[Block]) -> dict[int, Any]:
    """A heading covers the smallest element that also holds the next line."""
    return {
        position: _shared(block, blocks[position + 1])
        for position, block in enumerate(blocks[:-1])
        if block.element.tag in HEADINGS and len(block.text) <= LONGEST_LABEL and not MONEY.search(block.text)
    }


def _plan_scopes(blocks: Sequence[Block]) -> dict[int, Any]:
    """A plan's name, which need not be a heading, covers the smallest element that also holds its price."""
    starts: dict[Any, int] = {}
    scopes, earliest = {}, 0
    for position, block in enumerate(blocks):
        for holder in block.holders:
            starts.setdefault(holder, position)
        if not MONEY.search(block.text):
            continue
        if not own_name(block.text) and len(block.text) <= LONGEST_LABEL:
            end = position
            for card in block.holders:  # outwards, through the names of rows, until a heading
                top = max(starts[card], earliest, end - CARD_LINES)
                name = _name_among(blocks, range(top, end), opens=top == starts[card])
                if name is not None:
                    scopes[name], end = card, name
                if top > starts[card] or (name is not None and blocks[name].element.tag in HEADINGS):
                    break
        earliest = position + 1
    return scopes


def _name_among(blocks: Sequence[Block], span: range, opens: bool) -> int | None:
    """The last heading. Failing that, a card's first name or, in a flat list, the name before the price."""
    names = [position for position in span if _is_name(blocks[position])]
    headings = [position for position in names if blocks[position].element.tag in HEADINGS]
    others = names[:1] if opens else [position for position in names if position == span[-1]]
    return next(iter(headings[-1:] or others), None)


def _is_name(block: Block) -> bool:
    text = block.text
    short = len(text) <= 40 and len(text.split()) <= 5 and text[-1] not in ".:!?"
    return short and block.element.tag not in ("li", "button", "tr") and not BADGE.fullmatch(text)


def _shared(first: Block, second: Block) -> Any:
    others = set(second.holders)
    return next(holder for holder in first.holders if holder in others)
