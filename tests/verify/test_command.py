import gzip
import json

import pytest
from click.testing import CliRunner

from benchmarks import claims as benchmark
from rivalbrief.cli import main
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure, QueryResult
from rivalbrief.domain.news import Fact
from rivalbrief.domain.report import (
    Answer,
    Arc,
    Battlecard,
    CompetitorReport,
    Passage,
    Recap,
    Report,
    Sentence,
)
from rivalbrief.store.reports import load_documents, load_report, update_page_checksums, write_record
from tests.support.model import ModelServer
from tests.verify.kit import WEEK, Judge, article, check

QUOTE = "Northwind raised $50 million in a Series B round."
ARTICLE, NOTE = article(f"{QUOTE} The café was full."), article("Their plan costs $29.", url="notes/a.md")
DOCUMENTS = {ARTICLE.id: ARTICLE, NOTE.id: NOTE}
PASSAGE = Passage(
    statement="It is $29",
    quote=NOTE.text,
    document=NOTE.id,
    url=NOTE.url,
    title=NOTE.title,
    published=NOTE.published,
    start=len(NOTE.title) + 2,
    end=len(NOTE.content),
)
COMPETITOR = CompetitorReport(
    name="Northwind Labs",
    status="news",
    window=WEEK,
    events=check(ARTICLE, QUOTE, "Northwind raises $50M", asker=Judge()).events,
    figures=[Figure(metric="Revenue", period="2025 Q4", value=7_100_000, source="export.csv, row 2")],
    queries=[QueryResult(sql="select 1", columns=["total"], rows=[[424242.5]])],
)
REPORT = Report(
    as_of=WEEK.end,
    window=WEEK,
    analyst="local",
    competitors=[COMPETITOR],
    answer=Answer(question="Price?", passages=[PASSAGE]),
)
LINES = [
    json.dumps({"claim": claim, "source": QUOTE, "supported": "$50M" in claim})
    for claim in ("Northwind raises $50M", "Northwind raises $500M")
]


def verify(*arguments, **options):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)], catch_exceptions=False, **options)


def verdicts(result):
    return [json.loads(line)["supported"] for line in result.stdout.splitlines()]


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "brief.md").write_text(f"# Brief\n{QUOTE}\n")
    write_record(tmp_path, REPORT, DOCUMENTS)
    return tmp_path


@pytest.fixture
def claims(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims.jsonl").write_text("\n".join(LINES))
    return tmp_path / "claims.jsonl"


def test_the_record_reads_back_unchanged(folder):
    assert (load_report(folder), load_documents(folder)) == (REPORT, DOCUMENTS)


def test_reformatting_and_readers_own_files_are_no_change(folder):
    (folder / "report.json").write_text(
        json.dumps(json.loads((folder / "report.json").read_bytes()), sort_keys=True)
    )
    (folder / "brief.md").write_bytes((folder / "brief.md").read_bytes().replace(b"\n", b"\r\n"))
    (folder / "comments.md").write_text("Looks fine")
    result = verify(folder)
    assert result.exit_code == 0 and "events: 1" in result.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("report.json", "$50 million", "$60 million", "the quote is not what"),
        ("report.json", "raises $50M", "raises $500M", "the headline gives a number"),
        ("report.json", "raises $50M", "loses $50M", "Northwind Labs: event"),
        ("report.json", "https://news.example/a", "https://other.example/", "the address or the date"),
        ("report.json", "7100000", "9100000", "figure Revenue, 2025 Q4 has been changed"),
        ("report.json", "424242.5", "424243.5", "SQL result 1"),
        ("report.json", "costs $29", "costs $19", "passage 1"),
        ("report.json", "It is $29", "It is $19", "the answer has been changed"),
        (f"evidence/{ARTICLE.id}.json", "was full", "was empty", f"{ARTICLE.id}.json has been changed"),
        (f"evidence/{NOTE.id}.json", "{", "", "damaged"),
        ("brief.md", "$50", "$60", "brief.md has been changed"),
    ],
)
def test_any_change_is_named(folder, file, old, new, named):
    edit(folder / file, old, new)
    result = verify(folder)
    assert result.exit_code == 1 and named in result.stdout


(EVENT,) = COMPETITOR.events
QUOTED = EVENT.evidence[0]
MISQUOTED = QUOTED.model_copy(update={"quote": "Northwind raised $60 million."})


def with_event(**changes):
    return {"competitors": (COMPETITOR.model_copy(update={"events": (EVENT.model_copy(update=changes),)}),)}


def with_answer(**changes):
    answer = Answer(question="Price?", passages=[PASSAGE.model_copy(update=changes)])
    return {"answer": None, "competitors": (COMPETITOR.model_copy(update={"answers": (answer,)}),)}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        (with_event(facts=(Fact(headline="The round is $50M", evidence=QUOTED),)), None),
        (
            with_event(facts=(Fact(headline="The round is $60M", evidence=QUOTED),)),
            "fact 1: the headline gives",
        ),
        (with_event(facts=(Fact(headline="A round", evidence=MISQUOTED),)), "fact 1: the quote is not"),
        (with_event(headline="Our 3rd rival has cash", checks=("verbatim",), edits=("reworded",)), None),
        (
            with_event(headline="Our 3rd rival has cash", checks=("verbatim",), edits=("pinned",)),
            "not in the stored",
        ),
        (with_answer(), None),
        (with_answer(quote="It is free."), "Northwind Labs: answer 1: passage 1: the quote"),
        ({"top": (EVENT.id,), "summary": (Sentence(text="Northwind has $50M.", events=[EVENT.id]),)}, None),
        ({"top": ("gone",)}, "the top moves: there is no event gone"),
        (
            {"summary": (Sentence(text="Northwind has $60M.", events=[EVENT.id]),)},
            "sentence 1: it gives a number",
        ),
        ({"summary": (Sentence(text="Northwind has cash."),)}, "sentence 1: it cites no event"),
        ({"summary": (Sentence(text="That is 5 times ours.", interpretation=True),)}, None),
        (
            {"kind": "recap", "recap": Recap(period="2026-Q1", arcs=[Arc(lead=EVENT.id, events=[EVENT.id])])},
            None,
        ),
        ({"kind": "recap", "recap": Recap(period="2026-Q1", arcs=[Arc(lead="gone", events=[])])}, "story 1"),
        ({"kind": "battlecard", "competitors": (), "battlecard": Battlecard(self_description=QUOTED)}, None),
        ({"kind": "battlecard", "battlecard": Battlecard(self_description=MISQUOTED)}, "own description"),
    ],
)
def test_a_record_with_fresh_checksums_is_still_held_to_its_sources(tmp_path, changes, named):
    write_record(tmp_path, REPORT.model_copy(update=changes), DOCUMENTS)
    result = verify(tmp_path)
    assert result.exit_code == bool(named) and (named or "as it was written") in result.stdout


@pytest.mark.parametrize("file", [f"evidence/{ARTICLE.id}.json", "checksums.json", "brief.md"])
def test_a_removed_file_is_named(folder, file):
    (folder / file).unlink()
    result = verify(folder)
    assert result.exit_code == 1 and f"{file} has been removed" in result.stdout


@pytest.mark.parametrize("part", ["events", "figures", "queries"])
def test_a_removed_part_is_named(folder, part):
    stored = json.loads((folder / "report.json").read_bytes())
    stored["competitors"][0][part] = []
    (folder / "report.json").write_text(json.dumps(stored))
    result = verify(folder)
    assert result.exit_code == 1 and "has been removed" in result.stdout


def test_rendering_again_accepts_the_pages_but_not_a_changed_record(folder):
    edit(folder / "brief.md", "# Brief", "# New template")
    update_page_checksums(folder)
    assert verify(folder).exit_code == 0
    edit(folder / "report.json", "7100000", "9100000")
    update_page_checksums(folder)
    assert verify(folder).exit_code == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "newer"),
        ('"news"', '"fine"', "competitors.0.status"),
        ("{", "", "damaged"),
    ],
)
def test_a_newer_or_damaged_report_is_refused(folder, old, new, message):
    edit(folder / "report.json", old, new)
    with pytest.raises(InputError, match=message):
        load_report(folder)


def test_bad_usage_exits_with_2(claims):
    for arguments in (
        [],
        [claims.parent],
        [claims.parent, "--claims", claims],
        ["--claims", "missing.jsonl"],
    ):
        assert verify(*arguments).exit_code == 2


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
    ],
)
def test_claims_get_one_line_each_with_no_workspace(claims, saved):
    claims.write_bytes(saved("\n".join(LINES)))
    result = verify("--claims", claims)
    assert (result.exit_code, verdicts(result)) == (0, [True, False])
    assert "local-entailment" in result.stdout and "$500M" in result.stdout


def test_the_rules_alone_refuse_an_addition_to_a_quote(claims):
    line = json.dumps({"claim": "Northwind raised $50 million and sacked its whole board", "source": QUOTE})
    assert verdicts(verify("--claims", "-", "--rules-only", input=f"{LINES[0]}\n{line}")) == [True, False]


def test_a_bad_line_keeps_its_place_and_is_named(claims):
    lines = ["oops", '{"claim": 5}', json.dumps({"claim": "x" * 20_000, "source": ""}), LINES[0]]
    result = verify("--claims", "-", "--rules-only", input="\n".join(lines))
    assert (result.exit_code, verdicts(result)) == (2, [False, False, False, True])
    assert "line 2 is not like" in result.stderr and "line 3 is too long" in result.stderr


@pytest.mark.parametrize(("reply", "status"), [({"supported": [False]}, 0), ({"supported": []}, 1)])
def test_a_configured_model_judges_claims_too(claims, reply, status):
    with ModelServer(judge=lambda call: reply) as server:
        environment = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
        result = verify("--claims", claims, "--model", "scripted", env=environment)
    assert (result.exit_code, verdicts(result)) == (status, [False, False])
    assert {call.role for call in server.calls} == {"judge"}


def test_the_benchmark_scores_the_files_it_is_given(claims, capsys):
    claims.write_text("\n".join([*LINES, LINES[0].replace("true", "false")]))
    benchmark.main([str(claims), "--rules-only"])
    figures = json.loads(capsys.readouterr().out)
    assert (figures["balanced_accuracy"], figures["unsupported_passed"]) == (0.75, 0.5)
