"""One story, many sources, reported once and with all its facts."""

from itertools import permutations

import pytest

from rivalbrief.domain.news import PageChange
from rivalbrief.domain.scope import Competitor
from tests.support.reading import article, with_and_without_embeddings
from tests.support.stories import found, printed, told

AGREES = found(
    "acquisition",
    "Northwind agrees to buy Contoso",
    "Northwind has agreed to buy Contoso for $80 million in cash.",
)
REWRITES = [
    found(
        "acquisition",
        "Contoso sold in $80M deal",
        "Routing startup Contoso will be acquired by Northwind for $80M, they said.",
    ),
    found(
        "acquisition",
        "NORTHWIND TO ACQUIRE CONTOSO",
        "Northwind Inc said it signed a deal to take over Contoso.",
    ),
]
PRICE_CUT = found(
    "pricing", "Northwind cuts prices", "Northwind cut the price of its Fleet plan by 20% on Tuesday."
)


@with_and_without_embeddings
def test_three_rewordings_and_a_price_cut_are_two_events(semantic):
    results = [told(order, semantic=semantic) for order in permutations([AGREES, *REWRITES, PRICE_CUT])]
    shape = [(event.type, len(event.evidence), event.outlets) for event in results[0]]
    assert shape == [("acquisition", 3, 3), ("pricing", 1, 1)]
    assert all(result == results[0] for result in results)


def test_the_companys_own_announcement_leads_and_is_no_outlet():
    own = found("acquisition", AGREES.event.headline, AGREES.document.text, 2, site="news.northwind.example")
    [event] = told([*REWRITES, own])
    assert (event.evidence[0].url, event.official, event.outlets) == (own.document.url, True, 2)


def test_copies_of_one_wire_story_and_one_sites_articles_count_once():
    copies = [
        found("acquisition", AGREES.event.headline, AGREES.document.text, site=f"{n}.example") for n in "abc"
    ]
    one_site = [
        found("acquisition", finding.event.headline, finding.document.text, site=site)
        for finding, site in zip(REWRITES, ["www.ledger.co.uk", "markets.ledger.co.uk"], strict=True)
    ]
    [event] = told([*copies, *one_site])
    assert (len(event.evidence), event.outlets) == (5, 2)


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("acquisition", "Northwind to buy Contoso", "Northwind to buy Fabrikam"),
        ("leadership", "Northwind appoints Ada Byrne as CFO", "Northwind appoints Raj Mehta as CTO"),
        ("expansion", "Northwind opens an office in Lisbon", "Northwind opens an office in Warsaw"),
        ("partnership", "Northwind partners with Contoso", "Northwind partners with Fabrikam"),
        ("product", "Northwind releases Convoy 2.1", "Northwind releases Convoy 2.2"),
        ("product", "Northwind launches Convoy Voice", "Northwind launches Convoy Search"),
        ("results", "Northwind reports second-quarter results", "Northwind reports third-quarter results"),
        (
            "customer",
            "NORTHWIND GETS 31.5 MLN DLR NAVY CONTRACT",
            "NORTHWIND GETS 12.2 MLN DLR ARMY CONTRACT",
        ),
        ("pricing", "NORTHWIND RAISES STEEL PRICES", "NORTHWIND CUTS COPPER PRICE"),
        ("funding", "Northwind raises $10M Series A", "Northwind raises $40M Series B"),
    ],
)
def test_two_developments_of_one_type_stay_apart(semantic, kind, one, other):
    assert len(told([found(kind, one), found(kind, other)], semantic=semantic)) == 2
    [event] = told([found(kind, other, day=8)], told([found(kind, one)], semantic=semantic), semantic)
    assert event.novelty == "new"


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("workforce", "Northwind lays off 10% of staff", "NORTHWIND TO ELIMINATE 300 POSITIONS"),
        ("leadership", "Northwind names Ada Byrne CEO", "Northwind gets a new chief executive"),
        ("incident", "Northwind outage strands drivers", "Northwind is down for thousands of users"),
        (
            "funding",
            "Northwind raises $50M Series B led by Accel",
            "Northwind nabs $50 million to automate dispatch",
        ),
    ],
)
def test_headlines_that_share_few_words_are_one_story(kind, one, other):
    assert len(told([found(kind, one), found(kind, other)])) == 1


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "text"),
    [
        (
            "Ostwald sammelt 40 Millionen Euro ein",
            "Der Lagerroboter-Hersteller Ostwald hat in einer Series-B-Runde 40 Millionen Euro eingesammelt, "
            "angeführt von Oak Row.",
        ),
        ("Ostwald获4000万欧元融资", "仓储机器人公司Ostwald完成4000万欧元B轮融资，由Oak Row领投。"),
    ],
)
def test_one_story_in_two_languages_is_one_event(semantic, title, text):
    english = "Ostwald, a maker of warehouse robots, raised €40 million in a Series B round led by Oak Row."
    findings = [
        found("funding", "Ostwald raises €40 million Series B", english),
        found("funding", title, text),
    ]
    [event] = told(findings, semantic=semantic, competitor=Competitor(name="Ostwald"))
    assert (len(event.evidence), event.facts) == (2, ())


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("findings", "shown"),
    [
        pytest.param(
            [
                (
                    "acquisition",
                    "Corvane agrees to buy Tellmark for $41 a share",
                    "Corvane has agreed to buy Tellmark Aviation for $41 per share.",
                    9,
                    "announced",
                ),
                (
                    "acquisition",
                    "Corvane acquires 9.5% of Tellmark from Dunmore Rail",
                    "Corvane said it has acquired 9.5 percent of Tellmark Aviation from Dunmore Rail.",
                    9,
                    "completed",
                ),
            ],
            ["$41", "9.5%"],
            id="a stake beside a takeover",
        ),
        pytest.param(
            [
                (
                    "acquisition",
                    "Corvane offers $30 a share in cash for Brisco",
                    "Corvane offered to buy Brisco for $30 a share in cash.",
                    4,
                    "announced",
                ),
                (
                    "acquisition",
                    "Corvane confirms it owns about 12% of Brisco",
                    "Corvane said it owns about 12 percent of Brisco.",
                    6,
                    "completed",
                ),
            ],
            ["$30", "12%"],
            id="a stake beside a bid",
        ),
        pytest.param(
            [
                (
                    "product",
                    "Corvane launches Relay dispatch tool for small fleets",
                    "Corvane launched Corvane Relay, a dispatch tool for small fleets.",
                    3,
                ),
                (
                    "product",
                    "Corvane Relay dispatch tool to cost $19 per vehicle a month",
                    "Corvane Relay, the dispatch tool for small fleets, will cost $19 per vehicle a month.",
                    4,
                ),
            ],
            ["launches", "$19"],
            id="a launch and its price",
        ),
    ],
)
def test_the_weightiest_fact_leads_and_the_other_is_kept(semantic, findings, shown):
    events = told(
        [found(*finding) for finding in findings], semantic=semantic, competitor=Competitor(name="Corvane")
    )
    [event] = events
    assert shown[0] in event.headline and shown[1] in event.facts[0].headline
    assert event.facts[0].evidence.quote == findings[1][2]


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("findings", "shown"),
    [
        (
            [
                (
                    "expansion",
                    "Corvane to buy 20 long-range jets for overseas expansion",
                    "Corvane said it will buy 20 long-range jets to support its overseas expansion.",
                ),
                (
                    "expansion",
                    "Corvane to lease 8 Aldren and 12 Voltaer jets from the makers",
                    "Corvane agreed to take 8 jets from Aldren and 12 from Voltaer and will lease them.",
                ),
                (
                    "expansion",
                    "Corvane's order for 8 Aldren jets is worth over $500 million",
                    "Aldren said its order for 8 long-range jets from Corvane is worth over $500 million.",
                ),
            ],
            ["20", "Voltaer", "$500"],
        ),
        (
            [
                (
                    "results",
                    "Corvane's Sunway unit February load factor falls to 61.2% from 66%",
                    "Corvane's Sunway unit said its February load factor fell to 61.2 percent from 66.",
                ),
                (
                    "results",
                    "Corvane's February load factor falls to 70.4% from 74.9%",
                    "Corvane said February load factor fell to 70.4 percent from 74.9 percent.",
                    1,
                ),
            ],
            ["61.2", "70.4"],
        ),
    ],
)
def test_no_amount_or_party_is_merged_away(semantic, findings, shown):
    events = told(
        [found(*finding) for finding in findings], semantic=semantic, competitor=Competitor(name="Corvane")
    )
    assert all(text in printed(events) for text in shown)


@pytest.mark.parametrize(
    ("kind", "findings"),
    [
        (
            "results",
            {
                "Northwind earns $1.2 billion as revenue rises 3% to $14 billion": (
                    "Northwind earned $1.2 billion as revenue rose 3 percent to $14 billion."
                ),
                "Northwind lowers full-year sales growth forecast to 1.5% from 2.4%": (
                    "Northwind now sees full-year sales growth of 1.5 percent, down from 2.4 percent."
                ),
            },
        ),
        (
            "expansion",
            {
                "Northwind finalizes order for 10 Aldren jets": (
                    "Northwind finalized a deal to purchase 10 Aldren jets on Wednesday."
                ),
                "Northwind orders 25 Voltaer jets worth $6 billion": (
                    "Besides 10 Aldren jets, Northwind ordered 25 Voltaer jets worth $6 billion."
                ),
            },
        ),
        (
            "workforce",
            {
                "Northwind to cut management costs 15%, or $40 million, via job cuts": (
                    "Northwind will reduce management costs by 15 percent, or $40 million, through job cuts."
                ),
                "Northwind asks unions for a further $90 million in cost cuts": (
                    "Northwind also asked its unions to help lower costs by a further $90 million."
                ),
            },
        ),
    ],
)
def test_an_articles_findings_of_one_type_are_the_facts_of_one_story(kind, findings):
    source = article("Northwind news", " ".join(findings.values()))
    [event] = told([found(kind, *finding, source=source) for finding in findings.items()])
    assert {event.headline, event.facts[0].headline} == set(findings) and len(event.evidence) == 1


def test_an_articles_unrelated_findings_stay_apart():
    hire = "Ada Byrne will join Northwind as finance chief."
    source = article("Northwind news", f"{AGREES.document.text} {hire}")
    findings = [
        found("acquisition", "Northwind is buying Contoso", AGREES.document.text, source=source),
        found("leadership", "Northwind hires a CFO", hire, source=source),
    ]
    assert len(told(findings)) == 2


def test_the_analysts_weight_chooses_the_lead_unless_the_agent_gives_an_order():
    stake = found("acquisition", "Northwind buys 5% of Contoso for $4 million", weight=1)
    deal = found("acquisition", "Northwind to buy Contoso", weight=3)
    assert told([stake, deal])[0].headline == deal.event.headline
    events = told([stake, deal], groups=[[stake.event.id, deal.event.id]])
    assert printed(events) == f"{stake.event.headline} | {deal.event.headline}"


def test_a_detail_is_a_fact_of_its_article_and_never_a_move():
    detail = "The deal is expected to close in March."
    source = article(AGREES.event.headline, f"{AGREES.document.text} {detail}")
    findings = [
        found("acquisition", AGREES.event.headline, AGREES.document.text, source=source),
        found("acquisition", detail, source=source, weight=1),
    ]
    assert printed(told(findings)) == f"{AGREES.event.headline} | {detail}"
    assert told(findings, told([REWRITES[0]])) == []


def test_in_a_large_story_a_fact_needs_a_second_outlet():
    titles = [
        "Northwind agrees to buy Contoso",
        "Northwind to acquire Contoso",
        "Northwind is buying Contoso",
        "Northwind strikes deal to buy Contoso",
        "Northwind to buy Contoso for $80 million",
        "Northwind to pay $80M for Contoso",
        "Northwind to buy Contoso, whose founder drives a $3 million car",
    ]
    [event] = told([found("acquisition", title) for title in titles])
    assert "$80" in printed([event]) and "car" not in printed([event]) and len(event.evidence) == 7


def test_what_the_agent_groups_is_one_story_however_unlike():
    answer = found("other", "The routing team stays in Leeds", day=3, weight=1)
    [event] = told([AGREES, answer], groups=[[AGREES.event.id, answer.event.id]])
    assert (event.type, event.facts[0].headline) == ("acquisition", answer.event.headline)


def test_a_date_that_only_a_quote_gives_is_kept_in_its_words():
    closing = "Northwind expects to take over Contoso for $80 million on December 1."
    [event] = told([AGREES, found("acquisition", "Northwind to buy Contoso", closing, 1, weight=1.5)])
    assert [fact.headline for fact in event.facts] == [closing]


def test_a_deal_that_ends_within_the_week_is_led_by_its_end():
    events = told([AGREES, found("acquisition", "Northwind and Contoso call off merger", day=2)])
    assert printed(events) == "Northwind and Contoso call off merger | Northwind agrees to buy Contoso"


def test_a_large_story_yields_to_a_reversal_that_two_outlets_tell():
    launches = [
        found("product", f"Northwind {verb} Convoy chat app")
        for verb in ("launches", "unveils", "releases", "debuts")
    ]
    pulled = [found("product", f"Northwind {verb} Convoy chat app", day=2) for verb in ("pulls", "withdraws")]
    assert told([*launches, pulled[0]])[0].id in {finding.event.id for finding in launches}
    assert told([*launches, *pulled])[0].id in {finding.event.id for finding in pulled}


def test_a_large_story_is_headed_by_what_happened_and_not_by_its_previews():
    previews = [
        found("product", f"Northwind {verb} launch Convoy chat app")
        for verb in ("set to", "is set to", "prepares to", "is about to")
    ]
    launches = [
        found("product", f"Northwind {verb} Convoy chat app", day=2) for verb in ("launches", "releases")
    ]
    [event] = told([*previews, *launches])
    assert event.id in {finding.event.id for finding in launches}


def test_two_hires_in_the_same_words_are_two_moves():
    hires = [
        found("leadership", f"{name} joins the lending team at Northwind", day=day)
        for day, name in enumerate(("Oriana Veldt", "Casimir Obuya"))
    ]
    assert len(told(hires)) == 2


def test_one_hire_told_twice_by_one_site_is_one_move():
    titles = (
        "Northwind hires Oriana Veldt from Contoso as CTO",
        "Northwind names Oriana Veldt CTO, replacing Casimir Obuya",
    )
    reports = [article(title, "", AGREES.event.date, "trade.example") for title in titles]
    assert len(told([found("leadership", report.title, source=report) for report in reports])) == 1


def test_a_second_deal_is_told_though_its_post_names_the_first_partner():
    posts = [
        article(title, text, AGREES.event.date, "northwind.example", owner="Northwind")
        for title, text in (
            ("Northwind and Kestrana announce partnership", "Kestrana will resell Convoy to fleets."),
            (
                "Northwind signs partnership with Norvale",
                "Norvale joins Kestrana to resell Convoy to fleets.",
            ),
        )
    ]
    assert len(told([found("partnership", post.title, post.text, source=post) for post in posts])) == 2


def test_another_outlets_sentence_with_the_same_figures_is_no_further_fact():
    first = "Northwind will cut 20% of its staff, or about 630 jobs."
    again = "Northwind told the SEC that it will cut 20% of its staff, or over 600 jobs."
    source = article("A hard week for freight jobs", again, AGREES.event.date, "weekly.example")
    lead = found("workforce", "Northwind cuts 20% of its staff", first, weight=3)
    [event] = told([lead, found("workforce", again, again, source=source, weight=2)])
    assert not event.facts and len(event.evidence) == 2


def test_each_change_that_code_found_is_news():
    def change(quote, day):
        worded = PageChange(type="pricing", headline=f"Pricing page: {quote}", quote=quote)
        source = article(
            "Pricing", quote, AGREES.event.date.replace(day=day), "northwind.example", change=worded
        )
        return found("pricing", worded.headline, quote, source=source)

    up, down = change("Pro was $10, now $12", 1), change("Pro was $12, now $10", 8)
    assert len(told([up, change("Team was $10, now $12", 1), PRICE_CUT])) == 3
    history = [*told([down], told([up])), *told([up])]
    assert [event.novelty for event in told([change("Pro was $10, now $12", 15)], history)] == ["new"]
    assert told([down], history) == []


def test_headlines_lose_wire_labels_tickers_and_the_publisher():
    title = "UPDATE 2-Northwind (NASDAQ: NWND) to buy Contoso for $80M - Daily Ledger"
    assert printed(told([found("acquisition", title)])) == "Northwind to buy Contoso for $80M"


def test_a_short_headline_leads_before_a_long_quote_that_the_agent_put_first():
    quote = (
        "Northwind, which has spent years courting the largest fleets in Europe, has agreed to buy "
        "Contoso, a routing startup, for $80 million in cash."
    )
    long = found("acquisition", quote, quote)
    sentence = "Northwind has agreed to buy Contoso for $80 million."
    short = found(
        "acquisition", "Northwind agrees to buy Contoso", sentence, source=article("A deal", sentence)
    )
    (event,) = told([long, short], groups=[[long.event.id, short.event.id]])
    assert event.headline == "Northwind agrees to buy Contoso"
    assert quote in [evidence.quote for evidence in event.quotes]


@pytest.mark.parametrize(
    ("quote", "is_kept"),
    [("Northwind said that the Convoy van will cost $40,000.", True), ("Northwind has launched it.", False)],
)
def test_a_fact_that_would_repeat_the_headline_is_its_quote_or_nothing(quote, is_kept):
    title = "Northwind launches Convoy"
    first = found("product", title, "Northwind launched Convoy on Tuesday.", weight=1)
    again = found("product", title, quote, day=1, weight=3)
    [event] = told([first, again], groups=[[first.event.id, again.event.id]])
    assert [fact.headline for fact in event.facts] == [quote] * is_kept


def test_a_bare_title_follows_the_facts_that_add_an_amount():
    title = "Northwind joins Fabrikam in cutting jobs, and here are 12 others"
    opening, size = "Northwind is cutting jobs.", "Northwind will cut 15% of its staff."
    source = article(title, f"{opening} {size}")
    lead = found("workforce", "Northwind cuts jobs", "Northwind is cutting jobs this week.", weight=3)
    listicle = found("workforce", title, opening, source=source, weight=2)
    findings = [lead, listicle, found("workforce", size, source=source, weight=1)]
    assert printed(told(findings)) == f"Northwind cuts jobs | {size} | {title}"
    by_agent = told(findings, groups=[[lead.event.id, listicle.event.id]])
    assert printed(by_agent) == f"Northwind cuts jobs | {title} | {size}"
