"""What the release at commit c74ee10 stored opens, whole, in this one."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import rivalbrief
from rivalbrief.domain.scope import digest
from rivalbrief.workspace.folder import Workspace
from tests.released.test_18a6ce9 import reported, succeed
from tests.support.servers import Response, Server
from tests.support.team import of

REPORTS = [
    "2026-03-09",
    "2026-03-16",
    "external/2026-03-16",
    "on-demand/haulwise/2026-03-16",
    "recaps/2026-03-02_2026-03-15",
    "battlecards/haulwise",
]
STORED_HOST = "127.0.0.1:18731"
DROPPED, REWORDED, PINNED = "e4066d78e60d7136", "5e576e0c15afc0f2", "baa3e623c119cb03"
OUR_HEADLINE = "Haulwise undercuts us by a third"
OUR_SECTION = "Every move, our way"
PRICING = """<html><body><h1>Pricing</h1>
<div><h2>Starter</h2><p>$9 / month</p><p>For small teams that are getting started with tracking.</p></div>
<div><h2>Pro</h2><p>${pro} / month</p><p>For growing fleets that need dispatch, alerts and reports.</p></div>
</body></html>"""
FEED = '<?xml version="1.0"?><rss version="2.0"><channel><title>Pellwick Systems</title></channel></rss>'


class Sites(Server):
    """The workspace's pricing page, job board, feed and webhook, as they stood on 15 March."""

    def __init__(self):
        super().__init__(self._respond)
        self.pro_price, self.open_roles = 20, 15

    @property
    def messages(self):
        return [request.json for request in self.requests if request.path == "/hook"]

    def _respond(self, request):
        jobs = [
            {
                "id": number,
                "title": f"Account Executive {number}",
                "location": {"name": "Chicago" if number < 3 else "Berlin"},
                "absolute_url": f"https://jobs.example/{number}",
            }
            for number in range(self.open_roles)
        ]
        return {
            "/pricing": Response(PRICING.format(pro=self.pro_price), headers={"Content-Type": "text/html"}),
            "/board": Response({"jobs": jobs}),
            "/feed.xml": Response(FEED),
            "/hook": Response(),
        }.get(request.path, Response(status=404))


@pytest.fixture
def sites():
    with Sites() as server:
        yield server


@pytest.fixture
def workspace(tmp_path, sites):
    """The stored workspace, with its addresses moved to the port of this test's server.

    Snapshots and deliveries are stored under digests of their addresses, so those move too. If this release
    computed the digests differently, the stored ones would not be found and the tests would fail.
    """
    with tarfile.open(Path(__file__).with_name("workspace-c74ee10.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    root, host = tmp_path / "workspace", sites.url.removeprefix("http://")
    address_key = Workspace.open(root).address_key
    for folder, page in (
        (".rivalbrief/pages", "pricing"),
        (".rivalbrief/jobs", "board"),
        ("data/news/feeds", "feed.xml"),
    ):
        old, new = address_key(f"http://{STORED_HOST}/{page}"), address_key(f"http://{host}/{page}")
        [stored] = (root / folder).glob(f"*-{old}.json*")
        replace_in(stored, STORED_HOST, host)
        stored.rename(stored.with_name(stored.name.replace(old, new)))
    for name in ("deliveries.json", "sent-news.json"):
        old, new = digest(f"json://{STORED_HOST}/hook"), digest(f"json://{host}/hook")
        replace_in(root / ".rivalbrief" / name, old, new)
    for name in ("competitors.csv", "rivalbrief.toml"):
        replace_in(root / name, STORED_HOST, host)
    return root


def replace_in(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize("name", REPORTS)
def test_old_reports_verify_and_render(workspace, name):
    folder = workspace / "reports" / name
    record = (folder / "report.json").read_bytes()
    succeed("verify", folder)
    (folder / "brief.html").unlink()
    succeed("render", folder, "-w", workspace)
    succeed("verify", folder)
    page = (folder / "brief.html").read_text("utf-8")
    assert "Haulwise" in page
    if name == "2026-03-16":
        assert OUR_SECTION in page and f"<p>Haulwise: {OUR_HEADLINE} (" in page
    assert (folder / "report.json").read_bytes() == record


def test_a_rerun_keeps_the_corrections_and_sends_nothing_again(workspace, sites):
    earlier = {event["id"] for event in reported(workspace / "reports/2026-03-16")}

    report = rivalbrief.run(workspace, as_of="2026-03-16")
    succeed("send", "2026-03-16", "-w", workspace)

    headlines = {event.id: event.headline for event in report.events}
    assert report.complete and headlines.keys() == earlier and DROPPED not in headlines
    assert (headlines[REWORDED], report.top[0]) == (OUR_HEADLINE, PINNED)
    assert not sites.messages
    succeed("verify", report.folder)


def test_a_stored_drop_can_be_undone(workspace):
    succeed("edit", "2026-03-16", "restore", DROPPED, "-w", workspace)
    assert DROPPED in {event["id"] for event in reported(workspace / "reports/2026-03-16")}


def test_next_week_builds_on_the_corrections_and_the_snapshots(workspace, sites):
    uncorrected = json.loads((workspace / ".rivalbrief/unedited/2026-03-16.json").read_text("utf-8"))
    reprints = [
        {
            "url": f"https://reprints.example/{event['id']}",
            "title": event["evidence"][0]["title"],
            "text": event["evidence"][0]["quote"],
            "published": "2026-03-18",
        }
        for rival in uncorrected["report"]["competitors"]
        for event in rival["events"]
        if event["id"] in (DROPPED, REWORDED, PINNED)
    ]
    assert len(reprints) == 3
    (workspace / "data/news/later.jsonl").write_text("\n".join(map(json.dumps, reprints)), "utf-8")
    sites.pro_price, sites.open_roles = 24, 30

    report = rivalbrief.run(workspace, as_of="2026-03-23")

    history = {event.id: event for rival in report.competitors for event in rival.history}
    assert DROPPED not in history
    assert history[REWORDED].headline == OUR_HEADLINE and "pinned" in history[PINNED].edits
    assert {event.competitor for event in report.events} == {"Lanternway"}
    headlines = " ".join(event.headline for event in report.events)
    assert "raised Pro 20%, to $24" in headlines
    assert "from 15 to 30" in headlines and "Germany" not in headlines
    assert [roles.count for roles in of(report, "Lanternway").open_roles] == [3, 15, 30]
    assert OUR_SECTION in (report.folder / "brief.html").read_text("utf-8")
    assert len(sites.messages) == 1
    succeed("verify", report.folder)


def test_its_briefs_are_recorded_and_then_outlive_their_folders(workspace, sites):
    earlier = {day: reported(workspace / "reports" / day) for day in REPORTS[:2]}
    note = workspace / "notes/haulwise/2026-03-16.md"
    note.write_text(note.read_text("utf-8") + "Ask Dana about this.\n", "utf-8")
    succeed("edit", "2026-03-16", "drop", REWORDED, "-w", workspace)
    assert OUR_HEADLINE not in note.read_text("utf-8") and "Ask Dana" in note.read_text("utf-8")
    assert not list(workspace.rglob("*reader's copy*"))

    shutil.rmtree(workspace / "reports")
    succeed("render", "reports/2026-03-09", "-w", workspace)
    succeed("edit", "2026-03-16", "restore", REWORDED, "-w", workspace)
    for day, events in earlier.items():
        assert {event["id"] for event in reported(workspace / "reports" / day)} == {e["id"] for e in events}
        succeed("verify", workspace / "reports" / day)
    assert not sites.messages
