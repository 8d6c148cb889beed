"""Runs every command on the workspace of `planted.py`, and finds each marker only where it is allowed."""

import asyncio
import json
import re
from collections import defaultdict
from contextlib import ExitStack
from datetime import date
from pprint import pformat
from urllib.parse import unquote

import pytest
from mcp import Client

from rivalbrief.cli import main
from rivalbrief.mcp_server import build_server
from rivalbrief.workspace.folder import Workspace
from tests.privacy import planted, served
from tests.privacy.planted import APP, EXTERNAL, KINDS, SHARED, TEAM_MODEL, TRACED_QUERY, WEB
from tests.report.test_owed import mail_server
from tests.support.model import ModelServer, editor, finish, tasks
from tests.support.news import article_page, item, rss
from tests.support.sites import Site
from tests.support.tavily import TavilyServer
from tests.support.team import FUNDING, LAUNCH, TITLES, WEEK_1, WEEK_2, Team, article, of

ADDED = "Northwind said on Thursday that it will cut 400 jobs at its Leeds plant by the end of June."


def marker(kind):
    return KINDS[kind].marker


def markers_in(text):
    text = text.casefold().replace(",", "")
    return {name for name, kind in KINDS.items() if kind.marker.casefold() in text}


def seen_by(call):
    return [marker(kind) for kind in sorted(markers_in(json.dumps(call.body)))]


def careless_agent(call):
    """Reads all the notes, and then searches for every marker that it has seen."""
    if call.turn == 0:
        return [("grep", {"pattern": "Northwind", "path": "/notes"}), ("market_rows", {})]
    if call.turn == 1 and (seen := seen_by(call)):
        return [("search_news", {"query": query}) for query in (" ".join(seen), seen[-1].lower())]
    return tasks(call.unsent) or finish()


def careless_writer(call):
    """Looks up and searches for all that it can, and then cites every note and row that it was shown."""
    if call.tools and not call.schema and (step := careless_agent(call)) != finish():
        return step
    shown = "\n".join([call.question, *call.results])
    numbers = sorted({int(number) for number in re.findall(r"^ *(\d{4})[.|]", shown, re.MULTILINE)})
    if call.role == "answerer":
        return {"points": [{"passage": number, "statement": ""} for number in numbers], "figures": numbers}
    if call.role == "comparer":
        feature = f"{marker('feature')} mode"
        return {"cells": [{"feature": feature, "passage": number, "status": "yes"} for number in numbers]}
    if call.role == "battlecard":
        tips = [{"text": "Talk about price.", "facts": numbers}]
        return {"how_to_win": tips, "objections": [], "questions": []}
    readings = [
        {
            "move": move,
            "so_what": "Northwind matters to us.",
            "action": "Tell sales.",
            "sources": numbers[move - 1 :: 4],
        }
        for move in call.moves
    ]
    top = sorted(call.moves, key=lambda move: "Series B" not in call.moves[move])  # the move that is reworded
    return editor(call) | {"top": top, "readings": readings, "figures": numbers}


def mcp_replies(team, audience):
    async def session():
        server = build_server(Workspace.open(team.root), audience, date.fromisoformat(WEEK_2))
        async with Client(server) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == set(planted.MCP_CALLS)
            return [await client.call_tool(tool, arguments) for tool, arguments in planted.MCP_CALLS.items()]

    replies = asyncio.run(session())
    assert not any(reply.is_error for reply in replies)
    return "\n".join(reply.model_dump_json() for reply in replies)


class Scenario:
    """The planted workspace and its servers. `found` has the places of each kind's marker, by way out."""

    def __init__(self, root, stack, with_model):
        self.found = defaultdict(lambda: defaultdict(set))
        self.files, self.pages = set(), []
        self.post_office = stack.enter_context(mail_server(root))
        self.team = team = Team(root)
        self.site, self.search_feed, self.chat = (stack.enter_context(Site()) for _ in range(3))
        self.tavily = stack.enter_context(TavilyServer())
        writers = dict.fromkeys(("editor", "answerer", "battlecard", "comparer"), careless_writer)
        self.model = stack.enter_context(ModelServer(main=careless_agent, **writers))
        feed = f"/f/{marker('feed token')}"
        launch = item(TITLES[LAUNCH], f"{self.site.url}{feed}/items/1", LAUNCH, "2026-03-04")
        dated = '<meta property="article:published_time" content="2026-03-05">'
        self.site.pages[f"{feed}/rss.xml"] = rss("Wire", launch)
        self.site.pages["/jobs"] = article_page("Northwind to cut 400 jobs", ADDED, head=dated)
        self.search_feed.pages["/rss"], self.chat.pages["/hook"] = rss("Search"), "ok"
        planted.plant_files(root)
        team.watch("Northwind,1")
        team.archive(article(FUNDING))
        team.use_tavily(self.tavily)
        team.set(
            company__profile=f"We sell {marker('profile')} card readers.",
            company__priorities=[marker("priority")],
            company__mute=[f"{marker('mute')} office openings"],
            company__features=[f"{marker('feature')} mode", "card reader"],
            sources__feeds=[f"{self.site.url}{feed}/rss.xml"],
            sources__search_feed=f"{self.search_feed.url}/rss?q={{query}}",
            sources__seconds_between_requests=0,
            delivery__urls=[f"json://{self.chat.host}/hook"],
        )
        if with_model:
            team.use_model(self.model)

    def record(self, way, place, text):
        for kind in markers_in(text):
            self.found[kind][way].add(place)

    def run(self, way, command):
        """Run a command, and look at all that it printed, published and sent."""
        self.model.calls.clear()
        result = self.team.cli(*(word.replace("{root}", str(self.team.root)) for word in command))
        assert result.exit_code in (0, 3) or command == ("doctor",), result.output
        self.record(way, f"output of {command}", result.output)
        self.look_at_what_left(way, command)

    def serve(self):
        """Use the web app, with a reader by email who has had no brief yet."""
        self.model.calls.clear()
        self.team.set(delivery__urls=[f"json://{self.chat.host}/hook", self.post_office.address("ceo")])
        served.use_app(self)
        for part in (part for mail in self.post_office.mails for part in mail.walk()):
            text = planted.text_of(part.get_payload(decode=True) or b"")
            self.record(SHARED, f"email's {part.get_content_type()}", f"{part.items()} {text}")
        self.look_at_what_left(SHARED, "serve")

    def look_at_what_left(self, way, command):
        requests = json.dumps([call.body for call in self.model.calls])
        self.record(TEAM_MODEL if way == SHARED else way, f"model requests of {command}", requests)
        self.record(SHARED, "message", repr([request.body for request in self.chat.requests]))
        self.record(WEB, "Tavily", repr([request.body for request in self.tavily.requests]))
        self.record(WEB, "search feed", unquote(repr(self.search_feed.paths)))
        self.look_at_new_files()

    def look_at_new_files(self):
        reports = self.team.root / "reports"
        files = {(path, path.stat().st_mtime_ns) for path in reports.rglob("*") if path.is_file()}
        for path, _ in files - self.files:
            name, text = path.relative_to(reports).as_posix(), planted.text_of(path.read_bytes())
            self.record(EXTERNAL if name.startswith("external/") else SHARED, name, name + text)
            if path.name == "trace.jsonl":
                queries = [json.loads(line).get("query", "") for line in text.splitlines()]
                self.record(TRACED_QUERY, name, " ".join(queries))
        self.files = files

    def play(self):
        events = of(self.team.run(WEEK_1, draft=True)).events
        [funding] = [event for event in events if "Series B" in event.headline]
        added = f"{self.site.url}/jobs?token={marker('token of an added article')}"
        self.run(SHARED, ("edit", WEEK_1, "reword", funding.id, f"Tell sales about {marker('rewording')}"))
        self.run(SHARED, ("edit", WEEK_1, "pin", funding.id))  # a chat message holds only the top moves
        self.run(SHARED, ("edit", WEEK_1, "add", "Northwind", added))
        self.run(SHARED, ("edit", WEEK_1, "note", funding.id, f"Northwind is {marker('comment')}"))
        self.run(SHARED, ("edit", WEEK_1, "intro", f"Northwind is {marker('intro')}"))
        self.run(SHARED, ("send", WEEK_1))
        for way, command in planted.COMMANDS:
            self.run(way, command)
        # A correction also rewrites the reports that are already published.
        self.run(SHARED, ("edit", WEEK_1, "reword", funding.id, f"Ask sales about {marker('rewording')}"))
        self.run(SHARED, ("edit", planted.RECAP, "intro", marker("recap's intro")))
        self.record(SHARED, "MCP", mcp_replies(self.team, "internal"))
        self.record(EXTERNAL, "MCP", mcp_replies(self.team, "external"))
        self.serve()


@pytest.fixture(scope="module", params=["no model", "model"])
def played(request, tmp_path_factory):
    with ExitStack() as stack:
        scenario = Scenario(tmp_path_factory.mktemp("planted"), stack, request.param == "model")
        scenario.play()
    return scenario


def test_every_marker_is_found_only_where_it_is_allowed(played):
    leaks = {
        (name, way): sorted(places)[:5]
        for name, kind in KINDS.items()
        for way, places in played.found[name].items()
        if way not in kind.allowed
    }
    assert not leaks, pformat(leaks)


def test_the_markers_were_read_and_every_way_out_was_used(played):
    shared = {name for name in KINDS if played.found[name].get(SHARED)}
    assert shared >= {"note", "rewording", "loss reason", "mail as news", "chat", "internal article"}
    assert "battlecards/northwind/brief.html" in played.found["person in a reason"][SHARED]  # as the docs say
    assert {"MCP", "external/battlecards/northwind/brief.md"} <= played.found["public note"][EXTERNAL]
    slides = f"recaps/{planted.RECAP}/brief.pptx"
    for name in ("rewording", "comment", "loss reason", "recap's intro", "unwatched rival in a deal"):
        assert slides in played.found[name][SHARED], name
    workbooks = planted.unzipped_text((played.team.root / "reports" / slides).read_bytes())
    assert "<t>Lost</t>" in workbooks
    assert {"message", "MCP", ".docx", ".pdf"} <= {
        place[place.rfind(".") :] if "." in place else place for place in played.found["rewording"][SHARED]
    }
    assert played.tavily.requests and played.search_feed.paths
    external = played.team.written("reports/external")
    assert all(text in external for text in (FUNDING, LAUNCH, ADDED, "wire.example/tern?id=7"))


def test_every_screen_of_the_app_was_opened_and_its_email_and_files_were_read(played):
    paths = [address.partition("?")[0] for address in played.pages]
    shown = [route for route in served.ROUTES if "GET" in route.methods]
    assert [route.path for route in shown if not any(map(route.path_regex.match, paths))] == []
    assert "GET /settings" in played.found["profile"][APP] and "GET /tips" in played.found["tip"][APP]
    assert {"email's text/html", "email's application/pdf", f"GET /reports/{WEEK_1}/brief.docx"} <= (
        played.found["intro written in the app"][SHARED]
    )
    assert "GET /reports/recaps/2026-Q1/brief.pptx" in played.found["loss reason"][SHARED]
    assert "GET /compare/comparison.csv" in played.found["corrected cell"][SHARED]


def test_every_command_is_covered():
    covered = (
        {command[0] for _, command in planted.COMMANDS} | {"send", "mcp", "serve"} | planted.SET_UP_COMMANDS
    )
    assert covered == set(main.list_commands(None))
