"""Stories through whole runs: what is read, what leads, and that every article is accounted for."""

from rivalbrief.research import competitor as accounting
from tests.support.team import DEAL, FUNDING, LAUNCH, WEEK_2, article, of, quotes, statuses

ROUND = [
    ("Northwind closes $50M Series B", FUNDING),
    ("Northwind raises $50 million", "Northwind raised $50 million in a round led by Harbor Capital."),
    (
        "Harbor Capital leads $50M round in Northwind",
        "Northwind has secured $50 million from Harbor Capital.",
    ),
    ("Northwind lands $50M Series B", "Northwind announced a $50 million Series B led by Harbor Capital."),
    (
        "Northwind gets $50 million to grow",
        "Northwind closed a $50 million round, with Harbor Capital leading.",
    ),
]


def outlets(day="2026-03-04"):
    return [
        article(text, day, title=title, url=f"https://outlet{number}.example/{day}")
        for number, (title, text) in enumerate(ROUND)
    ]


def newsroom(rival, number, title, text=""):
    url = f"https://{rival.lower()}.example/{number}"
    return {"url": url, "title": title, "text": text or title, "published": "2026-03-04", "newsroom": rival}


def test_a_model_reads_three_reports_of_a_story_and_the_rest_are_listed(team, model):
    team.archive(*outlets(), article(LAUNCH))
    team.set(research__order="fixed")
    result = of(team.run())
    funding = next(event for event in result.events if len(event.evidence) > 1)
    assert (len(model.of("analyst")), len(result.events), len(funding.evidence), funding.outlets) == (
        4,
        2,
        3,
        5,
    )
    assert [article.reason for article in result.set_aside] == [f"another report of: {funding.headline}"] * 2
    model.calls.clear()
    team.archive(article(DEAL, "2026-03-11"), name="later.jsonl")
    assert of(team.run(WEEK_2)).status == "quiet" and len(model.of("analyst")) == 1


def test_max_articles_goes_to_the_weightiest_stories_one_article_each(team, model):
    small = article("Northwind has added a dark mode to its app.", title="Northwind adds dark mode")
    deal = DEAL.replace("Contoso", "Northwind")
    team.archive(small, *outlets(), article(deal, title="Northwind to acquire Tailspin"))
    team.set(research__order="fixed", research__max_articles=2)
    report = team.run()
    assert len(report.events) == 2 and deal in quotes(report)
    assert (of(report).set_aside[0].url, of(report).set_aside[0].reason) == (small["url"], accounting.NO_ROOM)


def test_a_quiet_rival_says_what_was_searched_and_what_was_set_aside(team):
    team.archive(article(FUNDING))
    team.run()
    team.archive(*outlets("2026-03-10")[1:2], name="later.jsonl")
    result = of(team.run(WEEK_2))
    assert (result.status, result.searched) == ("quiet", ("archive: “Northwind news”",))
    [repeat] = result.set_aside
    assert repeat.reason == "repeats what the brief of 2026-03-09 told: Northwind closes $50M Series B"


def test_an_article_in_which_the_analyst_finds_nothing_is_listed_up_to_a_limit(team, model, monkeypatch):
    monkeypatch.setattr(accounting, "MOST_SET_ASIDE", 1)
    team.archive(article(FUNDING), article(LAUNCH))
    team.set(research__order="fixed")
    model.scripts["analyst"] = lambda call: {"findings": []}
    result = of(team.run())
    assert ([article.reason for article in result.set_aside], result.set_aside_more) == (
        [accounting.NO_FINDING],
        1,
    )


def test_where_no_source_reaches_the_window_nobody_is_quiet(team):
    team.archive(article(FUNDING, "2026-01-05"))
    report = team.run()
    assert statuses(report) == ["failed"] * 3 and of(report).problems[0].startswith("Not checked")


def test_a_shared_deal_takes_one_place_and_being_bought_outranks_a_small_purchase(team):
    team.watch("Quillon,1", "Braxtel,1", "Veltrix,1")
    signed = "Braxtel has signed an agreement with Quillon to provide access to Colossus 1."
    team.archive(
        newsroom("Quillon", 0, "Higher usage limits for Quill and a compute deal with Braxtel"),
        newsroom("Braxtel", 1, "New Compute Partnership with Quillon", signed),
        newsroom("Veltrix", 2, "Firetiger joins Veltrix"),
        newsroom(
            "Quillon",
            3,
            "Quillon is now a part of Orbitex",
            "Quillon has officially been acquired by Orbitex.",
        ),
    )
    report = team.run()
    [deal] = of(report, "Braxtel").events
    shared = [event for event in report.events if event.story == deal.story]
    assert sorted(event.competitor for event in shared) == ["Braxtel", "Quillon"]
    assert len(report.top) == 3 and len({event.id for event in shared} & {*report.top}) == 1
    assert report.top[0] == report.events[0].id and "Orbitex" in report.events[0].headline


def test_an_ipo_filing_leads_from_its_title_alone(team):
    team.watch("Quillon,1", "Braxtel,1", "Veltrix,1", "Orvane,1")
    team.archive(
        newsroom("Quillon", 0, "Quillon confidentially submits draft S-1 to the SEC"),
        newsroom("Quillon", 1, "Statement on the US government directive to suspend access to Fabrik 5"),
        newsroom("Orvane", 2, "Introducing Atlas for Taxes"),
        newsroom("Braxtel", 3, "Braxtel Nexus: The Knowledge Engine for Agents"),
        newsroom("Veltrix", 4, "Cloud agents start 3x faster with builds"),
    )
    report = team.run()
    assert report.top[0] == report.events[0].id and "S-1" in report.events[0].headline
