"""How the pages show what the run concluded: its order, summary, facts, edits and what it set aside."""

import csv
from datetime import date

import pytest

from rivalbrief.domain.figures import EarlierPrice, OpenRoles, Price
from rivalbrief.domain.news import Fact
from rivalbrief.domain.report import Answer, Passage, Sentence, SetAside
from rivalbrief.domain.state import ModelCall
from rivalbrief.report.patterns import open_stories
from rivalbrief.report.plain import summary
from tests.report.reports import MONDAY, both, event, files, page, published, report, revenue, rival, visible


def test_the_runs_order_leads_and_its_summary_is_cited_and_labelled(tmp_path):
    heavy, pinned = event("Acme", "Heavy", score=9), event("Acme", "Pinned", edited=True, edits=("pinned",))
    sentences = (
        Sentence(text="Acme did two things.", events=(pinned.id,)),
        Sentence(text="It is in a hurry.", events=(heavy.id,), interpretation=True),
    )
    brief = report(rival("Acme", heavy, pinned), top=(pinned.id, heavy.id), summary=sentences)
    folder = published(tmp_path, brief)
    assert page(folder / "brief.html").xpath("//*[@id='top']//h3/text()") == ["Pinned", "Heavy"]
    assert (
        page(folder / "brief.html").xpath("//*[@id='summary']//a/@href")[0].startswith(f"sources/{pinned.id}")
    )
    for text in (*both(folder), summary(brief)):
        assert text.index("two things") < text.index("A model’s reading") < text.index("in a hurry")
        assert "by the team" not in text


def test_a_summary_that_is_the_top_headlines_is_not_printed_twice(tmp_path):
    move = event("Acme", "Acme ships Anvil 2", quote="So.")
    sentence = Sentence(text=move.headline, events=(move.id,))
    for text in both(published(tmp_path, report(rival("Acme", move), top=(move.id,), summary=(sentence,)))):
        assert text.count("Anvil 2") == 1


def test_a_further_fact_has_its_own_source_which_leads_back(tmp_path):
    other = event("Acme", "The price is $40")
    fact = Fact(headline=other.headline, evidence=other.evidence[0], stage="rumoured")
    move = event("Acme", "Acme ships Anvil 2", facts=(fact,), priorities=("tools",))
    folder = published(tmp_path, report(rival("Acme", move)))
    for text in both(folder):
        assert text.index("Anvil 2") < text.index("Rumoured") < text.index("is $40") < text.index("tools")
    assert f"../dossiers/acme.html#move-{move.id}" in page(folder / f"sources/{other.id}.html").xpath(
        "//a/@href"
    )
    with (folder / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["facts"], row["other_urls"]) == ("The price is $40", other.evidence[0].url)


def test_one_deal_takes_one_place_and_names_both_rivals(tmp_path):
    buys = event("Acme", "The purchase is agreed", quote="So.", type="acquisition", story="deal", score=2)
    sold = event("Brill", "A sale is agreed", quote="So.", type="acquisition", story="deal")
    lead = event("Corvo", "A launch")
    for top, tier in ((buys, 1), (lead, 1), (lead, 2)):
        rivals = rival("Acme", buys, tier=tier), rival("Brill", sold, tier=tier), rival("Corvo", lead)
        html, markdown = both(published(tmp_path, report(*rivals, top=(top.id,))))
        if tier == 2 or top is buys:
            assert "Acme and Brill" in html and "Acme and Brill" in markdown
        else:
            assert "with Brill Brill The purchase is agreed" in html
        for text in (html, markdown):
            assert "purchase is agreed" in text and "A sale" not in text


def test_a_quiet_rival_has_a_dossier_that_says_what_was_set_aside_and_when_it_last_had_news(tmp_path):
    history = (
        event("Acme", "A new chief", type="leadership", day=date(2026, 3, 3)),
        event("Acme", "A launch", day=date(2026, 3, 6)),
    )
    aside = SetAside(url="https://shop.example/1", title="Anvils on sale", reason="A shop's sale.")
    looked = {"searched": ("the archive",), "set_aside": (aside,), "set_aside_more": 7}
    folder = published(tmp_path, report(rival("Acme", tier=1, history=history, **looked), rival("Brill")))
    assert "Last move: product, 6 Mar" in both(folder)[0]
    text = visible(folder / "dossiers/acme.html")
    assert "Last news 6 Mar 2026 A launch" in text and text.rindex("A launch") < text.rindex("A new chief")
    assert "the archive A shop's sale. Anvils on sale shop.example 7 more" in text
    assert "No earlier brief" in visible(folder / "dossiers/brill.html")


def test_a_busy_dossier_points_to_its_weightiest_moves(tmp_path):
    moves = [event("Acme", f"Launch {number}", score=number) for number in range(6)]
    folder = published(tmp_path, report(rival("Acme", *moves)))
    assert page(folder / "dossiers/acme.html").xpath("//*[@id='leading']//a/text()") == [
        "Launch 5",
        "Launch 4",
        "Launch 3",
    ]


def test_a_rival_whose_only_story_was_dropped_is_not_called_quiet(tmp_path):
    folder = published(tmp_path, report(rival("Acme", status="news", tier=1)))
    for text in (*both(folder), visible(folder / "dossiers/acme.html")):
        assert "News set aside" in text and "nothing was new" not in text and "uiet" not in text


def test_a_corrected_claim_is_marked_where_it_first_stood(tmp_path):
    claim = event("Acme", "Acme raises $45M", day=date(2026, 3, 3))
    correction = event("Acme", "It was $54M", follows=claim, novelty="correction")
    folder = published(tmp_path, report(rival("Acme", correction, history=(claim,))))
    assert "Corrected It was $54M" in visible(folder / "dossiers/acme.html", f"move-{claim.id}")


def test_a_partly_checked_rival_with_moves_is_counted_with_news(tmp_path):
    partial = rival("Acme", event("Acme", "A launch"), status="partial", problems=("HTTP 500",))
    assert "1 with news, 1 quiet, 1 partly checked" in summary(report(partial, rival("Brill")))


def test_an_external_brief_has_nothing_meant_for_operators(tmp_path):
    aside = SetAside(url="data/news/internal/x.md", title="SECRET", reason="internal")
    acme = rival("Acme", status="partial", problems=("SECRET",), remarks=("SECRET",), set_aside=(aside,))
    trace = [ModelCall(competitor="Acme", role="main", model="m", error="SECRET")]
    asked = Answer(question="What changed?", gaps=("SECRET",), warnings=("SECRET",))
    for kind, answer in (("weekly", None), ("on-demand", asked)):
        brief = report(acme, warnings=("SECRET",), audience="external", kind=kind, answer=answer)
        folder = published(tmp_path, brief, trace)
        assert "could not be checked" in both(folder)[0]
        assert not [path.name for path, content in files(folder).items() if b"SECRET" in content]


def test_a_chart_leaves_a_gap_for_a_missing_quarter(tmp_path):
    last, _, *earlier = revenue(4e6, 3e6, 2e6, 1e6)
    folder = published(tmp_path, report(rival("Acme", figures=(last, *earlier))))
    chart = page(folder / "dossiers/acme.html").xpath("//svg[@class='bars']/@aria-label")
    assert chart == ["Revenue: 2025 Q1 $1M; 2025 Q2 $2M; no figure; 2025 Q4 $4M"]


def test_answers_highlights_roles_and_prices_are_shown(tmp_path):
    cited = event("Acme", "Prices", quote="The Pro plan costs $40.").evidence[0]
    answer = Answer(question="What is Pro?", passages=(Passage(**cited.model_dump(exclude={"internal"})),))
    was = EarlierPrice(plan="Pro", amount=50, written="$50", until=date(2026, 3, 2))
    price = Price(
        competitor="Acme", plan="Pro", amount=40, written="$40", seen=MONDAY, url="x", earlier=(was,)
    )
    acme = rival(
        "Acme",
        answers=(answer,),
        highlights=revenue(7e6, derived=True),
        prices=(price,),
        open_roles=(OpenRoles(seen=date(2026, 3, 9), count=4), OpenRoles(seen=MONDAY, count=9)),
    )
    folder = published(tmp_path, report(acme, rival("Brill", prices=(price,))))
    for text in (*both(folder), visible(folder / "dossiers/acme.html")):
        assert all(part in text.lower() for part in ("what is pro?", "costs $40", "$7m", "derived"))
    assert visible(folder / "prices.html").count("Pro $40 Changed $50 until 2 Mar 2026") == 2
    chart = page(folder / "dossiers/acme.html").xpath("//*[@id='roles']//svg/@aria-label")
    assert chart == ["Open roles: 9 Mar 2026 4; 16 Mar 2026 9"]


def test_two_legal_items_are_no_pattern(tmp_path):
    patent = event("Acme", "Acme wins a patent", type="legal")
    suit = event("Brill", "Brill is sued", type="legal")
    folder = published(tmp_path, report(rival("Acme", patent), rival("Brill", suit)))
    assert "## Patterns" not in (folder / "brief.md").read_text("utf-8")


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_an_unknown_type_is_labelled_by_its_name_and_can_form_a_pattern(tmp_path):
    lead = event("Brill", "A launch")
    recalls = [event("Acme", f"Recall {number}").model_copy(update={"type": "recall"}) for number in range(3)]
    brief = report(rival("Acme", *recalls), rival("Brill", lead), top=(lead.id,))
    folder = published(tmp_path, brief)
    assert visible(folder / "brief.html", "others").startswith("Other moves Recall Acme")
    assert "3 recall moves at Acme" in visible(folder / "brief.html", "patterns")


@pytest.mark.parametrize(
    ("headline", "is_open"),
    [
        ("Acme agrees to buy Brill", True),
        ("Acme to acquire Brill for $2 billion", True),
        ("Acme will merge with Brill", True),
        ("Acme acquires Brill", False),
        ("Acme has acquired Brill", False),
    ],
)
def test_an_announced_deal_is_open_only_if_it_is_yet_to_be_done(headline, is_open):
    deal = event("Acme", headline, quote=headline, type="acquisition")
    assert bool(open_stories(rival("Acme", deal), MONDAY)) == is_open
