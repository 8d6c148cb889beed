"""Runs the examples of docs/agent.md."""

import json
import re
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest

from rivalbrief.domain.errors import InputError
from tests.support.sites import Site
from tests.support.team import DEAL, FUNDING, article, of

PAGE = (Path(__file__).parents[2] / "docs/agent.md").read_text("utf-8")
SOURCE, TOOL, TRACING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
RECENT = article(FUNDING, str(date.today() - timedelta(2)))


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Installs a module as the page says to."""

    def install(code):
        folder = tmp_path_factory.mktemp("packages")
        (info := folder / "wire-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: wire\nVersion: 1\n")
        group, entry = re.search(r'entry-points\."(.*)"\]\n(.*)', PAGE).groups()
        (info / "entry_points.txt").write_text(f"[{group}]\n{entry}".replace('"', ""))
        (folder / "wire_source.py").write_text(code)
        monkeypatch.syspath_prepend(folder)

    yield install
    sys.modules.pop("wire_source", None)


@pytest.fixture
def example(team, model, monkeypatch, tmp_path_factory):
    """Runs code beside a workspace called my-workspace."""
    team.watch("Northwind,1")
    team.archive(RECENT)
    monkeypatch.chdir(tmp_path_factory.mktemp("home"))
    Path("my-workspace").symlink_to(team.root)
    names = {}
    return lambda code: exec(code, names) or names


def test_the_source_is_searched_probed_and_a_gap_when_it_fails(team, install):
    install(SOURCE)
    with Site({"/northwind": [RECENT], "/contoso": [], "/fabrikam": "Oops"}) as wire:
        team.set(sources__plugins__wire__url=wire.url, sources__seconds_between_requests=0)
        report = team.run(None)
        wire.pages["/fabrikam"] = []
        checks = {check["name"]: check for check in json.loads(team.cli("doctor", "--json").stdout)["checks"]}
    assert [event.evidence[0].quote for event in report.events] == [FUNDING]
    assert of(report, "Contoso").status == "quiet"
    assert re.search("wire.*not JSON", of(report, "Fabrikam").problems[0])
    assert checks["wire"]["stage"] == "read back"


@pytest.mark.parametrize(
    ("code", "cause"), [("import not_there", "not_there"), ("def open_wire(_): return 1", "no subclass")]
)
def test_a_source_that_cannot_be_opened_stops_no_other(team, install, code, cause):
    install(code)
    team.archive(article(DEAL))
    contoso = of(team.run(), "Contoso")
    assert contoso.events and contoso.status == "partial" and cause in contoso.problems[0]


def test_options_for_a_source_that_is_not_installed_are_refused(team):
    team.set(sources__plugins__wire__url="https://wire.example")
    with pytest.raises(InputError, match=r"sources\.plugins\.wire"):
        team.run()


def test_the_tool_is_called(example, model):
    usual = model.scripts["main"]

    def ask_first(call):
        answered = "Lost 3 deals to Northwind in Q1." in json.dumps(call.body)
        return usual(call) if answered else [("lost_deals", {"quarter": "Q1"})]

    model.scripts["main"] = ask_first
    assert FUNDING in str(example(TOOL)["report"])
    assert any("Lost 3 deals to Northwind in Q1." in json.dumps(call.body) for call in model.calls)


def test_the_handler_sees_the_calls(example):
    assert example(TRACING)["usage"].usage_metadata
