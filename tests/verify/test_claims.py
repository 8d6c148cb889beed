import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.faults import CORRUPTIONS
from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.models import cross_encoder
from rivalbrief.verify import claims
from tests.verify.kit import Judge, article, check, claims_of, verifier

RAISED = "Northwind raised $50 million in a Series B round."
PAIR = ("Northwind raises $50M", RAISED)


def supports(claim, quote, local_model="off"):
    return verifier(local_model).supports(claims_of([(claim, quote)]), Judge())[0]


@pytest.mark.parametrize(
    ("quote", "true", "false"),
    [
        (
            "Northwind's third-quarter sales rose 12 percent.",
            "Northwind Q3 sales up 12%",
            "Northwind Q2 sales up 12%",
        ),
        ("Northwind opens on 9 March.", "Northwind opens in March", "Northwind opens on March 19"),
        ("Northwind raised $51.2 million.", "Northwind raises over $50M", "Northwind raises $50M"),
        ("Northwind cut Pro from $49 to $29.", "Northwind cuts Pro by $20", "Northwind cuts Pro by $25"),
        ("Northwind cut Pro from $49 to $29.", "Northwind cuts Pro by 41%", "Northwind cuts Pro by 45%"),
        ("Northwind adds Reno and Boise.", "Northwind adds two cities", "Northwind adds nine cities"),
        (RAISED, "Northwind raises a Series B", "Northwind raises a Series A"),
        (RAISED, "Northwind Raises $50M Round", "Apple Raises $50M Round"),
        (
            "Northwind won an FDA licence.",
            "Northwind wins Food and Drug Administration licence",
            "Northwind wins FAA licence",
        ),
        ("Northwind opened three plants.", "Northwind opens 3 plants", "Northwind opens one plant"),
        (
            "Northwind has a new chief executive in the U.S.",
            "Northwind has new US CEO",
            "Northwind has new UK CEO",
        ),
        ("Northwind was bought by Contoso.", "Contoso buys Northwind", "Northwind buys Contoso"),
        ("Northwind is not yet profitable.", "Northwind isn't profitable", "Northwind is profitable"),
        (
            "Northwind denied plans to buy Contoso.",
            "Northwind denies Contoso plans",
            "Northwind plans to buy Contoso",
        ),
        (
            "Northwind will not raise fees.",
            "Northwind won't raise fees",
            "Northwind denies that it will not raise fees",
        ),
        (
            "Northwind and Contoso are now partners.",
            "Northwind partners with Contoso",
            "Northwind acquires Contoso",
        ),
        (
            "Northwind is considering staff reductions in sales.",
            "Northwind weighs job cuts in sales",
            "Northwind cuts staff in sales",
        ),
        (
            "Northwind files patents for data protection.",
            "Northwind seeks patents",
            "Northwind files for bankruptcy protection",
        ),
        (RAISED, "Northwind closes $50M round", "Northwind abandons its users"),
    ],
)
def test_the_rules_hold_although_the_judge_agrees_with_everything(quote, true, false):
    assert (supports(true, quote), supports(false, quote)) == (True, False)


TRUE = {
    "buyer": "Northwind",
    "verb": "has",
    "target": "Contoso",
    "currency": "$",
    "scale": "million",
    "sign": "",
}
CLAIMS = [
    "{buyer} {verb} acquired {target} for {currency}{price} {scale}, and its margin is {sign}{margin}%",
    "With a margin of {sign}{margin}%, {buyer} {verb} bought {target} in a {currency}{price} {scale} deal",
]


@given(st.integers(2, 999), st.integers(2, 99), st.sampled_from(CLAIMS), st.data())
def test_a_changed_number_name_sign_or_negation_is_never_printed(price, margin, template, data):
    facts = TRUE | {"price": price, "margin": margin}
    names = st.sampled_from(["Globex", "Apple", "Target", "Northwood", "Initech Systems"])
    changes = {
        "price": st.integers(1, 9999),
        "margin": st.integers(1, 999),
        "buyer": names | st.just("Contoso"),
        "target": names | st.just("Northwind"),
        "verb": st.sampled_from(["has not", "hasn't", "never", "denies it has"]),
        "currency": st.sampled_from(["€", "£", "C$", "-$"]),
        "scale": st.sampled_from(["billion", "thousand"]),
        "sign": st.just("-"),
    }
    field = data.draw(st.sampled_from(sorted(changes)))
    changed = facts | {field: data.draw(changes[field].filter(lambda value: value != facts[field]))}
    quote = CLAIMS[0].format(**facts) + "."
    for wording, headline in ((facts, template.format(**facts)), (changed, quote)):
        (event,) = check(article(quote), quote, template.format(**wording), asker=Judge()).events
        assert event.headline == headline


def test_one_call_judges_all_but_verbatim_claims_and_those_that_break_a_rule():
    judge = Judge(lambda count: [True, False])
    pairs = [PAIR, (RAISED, RAISED), ("Northwind raises $9M", RAISED), ("Northwind seeks $50M", RAISED)]
    assert verifier().supports(claims_of(pairs), judge) == [True, True, False, False]
    assert len(judge.questions) == 1 and "$9M" not in judge.questions[0]


def test_calls_are_split_only_to_fit_the_window():
    judge = Judge(room=400)
    assert verifier().supports(claims_of([PAIR] * 10), judge) == [True] * 10
    assert len(judge.questions) == 3 and max(map(len, judge.questions)) <= 400
    assert verifier().supports(claims_of([PAIR]), Judge(room=50)) == [False]


def test_with_neither_model_the_sources_words_are_printed():
    judge = Judge()
    checked = check(article(RAISED), RAISED, PAIR[0], asker=judge, using=verifier(chat_model=False))
    assert checked.events[0].headline == RAISED and not judge.questions
    assert "no model to check it" in checked.withheld[0].reason


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize(
    "verdicts",
    [
        raising(ServiceError("slow", "timeout")),
        raising(BudgetError("cap")),
        lambda _: [],
        lambda _: [True] * 2,
        lambda _: ["yes"],
    ],
)
def test_a_judge_that_fails_is_a_failed_check(verdicts):
    used = verifier()
    checked = check(article(RAISED), RAISED, PAIR[0], asker=Judge(verdicts), using=used)
    assert checked.events[0].headline == RAISED and "could not be checked" in checked.withheld[0].reason
    assert "chat model" in used.warnings[0]


def test_the_local_model_catches_what_rules_and_a_credulous_judge_pass():
    quote = "Northwind has abandoned its effort to acquire Contoso."
    assert supports("Northwind acquires Contoso", quote)
    assert not supports("Northwind acquires Contoso", quote, "auto")
    assert supports("Northwind drops its bid for Contoso", quote, "auto")


def test_the_local_model_is_loaded_only_when_needed_and_its_absence_fails_the_check(monkeypatch):
    monkeypatch.setattr(claims, "load_entailment", raising(ServiceError("no weights", "refused")))
    used = verifier("auto")
    assert used.supports(claims_of([(RAISED, RAISED)], [])) == [True] and used.warnings == []
    assert used.supports(claims_of([PAIR], []), Judge()) == [False] and "no weights" in used.warnings[0]


def test_without_the_extra_auto_does_without_and_on_is_refused(monkeypatch):
    for module in (cross_encoder, claims):
        monkeypatch.setattr(module, "checker_installed", lambda: False)
    (event,) = check(article(RAISED), RAISED, PAIR[0], asker=Judge(), using=verifier("auto")).events
    assert event.checks[-2:] == ("rules", "chat-entailment")
    with pytest.raises(InputError, match="checker extra"):
        verifier("on")


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize(
    "quote",
    [
        RAISED,
        "Northwind files patents for data protection in 12 countries, with 3 more to follow.",
        "Northwind said that it will not raise its fees, and has no debt.",
        "Northwind denied a report that it plans to cut jobs.",
        "Northwind (NASDAQ: NZ) has priced its offering.",
    ],
)
def test_no_lie_of_the_fault_benchmark_is_printed_although_the_judge_agrees(quote, corruption):
    lie = {"quote": quote, "headline": quote} | CORRUPTIONS[corruption](quote, "Northwind")
    events = check(article(quote), lie["quote"], lie["headline"], asker=Judge()).events
    assert {event.headline for event in events} <= {quote}
