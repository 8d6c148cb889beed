import re

import pytest

from rivalbrief import InputError
from rivalbrief.workspace.folder import Workspace


def test_flag_then_environment_then_dotenv_then_file(team, monkeypatch):
    def model(flag=None):
        workspace = Workspace.open(team.root, flag)
        return workspace.settings.model.name, workspace.origin("model.name")

    assert model() == ("", "the default")
    team.set(model__name="file")
    assert model() == ("file", "rivalbrief.toml")
    team.env(RIVALBRIEF_MODEL="saved")
    assert model() == ("saved", "RIVALBRIEF_MODEL in .env")
    monkeypatch.setenv("RIVALBRIEF_MODEL", "exported")
    assert model() == ("exported", "RIVALBRIEF_MODEL")
    assert model("flag") == ("flag", "--model")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[research]\n\ntopk = 3", "line 3: unknown key research.topk. Did you mean research.top_k?"),
        ("top_k = 3", "Did you mean research.top_k?"),
        ("[reserch]\ntop_k = 3", "line 1: unknown key reserch. Did you mean research?"),
        ("[research]\ntop_k = 0", "line 2: research.top_k"),
        ("[research]\nlanguages = 'en'", "list"),
        ("model = 'gpt'", "Write [model]"),
        ("[model\nname = 1", "line 1"),
        ("format = 2", "Upgrade"),
        ("[research]\norder = 'react'", "needs a model"),
        ("[research]\norder = 'fixed'\nqueries = 'scoped'", 'needs order = "plan" or "react"'),
        ("[research]\norder = 'fixed'\nfetch = 'lazy'", 'needs order = "plan" or "react"'),
        ("[research]\norder = 'plan'\nqueries = 'fixed'", 'needs queries = "scoped"'),
        ("[research]\nfetch = 'eager'\nqueries = 'scoped'", 'use fetch = "both"'),
        ("[research]\nstanding_queries = ['{name.__class__}']", "is unknown"),
        ("[model]\ninput_price = 1", "both"),
    ],
)
def test_a_bad_setting_names_the_file_the_place_and_the_remedy(team, text, message):
    team.write("rivalbrief.toml", text)
    with pytest.raises(InputError, match=rf"rivalbrief\.toml.*{re.escape(message)}"):
        Workspace.open(team.root)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows_read_the_same(team, encoding):
    (team.root / "rivalbrief.toml").write_bytes('[company]\r\nname = "Café Müller"\r\n'.encode(encoding))
    assert Workspace.open(team.root).settings.company.name == "Café Müller"


def test_an_empty_variable_turns_off_a_saved_one_aloud(team, monkeypatch, caplog):
    team.env(RIVALBRIEF_MODEL="saved")
    monkeypatch.setenv("RIVALBRIEF_MODEL", "")
    assert not Workspace.open(team.root).settings.model.name
    assert "RIVALBRIEF_MODEL is empty in the environment" in caplog.text


def test_the_workers_table_of_an_earlier_release_is_ignored_aloud(team, caplog):
    text = '[workers]\nscheduler = "tcp://127.0.0.1:8786"\nwait_seconds = 5\n[limits]\nconcurrency = 3\n'
    team.write("rivalbrief.toml", text)
    assert Workspace.open(team.root).settings.limits.concurrency == 3
    assert "rivalbrief.toml: [workers] is ignored" in caplog.text


def test_keys_are_cut_out_of_messages(team):
    team.env(OPENAI_API_KEY="sk-secret-1", OTHER_TOKEN="t0k3n-value")
    redacted = Workspace.open(team.root).redact("sk-secret-1 t0k3n-value http://me:pw@host/?api_key=abc&q=1")
    assert redacted == "*** *** http://***@host/?api_key=***&q=1"


def test_a_model_needs_a_key_or_a_server(team):
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        team.run(model="gpt-4.1-mini")
