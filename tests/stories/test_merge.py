"""One story, many sources, told once."""

from datetime import date
from itertools import permutations

import pytest

from rivalbrief.domain.news import Event, Evidence
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories import merge_events
from tests.support.reading import analyst, article, embedder, with_and_without_embeddings

NORTHWIND = Competitor(name="Northwind", domain="northwind.example", ticker="NWND")
MONDAY, NEXT_WEEK = date(2025, 9, 22), date(2025, 9, 24)

AGREES = ("Northwind agrees to buy Contoso", "Northwind has agreed to buy Contoso for $80 million in cash.")
REWRITES = [
    (
        "Contoso sold in $80M deal",
        "Routing startup Contoso will be acquired by Northwind for $80M, they said.",
    ),
    ("NORTHWIND TO ACQUIRE CONTOSO", "Northwind Inc said it signed a deal to take over Contoso."),
]
COMPLETES = ("Northwind completes purchase of Contoso", "Northwind has completed its purchase of Contoso.")
PRICE_CUT = ("Northwind cuts prices", "Northwind cut the price of its Fleet plan by 20% on Tuesday.")


def event_of(document, kind, headline, quote, stage="announced", checks=()):
    start = document.content.index(quote)
    cited = document.model_dump(include={"url", "title", "published"})
    evidence = Evidence(document=document.id, quote=quote, start=start, end=start + len(quote), **cited)
    return Event(
        id=f"{document.id}-{kind}",
        competitor="Northwind",
        type=kind,
        stage=stage,
        date=document.published,
        headline=headline,
        evidence=(evidence,),
        checks=checks,
    )


def brief(documents, history=(), semantic=True, competitor=NORTHWIND):
    events = [
        event_of(document, each.type, each.headline, each.quote, each.stage)
        for document in documents
        for each in analyst(semantic).read(competitor, document)
    ]
    assert len(events) == len(documents)
    told = merge_events(
        competitor, events, {each.id: each for each in documents}, history, embedder(semantic)
    )
    return [each.model_copy(update={"brief": MONDAY}) for each in told]


def later(*texts, **more):
    return [article(*each, day=NEXT_WEEK, **more) for each in texts]


@with_and_without_embeddings
def test_three_rewordings_and_a_price_cut_are_two_events(semantic):
    documents = [article(*each) for each in (AGREES, *REWRITES, PRICE_CUT)]
    results = [brief(order, semantic=semantic) for order in permutations(documents)]
    assert [(each.type, len(each.evidence)) for each in results[0]] == [("acquisition", 3), ("pricing", 1)]
    assert all(each == results[0] for each in results)


def test_the_companys_own_announcement_comes_first():
    own = article(*AGREES, day=date(2025, 9, 18), site="news.northwind.example")
    [event] = brief([*(article(*each) for each in REWRITES), own])
    assert event.evidence[0].url == own.url


@with_and_without_embeddings
def test_a_completion_is_an_update_and_a_rewrite_is_nothing(semantic):
    [first] = brief([article(*AGREES)], semantic=semantic)
    [update] = brief(later(REWRITES[0], COMPLETES), [first], semantic)
    assert (update.novelty, update.stage, len(update.evidence)) == ("update", "completed", 1)
    assert (update.previous.id, update.previous.brief) == (first.id, MONDAY)
    assert brief(later(*REWRITES, COMPLETES), [update, first], semantic) == []


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Northwind to buy Contoso", "Northwind to buy Fabrikam"),
        ("Northwind appoints Ada Byrne as CFO", "Northwind appoints Raj Mehta as CTO"),
        ("Northwind opens an office in Lisbon", "Northwind opens an office in Warsaw"),
        ("Northwind partners with Contoso", "Northwind partners with Fabrikam"),
        ("Northwind releases Convoy 2.1", "Northwind releases Convoy 2.2"),
        ("Northwind launches Convoy Voice", "Northwind launches Convoy Search"),
        ("Northwind reports second-quarter results", "Northwind reports third-quarter results"),
        ("NORTHWIND GETS 31.5 MLN DLR NAVY CONTRACT", "NORTHWIND GETS 12.2 MLN DLR ARMY CONTRACT"),
        ("NORTHWIND RAISES STEEL PRICES", "NORTHWIND CUTS COPPER PRICE"),
        ("Northwind raises $10M Series A", "Northwind raises $40M Series B"),
    ],
)
def test_two_developments_of_one_type_stay_apart(semantic, one, other):
    assert len(brief([article(one), article(other)], semantic=semantic)) == 2
    [event] = brief(later((other,)), brief([article(one)], semantic=semantic), semantic)
    assert event.novelty == "new"


def test_two_posts_of_one_newsroom_are_two_stories():
    post = {"site": "blog.example", "owner": "Northwind"}
    history = brief([article("Introducing Convoy for carriers", **post)])
    assert len(brief(later(("Introducing Convoy for shippers",), **post), history)) == 1


@pytest.mark.parametrize(
    ("title", "text", "novelty"),
    [
        ("Northwind raises Contoso bid", "Northwind will now pay $95 million to buy Contoso.", "update"),
        (
            "Correction: Northwind to buy Contoso",
            "Northwind agreed to buy Contoso for $18 million.",
            "correction",
        ),
        (
            "Northwind denies Contoso deal",
            "Northwind denied that it has agreed to buy Contoso.",
            "correction",
        ),
        ("Northwind to buy Contoso", "Northwind will buy Contoso for $80.4 million, or $12 a share.", None),
        ("Northwind to buy Contoso", "Northwind agreed to buy Contoso for $12 a share.", None),
        ("Northwind said to be near Contoso deal", "Northwind is in talks to buy Contoso for $70M.", None),
    ],
)
def test_changed_figures_and_denials(title, text, novelty):
    events = brief(later((title, text)), brief([article(*AGREES)]))
    assert [each.novelty for each in events] == ([novelty] if novelty else [])


@pytest.mark.parametrize(
    ("earlier", "title", "novelty"),
    [
        (AGREES, "Northwind and Contoso call off merger", "update"),
        (AGREES, "Regulator approves Northwind’s purchase of Contoso", "update"),
        (("Contoso sues Northwind over patents",), "Northwind settles Contoso patent suit", "update"),
        (("Northwind to cut 300 jobs",), "Northwind now plans to cut 450 jobs", "update"),
        (("Northwind raises $45M",), "Correction: Northwind raised $54M, not $45M", "correction"),
    ],
)
def test_a_turn_in_a_story_is_told_once(earlier, title, novelty):
    [first] = brief([article(*earlier)])
    [event] = brief(later((title,)), [first])
    assert (event.novelty, event.previous.id) == (novelty, first.id)
    assert brief(later((title,), site="copy.example"), [event, first]) == []


def test_a_deal_that_ends_within_the_week_is_led_by_its_end():
    [event] = brief([article(*AGREES), article("Northwind and Contoso call off merger")])
    assert event.headline == "Northwind and Contoso call off merger"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Northwind lays off 10% of staff", "NORTHWIND TO ELIMINATE 300 POSITIONS"),
        ("Northwind names Ada Byrne CEO", "Northwind gets a new chief executive"),
        ("Northwind outage strands drivers", "Northwind is down for thousands of users"),
        ("Northwind raises $50M Series B led by Accel", "Northwind nabs $50 million to automate dispatch"),
    ],
)
def test_headlines_that_share_few_words_are_one_story(one, other):
    assert len(brief([article(one), article(other)])) == 1
    assert brief(later((other,)), brief([article(one)])) == []


def test_a_confirmed_rumour_is_an_update():
    rumour = brief([article("Northwind in talks to buy Contoso")])
    [event] = brief(later(AGREES), rumour)
    assert (rumour[0].stage, event.stage, event.novelty) == ("rumoured", "announced", "update")


def test_a_models_several_findings_in_one_article_stay_apart():
    hire = "Ada Byrne will join Northwind as finance chief."
    document = article("Northwind news", f"{AGREES[1]} {hire}")
    events = [
        event_of(document, "acquisition", "Northwind is buying Contoso", AGREES[1]),
        event_of(document, "leadership", "Northwind hires a CFO", hire),
    ]
    assert len(merge_events(NORTHWIND, events, {document.id: document}, [], embedder())) == 2


def test_each_change_of_a_page_is_news():
    def change(quote, day):
        document = article("Pricing", quote, date(2025, 9, day), site="northwind.example")
        return event_of(document, "pricing", f"Pricing page: {quote}", quote, checks=("page-change",))

    up, down = change("Pro was $10, now $12", 1), change("Pro was $12, now $10", 8)
    assert len(merge_events(NORTHWIND, [down], {}, [up], embedder())) == 1
    assert len(merge_events(NORTHWIND, [change("Pro was $10, now $12", 15)], {}, [down, up], embedder())) == 1
    assert merge_events(NORTHWIND, [down], {}, [down, up], embedder()) == []


def test_headlines_lose_wire_labels_tickers_and_the_publisher():
    [event] = brief([article("UPDATE 2-Northwind (NASDAQ: NWND) to buy Contoso for $80M - Daily Ledger")])
    assert event.headline == "Northwind to buy Contoso for $80M"


def test_weight_comes_from_tier_and_materiality_and_not_from_coverage():
    def score(*texts, tier=2):
        [event] = brief(
            [article(*each) for each in texts], competitor=NORTHWIND.model_copy(update={"tier": tier})
        )
        return event.score

    assert score(AGREES) == score(AGREES, *REWRITES)
    assert score(AGREES, tier=1) > score(AGREES) > score(AGREES, tier=3)
    assert score(("Northwind raises $900M",)) > score(("Northwind raises $2M",))
    assert (
        score(("Northwind and Contoso announce $200M partnership",))
        > score(("Northwind launches Convoy",))
        > score(("Northwind adds dark mode",))
    )
    backed = "Northwind has raised a Series B from Birchwood"
    assert score(("Northwind raises Series B", f"{backed}.")) == score(
        ("Northwind raises Series B", f"{backed}, which has $55 billion under management.")
    )
    weakest = score(("Northwind denies plan to open a $5,000 kiosk in Poland",), tier=3)
    assert score(("Northwind announces $9 billion share buyback",), tier=1) < weakest
