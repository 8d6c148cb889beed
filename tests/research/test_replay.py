"""Two invented weeks, answered as a strong model would answer them.

`replay.md` holds the second week's requests, so a change to a prompt, a tool or its result shows as a diff.
"""

import json
import os
from pathlib import Path

from tests.support.model import finish, tasks
from tests.support.tavily import result
from tests.support.team import WEEK_1, WEEK_2, article, of

SNAPSHOT = Path(__file__).with_name("replay.md")

TALKS = "Contoso is in talks to buy Tailspin, a maker of shop tills, two people said."
AGREED = "Contoso agreed to buy Tailspin for $200 million in cash, the companies said on Tuesday."
CLOSING = "Contoso expects the purchase of Tailspin to close in June."
LAUNCH = "Northwind today launched Breeze, a card reader for market stalls."
CANADA = "Northwind said that it will not sell Breeze in Canada this year."
PRICE = "Stall holders will pay Northwind $29 a month for Breeze, with no contract."
READINGS = {
    TALKS: ("Contoso is in talks to buy Tailspin", "acquisition", "rumoured", 2),
    AGREED: ("Contoso agreed to buy Tailspin for $200 million", "acquisition", "announced", 3),
    CLOSING: ("Contoso expects the purchase to close in June", "acquisition", "announced", 1),
    LAUNCH: ("Northwind launched Breeze, a card reader for market stalls", "product", "completed", 2),
}
ANSWERS = {
    ("Canada", CANADA): "Northwind will not sell Breeze in Canada this year",
    ("cost", PRICE): "Stall holders will pay Northwind $29 a month for Breeze",
}
SUMMARY = (
    "Northwind launched Breeze, a card reader for market stalls.",
    "Contoso agreed to buy Tailspin for $200 million in cash.",
    "Breeze undercuts our $39 reader, though not in Canada.",
)
SO_WHAT = "At $29 with no contract, Northwind undercuts our $39 with stalls such as Woodgrove Market."


def main_agent(call):
    if call.turn == 0:
        return tasks(call.unsent) or finish()
    if call.competitor == "Contoso" and "Reported in earlier briefs" in call.question:
        cited = [call.cite("$200 million"), call.cite("June")]
        return finish(stories=[{"findings": cited, "follows": call.cite("rumoured")}])
    if call.competitor == "Contoso":
        return finish()
    if call.turn == 1:
        return [("search_news", {"query": "Breeze price"})]
    return tasks([f"{path} What does Breeze cost?" for path in call.unsent]) or finish(
        stories=[{"findings": [call.cite("launched"), call.cite("$29")]}],
        answers=[{"question": 1, "findings": [call.cite("open question 1")]}],
        figures=["Revenue"],
    )


def analyst(call):
    keys = "quote", "headline", "type", "stage", "weight"
    questions = [line for line in call.question.splitlines() if line.startswith("Question ")]
    return {
        "findings": [
            dict(zip(keys, (quote, *reading), strict=True))
            for quote, reading in READINGS.items()
            if quote in call.question
        ],
        "answers": [
            {"question": number, "quote": quote, "statement": statement}
            for number, question in enumerate(questions, 1)
            for (topic, quote), statement in ANSWERS.items()
            if topic in question and quote in call.question
        ],
    }


def editor(call):
    if len(call.moves) == 1:
        return {"top": [1], "summary": [{"text": call.moves[1], "moves": [1]}]}
    launch, deal = call.move("Breeze"), call.move("Tailspin")
    return {
        "top": [launch, deal],
        "summary": [
            {"text": text, "moves": [move], "interpretation": text == SUMMARY[2]}
            for text, move in zip(SUMMARY, (launch, deal, launch), strict=True)
        ],
        "readings": [{"move": launch, "so_what": SO_WHAT, "action": "Call the stalls that renew next."}],
    }


def transcript(model):
    """Northwind's last request to the agent, which holds its earlier ones, one analyst's and the editor's."""
    calls = (
        [call for call in model.of("main") if call.competitor == "Northwind"][-1],
        next(call for call in model.of("analyst") if PRICE in call.question),
        *model.of("editor"),
    )
    parts = []
    for call in calls:
        lines = [f"tool: {json.dumps(tool['function'])}" for tool in call.body["tools"]]
        for message in call.body["messages"]:
            made = [used["function"] for used in message.get("tool_calls", [])]
            said = message["content"] or "\n".join(f"{used['name']} {used['arguments']}" for used in made)
            lines += ["", f"[{message['role']}]", said]
        parts.append("\n".join([f"## {call.role}", "", "```text", *lines, "```"]))
    return "\n\n".join(parts) + "\n"


def test_a_strong_models_two_weeks(team, model, web):
    team.watch("Northwind,1", "Contoso,1")
    team.set(
        company__name="Adatum",
        company__profile="We sell a card reader at $39 a month to stalls in Britain and Canada.",
        company__priorities=["card readers"],
    )
    team.write("notes/northwind.md", "Woodgrove Market is weighing Northwind.\n\n- Will it sell in Canada?\n")
    team.export()
    team.archive(
        article(TALKS, title="Contoso in talks to buy Tailspin"),
        article(AGREED, "2026-03-10", title="Contoso to buy Tailspin", text=f"{AGREED} {CLOSING}"),
        article(LAUNCH, "2026-03-11", text=f"{LAUNCH} {CANADA}"),
    )
    follow_up = result(**article(PRICE, "2026-03-12", title="Northwind prices Breeze for stall holders"))
    web.answer = lambda query: [follow_up] if "price" in query else []
    model.scripts |= {"main": main_agent, "analyst": analyst, "editor": editor}
    team.run(WEEK_1)
    model.calls.clear()
    report = team.run(WEEK_2)

    [launch], [deal] = of(report).events, of(report, "Contoso").events
    assert report.complete and not report.withheld
    assert (report.top, tuple(sentence.text for sentence in report.summary)) == (
        (launch.id, deal.id),
        SUMMARY,
    )
    assert [[fact.evidence.quote for fact in event.facts] for event in (launch, deal)] == [[PRICE], [CLOSING]]
    assert (deal.novelty, deal.previous.headline) == ("update", READINGS[TALKS][0])
    assert [passage.quote for passage in of(report).answers[0].passages] == [CANADA]
    assert [figure.period for figure in of(report).highlights] == ["2025 Q4"]
    brief = team.read(as_of=WEEK_2)
    assert all(
        text in brief for text in (*SUMMARY, SO_WHAT, ANSWERS["cost", PRICE], "Will it sell in Canada?")
    )
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(transcript(model), encoding="utf-8")
    assert transcript(model) == SNAPSHOT.read_text("utf-8")
