"""A pricing page as a table, its changes, and `rivalbrief prices`."""

import json

import pytest

from rivalbrief.domain.figures import UNREAD
from rivalbrief.sources.pages.page import read_watched_page
from tests.sources.pages import PRICING


def cards(price, head=""):
    card = '<div class="card"><h3>{}</h3><div>{}</div><ul><li>Email support for the team</li></ul></div>'
    return f"<head>{head}</head><main><h1>Pricing</h1>{card.format('Team', price)}</main>"


def offers(html):
    return list(read_watched_page(html, PRICING).offers)


def table(html):
    return [f"{offer.plan}: {offer.label}" for offer in offers(html)]


@pytest.mark.parametrize(
    ("price", "amount", "currency"),
    [
        ("$1,200", 1200, "USD"),
        ("$1k", 1000, "USD"),
        ("$0.002", 0.002, "USD"),
        ("$1.250 per 1M tokens", 1.25, "USD"),
        ("1.299,00 €", 1299, "EUR"),
        ("€1.299 / year", 1299, "EUR"),
        ("1 299 kr", 1299, "kr"),
        ("49,- €", 49, "EUR"),
        ("SEK 299", 299, "SEK"),
        ("kr 299", 299, "kr"),
        ("Rs. 1,49,999", 149999, "INR"),
        ("R 199", 199, "ZAR"),
        ("R$ 49,90", 49.9, "BRL"),
        ("₺299", 299, "TRY"),
        ("990 ₽", 990, "RUB"),
        ("9,900원", 9900, "KRW"),
        ("CHF 1’200.–", 1200, "CHF"),
        ("$29 CAD", 29, "CAD"),
        ("A$29", 29, "AUD"),
        ("$29</div><div>All prices are in Canadian dollars (CAD).", 29, "CAD"),
        ("$29¹", 29, "USD"),
        ("$29<sup>1,2</sup>", 29, "USD"),
        ('$29<a href="#n">12</a>', 29, "USD"),
        ('<span>$29</span><span class="footnote">1</span>', 29, "USD"),
        ("29<sup>1</sup> €", 29, "EUR"),
        ("$19.99<sup>12</sup>", 19.99, "USD"),
        ("<sup>$</sup><b>19</b><sup>99</sup>", 19.99, "USD"),
        ("<span>$</span><span>19</span><span>.99</span>", 19.99, "USD"),
        ('<div>$19</div><div class="cents">99</div>', 19.99, "USD"),
        ("19<sup>99</sup> €", 19.99, "EUR"),
        ("<span>$</span><span>29</span>", 29, "USD"),
        ('<span class="text-sm line-through">$49</span> $39', 39, "USD"),
        ('<p class="price--compare-at">$49</p><p>$39</p>', 39, "USD"),
        ('<span class="x7">$49</span> $39', 39, "USD"),
        ("<span hidden>$49</span><span>$39</span>", 39, "USD"),
        ('<span class="sr-only">$39</span><span aria-hidden="true">$39</span>', 39, "USD"),
        ("Free", 0, ""),
    ],
)
def test_an_amount_is_what_a_visitor_sees(price, amount, currency):
    (offer,) = offers(cards(price, "<style>.x7 { text-decoration: line-through }</style>"))
    assert (offer.plan, offer.amount, offer.currency) == ("Team", amount, currency)


@pytest.mark.parametrize(
    ("price", "labels"),
    [
        ("$8/user/mo", ["$8 per user per month"]),
        ("$8 a month", ["$8 per month"]),
        ("$8 user/month + VAT", ["$8 per user per month"]),
        ("8 € pro Nutzer / Monat", ["8 € per nutzer per month"]),
        ("$99 one-time", ["$99 once"]),
        ("Starting at $8 monthly", ["from $8 per month"]),
        ("<p>$8</p><p>per seat / month</p><p>Billed yearly</p>", ["$8 per seat per month, billed annually"]),
        ("$20/mo or $200/yr", ["$20 per month", "$200 per year"]),
        ("<p>$20 per month</p><p>Save 20% when billed annually</p>", ["$20 per month"]),
        (
            "<p>$17</p><p>Per month, billed annually ($200 up front). $20 if billed monthly.</p>",
            ["$17 per month, billed annually", "$20 per month, billed monthly"],
        ),
        ("<p>$20/mo</p><p>or $200 billed annually</p>", ["$20 per month", "$200 per year, billed annually"]),
        ("<p>$20</p><ul><li>$100 in free credits</li><li>PHP 8.2</li></ul>", ["$20"]),
        (
            '$<span x-show="!annual">19</span><span x-show="annual" hidden>15</span> per user / month',
            ["$19 per user per month, billed monthly", "$15 per user per month, billed annually"],
        ),
        (
            "9,90 €<p>pro Nutzer und Monat, jährlich abgerechnet</p>",
            ["9,90 € per nutzer per month, billed annually"],
        ),
        ("<del>$49</del> <ins>$39</ins> <span>20% off</span>", ["$39"]),
        ("$20 for up to 5 users", ["$20"]),
        ("$20</div><h3>Do you charge for extra seats?</h3><div>$5 per seat", ["$20"]),
        ("$49 $39", [UNREAD]),
        ("<p>$49</p><p>$39</p>", [UNREAD]),
        ("$1.500 / month", [UNREAD]),
        ("$5/month for the first 3 months, then $20", [UNREAD]),
        ("$2<span>9</span>", [UNREAD]),
        ("Was $99 now $79", ["$79"]),
    ],
)
def test_terms_are_read_and_a_price_in_doubt_is_not(price, labels):
    assert [offer.label for offer in offers(cards(price))] == labels


@pytest.mark.parametrize(
    "page",
    [
        "<h2>Start small</h2><div><div><h3>Basic</h3><h4>For one</h4><p>$10</p></div>"
        "<div><p>Popular</p><h3>Pro</h3><h4>For teams</h4><p>$20</p></div></div>",
        "<div><h2>$10</h2><h3>Basic</h3></div><div><h2>$20</h2><h3>Pro</h3></div>",
        "<div><a><span>Basic</span><span>$10</span></a></div><div><a><span>Pro</span><span>$20</span></a></div>",
        '<ul><li class="header">Basic<li>$10<li>Email</ul><ul><li class="header">Pro<li>$20<li>Phone</ul>',
        "<div><b>Basic</b><b>$10</b><i>For one</i></div><div><b>Pro</b><b>$20</b><a>Start now</a></div>",
        '<div><p class="a">Basic<p>$10</div><div><p class="b">Our pick<p class="a">Pro<p>$20</div>',
        "<dl><dt>Basic<dd>$10<dt>Pro<dd>$20</dl>",
        "<table><tr><th><th><p>Basic<p>$10<th><p>Pro<p>$20<tr><td>Users<td>1<td>5</table>",
        "<table><tr><td>Plan<td>Basic<td>Pro<tr><td>Price<td>$10<td>$20</table>",
        "<div><h3>Basic</h3><p>$10</p></div><div><h3>Pro</h3><p>$20</p></div>" * 2,
        "<div><h3>Basic</h3><p>$10</p></div><div><h3>Pro</h3><p>$20</p></div>"
        "<div><h3>Our impact</h3><p>$1,204,331</p></div>"
        "<div><h3>So far</h3><p>$4,000</p><p>saved a year</p></div>",
    ],
)
def test_each_price_has_its_own_plan(page):
    assert table(page) == ["Basic: $10", "Pro: $20"]


def test_columns_of_a_table_give_terms():
    page = "<table><tr><th>Plan<th>Monthly<th>Per year<tr><td>Pro<td>$20<td>$200</table>"
    assert table(page) == ["Pro: $20 per month", "Pro: $200 per year"]


def test_a_table_keeps_its_plans_that_name_no_price():
    page = "<table><tr><th>Plan<th>Price per month<tr><td>Pro<td>$20<tr><td>Scale<td>Contact us</table>"
    assert table(page) == ["Pro: $20 per month", "Scale: Contact us"]


def test_names_in_one_row_and_prices_in_the_next_are_not_guessed():
    page = "<div><div><p>Basic</p><p>Pro</p></div><div><p>$10</p><p>$20</p></div></div>"
    assert not any(offer.amount for offer in offers(page))


def test_a_name_that_every_product_has_is_reported_apart():
    card = "<div><h3>{}</h3><div><p>Input</p><p>${} / MTok</p></div><div><p>Output</p><p>$9</p></div></div>"
    plans = [offer.plan for offer in offers(card.format("Swift", 1) + card.format("Deep", 3))]
    assert plans == ["Swift, Input", "Swift, Output", "Deep, Input", "Deep, Output"]


def test_panes_of_a_switch_are_told_by_their_attributes():
    pane = '<div id="tab-{}"><div><h3>Pro</h3><p>${}/mo</p></div></div>'
    assert table(pane.format("monthly", 20) + pane.format("yearly", 16)) == [
        "Pro: $20 per month, billed monthly",
        "Pro: $16 per month, billed annually",
    ]


def json_ld(price):
    detail = {"price": price, "priceCurrency": "EUR", "unitText": "user", "billingDuration": "P1M"}
    product = {
        "@type": "Product",
        "offers": [{"@type": "Offer", "name": "Team", "priceSpecification": detail}],
    }
    return "".join(
        f'<script type="application/ld+json">{text}</script>' for text in ("{oops", json.dumps(product))
    )


def test_json_ld_stands_in_for_a_script_but_never_overrules_the_page():
    (offer,) = offers(cards("Loading", json_ld("29.00")))
    assert (offer.plan, offer.amount, offer.currency, offer.terms) == (
        "Team",
        29,
        "EUR",
        "per user per month",
    )
    assert table(cards("€35", json_ld(29))) == ["Team: €35"]


BOTH_POSITIONS = ["Pro: $20 per month, billed monthly", "Pro: $16 per month, billed annually"]


@pytest.mark.parametrize(
    ("tab", "pane"),
    [('aria-controls="p{}"', 'id="p{}"'), ('id="t{}"', 'aria-labelledby="t{}"'), ('data-w-tab="{}"',) * 2],
)
def test_panes_of_a_switch_are_told_by_their_tabs(tab, pane):
    tabs = f"<a {tab.format(1)}>Monthly</a><a {tab.format(2)}>Yearly (save 20%)</a>"
    panes = [
        f"<div {pane.format(n)}><div><h3>Pro</h3><p>${amount}/mo</p></div></div>"
        for n, amount in [(1, 20), (2, 16)]
    ]
    assert table(tabs + "".join(panes)) == BOTH_POSITIONS


@pytest.mark.parametrize(
    "price",
    [
        '<p>$<span data-monthly="20" data-annual="16">16</span>/mo</p>',
        '<p data-price-monthly="$20" data-price-yearly="$16">$20/mo</p>',
        '<p><b data-monthly="$20" data-annual="$16">$20</b><small>/mo</small></p>',
    ],
)
def test_a_position_that_a_script_would_fill_in_is_read(price):
    assert table(f"<div><h3>Pro</h3>{price}</div>") == BOTH_POSITIONS


@pytest.mark.parametrize(
    ("price", "labels"),
    [
        ("<p>$1/mo</p><p>for the first 3 months, then $39/mo</p>", [UNREAD]),
        ("<p>$20/mo</p><p>10 GB included, then $25 per TB</p>", ["$20 per month"]),
        ("<p>$5</p><p>of free usage every month</p>", []),
        (
            "<p>$7 per seat/mo, paid annually</p><p>$9 when paying monthly</p>",
            ["$7 per seat per month, billed annually", "$9 per seat per month, billed monthly"],
        ),
        ("<p>$20</p><p>$15</p><p>per month</p>", [UNREAD]),
        ("<p>$20/mo</p><ul><li>$0.02 per extra email</li></ul>", ["$20 per month"]),
        ("<p>$12/mo</p><p>$120 billed yearly</p>", ["$12 per month", "$120 per year, billed annually"]),
    ],
)
def test_the_line_below_a_price_says_what_it_is(price, labels):
    assert [offer.label for offer in offers(cards(price))] == labels


def test_a_tagline_is_no_name():
    card = "<div><div>{}</div><h3>For {} teams</h3><p>${}</p></div>"
    assert table(card.format("Basic", "small", 10) + card.format("Pro", "large", 20)) == [
        "Basic: $10",
        "Pro: $20",
    ]


def test_other_companies_prices_are_no_plans():
    others = "<h2>Northwind vs the rest</h2><table><tr><th>Tool<th>Price<tr><td>Kestrel<td>$8/mo</table>"
    assert table(cards("$20/mo") + others) == ["Team: $20 per month"]
