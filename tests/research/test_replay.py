"""One exchange on the sample, answered as a strong model would answer it.

`replay.md` holds every request in full, so a change to a prompt, a tool or a tool's result shows as a diff.
"""

import json
import os
import shutil
from pathlib import Path

from rivalbrief.workspace.bundled import bundled
from tests.support.model import ModelServer, tasks
from tests.support.team import WEEK_1, WEEK_2, Team

SNAPSHOT = Path(__file__).with_name("replay.md")
OWN_WORDS = (
    "Haulwise has cut the price of its Pro plan from $27 to $19 per vehicle per month and dropped the annual "
    "contract for fleets of up to 250 vehicles."
)
REWRITE = (
    "Haulwise lowered the monthly price of its Pro plan to $19 a vehicle from $27 on Tuesday, undercutting "
    "most rivals by about a third."
)
HEADLINES = {
    OWN_WORDS: "Haulwise cuts Pro plan from $27 to $19 and drops annual contract",
    REWRITE: "Haulwise lowers Pro plan to $19 a vehicle from $27",
}
SO_WHAT = "At $19 with no annual contract, Haulwise undercuts our $29 in fleets of up to 250 vehicles."
ACTION = "Give sales a comparison of set-up and support before the next renewals."


def main_agent(call):
    turns = [
        [*tasks(call.unsent), ("grep", {"pattern": "Haulwise", "path": "/notes"})],
        [("search_news", {"query": "free hardware switching offer"}), ("market_rows", {"metric": "revenue"})],
        "done",
    ]
    return turns[call.turn]


def analyst(call):
    found = [(quote, headline) for quote, headline in HEADLINES.items() if quote in call.question]
    return {
        "findings": [
            {"quote": quote, "headline": headline, "type": "pricing", "stage": "completed"}
            for quote, headline in found
        ]
    }


def advisor(call):
    return {"readings": [{"move": 1, "so_what": SO_WHAT, "action": ACTION}]}


def transcript(model):
    """The agent's last request, which holds its earlier ones, and every other request."""
    calls = [model.of("main")[-1], *(call for call in model.calls if call.role != "main")]
    parts = []
    for call in sorted(calls, key=lambda call: (list(model.scripts).index(call.role), call.question)):
        lines = [f"tool: {json.dumps(tool['function'])}" for tool in call.body["tools"]]
        for message in call.body["messages"]:
            made = [each["function"] for each in message.get("tool_calls", [])]
            said = message["content"] or "\n".join(f"{each['name']} {each['arguments']}" for each in made)
            lines += ["", f"[{message['role']}]", said]
        parts.append("\n".join([f"## {call.role}", "", "```text", *lines, "```"]))
    return "\n\n".join(parts) + "\n"


def test_a_strong_models_week(tmp_path):
    team = Team(tmp_path)
    shutil.copytree(bundled("data/sample"), tmp_path, dirs_exist_ok=True)
    rows = (tmp_path / "competitors.csv").read_text("utf-8").splitlines()
    team.write("competitors.csv", "\n".join(row for row in rows if row.startswith(("name,", "Haulwise,"))))
    team.run(WEEK_1)
    with ModelServer(main=main_agent, analyst=analyst, advisor=advisor) as model:
        team.use_model(model)
        report = team.run(WEEK_2)

    [event] = report.events
    assert report.complete and not report.withheld
    assert (event.headline, event.analysis.so_what) == (HEADLINES[OWN_WORDS], SO_WHAT)
    assert [each.quote for each in event.evidence] == [OWN_WORDS, REWRITE]
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(transcript(model), encoding="utf-8")
    assert transcript(model) == SNAPSHOT.read_text("utf-8")
