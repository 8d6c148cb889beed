"""Finds the statements in the team's text for a battlecard that a pricing page or a launch contradicts.

A false alarm costs more than a miss. So a statement is checked only where it plainly says whose price or
feature it gives, and any word that these rules do not know leaves it alone.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import inf
from typing import NamedTuple

from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.figures import UNREAD, Offer, Price, PriceChange
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Contradiction
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.pages.money import ADVERBS, MONEY, PEOPLE, PERIODS, Terms, read_terms, sums_in
from rivalbrief.sources.pages.moves import same_price
from rivalbrief.text.names import name_forms, name_pattern
from rivalbrief.text.words import any_of, words_in
from rivalbrief.verify.premise import Premise
from rivalbrief.verify.rules import NEGATION, objection
from rivalbrief.verify.tokens import content, phrases

# Names and pronouns are replaced by these letters of Unicode's private area.
THEM, US, OTHER = PARTIES = "\ue000\ue001\ue002"
PARTY = re.compile(f"[{PARTIES}]")
PRONOUNS = {THEM: phrases("card_them"), US: phrases("card_us")}
LINKS_PRICE, NOT_LIST_PRICE = phrases("card_links_price"), phrases("card_not_list_price")
HAS, LACKS, LAUNCHES = phrases("card_has"), phrases("card_lacks"), phrases("card_launches")
WEAKNESSES, TERMS, BEFORE_PLAN = (
    phrases("card_weaknesses"),
    phrases("card_terms"),
    phrases("card_before_plan"),
)
NOT_OUR_CLAIMS = phrases("card_not_our_claims")
CONDITION = phrases("card_conditions")
OPENS_WITH_CONDITION = re.compile(rf"(?:{CONDITION.pattern})[^,]*,", re.IGNORECASE)  # as in "In Canada, …"
CLAUSE_END = re.compile(rf"[;.!](?!\w)|\s[–—-]\s|—|{phrases('card_contrast').pattern}", re.IGNORECASE)
QUOTATION = re.compile(r'[“"][^“”"]* [^“”"]*[”"]|~~.+?~~')  # or what is struck out
MARKS = {"yes": True, "✓": True, "✔": True, "✅": True, "no": False, "✗": False, "✘": False, "❌": False}
LONGEST_STATEMENT = 400
WIDEST_CHANGE = 3  # a sum that is further from the price by this factor is likelier a total or an extra


class Statement(NamedTuple):
    """A sentence of the team's, or a cell of one of its tables."""

    text: str
    headings: tuple[str, ...] = ()
    """The headings above it, the nearest last."""
    row: str = ""
    column: str = ""

    @property
    def quoted(self) -> str:
        """The statement as it is shown, a cell after its row and column."""
        labels = ", ".join(filter(None, [self.row, self.column]))
        return f"{labels}: {self.text}" if labels else self.text

    @property
    def introduction(self) -> str:
        """The head of its column in a table, and otherwise the nearest heading."""
        return self.column or "".join(self.headings[-1:])


class Side(NamedTuple):
    """What is known of the rival, or of us."""

    company: Competitor
    prices: Sequence[Price] = ()
    price_changes: Sequence[PriceChange] = ()
    cells: Sequence[Cell] = ()
    events: Sequence[Event] = ()
    profile: str = ""


class StatedPrice(NamedTuple):
    """A sum in a statement, with the words of its clause that stand before and after it."""

    offer: Offer
    before: str
    after: str
    owner: str
    """The mark of the party that the statement gives it to, if any."""
    is_qualified: bool
    """Whether another part of the statement leaves a doubt, as a discount or a second party does."""


class CardChecker:
    """Checks the team's statements on one rival. `others` are the other rivals that they may name."""

    def __init__(self, rival: Side, ours: Side, others: Iterable[Competitor]) -> None:
        self._sides = {THEM: rival, US: ours}
        named = [(THEM, rival.company), *((OTHER, other) for other in others)]
        forms = [(form, party) for party, company in named for form in name_forms(company)]
        forms.append((ours.company.name, US))
        self._names = sorted(forms, key=lambda pair: -len(pair[0]))

    def contradictions(self, statements: Iterable[Statement]) -> tuple[Contradiction, ...]:
        """Return what contradicts each statement, in the text's order. A question states nothing."""
        found: list[Contradiction] = []
        for statement in statements:
            is_claimed = "?" not in statement.text and not NOT_OUR_CLAIMS.search(statement.introduction)
            if is_claimed and len(statement.quoted) <= LONGEST_STATEMENT:
                for fact, url, seen in (*self._price_facts(statement), *self._feature_facts(statement)):
                    found.append(Contradiction(statement=statement.quoted, fact=fact, url=url, seen=seen))
        return tuple(dict.fromkeys(found))

    def _masked(self, text: str) -> str:
        """Return a text without its quotations, and with a mark for each party that it names."""
        text = QUOTATION.sub(OTHER, text)
        for form, party in self._names:
            text = name_pattern(form).sub(party, text)
        for party, pronouns in PRONOUNS.items():
            text = pronouns.sub(party, text)
        return re.sub(rf"(?<=[{PARTIES}])['’]s?", "", text)

    def _topic(self, statement: Statement) -> str:
        """Return the party that the nearest heading with one names, or "" for none or several."""
        named = (set(PARTY.findall(self._masked(heading))) for heading in reversed(statement.headings))
        parties = next(filter(None, named), set())
        return parties.pop() if len(parties) == 1 else ""

    def _price_facts(self, statement: Statement) -> Iterator[tuple[str, str, date]]:
        if not MONEY.search(statement.text) or OPENS_WITH_CONDITION.match(statement.text):
            return
        row, column = self._masked(statement.row), self._masked(statement.column)
        labels = f"{column} {row}" if PARTY.search(column) else f"{row} {column}"
        text = f"{labels}: {self._masked(statement.text)}" if labels.strip() else self._masked(statement.text)
        if any(map(NOT_LIST_PRICE.search, (*statement.headings, labels))):
            return
        for stated in _stated_prices(text, read_terms(labels)):
            yield from self._check_price(stated, self._topic(statement))

    def _check_price(self, stated: StatedPrice, topic: str) -> Iterator[tuple[str, str, date]]:
        """Yield what contradicts one stated price. `topic` is the party that the headings above it name."""
        for party, side in self._sides.items():
            other = self._sides[US if party == THEM else THEM]
            if stated.owner not in ("", party) or (not stated.owner and topic == OTHER):
                continue
            plan = _plan_priced(stated, _plans(side))
            if not _only_terms(stated.after, stated.offer, plan):
                continue
            if not (plan or _only_links(stated.before.rpartition(party)[2])):
                continue
            if not stated.owner:
                fits_other = any(_agrees(stated.offer, price) for price in other.prices) or (
                    (stated.offer.amount, stated.offer.currency) in sums_in(other.profile)
                )
                could_be_others = plan in _plans(other) if plan else party == US or topic or not other.prices
                if fits_other or (could_be_others and topic != party):
                    continue
            is_owned = bool(stated.owner) or topic == party or (not topic and party == THEM)
            offer = stated.offer.model_copy(update={"plan": plan})
            yield from _contradicting_price(offer, side, is_clear=is_owned and not stated.is_qualified)

    def _feature_facts(self, statement: Statement) -> Iterator[tuple[str, str, date]]:
        for party, feature, has in self._feature_claims(statement):
            if not (side := self._sides.get(party)) or not (wanted := content(feature)):
                continue
            if any(name_pattern(plan).search("".join(statement.headings[-1:])) for plan in _plans(side)):
                continue  # it speaks of that plan alone
            known = [cell for cell in side.cells if _is_evidence(cell) and wanted in _names(cell)]
            for cell in known[:1]:
                if cell.seen and (cell.status == "yes") != has:
                    where = f" on {cell.plan}" if cell.plan else ""
                    verb = "lacks" if has else "has"
                    yield f"{side.company.name} {verb} {cell.feature}{where}", cell.url, cell.seen
            if not (has or known):
                launches = [event for event in side.events if _launches(event, feature)]
                yield from ((event.headline, event.evidence[0].url, event.date) for event in launches[:1])

    def _feature_claims(self, statement: Statement) -> Iterator[tuple[str, str, bool]]:
        """Yield each party and feature that a statement names, with whether the party is said to have it.

        The feature is all that is left of its clause, so "no SSO on Starter" denies nothing of SSO.
        """
        if (mark := MARKS.get(statement.text.casefold().strip(".\ufe0f"))) is not None:
            yield self._masked(statement.column), statement.row, mark
            yield self._masked(statement.row), statement.column, mark
            return
        lists_weaknesses = self._topic(statement) == THEM and WEAKNESSES.search(statement.headings[-1])
        for clause in CLAUSE_END.split(self._masked(statement.text)):
            subject = re.match(rf"\W*?([{PARTIES}]) (?:still )?", clause)
            rest = clause[subject.end() :] if subject else ""
            if subject and (verb := LACKS.match(rest) or HAS.match(rest)):
                features = re.split(r",| and (?=no )| or | nor ", rest[verb.end() :])
                if CONDITION.search(features[-1].replace("-", "")):
                    features = features[-1:]  # a condition at the end may hold for the whole list
                for feature in features:
                    if not PARTY.search(feature):
                        yield subject[1], feature, verb.re is HAS and not NEGATION.search(feature)
            elif clause.startswith("No ") and lists_weaknesses and not statement.column:
                yield THEM, clause, False


def _stated_prices(text: str, labelled: Terms) -> Iterator[StatedPrice]:
    """Yield each sum in a masked statement, unless it is a range's end or is said to be no list price."""
    sums = list(MONEY.finditer(text))
    for number, written in enumerate(sums):
        start = sums[number - 1].end() if number else 0
        end = sums[number + 1].start() if written is not sums[-1] else len(text)
        before = CLAUSE_END.split(text[start : written.start()])[-1]
        clause, *_ = CLAUSE_END.split(text[written.end() : end])
        after, *rest = re.split(r",|\band\b|\)|\((?=as of|[^)]*\d)", clause, maxsplit=1)
        is_range = re.match(r"\s?(?:[-–+]|to\b)", text[written.end() :]) or re.search("(?:[-–]|~~)$", before)
        if is_range or NOT_LIST_PRICE.search(before):
            continue
        terms = read_terms(after).over(Terms(billing=read_terms(clause).billing)).over(labelled)
        owners = [*PARTY.findall(text[: written.start()]), *PARTY.findall(after)]
        if is_lead := before.strip().casefold() == "at":  # as in "At $9, their Pro plan is cheap"
            before = re.split(r"\b(?:is|has)\b", "".join(rest))[0]
            owners = PARTY.findall(before)
        is_qualified = is_lead or len(set(PARTY.findall(before))) > 1 or bool(NOT_LIST_PRICE.search(text))
        for amount, currency in sums_in(written[0]):
            offer = Offer(plan="", amount=amount, currency=currency, **terms._asdict())
            yield StatedPrice(offer, before, after, "".join(owners[-1:]), is_qualified)


def _plans(side: Side) -> set[str]:
    return {*(price.plan for price in side.prices), *(change.plan for change in side.price_changes)}


def _only_links(text: str) -> bool:
    """Return whether a text only leads from a subject to its price, as "plan costs just" does."""
    return not re.search(rf"[\w{PARTIES}]", LINKS_PRICE.sub("", text))


def _only_terms(after: str, stated: Offer, plan: str) -> bool:
    """Return whether the words after a sum give its terms and plan, and no condition such as "in Canada"."""
    if plan and after.startswith(f" {plan}"):  # as in "their $9 Pro plan has no SSO"
        return True
    known = {*words_in(f"{stated.unit} {plan}")[:4], *PERIODS, *ADVERBS}
    return known.issuperset(words_in(PARTY.sub("", TERMS.sub(" ", after))))


def _plan_priced(stated: StatedPrice, plans: set[str]) -> str:
    """Return the plan that a sum is the price of, as in "Pro costs $9" or "$9 a month for Pro", or ""."""
    if not plans:
        return ""
    before, plan_name = stated.before, rf"(?<!\w)({any_of(plans)})(?!\w)"
    for found in re.finditer(plan_name, before):
        word = re.search(r"([\w'’]+) $", before[: found.start()])
        is_subject = not word or BEFORE_PLAN.fullmatch(word[1]) or (stated.owner and _only_links(word[1]))
        if is_subject and _only_links(PARTY.sub("", before[found.end() :])):
            return found[1]
    trailing = re.search(rf"{plan_name}(?! [A-Z])", stated.after)
    return trailing[1] if trailing and _only_links(PARTY.split(before)[-1]) else ""


def _agrees(stated: Offer, offer: Offer) -> bool:
    """Return whether a stated price is an offer's, rounded or by another period too."""
    if not (stated.amount and offer.amount):
        return stated.amount == offer.amount
    rounded = float(stated.amount).is_integer() and abs(stated.amount - offer.amount) < 1
    return rounded or offer.amount in (stated.amount * 12, stated.amount / 12) or same_price(stated, offer)


def _is_comparable(stated: Offer, offer: Offer) -> bool:
    """Return whether a stated price has an offer's currency, and names no other period or billing."""
    terms = ((stated.period, offer.period), (stated.billing, offer.billing))
    return stated.currency == offer.currency and all(one == other for one, other in terms if one and other)


def _has_unit_of(stated: Offer, offer: Offer) -> bool:
    """Return whether a stated price names no unit but the offer's. A seat is as good as a user."""
    return content(stated.unit) in ([], content(offer.unit)) or {stated.unit, offer.unit} <= PEOPLE


def _contradicting_price(stated: Offer, side: Side, is_clear: bool) -> Iterator[tuple[str, str, date]]:
    """Yield the fact that contradicts a price which the team gives for a side, if there is one.

    A price that the page once showed is enough. Any other must clearly be this side's, of a named plan,
    and on the very terms that the page gives.
    """
    prices = [price for price in side.prices if stated.plan in ("", price.plan)]
    if any(_agrees(stated, price) or price.written == UNREAD for price in prices):
        return
    name = side.company.name

    def was_shown(offer: Offer) -> bool:
        is_same_thing = bool(stated.plan) or _has_unit_of(stated, offer)
        return offer.amount == stated.amount and is_same_thing and _is_comparable(stated, offer)

    outdated = [price for price in prices if any(map(was_shown, price.earlier))]
    if stated.plan and is_clear:
        outdated += [
            price
            for price in prices
            if _is_comparable(stated, price)
            and _has_unit_of(stated, price)
            and 1 / WIDEST_CHANGE < (stated.amount or 0) / (price.amount or inf) < WIDEST_CHANGE
            and (stated.billing == price.billing or len({other.billing for other in prices}) > 1)
            and (stated.period or stated.unit or not price.starting)
        ]
    for price in outdated[:1]:
        yield f"{name}’s pricing page now says {price.label} for {price.plan}", price.url, price.seen
    if stated.plan and not prices:
        withdrawn = (change for change in side.price_changes if change.plan == stated.plan)
        if (last := next(withdrawn, None)) and last.before and was_shown(last.before):
            yield f"{name}’s pricing page no longer lists {last.plan}", last.url, last.day


def _is_evidence(cell: Cell) -> bool:
    """Return whether a cell of the comparison knows better than the team's notes, as the card is one."""
    return cell.status != "unknown" and cell.origin != "note"


def _names(cell: Cell) -> list[list[str]]:
    """Return the stems of each name of a cell's feature: its own, its initials and the source's."""
    initials = "".join(word[0] for word in words_in(cell.feature))
    return [content(name) for name in (cell.feature, initials if len(initials) > 2 else "", cell.quote)]


def _launches(event: Event, feature: str) -> bool:
    """Return whether a move launches the very feature that is named, and not something for or with it."""
    if event.type != "product" or event.stage not in ("announced", "completed"):
        return False
    if not (verb := LAUNCHES.search(event.headline)):
        return False
    is_passive = "available" in verb[0].casefold()
    thing = event.headline[: verb.start()] if is_passive else event.headline[verb.end() :]
    thing = re.split(r"(?i),|\b(?:for|with|to|in|on|as|that)\b", thing)[0]
    wanted = content(feature)
    claim = f"{verb[0]} {feature.removeprefix('No ')}".casefold()
    return content(thing)[-len(wanted) :] == wanted and not objection(claim, Premise(event.headline))
