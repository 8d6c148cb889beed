"""What Slack, Teams and Discord are sent, through Apprise's real plugins."""

import json
from types import SimpleNamespace

import pytest

from rivalbrief.report.messages import ChatLine, Message
from rivalbrief.report.sending import Recipient, send
from rivalbrief.workspace.folder import Workspace

SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
DISCORD = f"discord://{'1' * 24}/{'t' * 64}"
TEAMS_PATH = "/powerautomate/automations/direct/workflows/abc123/triggers/manual/paths/invoke"
TEAMS = f"https://team.environment.api.powerplatform.com:443{TEAMS_PATH}?api-version=1&sig=signature"


@pytest.fixture
def post(tmp_path, monkeypatch):
    """Send lines to an address, and return the request. These plugins' hosts are fixed, so it is caught."""
    sent = []

    def catch(_session, method, url, data=None, **_):
        sent.append(SimpleNamespace(url=url, json=json.loads(data)))
        return SimpleNamespace(status_code=200, content=b"ok", text="ok", headers={})

    monkeypatch.setattr("requests.Session.request", catch)

    def posted(address, *lines):
        message = Message("Competitor brief, 2026-03-16", list(map(ChatLine, lines)), "info")
        send(Workspace.open(tmp_path), message, Recipient("Chat", address))
        (request,) = sent
        return request

    return posted


def test_slack_gets_no_backslashes_and_no_styles(post):
    request = post(SLACK, "- Northwind cuts ~10% of data_sync [beta], ~not~ *all*")
    assert request.json["attachments"][0]["text"] == (
        "- Northwind cuts ~10% of data_sync [beta], ~not\uff5e \uff0aall\uff0a"
    )


def test_teams_gets_its_pasted_path_and_lines_that_stay_apart(post):
    request = post(TEAMS, "One.", "Two.", "", "Top moves", "- First", "- Second", "3 more moves.")
    assert request.url.endswith(TEAMS_PATH)
    card = request.json["attachments"][0]["content"]
    assert card["body"][-1]["text"] == "One.\n\nTwo.\n\nTop moves\n- First\n- Second\n\n3 more moves."


def test_discords_limit_includes_the_title(post):
    assert 1_980 < len(post(DISCORD, *["- A move"] * 400).json["content"]) <= 2_000
