"""What an external report keeps when the team's own material has touched a story."""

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
