"""However busy the week, the brief is at most 2,000 words."""

import random
from datetime import date
from typing import get_args

import pytest

from rivalbrief.domain.figures import QueryResult
from rivalbrief.domain.news import Analysis, EventType, Fact, Stage, Withheld
from rivalbrief.domain.report import Sentence
from rivalbrief.report.kinds import weekly
from rivalbrief.report.output_folder import Links
from rivalbrief.report.plain import summary
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.templates import Templates
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import event, report, revenue, rival, visible


def busy_week(seed, *, rivals=300, longest=25, tiers=(1, 2, 3), failing=0.1):
    chance = random.Random(seed)

    def prose(most):
        return " ".join(
            "".join(chance.choices("abcdefgh", k=4)) for _ in range(chance.randint(most // 2 + 1, most))
        )

    def move(name, **fields):
        kinds = {"type": chance.choice(get_args(EventType)), "stage": chance.choice(get_args(Stage))}
        reading = Analysis(so_what=prose(longest), action=prose(longest))
        late, score = chance.random() < 0.3, chance.random()
        return event(
            name,
            prose(longest),
            quote=prose(2 * longest),
            analysis=reading,
            late=late,
            score=score,
            **kinds,
            **fields,
        )

    def competitor(name):
        old = [move(name, day=date(2026, 2, chance.randint(1, 28))) for _ in range(2)]
        events = [move(name, follows=chance.choice([None, None, *old])) for _ in range(chance.randint(0, 3))]
        gap = {"status": "partial", "problems": (prose(longest),)} if chance.random() < failing else {}
        result = QueryResult(sql=prose(longest), columns=("a", "b"), rows=((1, 2),) * 3)
        figures = revenue(3e6, 2e6, novelty="new", conflicts=("row 9",))
        return rival(
            name,
            *events,
            tier=chance.choice(tiers),
            history=tuple(old),
            figures=figures,
            queries=(result,),
            **gap,
        )

    return report(
        *(competitor(f"{prose(min(longest // 3, 12))} {number}") for number in range(rivals)),
        warnings=tuple(prose(longest) for _ in range(30)),
        withheld=tuple(Withheld(competitor="x", what="headline", reason=prose(longest)) for _ in range(30)),
        company=prose(longest),
        sources=tuple(prose(3) for _ in range(40)),
    )


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    return Templates(Workspace.open(tmp_path_factory.mktemp("workspace")))


@pytest.mark.parametrize("longest", [3, 12, 25, 150])
@pytest.mark.parametrize(
    "shape",
    [{}, {"tiers": (1,)}, {"tiers": (3,)}, {"failing": 1, "tiers": (1,)}, {"rivals": 35, "tiers": (1,)}],
    ids=["mixed", "all tier 1", "no tier 1", "all failing", "a long tier 1"],
)
def test_the_limit_holds(tmp_path, templates, shape, longest):
    brief = busy_week(longest, longest=longest, **{"rivals": 80} | shape)
    shown = weekly.context(Presenter(Links(brief, tmp_path, ())))
    (tmp_path / "brief.html").write_text(templates.render("brief.html", shown), "utf-8")
    assert 1000 < len(visible(tmp_path / "brief.html").split()) <= 2000
    assert len(templates.render("brief.md", shown).split()) <= 2000
    assert 3 <= len(shown["edition"].top) <= 5
    assert len(summary(brief).splitlines()) <= 30


@pytest.mark.parametrize("longest", [12, 25, 150])
def test_the_limit_holds_with_a_summary_and_further_facts(tmp_path, templates, longest):
    brief = busy_week(longest, longest=longest, rivals=40)
    top = brief.events[:5]
    facts = tuple(Fact(headline=move.headline, evidence=move.evidence[0]) for move in top)
    sentences = tuple(Sentence(text=move.evidence[0].quote, events=(move.id,)) for move in top[:3])
    brief = brief.with_events(lambda move: move.model_copy(update={"facts": facts}))
    brief = brief.model_copy(update={"top": tuple(move.id for move in top), "summary": sentences})
    shown = weekly.context(Presenter(Links(brief, tmp_path, ())))
    (tmp_path / "brief.html").write_text(templates.render("brief.html", shown), "utf-8")
    assert len(visible(tmp_path / "brief.html").split()) <= 2000
    assert len(shown["edition"].top) == 5


def test_every_move_is_printed_or_counted(tmp_path):
    brief = busy_week(1, tiers=(1, 2, 2, 3, 3, 3), rivals=60)
    edition = weekly.context(Presenter(Links(brief, tmp_path, ())))["edition"]
    printed = [*edition.top, *edition.updates.shown]
    printed += [row.move for row in edition.tier_one.shown if row.move and row.move not in printed]
    printed += [move for group in edition.others for move in group.moves.shown]
    counted = edition.updates.more + sum(group.moves.more for group in edition.others)
    assert len({move.id for move in printed}) == len(printed)
    assert len(printed) + counted == len(brief.events)
