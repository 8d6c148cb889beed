"""The editor's one call: the order, the summary and the so-whats."""

import pytest

from tests.support import model as scripted
from tests.support.model import finding
from tests.support.servers import Response
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, WEEK_2, article

BOTH = "Northwind has raised $50 million, and Contoso agreed to acquire Tailspin."
VIEW = "Both rivals will be better funded than we are."


@pytest.fixture(autouse=True)
def week(team, model):
    team.archive(article(FUNDING), article(DEAL), article(HIRE))
    team.set(
        research__order="fixed", company__name="Adatum", company__profile="We sell card readers to shops."
    )

    def analyst(call):
        [found] = scripted.analyst(call)["findings"]
        kind = {"type": "leadership"} if HIRE in call.question else {}
        return {"findings": [found | kind | {"weight": 3 if DEAL in call.question else 1}]}

    model.scripts["analyst"] = analyst


def top(report):
    events = {event.id: event for event in report.events}
    return [events[event_id].competitor for event_id in report.top]


def texts(report):
    return [sentence.text for sentence in report.summary]


def test_the_editor_orders_and_sums_up_in_one_call(team, model):
    def edit(call):
        deal, funding = call.move("Tailspin"), call.move("$50")
        summary = [
            {"text": BOTH, "moves": [funding, deal]},
            {"text": VIEW, "moves": [funding, deal], "interpretation": True},
        ]
        return {"top": [funding, deal], "summary": summary}

    model.scripts["editor"] = edit
    report = team.run()
    assert (top(report), texts(report)) == (["Northwind", "Contoso"], [BOTH, VIEW])
    assert [(sentence.events, sentence.interpretation) for sentence in report.summary] == [
        (report.top, False), (report.top, True),
    ]  # fmt: skip
    assert len(model.of("editor")) == 1 and len(report.events) == 3


def test_a_weighty_story_cannot_be_left_out(team, model):
    model.scripts["editor"] = lambda call: {
        "top": [call.move("Reyes")],
        "summary": [{"text": HIRE, "moves": [call.move("Reyes")]}],
    }
    report = team.run()
    assert (top(report), texts(report)) == (["Fabrikam", "Contoso"], [HIRE, DEAL])


@pytest.mark.parametrize(
    "false",
    [
        {"text": "Contoso agreed to acquire Tailspin for $900 million."},
        {"text": "Contoso agreed to acquire Woodgrove."},
        {"text": "Contoso will pay $900 million, which hurts us.", "interpretation": True},
        {"text": "Woodgrove is bankrupt.", "moves": []},
        {"text": "Woodgrove is bankrupt.", "moves": [99]},
    ],
)
def test_a_false_sentence_is_never_printed(team, model, false):
    model.scripts["editor"] = lambda call: {
        "top": [1],
        "summary": [
            {"text": FUNDING, "moves": [call.move("$50")]},
            {"moves": [call.move("Tailspin")]} | false,
        ],
    }
    report = team.run()
    assert (texts(report), [item.what for item in report.withheld]) == ([FUNDING, DEAL], ["analysis"])
    assert "$900" not in team.written() and "Woodgrove" not in team.written()


def test_a_summary_is_cut_to_120_words_and_keeps_the_weighty_story(team, model):
    long = " ".join([FUNDING] * 3)
    model.scripts["editor"] = lambda call: {
        "top": [1],
        "summary": [{"text": long, "moves": [call.move("$50")]}] * 5,
    }
    assert texts(team.run()) == [long, long, DEAL]


@pytest.mark.parametrize("reply", [Response("oops", 500), "A fine week.", {"top": [99], "summary": []}])
def test_without_a_valid_reply_codes_order_stands_and_the_brief_says_so(team, model, reply):
    model.scripts["editor"] = lambda call: reply
    report = team.run()
    assert top(report)[0] == "Contoso" and texts(report)[0] == DEAL
    assert any("code's" in warning for warning in report.warnings)


def test_a_so_what_may_draw_on_history_figures_and_notes_and_on_nothing_else(team, model):
    team.export()
    team.write("notes/northwind.md", "We lost Woodgrove to Northwind in February.")
    team.run()
    team.archive(article(LAUNCH, "2026-03-11"), name="later.jsonl")
    sound = (
        "With $50 million raised and revenue of $1,011,000, Northwind can take more accounts like Woodgrove."
    )
    for so_what, printed in ((sound, True), ("Northwind will cost us $3 million.", False)):
        team.set(company__name=f"Adatum {printed}")  # another request, so the cache does not answer it
        reading = {"move": 1, "so_what": so_what, "action": "Call key shops."}
        model.scripts["editor"] = lambda call, reading=reading: (
            scripted.editor(call) | {"readings": [reading]}
        )
        [event] = team.run(WEEK_2).events
        assert bool(event.analysis) == printed == (so_what in team.written())


def test_a_judge_that_fails_only_on_the_summary_is_named(team, model):
    model.scripts["editor"] = lambda call: {
        "top": [1],
        "summary": [{"text": VIEW, "moves": [1], "interpretation": True}],
    }
    model.scripts["judge"] = lambda call: Response("oops", 400)
    report = team.run()
    assert len(model.of("judge")) == 1 and VIEW not in texts(report)
    assert sum("could not check some statements" in warning for warning in report.warnings) == 1


def test_an_external_brief_has_a_summary_and_no_interpretation(team, model):
    view = {"text": VIEW, "moves": [1], "interpretation": True}
    model.scripts["editor"] = lambda call: {
        "top": [1],
        "summary": [{"text": DEAL, "moves": [call.move("Tailspin")]}, view],
        "readings": [{"move": 1, "so_what": VIEW, "action": ""}],
    }
    report = team.run(audience="external")
    assert texts(report) == [DEAL] and not any(event.analysis for event in report.events)


def test_a_teams_own_advisor_and_analyst_prompts_still_work(team, model):
    team.write("subagents/advisor.md", "---\nname: advisor\ndescription: ours\n---\nAddress the sales team.")
    team.write("subagents/chunk-analyst.md", "---\nname: chunk-analyst\ndescription: ours\n---\nList deals.")
    model.scripts["analyst"] = lambda call: {"findings": [finding(DEAL)] * (DEAL in call.question)}
    reading = {"move": 1, "so_what": "Contoso gains reach with Tailspin.", "action": "Brief sales."}
    model.scripts["editor"] = lambda call: scripted.editor(call) | {"readings": [reading]}
    assert team.run().events[0].analysis.action == "Brief sales."
    assert model.of("editor")[0].texts("system")[0].endswith("\nAddress the sales team.")
