"""Plans are found by a page's structure, with what each has and lacks."""

import pytest

from benchmarks.fit.invented_pages import invented_page
from rivalbrief.domain.figures import UNREAD, PlanFeatures
from rivalbrief.sources.pages.offers import read_page
from rivalbrief.sources.webpage import parse_html


def read(body, head=""):
    return read_page(parse_html(f"<head>{head}</head><body><main><h1>Pricing</h1>{body}</main></body>"))


def table(body, head=""):
    return [f"{offer.plan}: {offer.label}" for offer in read(body, head).table]


def card(name, price, features="<li>Live tracking</li><li>Exports</li>", button="Start trial"):
    head = f'<h3>{name}</h3><p class="price">{price}</p>'
    return f'<div class="plan">{head}<ul>{features}</ul><a>{button}</a></div>'


@pytest.mark.parametrize(
    ("price", "label"),
    [
        ('$27 /month <span class="badge">Save $60 a year</span>', "$27 per month"),
        ("$50/month min. usage", "from $50 per month"),
        ("$50/month, minimum 5 seats", "$50 per month"),
        ("$20/month flat", "$20 per month"),
        ("$25 - $500 per month", "from $25 per month"),
        ('$27/month <span class="sr-only">$324</span>', "$27 per month"),
        ("<span>$</span> <span>27</span> <span>.50</span> /month", "$27.50 per month"),
        ("$0000.00", UNREAD),
    ],
)
def test_a_price_beside_other_sums(price, label):
    assert table(card("Starter", "$12/month") + card("Pro", price)) == [
        "Starter: $12 per month",
        f"Pro: {label}",
    ]


def test_free_and_contact_plans_count_but_a_paid_plans_button_does_not():
    cards = [
        card("Hobby", "Free"),
        card("Team", "$49/month", button="Contact sales"),
        card("Enterprise", "", "<li>Custom contracts</li><li>Audit log</li>", "Talk to sales"),
    ]
    offers = [(offer.plan, offer.amount) for offer in read("".join(cards)).table]
    assert offers == [("Hobby", 0), ("Team", 49), ("Enterprise", None)]


def test_placeholders_that_a_script_fills_in_are_not_free():
    offers = read(card("Solo", "0.00 €") + card("Studio", "0.00 €")).table
    assert [(offer.plan, offer.written) for offer in offers] == [("Solo", UNREAD), ("Studio", UNREAD)]


def test_a_hidden_card_is_no_plan():
    retired = f'<div style="display: none">{card("Legacy", "$5/month")}</div>'
    assert table(card("Team", "$49/month") + retired) == ["Team: $49 per month"]


def test_a_hidden_position_with_the_shown_amount_waits_for_a_script():
    price = '<span class="monthly" hidden>$8</span><span class="yearly">$8</span>/month'
    assert table(card("Team", price)) == ["Team: $8 per month, billed annually"]


@pytest.mark.parametrize("row", ["<div>{}</div>", "{}"])
def test_a_grid_of_names_above_prices_is_read_by_column(row):
    names = "".join(f'<div class="name"><h3>{name}</h3></div>' for name in ("Basic", "Pro", "Scale"))
    prices = "".join(f'<div class="price">${amount}/month</div>' for amount in (10, 20, 40))
    assert table(f"<div>{row.format(names)}{row.format(prices)}</div>") == [
        "Basic: $10 per month",
        "Pro: $20 per month",
        "Scale: $40 per month",
    ]


def test_a_scripts_json_gives_prices_only_with_their_currency():
    plans = '{"plans": [{"name": "Team", "price": "$29/month"}, {"name": "Scale", "price": 9900}]}'
    assert table("<p>Loading</p>", f'<script type="application/json">{plans}</script>') == [
        "Team: $29 per month"
    ]


def test_features_come_from_cards_and_from_a_comparison():
    cards = card("Basic", "$10/month", '<li>Live tracking</li><li><i class="fa fa-times"></i>Exports</li>')
    cards += card("Pro", "$20/month", "<li>Everything in Basic, plus:</li><li>✓ Exports</li>")
    comparison = (
        "<table><tr><th>Feature<th>Basic<th>Pro<tr><td>Storage<td>1 GB<td>10 GB<tr><td>SSO<td>—<td>✓"
        '<tr><td>Audit log<td><svg aria-label="Not included"></svg><td><svg class="icon-check"></svg>'
        "<tr><td>Webhooks<td><td><svg></svg></table>"
    )
    assert read(f"<div>{cards}</div>{comparison}").features == [
        PlanFeatures(
            plan="Basic",
            included=("Live tracking", "Storage: 1 GB"),
            excluded=("Exports", "SSO", "Audit log"),
        ),
        PlanFeatures(
            plan="Pro", included=("Exports", "Storage: 10 GB", "SSO", "Audit log"), builds_on="Basic"
        ),
    ]


def test_an_unlabelled_icon_that_the_last_plan_usually_has_is_a_tick():
    tick, other = '<svg><path d="M5 13l4 4"/></svg>', '<svg><path d="M6 18L18 6"/></svg>'
    rows = {"Exports": (tick, tick), "SSO": ("", tick), "Backups": (other, tick)}
    body = "".join(f"<tr><td>{name}<td>{basic}<td>{pro}" for name, (basic, pro) in rows.items())
    cards = card("Basic", "$10/month", "") + card("Pro", "$20/month", "")
    assert read(f"<div>{cards}</div><table><tr><th><th>BASIC<th>PRO{body}</table>").features == [
        PlanFeatures(plan="Basic", included=("Exports",), excluded=("SSO",)),
        PlanFeatures(plan="Pro", included=("Exports", "SSO", "Backups")),
    ]


def test_features_listed_away_from_a_plans_price_are_its_own():
    lists = "".join(
        f"<section><h2>{name}</h2><ul><li>{feature}</li><li>Backups</li></ul></section>"
        for name, feature in [("Pro tips", "Sleep well"), ("Pro/Max", "Metrics")]
    )
    cards = card("Basic", "$10/month", "") + card("Pro", "$20/month", "")
    assert read(f"<div>{cards}</div>{lists}").features == [
        PlanFeatures(plan="Pro", included=("Metrics", "Backups"))
    ]


def test_a_button_or_a_lists_heading_is_no_feature():
    items = '<li>Includes:</li><li><a href="/sso">SSO</a></li><li><a class="btn">Sign up</a></li>'
    cards = card("Basic", "$10/month", items) + card("Pro", "$20/month")
    assert read(cards).features[0] == PlanFeatures(plan="Basic", included=("SSO",))


def test_a_price_takes_no_terms_from_below_its_card():
    cards = "".join(
        f"<div><h3>{name}</h3><p>Live tracking</p><p>{price}</p></div>"
        for name, price in [("Basic", "$10"), ("Pro", "$20")]
    )
    assert table(f"<div>{cards}</div><h2>One-time services</h2>") == ["Basic: $10", "Pro: $20"]


def test_a_page_of_news_has_no_plans():
    post = "<article><h2>{}</h2><p>{}</p><a>Read more</a></article>"
    posts = post.format("Our Series B", "We raised $40M to hire.") + post.format(
        "Refunds", "Over $500 is paid back."
    )
    assert not read_page(parse_html(f"<h1>Blog</h1>{posts}<a>Contact sales</a>")).table


def test_invented_pages_that_were_not_fitted_on_are_mostly_read():
    plans = found = 0
    for page in map(invented_page, range(10**5, 10**5 + 30)):
        named = {offer.plan for offer in read_page(parse_html(page.html)).table if offer.written != UNREAD}
        due = {plan["name"] for plan in page.plans if plan["kind"] != "unclear"}
        plans, found = plans + len(due), found + len(due & named)
    assert found > 0.85 * plans


def starter(price, above=""):
    """The labels of the first of three plans whose cards give their prices in one form."""
    head = '<div class="plan"><h3>{}</h3>{}<a>Get started</a><ul><li>Live tracking<li>Exports</ul></div>'
    cards = "".join(
        head.format(name, price.format(n)) for name, n in [("Solo", 12), ("Pro", 30), ("Max", 90)]
    )
    return [offer.label for offer in read(f"{above}<div>{cards}</div>").table if offer.plan == "Solo"]


@pytest.mark.parametrize(
    ("price", "label"),
    [
        ("<p>${}/mo + $6/mo per person</p>", "from $12 per month"),
        ("<p>Then, starts at:</p><p>${}/month</p>", "from $12 per month"),
        ("<p>${}/mo</p><p>$1,500 one-time onboarding fee</p>", "$12 per month"),
        ("<p>${0} per seat / month</p><p>Total ${0}0 / month</p>", "$12 per seat per month"),
        ("<p>50% off for 3 months*</p><p>${}/mo</p>", UNREAD),
        ("<p>${}/mo</p><p>For a 48-month term</p><p>Renews at $199/mo</p>", UNREAD),
        ("<p>${}/mo</p><p>Pay annually and save 20%</p>", "$12 per month"),
        ("<p>${}/mo</p><p>Annual billing available</p>", "$12 per month"),
        ("<p>${0}/mo</p><p>Billed annually at ${0}0</p>", "$12 per month"),
        ("<p>${}/mo</p><p>Every feature you need to grow</p>", "$12 per month"),
        ("<p>${}</p><ul><li>Monthly reports<li>Webhooks</ul>", "$12"),
        ("<p>${}</p><p>per month excl. VAT, billed annually</p>", "$12 per month, billed annually"),
    ],
)
def test_only_a_prices_own_terms_are_claimed(price, label):
    assert [own for own in starter(price) if "per year" not in own] == [label]


@pytest.mark.parametrize("price", ["$12/month CAD", "$12</p><p>CAD per month"])
def test_a_code_among_the_terms_says_which_dollar(price):
    assert read(card("Solo", price) + card("Pro", "$30/month")).table[0].currency == "CAD"


@pytest.mark.parametrize("words", ["Free trial", "Free for 14 days"])
def test_a_trial_is_no_price(words):
    offers = read(card("Solo", "$10/month") + card("Pro", "$20/month") + card("Max", words)).table
    assert [offer.amount for offer in offers if offer.amount is not None] == [10, 20]


@pytest.mark.parametrize(
    ("toggle", "billing"),
    [
        ('<button role="switch" aria-checked="true"></button>', ", billed annually"),
        ('<button role="switch" aria-checked="false"></button>', ", billed monthly"),
        ('<label><input type="checkbox" checked></label>', ", billed annually"),
        ('<input type="checkbox">', ""),
    ],
)
def test_a_toggle_between_two_labels_gives_the_billing(toggle, billing):
    switch = f"<div><span>Monthly</span>{toggle}<span>Yearly <b>Save 20%</b></span></div>"
    assert starter("<p>${}/mo</p>", switch) == [f"$12 per month{billing}"]


def test_the_selected_position_is_not_given_to_the_first_of_two_sets_of_cards():
    switch = '<div><button>Monthly</button><button class="active">Yearly</button></div>'
    sets = [card("Solo", f"${n}/mo") + card("Pro", f"${2 * n}/mo") for n in (10, 8)]
    assert table(f"{switch}<div>{sets[0]}</div><div>{sets[1]}</div>")[0] == "Solo: $10 per month"


@pytest.mark.parametrize("corner", ["<th>Feature", ""])
def test_a_comparison_may_open_with_a_free_plan_and_lack_a_corner(corner):
    cards = card("Free", "$0", "") + card("Pro", "$20/month", "")
    comparison = f"<table><tr>{corner}<th>Free<th>Pro<tr><th>SSO<td>—<td>✓<tr><th>Exports<td>✓<td>✓</table>"
    assert read(f"<div>{cards}</div>{comparison}").features == [
        PlanFeatures(plan="Free", included=("Exports",), excluded=("SSO",)),
        PlanFeatures(plan="Pro", included=("SSO", "Exports")),
    ]


def test_a_hidden_position_is_not_claimed_where_the_shown_one_is_in_doubt():
    price = '<span class="monthly" hidden>$8/month</span></p><p><span class="yearly">$00/month</span>'
    assert table(card("Team", price)) == [f"Team: {UNREAD}"]
