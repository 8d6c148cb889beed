"""The docs are held to the product."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import rivalbrief
from rivalbrief.cli import main
from rivalbrief.workspace.settings.schema import Settings
from tests.docs.reference import DOCS, PAGES
from tests.support.webapp import running_app, signed_in_client

README = DOCS.parent / "README.md"
EVERY_PAGE = [README, DOCS.parent / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_references_are_current(page):
    assert (DOCS / page).read_text("utf-8") == PAGES[page](), "Run: python -m tests.docs.reference"


def test_the_readmes_commands_and_code_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = [line for block in blocks(README, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines]
    targets = (DOCS.parent / "Makefile").read_text("utf-8")
    assert all(f"\n{words[1]}:" in targets for words in commands if words[0] == "make")
    for words in [["rivalbrief", "demo"], *commands]:
        if words[:3] == ["rivalbrief", "serve", "-w"]:  # which would not return
            with running_app(Path(words[3])) as server, signed_in_client(server) as client:
                assert "Top moves" in client.get("/").text
        elif words[0] == "rivalbrief":
            finished = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert finished.exit_code == 0, f"{words}: {finished.output}"
    [example] = blocks(README, "python")
    exec(example, {})
    assert "Haulwise" in capsys.readouterr().out


@pytest.mark.parametrize("page", EVERY_PAGE, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_are_valid(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for block in blocks(page, "toml"):
        Settings.model_validate({"model": {"name": "any"}} | tomllib.loads(block))
    assert page.parent != DOCS or f"docs/{page.name}" in README.read_text("utf-8")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rivalbrief", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.findall(
        r"\| +(pydantic|numpy|langchain_core|duckdb|chromadb|rich|jinja2)$", imported, re.MULTILINE
    )


def test_the_public_names():
    assert [getattr(rivalbrief, name).__name__ for name in rivalbrief.__all__] == rivalbrief.__all__
    assert {"InputError", "Report", "RivalbriefError", "run"} <= set(rivalbrief.__all__)
