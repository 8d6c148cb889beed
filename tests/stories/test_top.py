"""What leads the brief."""

import pytest

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.stories.ranking import score
from rivalbrief.stories.top import rank_run
from tests.support.reading import embedder, with_and_without_embeddings
from tests.support.stories import BRIEF, FIRST_DAY, found

WINDOW = Window(start=FIRST_DAY, end=BRIEF)


def move(rival, kind, headline, quote="", weight=2.0, **fields):
    event = found(kind, headline, quote).event
    return event.model_copy(update={"competitor": rival, "story": event.id, "weight": weight, **fields})


def ranked(events, priorities=(), model=None):
    names = sorted({each.competitor for each in events})
    results = [
        CompetitorReport(
            name=name, status="news", window=WINDOW, events=[x for x in events if x.competitor == name]
        )
        for name in names
    ]
    report = Report(as_of=BRIEF, window=WINDOW, analyst="local", competitors=results)
    rivals = [Competitor(name=name) for name in names]
    once = rank_run(report, rivals, priorities=priorities, embedder=model)
    assert rank_run(once, rivals, priorities=priorities, embedder=model).events == once.events
    return once


def test_a_score_rises_with_weight_outlets_tier_and_sum():
    def of(headline="Northwind raises a round", kind="funding", tier=2, **fields):
        return score(move("Northwind", kind, headline, **fields), tier)

    assert of(weight=3) > of(outlets=4) > of(outlets=2) > of(outlets=1) == of(official=True) == of()
    assert of(tier=1) > of() > of(tier=3)
    assert of("Northwind raises $900M") > of() > of("Northwind raises $2M")
    assert of() > of(novelty="update") > of(stage="rumoured")
    weakest = of("Northwind denies a $100,000 round", tier=3, weight=1, stage="denied", novelty="update")
    assert of("Northwind buys back $9 billion", "other", 1, weight=2.2, outlets=40) < 1 < weakest


@with_and_without_embeddings
def test_one_deal_under_two_rivals_takes_one_place(semantic):
    buyer = move("Quillon", "acquisition", "Quillon to buy Braxtel for $2 billion")
    bought = move("Braxtel", "acquisition", "Braxtel agrees to be acquired by Quillon", weight=3)
    suit = move("Braxtel", "legal", "Ex-engineer sues Braxtel over his move to Quillon")
    report = ranked([buyer, bought, suit], model=embedder(semantic))
    assert report.top == (bought.id, suit.id)
    assert [each.id for each in report.events if each.story == bought.story] == [bought.id, buyer.id]


def test_like_moves_of_two_rivals_are_two_stories():
    events = [move(name, "workforce", f"{name} cuts 300 jobs") for name in ("Quillon", "Braxtel")]
    assert len(ranked(events, model=embedder()).top) == 2


def test_no_rival_fills_the_top_and_nothing_minor_enters_it():
    busy = [
        move("Quillon", "product", f"Quillon launches {name}", weight=3) for name in ("Ash", "Elm", "Oak")
    ]
    others = [
        move("Braxtel", "product", "Braxtel adds tags", weight=1),
        move("Veltrix", "other", "Veltrix wins an award"),
    ]
    report = ranked([*busy, *others])
    assert len(report.top) == 3 and report.top[-1] == others[0].id


def test_priorities_lift_by_meaning_and_say_which():
    chargers = move("Quillon", "expansion", "Quillon opens 400 fast chargers for electric trucks")
    office = move("Braxtel", "expansion", "Braxtel opens an office in Leeds", weight=2.3)
    assert ranked([chargers, office], model=embedder()).top == (office.id, chargers.id)
    report = ranked([chargers, office], ["EV charging", "healthcare", " "], embedder())
    assert [(each.id, each.priorities) for each in report.events] == [
        (chargers.id, ("EV charging",)),
        (office.id, ()),
    ]


@pytest.mark.parametrize(
    ("kind", "headline", "touched"),
    [
        ("pricing", "Quillon's Pro plan now costs $12", ("Pricing",)),
        ("funding", "Quillon announces pricing of its offering", ()),
        ("workforce", "Quillon cuts jobs as its share price falls", ()),
        ("product", "Quillon launches dash cameras", ("dash camera",)),
    ],
)
def test_a_priority_that_names_a_type_takes_that_type_and_words_need_no_embeddings(kind, headline, touched):
    [event] = ranked([move("Quillon", kind, headline)], ["Pricing", "price cuts", "dash camera"]).events
    assert event.priorities == touched


def test_a_failing_embeddings_server_costs_no_brief():
    class Failing:
        name = "server"

        def embed(self, texts):
            raise ServiceError("the embeddings server answered 500", "garbage")

    event = move("Quillon", "product", "Quillon launches dash cameras")
    report = ranked([event], ["insurance", "dash cameras"], Failing())
    assert report.events[0].priorities == ("dash cameras",) and "answered 500" in report.warnings[0]
