"""What the checks make of a quote's surroundings: whom it means, how sure it is, and what was asked."""

import re

import pytest

from rivalbrief.verify.claims import Claim
from rivalbrief.verify.findings import NEWS, Verifier
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import CheckSettings, CompanySettings, Settings
from tests.verify.kit import NORTHWIND, WEEK, Judge, article, check, claims_of, finding, verifier

OURS = "Northwind said that it will spend $200 million on data centres."
SPENDS = "In its results on Wednesday, the company projected $175 million in capital spending."
THREAT = "In response, the navy is apparently threatening to end its $20 million contract with Northwind."
REVENUE = "Northwind's revenue reached $5.4 million in the quarter."


def headlines(checked):
    return [event.headline for event in checked.events]


def watching(folder, *names):
    (folder / "competitors.csv").write_text("\n".join(["name", *names]))
    return Verifier(Workspace(folder, Settings(checks=CheckSettings(local_model="off"))))


@pytest.mark.parametrize("turn", ["Contoso is a close second.", "Contoso's plans are nearly as large."])
def test_the_company_is_the_watched_one_that_the_article_has_turned_to(tmp_path, turn):
    using = watching(tmp_path, "Northwind Labs", "Contoso")
    checked = check(article(f"{OURS} {turn} {SPENDS}"), SPENDS, "Northwind projects $175M", using=using)
    assert checked.events == [] and "another company" in checked.withheld[0].reason
    assert check(article(f"{OURS} Pulse is its main product. {SPENDS}"), SPENDS, using=using).events


@pytest.mark.parametrize("headline", ["Northwind projects $175M in capital spending", SPENDS])
def test_the_judge_sees_what_came_before_and_can_withhold_the_quote_itself(headline):
    turn, judge = "Not far behind is Contoso.", Judge(lambda count: [False] * count)
    checked = check(article(f"{OURS} {turn} {SPENDS}"), SPENDS, headline, asker=judge)
    [question] = judge.questions
    assert f"{OURS} {turn}\nQuote: {SPENDS}" in question
    assert checked.events == [] and "another company" in checked.withheld[0].reason


@pytest.mark.parametrize(
    ("headline", "judged_true"),
    [
        ("Navy ends $20M Northwind contract", True),
        ("Navy reportedly ends its $20M contract with Northwind", False),
    ],
)
def test_a_reported_threat_is_no_cancellation_and_stays_rumoured(headline, judged_true):
    judge = Judge(lambda count: [judged_true] * count)
    (event,) = check(article(THREAT), THREAT, headline, asker=judge, stage="completed").events
    assert (event.headline, event.stage) == (THREAT, "rumoured")


def test_a_threat_may_be_told_as_one():
    headline = "Navy reportedly threatens to end $20M Northwind contract"
    (event,) = check(article(THREAT), THREAT, headline, asker=Judge()).events
    assert (event.headline, event.stage) == (headline, "rumoured")


def test_the_titles_hedge_counts_when_the_headline_is_refused():
    quote = "The navy wants new terms in its contract with Northwind."
    document = article(quote, "Northwind and the navy are reportedly arguing")
    refuses = Judge(lambda count: [False] * count)
    checked = check(document, quote, "Navy drops Northwind contract", asker=refuses, stage="completed")
    assert checked.events[0].stage == "rumoured"


def test_a_quote_may_be_two_adjacent_sentences():
    quote = "Northwind today launched Pulse. It costs $20 a month."
    headline = "Northwind launches Pulse at $20 a month"
    assert headlines(check(article(f"Intro here. {quote} More."), quote, headline, asker=Judge())) == [
        headline
    ]


@pytest.mark.parametrize("local_model", ["off", "on"])
@pytest.mark.parametrize(
    ("caveat", "passes"),
    [
        ("; no growth rate is given.", True),
        (". The article does not mention the API.", True),
        (", but the margin is not stated.", True),
        (" (no forecast given)", True),
        ("; no growth rate of 40% is given.", False),
        (". The article does not mention its bankruptcy.", False),
        ("; the piece never gets to the margin.", True),
    ],
)
def test_an_honest_caveat_is_no_fault(caveat, passes, local_model):
    claim, judge = f"Northwind's quarterly revenue reached $5.4 million{caveat}", Judge()
    assert verifier(local_model).supports(claims_of([(claim, REVENUE)]), judge) == [passes]
    assert not passes or claim in judge.questions[0]


def test_a_negation_that_the_source_lacks_passes_only_if_the_judge_agrees():
    pairs = [("Northwind's quarterly revenue reached $5.4 million; it did not grow.", REVENUE)]
    assert verifier().supports(claims_of(pairs), Judge(lambda count: [False] * count)) == [False]
    assert verifier().supports(claims_of(pairs)) == [False]


def test_a_denial_in_the_last_clause_is_still_part_of_the_claim():
    quote = "Northwind denied reports that it will buy Contoso."
    pairs = [("Reports say Northwind will buy Contoso, but Northwind denies it.", quote)]
    assert verifier().supports(claims_of(pairs), Judge()) == [True]


@pytest.mark.parametrize(("between", "kept"), [("", False), ("It is not true that ", True)])
def test_a_quote_is_not_widened_over_a_pictures_credit(between, kept):
    document = article(f"In Brief Image Credits:Jo Lund / Stockpile {between}{REVENUE}")
    (event,) = check(document, REVENUE, REVENUE).events
    assert event.evidence[0].quote.endswith(REVENUE)
    assert (event.evidence[0].quote != REVENUE) == kept


def test_a_name_from_before_the_quote_is_left_to_the_judge_with_other_companies_claims():
    asks = Claim("Northwind's CEO wants an audit.", "And he also wants an audit.", ["Northwind"])
    told = asks._replace(before="[Title: Northwind CEO speaks out]")
    other, judge = Claim("Contoso grew.", "Sales at Contoso grew.", ["Contoso"]), Judge()
    assert verifier().supports([asks, told, other], judge) == [False, True, True]
    assert len(judge.questions) == 1


def test_a_name_in_the_question_is_not_unknown():
    question = "Does Northwind grow faster than Globex Cloud or Pulse-4o?"
    items = [("Northwind grew, and nothing is known of Globex Cloud or Pulse-4o.", (), [REVENUE])]
    assert verifier().check_analyses(items, CompanySettings(), Judge(), question) == [None]
    assert verifier().check_analyses(items, CompanySettings(), Judge()) != [None]
    pairs = [("Northwind's revenue reached $5.4 million; Globex Cloud is not mentioned.", REVENUE)]
    assert verifier().supports(claims_of(pairs, question=question), Judge()) == [True]


@pytest.mark.parametrize("fillers", [40, 400])
def test_the_reviewer_is_shown_the_supporting_sentence(fillers):
    support = "Our listing lost its sponsor, who left Northwind on Monday after nine years in the job."
    background = [
        "Northwind listing sponsor risk.",
        *(f"Filler {n} says little of any use at all to us." for n in range(fillers)),
    ]
    items, judge = (
        [("Our Northwind listing has no sponsor, a risk.", (), [*background, support])] * 2,
        Judge(),
    )
    assert verifier().check_analyses(items, CompanySettings(), judge) == [None, None]
    [question] = judge.questions
    assert question.count(support) == 1 and question.startswith("About us: ")


def test_a_short_headline_goes_before_a_long_quote():
    quote = (
        "Northwind, which has spent years courting the largest banks in Europe and beyond, said on Tuesday "
        "that it has launched Pulse, a fraud monitor for payments teams."
    )
    title, false, true = (
        "Northwind launches Pulse",
        "Northwind launches 9 monitors",
        "Northwind adds a monitor",
    )
    document = article(quote, title)
    assert headlines(check(document, quote, false, asker=Judge())) == [title]
    assert headlines(check(article(quote, "Northwind opens a shop in Leeds"), quote, false)) == [quote]
    findings = [finding(document, quote, false), finding(document, quote, true)]
    assert headlines(verifier().check(NORTHWIND, findings, {document.id: document}, WEEK, Judge())) == [true]


@pytest.mark.parametrize(
    "text",
    [
        "Meet PulseNorthwind today launched Pulse for AI.This release contains forward-looking statements.",
        "“We are glad.”Northwind today launched Pulse for AI.© Northwind Labs. All rights reserved.",
        "It is here (at last).Northwind today launched Pulse for AI.We’re hiring.",
    ],
)
def test_a_quote_takes_in_no_title_or_notice_where_spaces_are_missing(text):
    quote = "Northwind today launched Pulse for AI."
    assert check(article(text, "Meet Pulse"), quote).events[0].evidence[0].quote == quote


def test_headlines_and_answers_are_judged_in_one_request():
    document, judge = article(f"{OURS} {REVENUE}"), Judge(lambda count: [True, True, False])
    findings = {
        NEWS: [finding(document, OURS, "Northwind to spend $200M on data centres")],
        "How large is it?": [finding(document, REVENUE, "Northwind had revenue of $5.4M")],
        "What does it build?": [finding(document, OURS, "Northwind builds data centres")],
    }
    checked = verifier().check_with_answers(NORTHWIND, findings, {document.id: document}, WEEK, judge)
    [question] = judge.questions
    assert len(re.findall(r"^\d+\. Claim", question, re.MULTILINE)) == 3
    assert [headlines(own) for own in checked.values()] == [
        ["Northwind to spend $200M on data centres"],
        ["Northwind had revenue of $5.4M"],
        [OURS],
    ]
