"""Compiled templates that are kept between runs."""

import tempfile

import pytest
from jinja2 import Environment, FileSystemLoader

from rivalbrief.report import compiled
from rivalbrief.report.compiled import CompiledTemplates


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    for name in ("temporary", "bundled", "own"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setattr(compiled, "bundled", lambda _: tmp_path / "bundled")
    return tmp_path / "temporary"


def rendered_in_a_new_run(folder, source):
    (folder / "page.j2").write_text(source)
    jinja = Environment(loader=FileSystemLoader(folder), bytecode_cache=CompiledTemplates("html"))
    return jinja.get_template("page.j2").render()


def test_a_bundled_template_is_compiled_again_only_if_changed_or_damaged(temporary, tmp_path, monkeypatch):
    assert rendered_in_a_new_run(tmp_path / "bundled", "old") == "old"
    assert rendered_in_a_new_run(tmp_path / "bundled", "new") == "new"
    [kept] = temporary.rglob("*.cache")
    kept.write_bytes(kept.read_bytes()[:25])
    assert rendered_in_a_new_run(tmp_path / "bundled", "new") == "new"
    monkeypatch.delattr(Environment, "compile")
    assert rendered_in_a_new_run(tmp_path / "bundled", "new") == "new"


def test_a_teams_template_stays_out_of_the_temporary_folder(temporary, tmp_path):
    assert rendered_in_a_new_run(tmp_path / "own", "ours") == "ours"
    assert not list(temporary.rglob("*.cache"))
