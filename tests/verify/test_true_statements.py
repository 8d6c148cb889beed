"""True headlines and so-whats of the kinds that a capable model writes, which word rules once refused."""

import json
from pathlib import Path

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.workspace.settings.schema import CompanySettings
from tests.verify.kit import WEEK, Judge, article, check, finding, verifier

CASES = [
    json.loads(line) for line in Path(__file__).with_name("true_statements.jsonl").read_text().splitlines()
]


def cases(field):
    return [pytest.param(case, id=case["id"]) for case in CASES if field in case]


def checked(company, quote, headline, local_model="off", judge=None):
    document = article(quote, f"{company} in the news")
    findings, documents = [finding(document, quote, headline)], {document.id: document}
    return verifier(local_model).check(Competitor(name=company), findings, documents, WEEK, judge)


@pytest.mark.parametrize(("local_model", "judge"), [("off", Judge()), ("on", Judge()), ("on", None)])
@pytest.mark.parametrize("case", cases("competitor"))
def test_a_true_headline_is_printed(case, local_model, judge):
    result = checked(case["competitor"], case["source"], case["claim"], local_model, judge)
    assert (result.withheld, result.events[0].headline) == ([], case["claim"])


@pytest.mark.parametrize("case", cases("profile"))
def test_a_true_so_what_is_printed(case):
    events = checked("Corvane", case["source"], case["source"]).events
    items, company = [(case["claim"], events, [])], CompanySettings(profile=case["profile"])
    assert verifier().check_analyses(items, company, Judge()) == [None]


def test_the_title_may_supply_a_name_but_no_number():
    quote, judge = "Northwind will pay for the deal in cash.", Judge()
    document = article(quote, "Northwind to buy Contoso for $50M")
    named = "Northwind to pay cash for Contoso"
    assert check(document, quote, named, asker=judge).events[0].headline == named
    assert document.title in judge.questions[0]
    assert (
        check(document, quote, "Northwind to pay $50M cash for Contoso", asker=judge).events[0].headline
        == quote
    )
