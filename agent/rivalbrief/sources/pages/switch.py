"""Works out from a page's markup which elements are hidden, and which billing position shows each one.

A billing switch has two positions, monthly and annual. Often the markup has both prices, and hides one.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rivalbrief.domain.figures import Billing
from rivalbrief.sources.pages.money import ADVERBS, words_in_name
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import words_in

OPPOSITE: dict[Billing, Billing] = {"monthly": "annually", "annually": "monthly"}
NOUNS: dict[str, Billing] = {"month": "monthly", "year": "annually"}
CONTROLS = "//body//*[self::a or self::button or self::label or @role='tab' or @role='radio']"
# A checkbox with no `checked` says nothing, since a script often ticks it.
TOGGLES = "//body//*[@role='switch'][@aria-checked] | //body//input[@type='checkbox'][@checked]"
SELECTED = re.compile(r"(?<![\w:])(?<!not-)(?:active|selected|current|checked|on|true)$")
STATES = ("aria-selected", "aria-pressed", "aria-checked", "data-state")
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
HIDDEN_CLASS = re.compile(
    r"(?<!\S)(?:(?:is-|u-|tw-)?hidden|hide|d-none|invisible)(?!\S)|sr-?only|visually-?hidden|screen-?reader"
    r"|w-condition-invisible",
    re.IGNORECASE,
)
SHOWN_AT_SOME_WIDTH = re.compile(r"(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table)")
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


class View(NamedTuple):
    """When an element is shown."""

    billing: Billing = ""
    """The position of the switch that it belongs to, if its markup names one."""
    hidden: bool = False
    """Whether it is hidden as the page opens."""


class Switch:
    """A page's billing switch, and the view of each of its elements."""

    def __init__(self, tree: Any) -> None:
        controls = {control: kind for control in tree.xpath(CONTROLS) if (kind := _position_named(control))}
        self.exists = set(controls.values()) == set(OPPOSITE)
        """Whether the page has controls for both positions."""
        controls = controls if self.exists else {}
        selected = {kind for control, kind in controls.items() if _is_selected(control)}
        selected |= {kind for toggle in tree.xpath(TOGGLES) if (kind := _toggled_position(toggle))}
        self.selected: Billing = selected.pop() if len(selected) == 1 else ""
        """The position in which the page opens, if it says."""
        self._panes = {pane: kind for control, kind in controls.items() for pane in _panes(tree, control)}
        self._views: dict[Any, View] = {None: View()}

    def view(self, element: Any) -> View:
        """Return an element's view. What its own attributes do not say, it takes from its parent."""
        if element not in self._views:
            outer = self.view(element.getparent())
            billing = self._panes.get(element) or _position_in_attributes(element)
            self._views[element] = View(billing or outer.billing, outer.hidden or _is_hidden(element))
        return self._views[element]


def write_out_positions(tree: Any) -> None:
    """Make two elements of <b data-monthly="15" data-annual="12">15</b>, which a script would rewrite."""
    for element in tree.xpath("//body//*[not(*)][count(@*[starts-with(name(), 'data-')]) > 1]"):
        amounts: dict[Billing, str] = {
            kind: number[0]
            for key, value in element.items()
            if len(value) < 20 and (number := NUMBER.search(value)) and (kind := _position_in(key))
        }
        text = element.text or ""
        shown = NUMBER.search(text)
        if len(amounts) == 2 and (shown[0] in amounts.values() if shown else not text.strip()):
            for kind in OPPOSITE:
                element.addprevious(position := element.makeelement(element.tag, {"class": f"price {kind}"}))
                position.text = text.replace(shown[0], amounts[kind], 1) if shown else amounts[kind]
            element.drop_tree()


def _position_in(name: str) -> Billing:
    """Return the one position that a name in the markup, such as "price-yearly", stands for, or else ""."""
    words = words_in_name(name)
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    kinds = kinds or {NOUNS[word] for word in words if word in NOUNS and "per" not in words}
    return kinds.pop() if len(kinds) == 1 else ""


def _position_in_attributes(element: Any) -> Billing:
    """Return the position that an element's attributes name, as class="annual" or x-show="!yearly" do."""
    attributes = " ".join(f"{key} {value}" for key, value in element.items() if key not in ("href", "style"))
    kind = _position_in(attributes[:500]) if re.search("(?i)month|year|annu|lich", attributes) else ""
    return OPPOSITE.get(kind, "") if re.search(r"\s!\w|!=", attributes) else kind


def _position_named(control: Any) -> Billing:
    """Return the position that a button or tab is labelled with, if it names just one, or else ""."""
    text = one_line(" ".join(control.itertext()))
    kinds = {ADVERBS[word] for word in words_in(text) if word in ADVERBS}
    return kinds.pop() if len(kinds) == 1 and len(text) < 40 else ""


def _toggled_position(toggle: Any) -> Billing:
    """Return the position of a toggle between two labels: the later label if it is on, else the earlier."""
    for holder in toggle.xpath("ancestor::*[position() < 4][string-length(normalize-space()) < 80]")[::-1]:
        words = words_in(" ".join(holder.itertext()))
        kinds = list(dict.fromkeys(ADVERBS[word] for word in words if word in ADVERBS))
        if len(kinds) == 2:
            return kinds[0] if toggle.get("aria-checked") == "false" else kinds[1]
    return ""


def _panes(tree: Any, tab: Any) -> Iterator[Any]:
    """Yield the elements that a tab shows, as ARIA, Bootstrap and Webflow link the two."""
    for key in ("aria-controls", "href", "data-target", "data-bs-target"):
        if target := tab.get(key):
            yield from tree.xpath("//*[@id=$id]", id=target.removeprefix("#"))
    for key, own in (("aria-labelledby", "id"), ("data-w-tab", "data-w-tab")):
        if name := tab.get(own):
            yield from tree.xpath(f"//*[@{key}=$name]", name=name)


def _is_selected(control: Any) -> bool:
    marks = [*control.get("class", "").split(), *(control.get(state, "") for state in STATES)]
    radio = "(.//input | //input[@id=$id])[@type='radio'][@checked]"
    return any(map(SELECTED.search, marks)) or bool(control.xpath(radio, id=control.get("for", " ")))


def _is_hidden(element: Any) -> bool:
    classes = element.get("class", "")
    by_class = HIDDEN_CLASS.search(classes) and not SHOWN_AT_SOME_WIDTH.search(classes)
    return bool(
        by_class or element.get("hidden") is not None or HIDDEN_STYLE.search(element.get("style", ""))
    )
