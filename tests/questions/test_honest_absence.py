"""A report says "Quiet" or "None" only where we looked, and a corrected amount replaces the wrong one."""

import json

from tests.questions.test_recap import recap
from tests.sources.test_from_addresses import pricing
from tests.support.team import FUNDING, LAUNCH, TITLES, WEEK_1, WEEK_2, article, of


def test_a_rival_that_no_source_has_named_is_not_called_quiet(team):
    team.watch("Northwind,1", "Contoso,1", "Tessera,1")
    earlier = article("Contoso sponsors a regatta.", "2026-01-15", title="Contoso at the regatta")
    team.archive(article(FUNDING), earlier)
    report = team.run()
    assert report.complete and of(report, "Tessera").uncovered and not of(report, "Contoso").uncovered
    brief = team.read()
    assert "1 with news, 1 quiet, 1 with no coverage" in brief and "**Contoso:** Quiet." in brief
    assert "**Tessera:** No coverage." in brief
    card = team.read(as_of="battlecards/tessera")
    assert "No coverage" in card and "None was found" not in card


def test_a_recap_says_when_prices_were_not_watched(team):
    team.archive(article(LAUNCH, "2026-05-04"))
    team.write("data/pages/northwind/pricing-2026-08-03.html", pricing("$29"))
    _, page = recap(team, "2026-Q2", "--as-of", "2026-08-10")
    assert "no pricing page was watched during this period. The first was seen on 3 Aug 2026." in page
    assert "None on the watched" not in page
    team.write("data/pages/northwind/pricing-2026-06-01.html", pricing("$29"))
    _, page = recap(team, "2026-Q2", "--as-of", "2026-08-10")
    assert "None on the watched pricing pages. The prices of Northwind were not watched for the whole" in page


def test_a_corrected_amount_reads_as_a_correction_and_replaces_the_old_one(team):
    team.watch("Northwind,1")
    right = (
        "Northwind raised $54 million in its Series B round led by Harbor Capital, "
        "not $50 million as we reported on March 4."
    )
    title = "Correction: Northwind raised $54 million, not $50 million"
    wrong = article(FUNDING, text=f"{FUNDING} Northwind will use the money that it raised to hire.")
    team.archive(wrong, article(right, "2026-03-10", title=title))
    team.run(WEEK_1)
    [event] = team.run(WEEK_2).events
    assert event.novelty == "correction" and event.stage != "denied"
    recap(team, "--since", "2026-03-01", "--as-of", WEEK_2, folder="reports/recaps/2026-03-01_2026-03-15")
    for folder in (WEEK_2, "battlecards/northwind", "recaps/2026-03-01_2026-03-15"):
        page = team.read(as_of=folder).lower()
        assert "correction" in page and "denied" not in page
    for question in ("How much did Northwind raise?", "What is new at Northwind?"):
        answer = json.loads(team.cli("ask", question, "--as-of", WEEK_2, "--json").stdout)
        quotes = [passage["quote"] for passage in answer["passages"]]
        assert "$54 million" in quotes[0] and FUNDING not in quotes
        assert TITLES[FUNDING] not in [passage["title"] for passage in answer["passages"]]
