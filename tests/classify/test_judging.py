"""Moves told from marketing, troubles from gains, and large from small. No sentence here was fitted on."""

import pytest

from rivalbrief.classify.event_type import is_trouble
from rivalbrief.classify.features import WEIGHTS
from rivalbrief.classify.relevance import Relevance
from rivalbrief.domain.scope import Competitor
from rivalbrief.research.analysts.extractive import extract_findings
from rivalbrief.search.screen import Screen
from tests.support.reading import article, embedder, with_and_without_embeddings
from tests.support.team import article as archived

KELVARA = Competitor(name="Kelvara")


def judged(semantic, title, text="", **more):
    screen = Screen(embedder(semantic), [KELVARA])
    [relevance] = screen.assess(KELVARA, [article(title, text, **more)])
    return relevance, screen.keeps(relevance, 1)


def post(semantic, title, text=""):
    return judged(semantic, title, text, owner="Kelvara")


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("How to build a chatbot with Kelvara and Python", "In this guide we set up a project step by step."),
        ("The 9 best invoicing tools for agencies", "We compare features and prices."),
        (
            "How Ombra cut its closing time in half with Kelvara",
            "The retailer's finance team tells its story.",
        ),
        ("Join our webinar on audit readiness", "Register to hear from our experts on 4 May."),
        ("Survey: 61% of finance leaders distrust their data", "We asked 900 leaders about the year ahead."),
        ("Kelvara 4.2.7 released", "This patch fixes a crash on start and updates dependencies."),
        ("Ombra 3 Mini is now available on Kelvara Gateway", "Call Ombra's new model with the key you have."),
        ("Tessik joins the Kelvara Marketplace", "Add it to a project from your dashboard."),
        ("Maintenance: billing database this Sunday", "Scheduled - Invoices may be slow to load for a time."),
        ("Critical Ombra Server flaw lets attackers run code", "Our researchers explain how to detect it."),
    ],
)
def test_marketing_and_upkeep_are_set_aside_with_a_reason(semantic, title, text):
    relevance, kept = post(semantic, title, text)
    assert not kept and relevance.reason.startswith("Reads as")


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "text", "kind"),
    [
        ("Introducing Kelvara Payroll", "Today we launch payroll for teams in 30 countries.", "product"),
        ("New prices from 1 June", "The Growth plan rises from $40 to $55 a month.", "pricing"),
        ("A security incident at Kelvara", "An intruder copied some of our customers' records.", "incident"),
    ],
)
def test_a_rivals_own_moves_are_kept(semantic, title, text, kind):
    relevance, kept = post(semantic, title, text)
    assert kept and relevance.type == kind


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Kelvara reaches agreement to acquire payments firm Ombra", "acquisition"),
        ("Kelvara Signs Binding Agreement to Acquire Ombra's Nordic Business", "acquisition"),
        ("Kelvara to supply transformers for Ombra's new data centre", "customer"),
        ("Kelvara wins deal to supply 90 trams to Ombra Transit", "customer"),
        ("Kelvara taps two banks to lead its IPO", "funding"),
        ("Kelvara files paperwork to go public in New York", "funding"),
        ("Watchdog approves Kelvara's Tokyo listing", "funding"),
        ("Kelvara prices IPO at $31 a share", "funding"),
        ("Kelvara climbs 22% in London market debut", "funding"),
    ],
)
def test_deals_supply_wins_and_each_step_of_a_listing(semantic, title, kind):
    relevance, kept = judged(semantic, title)
    assert kept and relevance.type == kind


@with_and_without_embeddings
def test_a_short_delay_weighs_less_than_a_long_outage(semantic):
    short, _ = post(semantic, "Sync incident", "Some updates were delayed by one minute.")
    long, _ = post(semantic, "Sync incident", "Sync was down for all customers for seven hours.")
    assert short.weight < 2 < long.weight and long.weight - short.weight > 0.5


@pytest.mark.parametrize(
    ("kind", "statement", "trouble"),
    [
        ("legal", "Acme obtains ISO 42001 certification", False),
        ("legal", "Acme wins appeal in royalties dispute", False),
        ("legal", "Acme gets approval to offer insurance in Spain", False),
        ("workforce", "Acme will hire 250 people in Leeds", False),
        ("product", "Acme launches an outage tracker", False),
        ("legal", "Acme fined for misleading adverts", True),
        ("legal", "Former resellers sue Acme", True),
        ("workforce", "Acme lets go of 90 staff", True),
        ("incident", "Acme is down", True),
    ],
)
def test_a_gain_is_no_trouble(kind, statement, trouble):
    assert is_trouble(kind, statement) == trouble


def test_a_certification_is_among_a_battlecards_moves(team):
    gain, suit = (
        "Northwind achieves SOC 2 Type II and HIPAA compliance",
        "Contoso sues Northwind over patents",
    )
    audit = (
        "Northwind has completed its SOC 2 Type II audit and now signs HIPAA business associate agreements "
        "on the Enterprise plan."
    )
    team.archive(archived(audit, title=gain), archived(f"{suit} in a Delaware court.", title=suit))
    assert team.cli("battlecard", "Northwind", "--as-of", "2026-03-09").exit_code == 0
    page = (team.root / "reports/battlecards/northwind/brief.md").read_text("utf-8")
    moves, troubles = page.split("## Incidents and troubles")
    troubles = troubles.split("\n## ")[0]
    assert gain in moves and gain not in troubles and suit in troubles


def test_the_shipped_weights_stay_under_15_megabytes():
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) <= 15_000_000


@pytest.mark.parametrize(
    ("title", "text", "named"),
    [
        ("Spain permits four solar parks", "Four parks won permits. Together, they add 900 MW.", False),
        ("Together raises $90 million", "Together, a cloud provider, has closed a round.", True),
        ("A cloud provider raises $90 million", "Investors value Together at $2 billion.", True),
        ("A cloud provider raises $90 million", "Together AI has closed a round.", True),
    ],
)
def test_an_ordinary_word_that_opens_a_sentence_is_no_short_name(title, text, named):
    rival = Competitor(name="Together AI")
    assert (Screen(None, [rival]).veto(rival, article(title, text)) is None) == named


def test_another_companys_headline_does_not_head_a_rivals_move():
    ours = "Kelvara separately agreed to supply 70 trams for the Ombra Transit project."
    document = article("Tessik to supply 110 trams for Ombra Transit project", f"Tessik won an order. {ours}")
    [finding, *_] = extract_findings(KELVARA, document)
    assert finding.headline == ours.removesuffix(".")


@with_and_without_embeddings
def test_a_person_who_joins_is_no_acquisition(semantic):
    relevance, _ = post(semantic, "Speed is a feature", "Greg Holloway joins Kelvara to lead its data teams.")
    assert relevance.type == "leadership"


def test_a_layoff_is_quoted_by_its_news_and_not_its_background():
    news = "The company said it is cutting its staff by 9%, or about 80 people, to lower its costs."
    background = "Kelvara earlier this year turned to robotics, redesigning its range around that focus."
    document = article("Kelvara lays off dozens to focus on robotics", f"{news} {background}")
    assert extract_findings(KELVARA, document)[0].quote != background


@pytest.mark.parametrize(("type_probability", "may_be_minor"), [(0.6, True), (0.95, False)])
def test_a_doubtful_report_keeps_a_type_that_is_clear(type_probability, may_be_minor):
    doubtful = Relevance(probability=0.7, development=0.7, weight=1.5, type_probability=type_probability)
    assert doubtful.may_be_minor == may_be_minor
