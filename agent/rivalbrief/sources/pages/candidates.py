"""Finds the texts on a page that may be a plan's price or name, and lets two fitted models choose among them.

One model ranks the names around each candidate price. The other then says whether the candidate is that
plan's price. `benchmarks.fit.prices` fits both, and a change to a feature needs a refit.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

from rivalbrief.models.linear import Linear, softmax
from rivalbrief.sources.pages.lines import Outline
from rivalbrief.sources.pages.money import (
    FROM,
    LONGEST_LINE,
    MONEY,
    VOCABULARY,
    listed,
    opens_terms,
    says,
    words_in_name,
)
from rivalbrief.text.words import fold, words_in

NAME_MODEL, PRICE_MODEL = (Path(__file__).with_name(f"{name}.npz") for name in ("plan_name", "plan_price"))
MOST_CANDIDATES = 600  # plans come early on a page, and each candidate takes about a millisecond
NEAR = 8  # blocks before a price that may name its plan, beside those that open an element around it
SEPARATOR = re.compile(rf"{MONEY.pattern}|: | [-–—|·] ")
TOKEN = re.compile(r"[^\W\d_¹²³]+|\d+|[^\w\s*†]")
OPENING_OFFER = re.compile(VOCABULARY["opening_offer"], re.IGNORECASE)
MARKUP = ("class", "itemprop", "data-testid", "data-framer-name", "role")
Features = dict[str, float]


class Text(NamedTuple):
    """A stretch of one block's text."""

    text: str
    at: int
    """The position of its block."""
    start: int
    element: Any
    """The element that directly holds it."""


class Link(NamedTuple):
    """A candidate price, and the likeliest name of its plan."""

    price: Text
    name: Text
    certainty: float
    """The probability of that name."""


class Candidates:
    """The possible prices and names of one page, and the features by which they are judged."""

    def __init__(self, outline: Outline, about_prices: bool) -> None:
        self.outline, self._blocks, self.about_prices = outline, outline.blocks, about_prices
        self.styles = [
            (*(holder.tag for holder in holders), holders[0].get("class", "")[:12])
            for holders in outline.holders
        ]
        """Each block's tags, from its own to the page's, and its class. Blocks that look alike share them."""
        self._uses = Counter(self.styles)
        self._wordings = Counter(
            style for style, _ in set(zip(self.styles, (block.text for block in self._blocks), strict=True))
        )
        self._copies = Counter(block.text for block in self._blocks)
        self._mentions = Counter(word for text in self._copies for word in text.split()[1:])
        sums = [MONEY.search(block.text[:LONGEST_LINE]) for block in self._blocks]
        is_priced = [bool(found and len(found.string.split()) < 9) for found in sums]
        self._priced_before = [0, *accumulate(is_priced)]
        self._priced_styles = Counter(
            style for style, priced in zip(self.styles, is_priced, strict=True) if priced
        )
        self._priced_looks = {look for look, priced in zip(outline.looks, is_priced, strict=True) if priced}
        self._headings = outline.labels({})
        self.grid_head = cache(self._find_grid_head)
        self._pieces = cache(self._find_pieces)
        self._name_features: dict[Text, Features] = {}
        self.prices = list(islice(self._prices(), MOST_CANDIDATES))
        """The amounts, and the words such as "Free" or "Contact us" that may stand in for one."""

    def names_for(self, price: Text) -> list[Text]:
        """Return the texts that may name a price's plan: those near it, or that open or head its parts."""
        spans = self.outline.spans
        places = {*range(max(price.at - NEAR, 0), min(price.at + 4, len(self._blocks)))}
        around = [holder for holder in self.outline.holders[price.at] if price.at - spans[holder].start < 80]
        for element in (*around, *self.outline.heads_of(price.at), self.grid_head(price.at)):
            places.update(spans.get(element, ())[:3])
        places.update([at for at in range(max(price.at - 40, 0), price.at) if self._blocks[at].level][-3:])
        if self.outline.looks[price.at] in self._priced_looks and self._place_in_card(price.at):
            places -= set() if MONEY.match(price.text) else {price.at}  # "Custom", where others have a sum
        return [name for at in sorted(places) for name in self._pieces(at)]

    def name_features(self, name: Text) -> Features:
        """Return the features of a possible name: its words, shape, markup and repetition."""
        if name not in self._name_features:
            block, style, words = self._blocks[name.at], self.styles[name.at], _tokens(name.text)
            capitals = sum(word[0].isupper() for word in name.text.split()) / len(name.text.split())
            facts = [
                f"length {len(words)}",
                f"capitals {round(2 * capitals)} {len(words) > 1}",
                f"part {name.start == 0} {name.text == block.text} {bool(block.level)}",
                f"ends {name.text[-1] if not name.text[-1].isalnum() else ''} {name.text[0].islower()}",
                f"uses {_size(self._uses[style])} wordings {min(self._wordings[style], 2)}",
                f"copies {_size(self._copies[block.text])}",
                f"mentions {_size(self._mentions[name.text] + self._mentions[name.text + ','])}",
                f"terms {opens_terms(name.text)}",
                f"in card {self._place_in_card(name.at)} {self.outline.looks[name.at] in self._priced_looks}",
                f"styled as price {style in self._priced_styles} {bool(MONEY.search(block.text))}",
            ]
            self._name_features[name] = (
                _group("name", facts)
                | _bag("name", [*words, f"^{words[:1]}", " ".join(words)])
                | _markup("name", name)
            )
        return self._name_features[name]

    def pair_features(self, price: Text, name: Text) -> Features:
        """Return the features of how a possible name stands to a price, in the page's tree and tables."""
        outline, level = self.outline, self._blocks[name.at].level
        holder = outline.common_holder(price.at, name.at)
        card = outline.spans[holder]
        between = range(min(name.at, price.at) + 1, max(name.at, price.at))
        heads = [name.at in outline.spans.get(head, ()) for head in outline.heads_of(price.at)]
        side = "before" if (name.at, name.start) < (price.at, price.start) else "after"
        side = "itself" if name == price else f"{side} {name.at == price.at}"
        if outline.cells[price.at] is not None and outline.cells[name.at] is not outline.cells[price.at]:
            return _group(
                "table",
                [
                    f"{heads} {side}",
                    f"{heads} {self._table_shape(price) if any(heads) else ''}",
                    f"{heads} at {name.at - outline.spans.get(outline.cells[name.at], card).start == 0}",
                ],
            )
        if (head := self.grid_head(price.at)) is not None:
            return _group(
                "grid", [f"{name.at in outline.spans[head]} {name.at == outline.spans[head].start} {side}"]
            )
        holders = outline.holders[name.at]
        branch = outline.spans[holders[max(holders.index(holder) - 1, 0)]]
        levels = [self._blocks[at].level for at in between if self._blocks[at].level]
        headings_above = sum(bool(block.level) for block in self._blocks[card.start : price.at][:9])
        twins = self.styles[card.start : card.stop].count(self.styles[name.at])
        priced, place = _size(self._priced_in(card)), _size(name.at - card.start)
        facts = [
            f"distance {_size(len(between))}",
            f"card {_size(len(card))}",
            f"priced {priced} place {place}",
            f"priced {min(priced, 2)} twins {_size(twins)}",
            f"twin between {self.styles[name.at] in self.styles[between.start : between.stop]}",
            f"priced between {_size(self._priced_in(between))}",
            f"headings between {min(len(levels), 2)} {min(levels, default=7) <= level}",
            f"branch {_size(len(branch))} {self._priced_in(branch) > 0}",
            f"twin above {self.styles[name.at] in self.styles[max(name.at - 2, card.start) : name.at]} "
            f"{self._priced_in(range(max(name.at - 2, card.start), name.at))}",
            f"as often {self._uses[self.styles[name.at]] == self._uses[self.styles[price.at]]}",
            f"only heading {headings_above == 1}",
            f"like cards {bool(outline.like_cards(holder))} {min(priced, 2)}",
            f"same card {outline.card_of(price.at) is outline.card_of(name.at)} "
            f"{self._place_in_card(name.at)}",
        ]
        return _group(side, facts) | _group(f"{side} {bool(level)}", facts, 0.5)

    def links(self, model: Linear) -> list[Link]:
        """Rank the possible names of each candidate price, and return each price with its likeliest."""

        @cache
        def score(features: tuple[tuple[str, float], ...]) -> float:
            return model.scores(dict(features))["name"]

        own = cache(lambda name: model.scores(self.name_features(name))["name"])
        links = []
        for price in self.prices:
            scores = {
                name: own(name) + score(tuple(self.pair_features(price, name).items()))
                for name in self.names_for(price)
            }
            if scores:
                shares = softmax(scores)
                best = max(shares, key=shares.__getitem__)
                links.append(
                    Link(price, best, sum(shares[name] for name in shares if name.text == best.text))
                )
        return links

    def price_features(self, links: Sequence[Link]) -> Iterator[Features]:
        """Yield, for each link, the features that say whether its candidate is the named plan's price."""
        amounts: dict[Text, list[Text]] = defaultdict(list)
        peers: dict[object, set[str]] = defaultdict(set)
        for price, name, _ in links:
            if MONEY.match(price.text):
                amounts[name].append(price)
                peers[self.styles[name.at]].add(name.text)
        groups = [style for style, names in peers.items() if len(names) > 1]
        is_all_zero = not any(
            re.search("[1-9]", price.text) for prices in amounts.values() for price in prices
        )
        for price, name, certainty in links:
            kind = "amount" if MONEY.match(price.text) else "free" if is_free(price.text) else "contact"
            own, style = amounts[name], self.styles[name.at]
            between, in_table = self._blocks[name.at : price.at][:6], self.outline.cells[price.at] is not None
            others = _size(len(peers[style] - {name.text}))
            facts = [
                f"page {self.about_prices} peers {others}",
                f"certainty {int(certainty * 4)}",
                f"amounts {_size(len(own))} order {_size(own.index(price)) if price in own else None}",
                f"peers {others > 0} {bool(own)}",
                f"group {_size(groups.index(style)) if style in groups else bool(groups)}",
                f"all zero {is_all_zero} {others > 0}",
                f"cards {self._card_shape(price)} {self._place_in_card(name.at) in (0, 1)} {bool(own)}",
                f"looks priced {self.outline.looks[price.at] in self._priced_looks} {bool(own)}",
                f"new name {self._copies[name.text] == 1} {style in groups[:1]} {not in_table}",
                f"terms in card {any(opens_terms(block.text) for block in between)}",
            ]
            yield (
                _group(kind, facts)
                | self._wording(price, kind)
                | _markup(kind, price)
                | _group(kind, list(self.pair_features(price, name)), 0.4)
                | _group("plan", list(self.name_features(name)), 0.3)
                | _bag("section", _tokens(self._headings[name.at]))
                | _bag("head", _tokens(" ".join(self.outline.other_heads(price.at, name.at))))
            )

    def _wording(self, price: Text, kind: str) -> Features:
        """Return the features of a candidate price's own text, and of the words around it."""
        text, style = self._blocks[price.at].text, self.styles[price.at]
        rest = text[price.start + len(price.text) :]
        before, after = _tokens(text[: price.start])[::-1], _tokens(rest)
        above = _tokens(self._blocks[price.at - 1].text) if price.at else []
        below = _tokens(self._blocks[price.at + 1].text) if price.at + 1 < len(self._blocks) else []
        digits = re.sub(r"[^\d.kKMB]", "", price.text) if kind == "amount" else fold(price.text)
        priced_share = self._priced_styles[style] / self._uses[style]
        further = [
            words[at - 1] for words in (after, below) for at, word in enumerate(words) if at and word == "¤"
        ]
        facts = [
            f"shape {re.sub('[1-9]0*', lambda found: '9' * len(found[0]), digits)}",
            f"before {_size(len(before))} after {_size(len(after))}",
            f"terms {opens_terms(rest)} {bool(after)} {bool(before)}",
            f"above {above[-1:]} {bool(before)}",
            f"uses {_size(self._uses[style])} priced {round(3 * priced_share)}",
        ]
        sides = {"left": before, "right": after, "below": [] if after else below}
        nearest = [f"{side} {words[:size]}" for side, words in sides.items() for size in (1, 2)]
        nearest += [f"further {word}" for word in further[:1]]
        card = self.outline.spans.get(self.outline.card_of(price.at), range(len(self._blocks)))
        near = self._blocks[max(price.at - 2, card.start) : min(price.at + 4, card.stop)]
        is_limited = any(OPENING_OFFER.search(block.text) and not is_free(block.text) for block in near)
        nearest.append(f"opening offer {is_limited}")
        words = _bag("before", before[:6]) | _bag("after", after[:10]) | _bag(kind, _tokens(price.text))
        words |= _bag("above", above[:6]) | _bag("below", below[:10])
        return _group(kind, facts) | _group(kind, nearest, 2) | words

    def _prices(self) -> Iterator[Text]:
        stand_ins = listed("free") | listed("contact")
        for at, block in enumerate(self._blocks):
            is_short = len(block.text) <= LONGEST_LINE
            amounts = list(
                MONEY.finditer(block.text) if is_short else filter(None, [MONEY.match(block.text)])
            )
            yield from (self._text(at, found.start(), found[0]) for found in amounts)
            if is_short and not amounts and not stand_ins.isdisjoint(words_in(block.text)):
                yield from (
                    piece for piece in self._pieces(at) if not stand_ins.isdisjoint(words_in(piece.text))
                )

    def _find_pieces(self, at: int) -> list[Text]:
        """Return a block's short texts: its whole, and its parts between elements, separators and sums."""
        block = self._blocks[at]
        texts = [block.text, *SEPARATOR.split(block.text), *(run.text for run in block.runs)]
        texts = [FROM.sub("", text).strip(" :–—-|·(¶#*\u200b") for text in texts[:12]]
        kept = [
            text for text in dict.fromkeys(texts) if re.search(r"[^\W\d]", text) and not MONEY.search(text)
        ]
        return [
            self._text(at, block.text.find(text), text)
            for text in kept
            if len(text) <= 60 and len(text.split()) <= 6
        ]

    def _text(self, at: int, start: int, text: str) -> Text:
        """Return a stretch of a block, with the element that holds its first digit if it is an amount."""
        runs, digit = self._blocks[at].runs, MONEY.match(text) and re.search(r"\d", text)
        ends = accumulate(len(run.text) for run in runs)
        offset = start + (digit.start() if digit else 0)
        return Text(
            text, at, start, next(run for run, end in zip(runs, ends, strict=True) if end > offset).element
        )

    def _priced_in(self, span: range) -> int:
        return self._priced_before[span.stop] - self._priced_before[span.start] if span else 0

    def _find_grid_head(self, at: int) -> Any:
        """Return what heads a block's column, where a row of elements has prices and one above has none."""
        spans, head = self.outline.spans, None
        for cell in (holder for holder in self.outline.holders[at][:-2] if len(spans[holder]) < 6):
            top = row = self.outline.row_of(cell)
            if len(row) < 3 or sum(self._priced_in(spans[other][:1]) for other in row) < 2:
                continue
            depth = len(cell.xpath("ancestor::*"))
            while (above := spans[top[0]].start - 1) >= max(at - 40, 0) and len(
                self.outline.holders[above]
            ) > depth:
                top = self.outline.row_of(self.outline.holders[above][-depth - 1])
                if len(top) != len(row) or any(self._priced_in(spans[other]) for other in top):
                    break
                head = top[row.index(cell)]
        return head

    def _place_in_card(self, at: int) -> int | None:
        card = self.outline.card_of(at)
        return None if card is None else min(_size(at - self.outline.spans[card].start), 4)

    def _card_shape(self, price: Text) -> str:
        """Describe the card that a price is in: whether it has an amount, and those beside it."""
        if (card := self.outline.card_of(price.at)) is None:
            return ""
        own, *others = (
            self._priced_in(self.outline.spans[alike]) for alike in (card, *self.outline.like_cards(card))
        )
        return f"{own > 0} {any(others)}"

    def _table_shape(self, price: Text) -> str:
        """Describe a price's place in a table: the other amounts in its row, and what its heads call it."""
        cell: Any = self.outline.cells[price.at]
        row = cell.getparent()
        heads = [self.outline.text_of(head) for head in self.outline.heads_of(price.at)]
        calls = [says(head, listed("price_heads")) or opens_terms(head) for head in heads]
        return (
            f"{calls} {bool(heads[1])} {min(self._priced_in(self.outline.spans[row]), 2)} {min(len(row), 3)}"
        )


def is_free(text: str) -> bool:
    """Return whether a candidate price that is no amount says "free"."""
    return says(text, listed("free"))


def _tokens(text: str) -> list[str]:
    """Split a text into lower-case words and marks, with one token for amounts and one for numbers."""
    return [
        "9" if token.isdigit() else token for token in TOKEN.findall(MONEY.sub("¤", text[:120]).casefold())
    ]


def _size(count: int) -> int:
    """Return a count's rank on a scale that doubles: 0, 1, 2, 3 to 4, 5 to 8 and so on."""
    return min(count, 1 + (count - 1).bit_length(), 7)


def _group(name: str, facts: Sequence[str], weight: float = 1.0) -> Features:
    return {f"{name}:{fact}": weight for fact in facts}


def _bag(name: str, words: Sequence[str]) -> Features:
    return _group(f"{name} has", words, 0.7)


def _markup(name: str, text: Text) -> Features:
    """Return the features of the tags and classes of a text's element and of those around it."""
    holders = [text.element, *text.element.iterancestors()]
    tags = [f"in {holder.tag}" for holder in holders[:4] if holder.tag not in ("div", "span", "body", "html")]
    own, outer = (
        [word for holder in part for key in MARKUP for word in words_in_name(holder.get(key, "")[:200])]
        for part in (holders[:2], holders[2:6])
    )
    return _group(name, tags) | _group(f"{name} class", own, 0.5) | _group(f"{name} outer", outer, 0.25)
