"""Changing `rivalbrief.toml` keeps everything else in it."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.scaffold import Choices, scaffold
from rivalbrief.workspace.settings.editing import change_settings

WRITTEN = """\
# Zoë's settings, café edition
[company]
name   = 'Waypost'  # as on the logo
mute = [
  "webinars",  # too many
  "awards",  # paid for
]

# The model.
[model]
name = "small"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_the_changed_lines_differ(tmp_path, encoding, ending):
    path = tmp_path / "rivalbrief.toml"
    path.write_bytes(WRITTEN.replace("\n", ending).encode(encoding))
    path.chmod(0o600)
    change_settings(tmp_path, {"company.name": "Waypost", "company.mute": lambda old: [old[0]]})
    change_settings(tmp_path, {"company.mute": lambda old: [*old, "SDKs"], "model.name": None})
    expected = WRITTEN.replace('"awards",  # paid for', '"SDKs",').replace('name = "small"\n', "")
    assert path.read_bytes() == expected.replace("\n", ending).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_new_key_goes_under_its_own_example(tmp_path):
    scaffold(tmp_path, Choices())
    profile = 'We sell "maps".\n[model]\nname = "x" \\'
    change_settings(tmp_path, {"model.name": "small", "company.profile": profile, "delivery.hold": True})
    assert 'gives it"\nname = "small"\n' in (tmp_path / "rivalbrief.toml").read_text()
    settings = Workspace.open(tmp_path).settings
    assert (settings.company.name, settings.company.profile, settings.delivery.hold) == ("", profile, True)


@pytest.mark.parametrize("text", ["", 'company.name = "W"\n', 'company = { name = "W" }\n'])
def test_a_table_may_be_absent_dotted_or_inline(tmp_path, text):
    (tmp_path / "rivalbrief.toml").write_text(text)
    change_settings(tmp_path, {"company.mute": ("webinars",)})
    assert Workspace.open(tmp_path).settings.company.mute == ("webinars",)


def test_an_array_of_tables_keeps_the_comments_of_its_other_entries(tmp_path):
    path = tmp_path / "rivalbrief.toml"
    path.write_text('[[sources.mcp]]\nname = "a"\nurl = "https://a.example"  # ours\ntool = "find"\n')
    second = {"name": "b", "url": "https://b.example", "tool": "look"}
    change_settings(tmp_path, {"sources.mcp": lambda old: [{**old[0], "tool": "seek"}, second]})
    assert 'url = "https://a.example"  # ours\ntool = "seek"\n' in path.read_text()
    change_settings(tmp_path, {"sources.mcp": lambda old: old[1:]})
    assert tomllib.loads(path.read_text()) == {"sources": {"mcp": [second]}}


def test_an_invalid_value_changes_nothing(tmp_path):
    (tmp_path / "rivalbrief.toml").write_text(WRITTEN)
    with pytest.raises(InputError, match="five fields"):
        change_settings(tmp_path, {"company.name": "New", "schedule.cron": "Mondays"})
    assert (tmp_path / "rivalbrief.toml").read_text() == WRITTEN


def test_changes_made_at_once_are_all_kept(tmp_path):
    def mute(kind):
        change_settings(tmp_path, {"company.mute": lambda old: [*(old or []), kind]})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(mute, "abcdefgh"))
    assert sorted(Workspace.open(tmp_path).settings.company.mute) == list("abcdefgh")
