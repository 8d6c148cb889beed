"""A team's own templates, and rendering a report again with them."""

import dataclasses
import json
import shutil
import tarfile
from pathlib import Path
from typing import get_args

import pytest
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import EventType
from rivalbrief.report import views
from rivalbrief.report.kinds import KINDS
from rivalbrief.report.templates import SAMPLES, Templates, sample_documents, sample_pages, sample_reports
from rivalbrief.workspace import bundled
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import event, files, published, report, rival, visible

MANUAL = Path(__file__).parents[2] / "docs/templates.md"
REFERENCE = MANUAL.with_name("formats.md")


def override(root, name, text, encoding="utf-8"):
    (root / "templates").mkdir(exist_ok=True)
    (root / "templates" / name).write_text(text, encoding)


def check(root):
    Templates(Workspace.open(root)).check()


def brief():
    return report(rival("Acme", event("Acme", "Acme ships <b>Anvil</b> 2")))


def test_the_bundled_templates_pass_the_check_when_copied_out(tmp_path):
    shutil.copytree(bundled("templates"), tmp_path / "templates")
    check(tmp_path)
    assert "Acme ships" in visible(published(tmp_path, brief()) / "brief.html")


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("brief.html.j2", "{% for move in moves %}", "Unexpected end of template"),
        ("brief.html.j2", "{{ abuot.span }}", "'abuot' is undefined"),
        ("brief.html.j2", "{% for m in moves if m.type == 'legal' %}{{ m.hedline }}{% endfor %}", "hedline"),
        ("brief.html.j2", "{{ moves[0].headline }}", "no element 0"),
        ("brief.html.j2", "{{ about.span | shout }}", "shout"),
        ("brief.html.j2", "{{ about.__class__.__name__ }}", "unsafe"),
        ("brief.html.j2", "{{ moves.clear() }}", "unsafe"),
        ("brief.html.j2", "{% include '../rivalbrief.toml' %}", "no template"),
        ("brief.html.j2", "{% import 'parts.html.j2' as parts %}{{ parts.line(about) }}", "flags"),
        ("dossier.md.j2", "{% if answer %}{{ answer.text }}{% endif %}", "text"),
        ("notes.md.j2", "{{ 1 / 0 }}", "division by zero"),
        ("index.html.j2", "{{ weekly.newest }}", "newest"),
    ],
)
def test_a_fault_names_its_file_and_line(tmp_path, name, line, cause):
    override(tmp_path, name, f"one\ntwo\n{line}")
    with pytest.raises(InputError) as caught:
        check(tmp_path)
    assert str(caught.value).startswith(f"{tmp_path / 'templates' / name}, line 3: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "copied", [("brief", "dossier", "events", "index"), ("page", "parts", "charts", "sections", "filter")]
)
def test_templates_copied_from_an_earlier_release_mix_with_these(tmp_path, copied):
    with tarfile.open(Path(__file__).parents[1] / "released/workspace-18a6ce9.tar.gz") as archive:
        for member in archive:
            path = Path(member.name)
            if path.parent.name == "templates" and path.name.split(".")[0] in copied:
                override(tmp_path, path.name, archive.extractfile(member).read().decode())
    assert len(list((tmp_path / "templates").iterdir())) >= len(copied)
    assert Templates(Workspace.open(tmp_path)).check() == []
    assert "Acme ships" in visible(published(tmp_path, brief()) / "brief.html")


def test_a_misnamed_template_is_not_ignored(tmp_path):
    override(tmp_path, "brief.html", "Ours")
    with pytest.raises(InputError, match=r"never used\. Did you mean brief\.html\.j2"):
        check(tmp_path)


def test_render_uses_the_new_template_and_leaves_the_record_alone(tmp_path):
    (tmp_path / ".rivalbrief").mkdir()
    folder = published(tmp_path, brief(), formats=())
    before = files(folder)
    assert CliRunner().invoke(main, ["render", str(folder)]).exit_code == 0
    assert files(folder) == before

    ours = """{% extends "bundled/brief.html.j2" %}
        {% block top %}Für uns: {{ moves[:1] | join(attribute="headline") }}{% endblock %}"""
    override(tmp_path, "brief.html.j2", ours, "utf-16")
    result = CliRunner().invoke(main, ["render", str(folder)])
    assert (result.exit_code, result.stdout) == (0, f"{folder / 'brief.html'}\n")
    assert "Für uns: Acme ships <b>Anvil</b> 2" in visible(folder / "brief.html")
    assert {path.name for path, content in files(folder).items() if before[path] != content} == {
        "brief.html",
        "checksums.json",
    }


def test_render_warns_of_an_edited_record(tmp_path):
    record = published(tmp_path, brief()) / "report.json"
    record.write_text(record.read_text("utf-8").replace("Acme ships", "Acme drops", 1), encoding="utf-8")
    assert "has been changed" in CliRunner().invoke(main, ["render", str(record.parent)]).stderr


def test_render_works_on_a_copy_and_leaves_nothing_beside_it(tmp_path):
    copy = shutil.copytree(published(tmp_path, brief()), tmp_path / "mail/last week")
    (copy / "brief.html").unlink()
    assert CliRunner().invoke(main, ["render", str(copy), "-w", str(tmp_path)]).exit_code == 0
    assert "Acme ships" in visible(copy / "brief.html")
    assert [path.name for path in copy.parent.glob("[!.]*")] == ["last week"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "report.json").unlink(), "holds no report.json"),
        (lambda folder: (folder / "report.json").write_text("{"), "damaged"),
        (lambda folder: shutil.rmtree(folder / "evidence"), "is missing, and the brief cites it"),
        (lambda folder: override(folder.parents[1], "brief.md.j2", "{{ nope }}"), "brief.md.j2, line 1"),
    ],
)
def test_render_refuses_what_it_cannot_use_and_changes_nothing(tmp_path, damage, message):
    folder = published(tmp_path, brief())
    damage(folder)
    before = files(folder)
    result = CliRunner().invoke(main, ["render", str(folder), "-w", str(tmp_path)])
    assert result.exit_code == 2 and message in result.stderr
    assert files(folder) == before


def test_the_manuals_example_works(tmp_path):
    override(tmp_path, "brief.html.j2", MANUAL.read_text("utf-8").split("```jinja\n")[1].split("```")[0])
    check(tmp_path)
    cut = report(rival("Acme", event("Acme", "Pro costs less", type="pricing")))
    assert "Every price change Acme: Pro costs less" in visible(published(tmp_path, cut) / "brief.html")


def test_the_reference_lists_the_whole_context():
    reference = REFERENCE.read_text("utf-8")
    for view in filter(dataclasses.is_dataclass, vars(views).values()):
        section = reference.split(f"\n#### {view.__name__}\n")[1].split("\n#")[0]
        assert [field.name for field in dataclasses.fields(view) if f"`{field.name}`" not in section] == []
    for template, context in sample_pages():
        [section] = [part for part in reference.split("\n#### ") if f"`{template}.j2`" in part.split("\n")[0]]
        assert [name for name in context if f"`{name}`" not in section] == []


def test_every_kind_has_a_busy_and_an_empty_sample():
    samples = sample_reports()
    for kind in KINDS:
        busy, empty = samples[f"{kind.name}-busy"], samples[f"{kind.name}-empty"]
        assert busy.kind == empty.kind == kind.name
        if kind.name == "comparison":
            assert {cell.status for cell in busy.cells} == {"yes", "no", "unknown"} and not empty.cells
        else:
            assert {move.type for move in busy.events} == set(get_args(EventType)) and not empty.events


@pytest.mark.parametrize("name", sample_reports())
def test_a_sample_has_no_unknown_field_and_quotes_its_sources(name):
    sample, documents = sample_reports()[name], sample_documents()
    stored = json.loads((SAMPLES / f"{name}.json").read_bytes())
    assert sample.model_dump(mode="json", exclude_unset=True) == stored
    for move in sample.events:
        for cited in move.quotes:
            assert documents[cited.document].content[cited.start : cited.end] == cited.quote
