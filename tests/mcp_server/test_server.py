import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.support.quillon import AS_OF, BOUGHT, SECRET, state_of, stock
from tests.support.team import Team, article

TOOLS = {"competitors", "events", "dossier", "prices", "figures", "ask"}


@pytest.fixture(scope="module")
def quillon(tmp_path_factory):
    team = stock(Team(tmp_path_factory.mktemp("served")))
    leak = "Quillon has raised $90 million from Zanzibar Capital."
    team.archive(article(leak, "2026-08-13", title="Quillon raises $90 million"), name="internal/a.jsonl")
    team.run(AS_OF, since="2026-05-01")
    return team


def served(team, session, *options):
    """What a session with the real command, over stdio, returns."""
    arguments = ["-m", "rivalbrief", "mcp", "-w", str(team.root), "--as-of", AS_OF, *options]

    async def connected():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            return await session(client, call)

    return asyncio.run(connected())


def test_a_client_reads_everything_in_pages_and_changes_nothing(quillon):
    async def session(client, call):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == TOOLS and all(
            tool.annotations.read_only_hint for tool in tools
        )
        assert [rival["name"] for rival in (await call("competitors", tier=1))["items"]] == ["Quillon"]

        events, offset = [], 0
        while offset is not None:
            page = await call("events", limit=2, offset=offset)
            events, offset = events + page["items"], page["next_offset"]
        assert len({event["id"] for event in events}) == page["total"] > 2
        assert [event["date"] for event in events] == sorted(
            (event["date"] for event in events), reverse=True
        )
        bought = await call("events", competitor="quillon", type="acquisition", until="2026-06-01")
        assert [event["date"] for event in bought["items"]] == ["2026-05-18"]

        assert [price["amount"] for price in (await call("prices"))["items"]] == [10, 40]
        figures = await call("figures", competitor="Quillon", metric="revenue", period="2026 Q2")
        assert [figure["value"] for figure in figures["items"]] == [10_000_000]
        dossier = json.dumps(await call("dossier", competitor="Quillon"))
        assert SECRET in dossier and "won 1, lost 2" in dossier and "salary" not in dossier
        answer = await call("ask", question="Which companies has Quillon acquired?")
        assert [passage["quote"] for passage in answer["passages"]] == [BOUGHT]

        assert "Did you mean Quillon?" in await call("dossier", competitor="Quilon")
        assert "limit" in await call("events", limit=0)

    before = state_of(quillon), sorted((quillon.root / "reports").rglob("*"))
    served(quillon, session)
    assert (state_of(quillon), sorted((quillon.root / "reports").rglob("*"))) == before


def test_an_external_client_sees_nothing_internal(quillon):
    async def session(client, call):
        return [
            await call("events"),
            await call("dossier", competitor="Quillon"),
            await call("ask", question="Has Quillon raised money?"),
        ]

    seen = json.dumps(served(quillon, session, "--audience", "external"))
    assert "Stenwick" in seen and not any(
        secret in seen for secret in ("Zanzibar", "$90", "lost 2", "internal/")
    )


def test_a_folder_with_no_watchlist_is_refused_at_once(team):
    (team.root / "competitors.csv").unlink()
    assert team.cli("mcp").exit_code == 2
