"""The type `other` holds minor moves, and major ones that fit no type."""

import pytest

from rivalbrief.domain.state import Correction
from rivalbrief.report.documents.sections import OWN_TEXT, SectionNames
from rivalbrief.report.plain import summary
from rivalbrief.stories.lessons import judge_moves, retyped
from rivalbrief.stories.ranking import is_small, score
from rivalbrief.stories.top import choose_top
from rivalbrief.stories.urgency import why_urgent
from tests.report.reports import MONDAY, both, event, page, published, report, rival, visible


def rebrand(**fields):
    move = event("Acme", "Acme becomes Anvil", **({"type": "other", "weight": 2.9} | fields))
    return move.model_copy(update={"score": score(move, 1)})


@pytest.mark.parametrize(
    ("fields", "is_major"),
    [
        ({}, True),
        ({"weight": 2.3}, True),
        ({"weight": 2.2}, False),
        ({"weight": None}, False),
        ({"edits": ("retyped",)}, False),
        ({"checks": ("page-change",)}, False),
    ],
)
def test_only_a_weighty_one_ranks_leads_and_alerts(fields, is_major):
    move = rebrand(**fields)
    urgent = why_urgent(move, is_on_page=False)
    assert {move.score > 1, not is_small(move), bool(choose_top([move])), bool(urgent)} == {is_major}
    assert move.model_dump()["type"] == "other" and "is_minor" not in move.model_dump()


@pytest.mark.parametrize("kind", ["product", "other"])
def test_a_learned_retype_makes_it_minor_for_good(kind):
    move = rebrand(type=kind, weight=2.4)
    lesson = {"brief": MONDAY, "action": "retype", "type": "other", "competitor": "Acme"}
    lessons = [Correction(id=name, headline=move.headline, **lesson) for name in "ab"]
    learned = judge_moves([move], corrections=lessons)[move.id].applied(move, 1)
    stored = type(move).model_validate_json(learned.model_dump_json())
    assert stored.is_minor and stored.score < 1 and not stored.edited


def test_one_that_was_stored_with_a_minor_score_gets_its_full_score_when_retyped():
    stored = rebrand().model_copy(update={"score": rebrand(edits=("retyped",)).score})
    assert retyped(stored, "product", 1).score == pytest.approx(rebrand(type="product").score)


def test_a_major_one_leads_as_company_news(tmp_path):
    earlier = event("Acme", "Acme wins an award", type="other", day=MONDAY.replace(day=2), brief=MONDAY)
    brief = report(rival("Acme", rebrand(), tier=1, history=(earlier,)))
    folder = published(tmp_path, brief)
    assert "Company news" in visible(folder / "brief.html", "top")
    for text in (*both(folder), summary(brief)):
        assert "company news" in text.lower() and "minor" not in text.lower() and "award" not in text


def test_below_the_top_it_has_its_own_group_and_filter(tmp_path):
    launch = event("Brill", "Brill ships Brush 2", score=99)
    awards = [event("Acme", f"Acme wins award {n}", type="other") for n in range(3)]
    rivals = rival("Acme", rebrand(), *awards), rival("Brill", launch, event("Brill", "A talk", type="other"))
    folder = published(tmp_path, report(*rivals, top=(launch.id,)))
    others = visible(folder / "brief.html", "others")
    assert others.index("Company news") < others.index("becomes Anvil") < others.index("Minor")
    listed = page(folder / "events.html")
    options = {option.text: option.get("value") for option in listed.xpath("//select[@id='type']/option")}
    assert options["Minor"] == "other"
    [row] = listed.xpath("//li[@data-type=$name]", name=options["Company news"])
    assert "becomes Anvil" in row.text_content()


def test_a_stored_report_without_top_moves_does_not_count_it_as_minor():
    assert "1 move in the brief" in summary(report(rival("Acme", rebrand(story="a"))))


def test_a_teams_own_heading_of_that_name_can_stay_its_own():
    assert SectionNames(["Company news"], {OWN_TEXT: ["Company news"]}).find("Company news") == OWN_TEXT
