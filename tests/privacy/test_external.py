"""What an external report keeps when the team's own material has touched a story."""

import json
from pathlib import PurePosixPath

import pytest

from rivalbrief.domain.scope import is_internal
from tests.files.documents import email
from tests.support.team import FUNDING, TITLES, WEEK_1, WEEK_2, article, of

CARD = "reports/external/battlecards/northwind"


@pytest.mark.parametrize(
    ("path", "internal"),
    [
        ("notes/_internal/a.md", True),
        ("notes/internal.zip", True),
        ("data/market/forecast (INTERNAL).xlsx", True),
        ("data/news/international/a.jsonl", False),
    ],
)
def test_the_word_internal_marks_a_file_or_folder(path, internal):
    assert is_internal(PurePosixPath(path)) == internal


def test_an_external_card_has_the_checked_headline_of_a_reworded_move(team):
    team.archive(article(FUNDING))
    [event] = team.run(WEEK_1).events
    team.cli("edit", WEEK_1, "reword", event.id, "Northwind has money. We have no answer until Q1")
    team.cli("battlecard", "Northwind", "--as-of", WEEK_1, "--since", "2026-03-02", "--audience", "external")
    assert TITLES[FUNDING] in (team.root / CARD / "brief.md").read_text()
    assert "no answer until" not in team.written("reports/external")


def test_a_story_that_also_came_by_mail_is_told_to_outsiders_from_the_article(team):
    team.archive(article(FUNDING))
    (team.root / "data/news/tip.eml").write_bytes(email(TITLES[FUNDING], f"{FUNDING} Tell Zanzibar."))
    assert len(of(team.run(WEEK_1)).events[0].evidence) == 2
    team.run(WEEK_2)
    team.cli("battlecard", "Northwind", "--as-of", WEEK_2, "--since", "2026-03-02", "--audience", "external")
    published = team.written("reports/external")
    assert FUNDING in published and "Zanzibar" not in published and "tip.eml" not in published


def test_a_card_stores_the_totals_of_deals_for_the_team_and_none_for_outsiders(team):
    team.archive(article(FUNDING))
    team.write(
        "notes/deals.csv",
        "Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason\n"
        "Alder Plumbing,2026-01-09,Closed Won,21000,Northwind,\n"
        "Juniper Heating,2026-03-03,Closed Lost,38000,Northwind,Annual contract\n",
    )
    for audience in ("internal", "external"):
        team.cli("battlecard", "Northwind", "--as-of", WEEK_1, "--audience", audience)
    folder = team.root / "reports/battlecards/northwind"
    won, lost = ({"sums": {"": value}, "without_amount": 0} for value in (21_000, 38_000))
    tally = {"won": 1, "lost": 1, "won_value": won, "lost_value": lost}
    assert json.loads((folder / "report.json").read_text())["battlecard"]["deals"] == {
        **tally,
        "open": 0,
        "open_value": {"sums": {}, "without_amount": 0},
        "lost_by_reason": {"Annual contract": lost},
        "quarters": {"2026 Q1": tally},
        "undated": 0,
        "loss_reasons": [["Annual contract", 1]],
        "last_closed": "2026-03-03",
        "paths": ["notes/deals.csv"],
    }
    page = (folder / "brief.md").read_text()
    assert team.cli("render", str(folder)).exit_code == 0
    assert "Annual contract" in page and (folder / "brief.md").read_text() == page
    external = team.written("reports/external")
    assert "Annual contract" not in external and "Our deals" not in external and "our notes" not in external
