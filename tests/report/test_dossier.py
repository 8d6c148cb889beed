"""Dossiers, answers to questions, and stored sources."""

from datetime import date

from rivalbrief.domain.report import Answer, Note, Passage
from rivalbrief.report.plain import summary
from tests.report.reports import DOCUMENTS, both, event, page, published, report, revenue, rival


def test_a_dossier_has_the_timeline_figures_notes_and_sources(tmp_path):
    old = event("Acme", "Acme raises $5M", type="funding", day=date(2026, 2, 3), brief=date(2026, 2, 9))
    acme = rival(
        "Acme",
        event("Acme", "Acme ships Anvil 2"),
        history=(old,),
        figures=revenue(3e6, -2e6, 1e6),
        notes=(Note(path="notes/acme.md", text="They undercut us in Spain."),),
    )
    brief = report(acme, kind="on-demand")
    folder = published(tmp_path, brief)
    assert folder == tmp_path / "reports/on-demand/acme/2026-03-16"
    for text in both(folder):
        assert (
            text.index("Anvil 2") < text.index("raises $5M") < text.index("$3M") < text.index("undercut us")
        )
        assert "from −$2M in 2025 Q3" in text
    chart = page(folder / "brief.html").xpath("//svg[@class='bars']/@aria-label")
    assert chart == ["Revenue: 2025 Q2 $1M; 2025 Q3 −$2M; 2025 Q4 $3M"]
    assert "Acme ships Anvil 2" in summary(brief) and "Revenue, 2025 Q4: $3M" in summary(brief)


def test_without_an_export_figures_are_not_available(tmp_path):
    for text in both(published(tmp_path, report(rival("Acme"), kind="on-demand"))):
        assert "Not available" in text


def test_an_answer_is_cited_and_leaves_the_days_dossier_alone(tmp_path):
    dossier = published(tmp_path, report(rival("Acme"), kind="on-demand"))
    cited = event("Acme", "Prices", quote="The Pro plan costs $40.").evidence[0]
    passage = Passage(**cited.model_dump(exclude={"internal"}))
    brief = report(
        rival("Acme"), kind="on-demand", answer=Answer(question="What is Pro?", passages=(passage,))
    )
    folder = published(tmp_path, brief)

    assert folder.parent == dossier.parent and "What is Pro?" not in both(dossier)[0]
    for text in (*both(folder), summary(brief)):
        assert "What is Pro?" in text and cited.quote in text and "news.example" in text
    assert page(folder / f"sources/{cited.document}.html").xpath("//mark/text()") == [cited.quote]


def test_no_answer_says_what_was_searched_and_whether_the_search_was_whole(tmp_path):
    answer = Answer(question="Who is the CFO?", searched=("the team's notes", "archive"))
    whole = report(rival("Acme"), kind="on-demand", answer=answer)
    for text in (*both(published(tmp_path, whole)), summary(whole)):
        assert "Nothing was found" in text and "the team's notes" in text
    broken = report(rival("Acme", status="failed", problems=("HTTP 500",)), kind="on-demand", answer=answer)
    for text in (*both(published(tmp_path, broken)), summary(broken)):
        assert "Nothing was found" not in text and "HTTP 500" in text


def test_overlapping_quotes_and_a_quote_from_the_title_are_all_highlighted(tmp_path):
    first = event("Acme", "Acme & Co <ship>", quote="One two three four.")
    document = DOCUMENTS[first.id]

    def quoting(words):
        start = document.content.index(words)
        place = {"quote": words, "start": start, "end": start + len(words)}
        return first.model_copy(
            update={"id": words, "evidence": (first.evidence[0].model_copy(update=place),)}
        )

    events = [first, quoting("three four. A closing"), quoting("Co <ship>")]
    source = page(published(tmp_path, report(rival("Acme", *events))) / f"sources/{document.id}.html")
    assert source.xpath("//h1/mark/text()") == ["Co <ship>"]
    assert "".join(source.xpath("//article/mark/text()")) == "One two three four. A closing"
    assert source.xpath("string(//article)") == document.text
    assert set(source.xpath("//mark/@id")) == {f"q{move.evidence[0].start}" for move in events}
