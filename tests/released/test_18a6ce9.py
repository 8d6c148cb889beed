"""What the release at commit 18a6ce9 stored opens, whole, in this one."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import rivalbrief
from rivalbrief.cli import main

BRIEFS = [
    "2026-03-09",
    "2026-03-16",
    "external/2026-03-16",
    "on-demand/haulwise/2026-03-16-question-2abbabcb",
]


@pytest.fixture
def workspace(tmp_path):
    """Without its feed, page and webhook, whose server is gone. The feed's history stays."""
    with tarfile.open(Path(__file__).with_name("workspace-18a6ce9.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    root = tmp_path / "workspace"
    for name, addresses in {
        "competitors.csv": ["http://127.0.0.1:18731/pricing", "http://127.0.0.1:18731/feed.xml"],
        "rivalbrief.toml": ['"json://127.0.0.1:18731/hook"'],
    }.items():
        text = (root / name).read_text("utf-8")
        for address in addresses:
            text = text.replace(address, "")
        (root / name).write_text(text, "utf-8")
    return root


def succeed(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def reported(folder):
    report = json.loads((folder / "report.json").read_text("utf-8"))
    return [event for competitor in report["competitors"] for event in competitor["events"]]


@pytest.mark.parametrize("templates", ["copied", "bundled"])
@pytest.mark.parametrize("brief", BRIEFS)
def test_old_reports_verify_and_render(workspace, brief, templates):
    if templates == "bundled":
        (workspace / "templates").rename(workspace / "unused")
    folder = workspace / "reports" / brief
    record = (folder / "report.json").read_bytes()
    succeed("verify", folder)
    (folder / "brief.html").unlink()
    succeed("render", folder, "-w", workspace)
    succeed("verify", folder)
    assert "Haulwise" in (folder / "brief.html").read_text("utf-8")
    assert (folder / "report.json").read_bytes() == record


def test_next_week_repeats_nothing_and_uses_the_copied_templates(workspace):
    earlier = [event for brief in BRIEFS[:2] for event in reported(workspace / "reports" / brief)]
    template = workspace / "templates" / "brief.md.j2"
    template.write_text("Our own heading\n" + template.read_text("utf-8"), "utf-8")
    first = earlier[0]["evidence"][0]
    reprint = {"url": "https://reprints.example/1", "title": first["title"], "text": first["quote"]}
    lead = "Haulwise has raised $70 million in a Series D round led by Harbor Capital."
    news = {"url": "https://news.example/1", "title": "Haulwise raises $70 million", "text": lead}
    lines = [json.dumps(article | {"published": "2026-03-18"}) for article in (reprint, news)]
    (workspace / "data/news/later.jsonl").write_text("\n".join(lines), "utf-8")

    report = rivalbrief.run(workspace, as_of="2026-03-23")

    cited = {evidence.url for event in report.events for evidence in event.evidence}
    assert news["url"] in cited
    assert not cited & {reprint["url"], *(item["url"] for event in earlier for item in event["evidence"])}
    assert (report.folder / "brief.md").read_text("utf-8").startswith("Our own heading")
    succeed("verify", report.folder)


def test_its_briefs_are_recorded_and_then_outlive_their_folders(workspace):
    folder = workspace / "reports" / BRIEFS[1]
    earlier = {event["id"]: event["headline"] for event in reported(folder)}
    succeed("edit", BRIEFS[1], "-w", workspace)
    shutil.rmtree(folder)
    succeed("send", "-w", workspace)
    assert {event["id"]: event["headline"] for event in reported(folder)} == earlier
    succeed("verify", folder)
