from datetime import date

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.questions.parse import find_days, parse_question
from rivalbrief.text.names import named_companies

TODAY = date(2026, 8, 24)
OPEN = "9999-12-31"
WATCHLIST = [
    Competitor(name="Quillon", ticker="QLLN"),
    Competitor(name="Target"),
    Competitor(name="Northwind"),
    Competitor(name="Northwind Fleet", aliases=("NWF",)),
]


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("What did it buy in 2026?", "2026-01-01", "2026-12-31"),
        ("Any launches this year?", "2026-01-01", "2026-12-31"),
        ("What happened last quarter?", "2026-04-01", "2026-06-30"),
        ("What happened last week?", "2026-08-17", "2026-08-23"),
        ("What happened in November?", "2025-11-01", "2025-11-30"),
        ("What may it do about its Q2 loss?", "2026-04-01", "2026-06-30"),
        ("Sales in Q1 of last year?", "2025-01-01", "2025-03-31"),
        ("News since March", "2026-03-01", OPEN),
        ("News since 5 March 2026", "2026-03-05", OPEN),
        ("News over the past six weeks", "2026-07-13", OPEN),
        ("News of the last 3 months", "2026-05-24", OPEN),
        ("Deals between January and March 2025", "2025-01-01", "2025-03-31"),
        ("Revenue in 2024 and 2025", "2024-01-01", "2025-12-31"),
        ("Anything before 2026-03-01?", "0001-01-01", "2026-02-28"),
    ],
)
def test_a_period_is_read(question, start, end):
    days = find_days(question, TODAY)
    assert (str(days.start), str(days.end)) == (start, end)


@pytest.mark.parametrize(
    "question",
    [
        "What may they do?",
        "What are its plans for 2030?",
        "What does Office 2024 cost?",
        "Is it $2025?",
        "On 31 February?",
    ],
)
def test_what_only_looks_like_a_period_is_none(question):
    assert find_days(question, TODAY) is None


@pytest.mark.parametrize(
    ("question", "names", "topic"),
    [
        ("what did quillon buy?", ["Quillon"], "what did Acme buy?"),
        ("Is QLLN cheaper than NWF?", ["Quillon", "Northwind Fleet"], "Is Acme cheaper than Acme?"),
        ("Northwind Fleet's prices", ["Northwind Fleet"], "Acme's prices"),
        ("Does Target hire?", ["Target"], "Does Acme hire?"),
        ("Which rivals target small fleets?", [], "Which rivals target small fleets?"),
    ],
)
def test_companies_are_read(question, names, topic):
    named, masked = named_companies(question, WATCHLIST)
    assert ([company.name for company in named], masked) == (names, topic)


@pytest.mark.parametrize(
    ("question", "name", "start", "topic"),
    [
        ("What is the funding of May Mobility?", "May Mobility", None, "What is the funding of Acme?"),
        ("News of May Mobility of May", "May Mobility", date(2026, 5, 1), "News of Acme"),
        ("What did Quillon do in April?", "Quillon", date(2026, 4, 1), "What did Acme do?"),
    ],
)
def test_a_month_inside_a_name_is_no_date(question, name, start, topic):
    watchlist = [*WATCHLIST, Competitor(name="May Mobility"), Competitor(name="April")]
    parsed = parse_question(question, watchlist, None, today=TODAY, last_day=TODAY)
    assert [company.name for company in parsed.named] == [name]
    assert (parsed.window.start if parsed.dated else None, parsed.topic) == (start, topic)
