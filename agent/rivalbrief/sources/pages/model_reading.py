"""Has a chat model read a pricing page, and keeps only the plans and prices that stand on it together."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from rivalbrief.domain.figures import Offer
from rivalbrief.models import Asker
from rivalbrief.sources.pages.money import (
    MONEY,
    VOCABULARY,
    Terms,
    listed,
    opens_terms,
    read_terms,
    says,
    sums_in,
)
from rivalbrief.sources.pages.moves import passages, stands_in
from rivalbrief.sources.pages.page import Page, tokens
from rivalbrief.text.words import words_in

ROLE = "price-reader"
LONGEST_PAGE = 24_000  # characters; plans come first, and a long comparison of features after them
LONGEST_LINE = 240
LONGEST_NAME = 60
PLACEHOLDER = re.compile(r"\D*00")


class ListedPrice(BaseModel):
    """One price of one plan."""

    plan: str = Field(description="The plan's name, copied from the page.")
    price: str = Field(description='The amount with its currency, or words such as "Free", copied exactly.')
    starting: bool = Field(description="Whether it is a lowest price or a minimum spend.")
    period: Literal["", "month", "year", "quarter", "week", "day", "hour", "minute", "second", "once"]
    unit: str = Field(description='What else it is charged by, in the page\'s word, such as "user". Or "".')
    billing: Literal["", "monthly", "annually"]


class PriceList(BaseModel):
    """The plans of a pricing page."""

    prices: list[ListedPrice]


def read_with_model(page: Page, asker: Asker) -> Page:
    """Return a page with the chat model's price table. Raises `ServiceError` or `BudgetError`.

    A plan none of whose prices passes the check keeps the rows that the page had, as does an empty reading.
    """
    lines = [
        line.text[:LONGEST_LINE] + (f" [switch: {line.billing}]" if line.billing else "")
        for line in page.lines
    ]
    text = "\n".join(lines).replace("<", "‹")[: min(LONGEST_PAGE, asker.room // 2)]
    prices = asker.ask(ROLE, f"<page>\n{text}\n</page>", PriceList).prices
    plans = [price.plan for price in prices]
    # A plan that the model left out still ends the passage of the plan before it.
    others = [
        offer.plan for offer in page.offers if not any(says(offer.plan, [_words(plan)]) for plan in plans)
    ]
    beside = passages(page.lines, [*plans, *others])
    offers = [offer for price in prices if (offer := _checked(price, beside[price.plan], page))]
    refused = set(plans) - {offer.plan for offer in offers}
    offers += [offer for offer in page.offers if offer.plan in refused]
    return page._replace(offers=tuple(dict.fromkeys(offers)) or page.offers, read_by_model=True)


def _checked(price: ListedPrice, passage: list[str], page: Page) -> Offer | None:
    """Return a price as an offer, or None unless its amount stands with its plan's name.

    Terms that follow the amount on the page overrule the model's, and those that the page lacks are left out.
    """
    if not 0 < len(_words(price.plan)) <= LONGEST_NAME or len(price.price) > LONGEST_NAME:
        return None
    if not (sums := sums_in(price.price)):
        words = _words(price.price)
        offer = Offer(plan=price.plan, amount=0 if says(words, listed("free")) else None, written=price.price)
        is_price = words and not re.search(r"\d", words) and not says(words, ["trial"])
        return offer if is_price and stands_in(offer, passage) else None
    billings = {line.billing for line in page.lines} | {
        billing for billing, adverbs in VOCABULARY["adverbs"].items() if says(page.words, adverbs.split())
    }
    for line in passage:
        for written, rest in zip(MONEY.findall(line), MONEY.split(line)[1:], strict=True):
            if sums_in(written) == sums and not PLACEHOLDER.match(written):
                stated = read_terms(rest) if opens_terms(rest) else Terms()
                known = (offer.currency for offer in page.offers if offer.written.endswith(written))
                return Offer(
                    plan=price.plan,
                    amount=sums[0].amount,
                    currency=next(known, sums[0].currency),  # the page may say which dollar it means
                    period=stated.period or price.period,
                    unit=price.unit if tokens([price.unit]) <= tokens(passage) else "",
                    billing=stated.billing or (price.billing if price.billing in billings else ""),
                    written=f"from {written}" if price.starting else written,
                )
    return None


def _words(text: str) -> str:
    return " ".join(words_in(text))
