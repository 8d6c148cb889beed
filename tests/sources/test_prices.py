"""A pricing page as a table, its changes, and `rivalbrief prices`."""

import json
from datetime import date

import pytest

from rivalbrief.domain.figures import UNREAD
from rivalbrief.sources.pages.history import read_history
from rivalbrief.sources.pages.page import read_watched_page
from tests.sources.pages import CASES, PRICING, watched_history
from tests.support.servers import Response, Server
from tests.support.team import WEEK_1, WEEK_2, Team


def cards(price, head=""):
    card = '<div class="card"><h3>{}</h3><div>{}</div><ul><li>Email support for the team</li></ul></div>'
    return f"<head>{head}</head><main><h1>Pricing</h1>{card.format('Team', price)}</main>"


def offers(html):
    return [row.offer for row in read_watched_page(html, PRICING).table]


def table(html):
    return [f"{offer.plan}: {offer.label}" for offer in offers(html)]


def headlines(history):
    return [document.change.headline.removeprefix("Northwind").strip(": ") for document in history.changes]


@pytest.mark.parametrize(
    ("name", "reported"),
    [
        ("price-billing-toggle", []),
        ("price-footnote-mark", ["Team from $29 to $35"]),
        ("price-looks-like-year", ["Team from USD 2025 to USD 2035"]),
        ("price-raised-cents", ["Team from $19.99 to $24.99"]),
        ("price-same-value", []),
        ("price-struck-by-style", []),
        ("price-unlisted-currency", ["Starter from 490 Kč to 590 Kč, among other changes"]),
        ("page-counter-as-pricing", []),
    ],
)
def test_reported_pages(name, reported):
    history = watched_history(*(path.read_text() for path in sorted((CASES / name).iterdir())))
    assert headlines(history) == [f"changed a listed price for {change}" for change in reported]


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
        ("$5/month for the first 3 months, then $20", []),
        ("$2<span>9</span>", []),
        ("Was $99 now $79", []),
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


def test_a_plan_that_stops_naming_its_price():
    page = "<div><h3>Pro</h3><p>$20</p></div><div><h3>Scale</h3><p>{}</p></div>"
    assert table(page.format("Contact sales")) == ["Pro: $20", "Scale: Contact sales"]
    history = watched_history(page.format("$90"), page.format("Contact sales"))
    assert headlines(history) == ["changed a listed price for Scale from $90 to “Contact sales”"]


def test_an_annual_change_names_its_billing():
    first, second = ((CASES / f"price-billing-toggle/week{week}.html").read_text() for week in (1, 2))
    history = watched_history(first, second.replace("$24", "$26"))
    assert headlines(history) == ["changed a listed price for Team from $24 to $26, billed annually"]


def test_panes_of_a_switch_are_told_by_their_attributes():
    pane = '<div id="tab-{}"><div><h3>Pro</h3><p>${}/mo</p></div></div>'
    assert table(pane.format("monthly", 20) + pane.format("yearly", 16)) == [
        "Pro: $20 per month, billed monthly",
        "Pro: $16 per month, billed annually",
    ]


def test_a_change_that_cannot_be_read_is_quoted_and_no_price_is_claimed():
    history = watched_history(cards("$39"), cards("$59 $45"))
    assert headlines(history) == ["the pricing page changed under “Team”"]
    assert "$59 $45" in history.changes[0].change.quote


def test_a_sum_in_the_small_print_is_quoted():
    page = cards("<p>$17</p><p>Per month, billed annually ($200 up front). $20 if billed monthly.</p>")
    assert headlines(watched_history(page, page.replace("$200", "$210"))) == [
        "the pricing page changed under “Team”"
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


def released(tmp_path, *lines):
    """A snapshot as the first release stored it."""
    path = tmp_path / "page.json"
    days = {"taken": "2026-03-01", "as_of": "2026-03-01"}
    lines = [["Pricing", ""], *lines, ["Email support for the team", "Team"]]
    path.write_text(json.dumps({"format": 1, "url": PRICING, "lines": lines, "changes": []} | days))
    return read_history(path)


@pytest.mark.parametrize(
    ("lines", "price", "reported"),
    [
        ([["Team", ""], ["$29", "Team"]], "$29", []),
        ([["Team", ""], ["$29", "Team"]], "$35", ["changed a listed price for Team from $29 to $35"]),
        ([["Team $29", ""]], "<h4>$35</h4>", ["changed a listed price for Team from $29 to $35"]),
        (
            [["Team", ""], ["$30 $24", "Team"]],
            '<b class="annual">$24</b><b class="monthly" hidden>$30</b>',
            [],
        ),
        ([["Team", ""], ["$291", "Team"]], "$29<sup>1</sup>", []),
        ([["Team", ""], ["$291", "Team"]], "$35<sup>1</sup>", ["the pricing page changed under “Team”"]),
    ],
)
def test_a_snapshot_of_format_1_still_counts_but_its_misreadings_do_not(tmp_path, lines, price, reported):
    history = watched_history(cards(price), history=released(tmp_path, *lines))
    assert headlines(history) == reported
    assert "291" not in history.model_dump_json()


def test_a_wall_that_format_1_took_for_the_page_is_forgotten(tmp_path):
    assert not watched_history(
        cards("$29"), history=released(tmp_path, ["Confirm that you are human", ""])
    ).changes


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    team.page = cards("$29 per user / month")
    team.set(sources__seconds_between_requests=0)
    with Server(
        lambda ask: Response(team.page) if ask.path == "/pricing" else Response(status=404)
    ) as server:
        team.write("competitors.csv", f"name,pages\nNorthwind,{server.url}/pricing\nContoso,\n")
        yield team


def test_prices_keep_their_history(team):
    team.run(WEEK_1)
    team.page = team.page.replace("$29", "$35")
    team.run(WEEK_2)
    (price,) = json.loads(team.cli("prices", "--json").stdout)
    wanted = {"competitor": "Northwind", "plan": "Team", "amount": 35, "currency": "USD", "period": "month"}
    assert price.items() >= (wanted | {"unit": "user", "seen": "2026-03-15"}).items()
    assert [(earlier["amount"], earlier["until"]) for earlier in price["earlier"]] == [(29, "2026-03-15")]
    assert "$29 per user per month → $35 per user per month" in team.cli("prices", "northwind").stdout
    assert "$35" not in team.cli("prices", "--as-of", "2026-03-15").stdout


def test_a_page_that_no_run_has_read_is_fetched_and_not_stored(team):
    assert json.loads(team.cli("prices", "--json").stdout)[0]["seen"] == str(date.today())
    assert not list(team.root.glob(".rivalbrief/pages/*.json"))
    team.page = "<h1>Just a moment</h1>"
    result = team.cli("prices")
    assert result.exit_code == 3 and "a bot check" in result.stderr


def test_prices_says_what_is_missing(team):
    assert "No prices are known for Contoso" in team.cli("prices", "Contoso").stderr
    result = team.cli("prices", "Nortwind")
    assert result.exit_code == 2 and "Did you mean Northwind?" in result.stderr


def test_pages_saved_from_a_browser_count_as_looks(tmp_path):
    team = Team(tmp_path)
    team.watch("Northwind,1")
    team.write("data/pages/Northwind/pricing-2026-02-20.html", cards("$29"))
    team.write("data/pages/Northwind/pricing-2026-03-05.html", cards("$35"))
    (event,) = team.run().events
    assert (str(event.date), event.type) == ("2026-03-05", "pricing") and "from $29 to $35" in event.headline
    team.write("data/pages/Northwind/latest.html", cards("$40"))
    result = team.cli("prices")
    assert "$35" in result.stdout and "put the day on which it was saved in its name" in result.stderr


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


def test_a_page_that_opens_on_the_other_position_claims_no_change_of_price():
    page = '<button aria-pressed="{}">Monthly</button><button aria-pressed="{}">Annual</button>'
    history = watched_history(
        page.format("true", "false") + cards("$10/mo"), page.format("false", "true") + cards("$8/mo")
    )
    assert headlines(history) == ["the pricing page changed under “Team”"]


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
