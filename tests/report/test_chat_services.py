"""Slack, Teams, Discord and Microsoft 365, through Apprise's real plugins, against their documented rules."""

import smtplib
from urllib.parse import parse_qs, urlsplit

import pytest
from requests.adapters import HTTPAdapter

from rivalbrief.domain.errors import ServiceError
from rivalbrief.report.messages import ChatLine, Message
from rivalbrief.report.sending import recipients_at, send
from tests.support.news import workspace
from tests.support.servers import Response, Server

SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
DISCORD = f"discord://{'1' * 24}/{'t' * 64}"
TEAMS_HOST = "team.environment.api.powerplatform.com:443"
TEAMS_PATH = "/powerautomate/automations/direct/workflows/abc123/triggers/manual/paths/invoke"
TEAMS = f"https://{TEAMS_HOST}{TEAMS_PATH}?api-version=1&sig=signature"
O365 = "o365://briefs@us.example/12ab-34cd/ab-cd-ef-12/s3cr3t~x/ann@us.example"


def answer(request):
    """Answer as the service whose path this is, and refuse what it refuses."""
    path = urlsplit(request.path).path
    if path.startswith("/services/"):
        return Response("ok")
    if path.startswith("/api/webhooks/"):
        return Response(status=204 if len(request.json["content"]) <= 2_000 else 400)
    if path.endswith("/triggers/manual/paths/invoke") and path.startswith("/powerautomate/"):
        return Response(status=202 if "sig=signature" in request.path else 401)
    if path == "/12ab-34cd/oauth2/v2.0/token":
        is_known = parse_qs(request.body.decode())["client_secret"] == ["s3cr3t~x"]
        return Response({"access_token": "granted", "expires_in": 3599}, 200 if is_known else 401)
    if path == "/v1.0/users/briefs@us.example/sendMail":
        return Response(status=202 if request.headers["Authorization"] == "Bearer granted" else 401)
    return Response(status=404)


@pytest.fixture
def post(tmp_path, monkeypatch):
    """Send lines to an address, and return the last request. The plugins' fixed hosts lead to loopback."""
    transmit = HTTPAdapter.send

    def to_server(adapter, request, **options):
        request.url = server.url + request.path_url
        return transmit(adapter, request, **options | {"proxies": {}})

    def posted(address, *lines, html=""):
        message = Message("Competitor brief, 2026-03-16", list(map(ChatLine, lines)), "info", html=html)
        (recipient,) = recipients_at(address, "Chat")
        send(workspace(tmp_path), message, recipient)
        return server.requests[-1]

    monkeypatch.setattr(HTTPAdapter, "send", to_server)
    with Server(answer) as server:
        yield posted


def test_slack_gets_no_backslashes_and_no_styles(post):
    request = post(SLACK, "- Northwind cuts ~10% of data_sync [beta], ~not~ *all*")
    assert request.json["attachments"][0]["text"] == (
        "- Northwind cuts ~10% of data_sync [beta], ~not\uff5e \uff0aall\uff0a"
    )


@pytest.mark.parametrize("address", [TEAMS, TEAMS.replace("/direct/", "/direct/cu/12/")])
def test_teams_gets_its_pasted_path_and_lines_that_stay_apart(post, address):
    request = post(address, "One.", "Two.", "", "Top moves", "- First", "- Second", "3 more moves.")
    assert urlsplit(request.path).path == urlsplit(address).path
    card = request.json["attachments"][0]["content"]
    assert card["body"][-1]["text"] == "One.\n\nTwo.\n\nTop moves\n- First\n- Second\n\n3 more moves."


def test_a_retired_teams_address_fails_with_its_remedy(post):
    with pytest.raises(ServiceError, match=r"HTTP 404.*paste the webhook's whole"):
        post(f"workflows://{TEAMS_HOST}/abc123/signature", "One.")


@pytest.mark.parametrize("line", ["- A move", "- data_sync costs ~10% *less*", "No bullet"])
def test_discords_limit_includes_the_title(post, line):
    assert 1_950 < len(post(DISCORD, *[line] * 400).json["content"]) <= 2_000


def test_the_documented_microsoft_365_address_sends_mail(post):
    mail = post(O365, html="<p>Northwind cut its price.</p>").json["message"]
    assert mail["toRecipients"] == [{"emailAddress": {"address": "ann@us.example"}}]
    assert "Northwind cut its price." in mail["body"]["content"]


def test_microsofts_refusal_of_a_password_names_the_remedy(post, monkeypatch):
    def refuse(*_, **__):
        raise smtplib.SMTPAuthenticationError(
            535, b"5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled"
        )

    monkeypatch.setattr(smtplib.SMTP, "connect", refuse)
    with pytest.raises(ServiceError, match=r"535 5\.7\.139.*o365://"):
        post("mailto://briefs:password@127.0.0.1?from=briefs@us.example&to=ann@us.example", "One.")
