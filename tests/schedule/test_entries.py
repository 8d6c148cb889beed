import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.domain.errors import InputError
from rivalbrief.schedule import next_fire
from rivalbrief.schedule.entries import cron_entry, github_entry, needed_variables, systemd_entry
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import ScheduleSettings
from tests.schedule.examples import FOLDER, examples

ODD_NAME = 'Zoë\'s "rivals" 100% $HOME `id`; a\\\\b\\%'
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


def make_workspace(root):
    (root / "data/news").mkdir(parents=True)
    (root / "competitors.csv").write_text("name\nNorthwind\n")
    (root / "rivalbrief.toml").write_text(
        '[embeddings]\nmodel = "none"\n[schedule]\ntimezone = "Asia/Tokyo"\n'
    )
    article = {
        "url": "https://news.example/series-b",
        "title": "Northwind raises $50 million",
        "published": str(date.today() - timedelta(days=3)),
        "text": "Northwind has raised $50 million in a Series B round led by Harrowgate Capital.",
    }
    (root / "data/news/wire.jsonl").write_text(json.dumps(article))
    return root


def printed(root, system, **environment):
    result = CliRunner().invoke(main, ["schedule", "-w", str(root), "--print", system], env=environment)
    assert result.exit_code == 0, result.output
    return result


def as_cron_reads(crontab):
    """The command of the last line: it ends at a bare %, and a backslash before % or itself is dropped."""
    command = crontab.splitlines()[-1].split(maxsplit=5)[5]
    return re.sub(r"\\([%\\])|%.*", lambda found: found[1] or "", command)


def test_the_cron_command_writes_a_brief_with_an_empty_environment(tmp_path):
    root = make_workspace(tmp_path / ODD_NAME)
    command = as_cron_reads(printed(root, "cron").stdout)
    done = subprocess.run(["env", "-i", "/bin/sh", "-c", command], cwd="/")
    assert done.returncode == 0, (root / "rivalbrief.log").read_text()
    [brief] = root.glob("reports/*/brief.md")
    assert "50 million" in brief.read_text()


def test_an_odd_path_survives_with_cron_and_when_pasted_into_a_shell(tmp_path):
    [crontab] = cron_entry(ScheduleSettings(), ["printf", "%s", ODD_NAME], tmp_path).values()
    for command in (as_cron_reads(crontab), crontab.splitlines()[-1].split(maxsplit=5)[5]):
        subprocess.run(["/bin/sh", "-c", command], check=True)
    assert (tmp_path / "rivalbrief.log").read_text() == ODD_NAME * 2


def test_a_line_break_cannot_enter_a_crontab(tmp_path):
    with pytest.raises(InputError, match="line break"):
        cron_entry(ScheduleSettings(), ["run", "a\n* * * * * b"], tmp_path)


def test_keys_that_only_the_shell_has_are_pointed_out_and_never_printed(tmp_path):
    result = printed(make_workspace(tmp_path), "systemd", TAVILY_API_KEY="tvly-secret")
    assert "TAVILY_API_KEY" in result.stderr
    assert "tvly-secret" not in result.output


def test_a_folder_that_is_no_workspace_gets_no_entry(tmp_path):
    result = CliRunner().invoke(main, ["schedule", "-w", str(tmp_path), "--print", "cron"])
    assert (result.exit_code, result.stdout) == (2, "")


@needs_systemd
@pytest.mark.parametrize("cron", ["0 7 * * 1", "30 6,18 * * 5-7", "0 7 1,15 * 1", "0 7 */2 3 1", "@monthly"])
def test_systemd_chooses_the_same_times(cron):
    settings, time = (
        ScheduleSettings(cron=cron, timezone="America/New_York"),
        datetime(2026, 3, 1, tzinfo=UTC),
    )
    calendars = re.findall("OnCalendar=(.*)", systemd_entry(settings, ["/bin/true"])["rivalbrief.timer"])
    analyse = ["systemd-analyze", "calendar", "--iterations=8", f"--base-time=@{time.timestamp():.0f}"]
    output = subprocess.check_output([*analyse, *calendars], text=True, env=os.environ | {"TZ": "UTC"})
    theirs = sorted(set(re.findall(r"(?:Next elapse|#\d+): \w+ (\S+ \S+) UTC", output)))
    ours = [f"{(time := next_fire(settings, time)).astimezone(UTC):%F %T}" for _ in range(8)]
    assert ours == theirs[:8]


@needs_systemd
def test_systemd_accepts_the_units(tmp_path):
    units = systemd_entry(ScheduleSettings(timezone="Asia/Tokyo"), [sys.executable, "-w", ODD_NAME])
    for name, text in units.items():
        (tmp_path / name).write_text(text)
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0 and "rivalbrief" not in done.stderr, done.stderr
    assert r''' "Zoë's \"rivals\" 100%% $$HOME `id`; a\\\\b\\%%"''' in units["rivalbrief.service"]


def test_github_gets_sunday_as_zero_and_the_zone(tmp_path):
    [text] = github_entry(ScheduleSettings(cron="0 7 * * 5-7", timezone="Asia/Tokyo"), tmp_path).values()
    triggers = yaml.safe_load(text)[True]  # YAML reads the key `on` as true
    assert triggers["schedule"] == [{"cron": "0 7 * * 0,5,6", "timezone": "Asia/Tokyo"}]


def test_github_passes_on_the_keys_that_the_settings_need(team, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"):
        monkeypatch.delenv(name, raising=False)
    team.env(AZURE_OPENAI_ENDPOINT="https://briefs.example", AZURE_OPENAI_API_KEY="azure-key")
    team.write(
        "rivalbrief.toml",
        'model = { name = "anthropic:large", analyst = "azure_openai:small" }\n'
        '[[sources.mcp]]\nname = "a"\ncommand = ["a"]\nvariables = ["PATH", "GITHUB_PAT"]\n'
        '[[sources.mcp]]\nname = "b"\nurl = "https://mcp.example"\ntoken_variable = "WIRE_TOKEN"',
    )
    needed = needed_variables(Workspace.open(team.root))
    [text] = github_entry(ScheduleSettings(), team.root, needed).values()
    passed = yaml.safe_load(text)["jobs"]["brief"]["steps"][-2]["env"]
    assert {"ANTHROPIC_API_KEY", "AZURE_OPENAI_ENDPOINT", "WIRE_TOKEN", "TAVILY_API_KEY"} <= passed.keys()
    assert passed["GITHUB_PAT"] == "${{ secrets.RIVALBRIEF_GITHUB_PAT }}"
    assert not {"PATH", "ANTHROPIC_BASE_URL"} & passed.keys() and "azure-key" not in text
    with pytest.raises(InputError, match="cannot name a GitHub secret"):
        github_entry(ScheduleSettings(), team.root, ["A }} ${{ B"])


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_github_steps_push_the_brief_and_the_state(tmp_path):
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}

    def shell(script, folder):
        return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=environment, text=True)

    shell("git init -q --bare origin && git clone -q origin clone", tmp_path)
    root = make_workspace((clone := tmp_path / "clone") / ODD_NAME)
    (clone / ".gitignore").write_text(".rivalbrief/\n")
    shell("git add . && git -c user.name=a -c user.email=a@a.example commit -qm a && git push -q", clone)

    job = yaml.safe_load(printed(root, "github").stdout)["jobs"]["brief"]
    environment |= job["env"] | {"GITHUB_WORKSPACE": str(clone)}
    for step in job["steps"][-2:]:
        shell(step["run"], clone)

    pushed = shell("git ls-tree -rz --name-only HEAD", tmp_path / "origin")
    assert "/brief.html" in pushed and "/.rivalbrief/" in pushed
    assert "/.rivalbrief/cache/" not in pushed


def test_the_examples_are_what_is_printed():
    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == examples()


def test_the_systemd_service_waits_for_a_route(tmp_path):
    (line,) = re.findall("^ExecStartPre=-(.+)", examples()["rivalbrief.service"], re.MULTILINE)
    woken = tmp_path / "woken"
    for name, body in {"ip": f"test -e {woken} && echo default dev wlan0", "sleep": f"touch {woken}"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    subprocess.run(shlex.split(line), env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, check=True, timeout=30)
    assert woken.exists()


def test_every_entry_runs_watch_at_its_times(team):
    team.set(schedule__watch="0 8-18/2 * * 1-5", schedule__timezone="UTC")
    with (team.root / "rivalbrief.toml").open("a") as file:
        file.write('[[subscriptions]]\nname = "sales"\nurls_variable = "SALES_URLS"\n')
    cron, systemd, github = (
        team.cli("schedule", "--print", name).stdout for name in ("cron", "systemd", "github")
    )
    assert re.search(r"^0 8-18/2 \* \* 1-5 TZ=UTC .* rivalbrief watch -w ", cron, re.MULTILINE)
    assert "enable --now rivalbrief-watch.timer" in systemd and " rivalbrief watch -w " in systemd
    assert "OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 08,10,12,14,16,18:00:00 UTC" in systemd
    assert '- cron: "0 8-18/2 * * 1-5"' in github and "SALES_URLS: ${{ secrets.SALES_URLS }}" in github
    assert "== '0 8-18/2 * * 1-5' && 'watch' || 'run'" in github and 'rivalbrief "$COMMAND" -w' in github
