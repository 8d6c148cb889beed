"""The Settings screen changes the team's files, and shows no secret."""

from rivalbrief.report.sending import recipients
from rivalbrief.workspace.folder import Workspace
from tests.support.webapp import signed_in_client

MAIL = "mailtos://mail.example?user=bot&pass=hush%23hush&from=bot@waypost.example&to=ann@waypost.example"
ACCOUNT = {
    "sender": "ann@waypost.example",
    "server": "mail.example",
    "port": "465",
    "password": "hush&hush #1",
}


def mailboxes(team, setting="urls"):
    return [recipient.mailbox for recipient in recipients(Workspace.open(team.root), setting)]


def test_only_what_was_changed_is_saved(client, team):
    path = team.write("rivalbrief.toml", '[company]\nname = "Waypost"  # as on the logo\n')
    form = {"name": "Old", "shown-name": "Old", "profile": "Maps.", "priorities": "pricing\r\n\r\nEV, vans"}
    client.post("/settings/company", data=form)
    client.post("/settings/weekly", data={"hold": "on", "search": "on"})
    settings = Workspace.open(team.root).settings
    assert 'name = "Waypost"  # as on the logo\n' in path.read_text()
    assert (settings.company.profile, settings.company.priorities) == ("Maps.", ("pricing", "EV, vans"))
    assert settings.delivery.hold and "gdelt" in settings.sources.search_feed


def test_readers_and_reviewers_come_and_go(client, team):
    path = team.write(
        ".env", f"# mail\nexport RIVALBRIEF_DELIVERY_URLS='{MAIL} json://chat.example/hushed'\nA=1\n"
    )
    client.post("/settings/readers/add", data={"mailbox": "lee@waypost.example"})
    client.post("/settings/reviewers/add", data={"mailbox": "dana@waypost.example"})
    page = client.post("/settings/readers/remove", data={"mailbox": "ann@waypost.example"}).text
    assert mailboxes(team) == ["lee@waypost.example", ""]
    assert mailboxes(team, "alert_urls") == ["dana@waypost.example"]
    assert "lee@waypost.example" in page and "hush" not in page and "chat.example" not in page
    assert path.read_text().startswith("# mail\nexport RIVAL") and "\nA=1\n" in path.read_text()
    assert path.read_text().count("hush%23hush") == 2

    client.post("/settings/reviewers/remove", data={"mailbox": "dana@waypost.example"})
    assert not Workspace.open(team.root).settings.delivery.alert_urls
    assert "only one" in client.post("/settings/readers/remove", data={"mailbox": "lee@waypost.example"}).text
    assert client.post("/settings/readers/add", data={"mailbox": "a@b.example&smtp=x"}).status_code == 400
    assert mailboxes(team) == ["lee@waypost.example", ""]


def test_a_mail_account_is_kept_privately(client, team):
    assert "hush" not in client.post("/settings/mail", data=ACCOUNT | {"port": "x"}).text
    assert "hush" not in client.post("/settings/mail", data=ACCOUNT).text
    assert mailboxes(team) == ["ann@waypost.example"]
    assert (team.root / ".env").stat().st_mode & 0o777 == 0o600


def test_a_hosted_app_takes_no_mail_server(serve, team):
    team.set(web__hosts=["briefs.example"])
    with signed_in_client(serve(team.root)) as client:
        assert client.post("/settings/mail", data=ACCOUNT).status_code == 400
    assert mailboxes(team) == []
