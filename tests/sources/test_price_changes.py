"""What is reported when a pricing page changes, and `rivalbrief prices`."""

import json
from datetime import date

import pytest

from rivalbrief.domain.figures import PlanFeatures
from rivalbrief.report.charts import price_trend
from rivalbrief.sources.pages.history import read_history
from rivalbrief.sources.pages.page import read_watched_page
from rivalbrief.sources.pages.snapshots import with_snapshot
from rivalbrief.sources.pages.stored import prices_in
from tests.sources.pages import CASES, PRICING, plans, watched_history
from tests.support.servers import Response, Server
from tests.support.team import WEEK_1, WEEK_2, Team


def cards(price, head=""):
    card = '<div class="card"><h3>{}</h3><div>{}</div><ul><li>Email support for the team</li></ul></div>'
    return f"<head>{head}</head><main><h1>Pricing</h1>{card.format('Team', price)}</main>"


def headlines(history):
    return [document.change.headline.removeprefix("Northwind").strip(": ") for document in history.changes]


@pytest.mark.parametrize(
    ("name", "reported"),
    [
        ("price-billing-toggle", []),
        ("price-footnote-mark", ["raised Team 21%, to $35 a month (was $29)"]),
        ("price-looks-like-year", ["raised Team to USD 2035 a year (was USD 2025)"]),
        ("price-raised-cents", ["raised Team 25%, to $24.99 (was $19.99)"]),
        ("price-same-value", []),
        ("price-struck-by-style", []),
        ("price-unlisted-currency", ["raised Starter 20%, to 590 Kč (was 490 Kč), among other changes"]),
        ("page-counter-as-pricing", []),
    ],
)
def test_reported_pages(name, reported):
    history = watched_history(*(path.read_text() for path in sorted((CASES / name).iterdir())))
    assert headlines(history) == reported


def test_a_plan_that_stops_naming_its_price():
    page = "<div><h3>Pro</h3><p>$20</p></div><div><h3>Scale</h3><p>{}</p></div>"
    history = watched_history(page.format("$90"), page.format("Contact sales"))
    assert headlines(history) == ["changed Scale to “Contact sales” (was $90)"]


def test_an_annual_change_names_its_billing():
    first, second = ((CASES / f"price-billing-toggle/week{week}.html").read_text() for week in (1, 2))
    history = watched_history(first, second.replace("$24", "$26"))
    assert headlines(history) == ["raised Team 8%, to $26, billed annually (was $24)"]


def test_a_change_that_cannot_be_read_is_quoted_and_no_price_is_claimed():
    history = watched_history(cards("$39"), cards("$59 $45"))
    assert headlines(history) == ["the pricing page changed under “Team”"]
    assert "$59 $45" in history.changes[0].change.quote


def test_a_sum_in_the_small_print_is_quoted():
    page = cards("<p>$17</p><p>Per month, billed annually ($200 up front). $20 if billed monthly.</p>")
    assert headlines(watched_history(page, page.replace("$200", "$210"))) == [
        "the pricing page changed under “Team”"
    ]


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
        ([["Team", ""], ["$29", "Team"]], "$35", ["raised Team 21%, to $35 (was $29)"]),
        ([["Team $29", ""]], "<h4>$35</h4>", ["raised Team 21%, to $35 (was $29)"]),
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
    assert "$291" not in history.model_dump_json()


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
    assert (str(event.date), event.type) == ("2026-03-05", "pricing") and "to $35 (was $29)" in event.headline
    team.write("data/pages/Northwind/latest.html", cards("$40"))
    result = team.cli("prices")
    assert "$35" in result.stdout and "put the day on which it was saved in its name" in result.stderr


def test_a_page_that_opens_on_the_other_position_claims_no_change_of_price():
    page = '<button aria-pressed="{}">Monthly</button><button aria-pressed="{}">Annual</button>'
    history = watched_history(
        page.format("true", "false") + cards("$10/mo"), page.format("false", "true") + cards("$8/mo")
    )
    assert headlines(history) == []


def test_a_cut_is_said_as_a_person_would_and_passes_the_audit(team):
    team.page = plans(Free="$0 / month", Team="$249 / month")
    team.run(WEEK_1)
    team.page = team.page.replace("$249", "$149")
    report = team.run(WEEK_2)
    assert [event.headline for event in report.events] == [
        "Northwind cut Team 40%, to $149 a month (was $249)"
    ]
    assert team.cli("verify", str(report.folder)).exit_code == 0
    assert 'aria-label="Team: $249 to 15 Mar 2026; $149 since 15 Mar 2026"' in team.read(
        "prices.html", WEEK_2
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("$20 / month", "$240 / year"),
        ("$7 per month billed yearly", "$10 per month billed monthly"),
        ("$20/mo or $200/yr", "$20/mo"),
    ],
)
def test_the_same_price_on_other_terms_or_an_unseen_billing_is_no_change(before, after):
    assert not watched_history(
        plans(Basic="$5 /month", Pro=before), plans(Basic="$5 /month", Pro=after)
    ).changes


@pytest.mark.parametrize("after", ["$20 / year", "€25 / month", "$16 / month, billed annually"])
def test_prices_that_cannot_be_compared_are_quoted_as_a_minor_move(after):
    (found,) = watched_history(plans(Basic="$5", Pro="$20 / month"), plans(Basic="$5", Pro=after)).changes
    assert (found.change.type, found.change.headline) == (
        "other",
        "Northwind: the pricing page changed under “Pro”",
    )
    assert "$20 / month" in found.change.quote and after in found.change.quote


def test_a_starting_price_is_called_one():
    history = watched_history(
        plans(Basic="$5", Pro="from $50/month"), plans(Basic="$5", Pro="from $40/month")
    )
    assert headlines(history) == ["cut the starting price of Pro 20%, to $40 a month (was $50)"]


PAGE = plans(Basic="$10 / month", Pro="$20 / month", Scale="$90 / month")
DAY = date(2026, 3, 1)


def misread(reader, edit):
    """The history of `PAGE` as a reader with a fault left it."""
    page = read_watched_page(PAGE, PRICING)
    page = page._replace(offers=tuple(edit(list(page.offers))), reader=reader or page.reader)
    return with_snapshot(None, page, "Northwind", DAY, DAY)


def with_offer(row, **fields):
    return row.model_copy(update=fields)


@pytest.mark.parametrize("reader", ["", "an earlier one"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: [],
        lambda rows: [rows[0], rows[2]],
        lambda rows: [with_offer(row, plan=f"FAQs, {row.plan}") for row in rows],
        lambda rows: [with_offer(row, billing="annually", unit="seat") for row in rows[:1]] + rows[1:],
        lambda rows: [rows[0], with_offer(rows[1], period=""), rows[2]],
        lambda rows: [with_offer(rows[0], amount=90, written="$90"), *rows[1:]],
        lambda rows: [*rows, with_offer(rows[0], plan="Live tracking")],
    ],
)
def test_another_reading_is_no_change_and_hides_no_true_one(reader, edit):
    unchanged = watched_history(PAGE, history=misread(reader, edit))
    assert not unchanged.changes
    assert not any(price.earlier for price in prices_in(unchanged, "Northwind", date.max))
    changed = watched_history(PAGE.replace("$20", "$25"), history=misread(reader, edit))
    assert headlines(changed) == ["raised Pro 25%, to $25 a month (was $20)"]
    prices = prices_in(changed, "Northwind", date.max)
    assert [(price.plan, old.amount) for price in prices for old in price.earlier] == [("Pro", 20)]


def test_a_plan_that_the_reader_loses_is_not_removed():
    page = read_watched_page(PAGE, PRICING)
    history = with_snapshot(
        watched_history(PAGE), page._replace(offers=page.offers[:2]), "Northwind", DAY, DAY
    )
    assert not history.changes


def test_a_snapshot_of_format_2_keeps_its_tables(tmp_path):
    stored = misread("", list).model_dump(mode="json", exclude={"tables": {0: {"moves"}}})
    names = ("url", "taken", "as_of", "lines", "changes", "tables", "entries")
    (path := tmp_path / "page.json").write_text(
        json.dumps({"format": 2} | {name: stored[name] for name in names})
    )
    history = watched_history(PAGE.replace("$90", "$99"), history=read_history(path))
    assert headlines(history) == ["raised Scale 10%, to $99 a month (was $90)"]
    assert [price.since for price in prices_in(history, "Northwind", date.max)][:2] == [DAY, DAY]


def test_a_feature_that_moves_to_a_cheaper_plan_is_a_move():
    def snapshot(history, team):
        page = read_watched_page(plans(Team="$249 / month", Enterprise="Contact sales"), PRICING)
        features = [
            PlanFeatures(plan="Team", included=team),
            PlanFeatures(plan="Enterprise", included=("SAML",)),
        ]
        return with_snapshot(history, page._replace(features=features), "Northwind", DAY, DAY)

    history = snapshot(snapshot(None, ("Search",)), ("Search", "SAML"))
    assert headlines(history) == ["added “SAML” to its Team plan (it was in Enterprise)"]
    assert history.changes[0].change.type == "pricing" and history.features[0].included == ("Search", "SAML")


@pytest.mark.parametrize("after", ["$20 per user / month", "From $20 / month"])
def test_the_same_amount_on_a_new_basis_is_quoted(after):
    history = watched_history(PAGE, PAGE.replace("$20 / month", after))
    assert headlines(history) == ["the pricing page changed under “Pro”"]


def test_prices_that_differ_by_the_saving_of_a_switch_in_an_unknown_position_claim_no_cut():
    page = "<div><span>Monthly</span><input type=range><span>Yearly (save 20%)</span></div>" + PAGE
    assert headlines(watched_history(page, page.replace("$20", "$16"))) == [
        "the pricing page changed under “Pro”"
    ]
    assert headlines(watched_history(page, page.replace("$20", "$10"))) == [
        "cut Pro 50%, to $10 a month (was $20)"
    ]


def test_a_placeholder_is_never_the_earlier_price():
    history = watched_history(plans(Basic="$0 / month", Pro="$0 / month", Scale="$0 / month"), PAGE)
    assert [found.change.type for found in history.changes] == ["other"]


@pytest.mark.parametrize(
    ("before", "after", "kind", "headline"),
    [
        ("", "AI assistant", "other", "added “AI assistant” to its Pro plan"),
        ("API access", "", "other", "removed “API access” from its Pro plan"),
        ("9 vans", "Unlimited vans", "pricing", "changed “9 vans” to “Unlimited vans” in its Pro plan"),
    ],
)
def test_a_short_line_of_a_plans_features_counts(before, after, kind, headline):
    page = PAGE.replace("$20 / month</p><ul>", "$20 / month</p><ul><li>{}</li>")
    history = watched_history(page.format(before), page.format(after))
    assert (history.changes[0].change.type, headlines(history)) == (kind, [headline])


def test_other_words_for_contact_sales_are_no_change():
    assert not watched_history(
        plans(Pro="$20 / month", Scale="Contact sales"), plans(Pro="$20 / month", Scale="Talk to sales")
    ).changes


def test_a_plan_that_named_no_price_is_not_charted_as_zero():
    history = watched_history(PAGE.replace("$90 / month", "Contact sales"), PAGE)
    scale = list(prices_in(history, "Northwind", date.max))[-1]
    assert scale.earlier and price_trend(scale) is None


def test_a_feature_that_a_cheaper_plan_has_is_news_in_a_dearer_one():
    before = PAGE.replace("</ul>", "<li>Audit log</li></ul>", 1)
    after = PAGE.replace("</ul>", "<li>Audit log</li></ul>", 2)
    assert headlines(watched_history(before, after)) == ["added “Audit log” to its Pro plan"]
