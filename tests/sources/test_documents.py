"""The team's material, in notes/ and in data/news/."""

import io
import zipfile
from datetime import date

import pytest

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.market import open_market
from rivalbrief.store.notes import Notes
from tests.files.documents import deck, email, pdf, slack, word, zipped
from tests.support.news import NORTHWIND, search, workspace
from tests.support.team import FUNDING, TITLES, Team, article

DAY = date(2026, 3, 9)
WEEK = Window(start=date(2026, 3, 2), end=date(2026, 3, 8))
FACT, PRIVATE = "Northwind offered Initech 40% off.", "lunch? my salary review is at 2"
DEALS = """Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason
Initech,2026-01-10,Closed Lost,120000,Northwind,Price
Hooli,2026-01-22,Closed Won,80000,Northwind Inc.,
Umbrella,2026-02-05,Closed Lost,45000,Contoso; northwind,price
Globex,2026-02-06,Closed Lost,45000,Contoso,Missing SSO
Stark,2026-03-20,Closed Lost,45000,Northwind,Too late to be known
Wayne,2026-06-01,Negotiation,45000,Northwind,
"""


@pytest.fixture
def put(tmp_path):
    space = workspace(tmp_path)
    (tmp_path / "competitors.csv").write_text("name\nNorthwind\nContoso\n")

    def put(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return space

    return put


def cited(notes, competitor=NORTHWIND):
    return [(note.place, note.text, str(note.written)) for note in notes.about(competitor)]


@pytest.mark.parametrize(
    ("name", "make", "place", "day"),
    [
        ("a.docx", lambda: word("# Review", "Dull.", "## Deals", FACT), "under “Deals”", "2026-03-02"),
        ("a.pptx", lambda: deck(("Review", "", ""), ("Deals", FACT, "Dull.")), "slide 2", "2026-03-02"),
        ("a.pptx", lambda: deck(("Deals", "Dull.", FACT)), "slide 1", "2026-03-02"),
        ("2026-02-01 a.PDF", lambda: pdf("Review", FACT), "page 2", "2026-02-01"),
        ("a.eml", lambda: email("RE: Café", f"Dull.\n\n{FACT}"), "email “Café”", "2026-03-04"),
        ("a.eml", lambda: email("See", "Dull.", b_pdf=pdf(FACT)), "b.pdf, page 1", "2026-03-04"),
        ("a.md", lambda: f"Date: 2026-01-05\n# Deals\nDull.\n\n{FACT}", "under “Deals”", "2026-01-05"),
    ],
)
def test_a_passage_has_its_place_and_date(put, name, make, place, day):
    notes = Notes(put(f"notes/{name}", make()), "internal", DAY)
    assert (cited(notes), notes.warnings) == ([(place, FACT, day)], [])
    assert FACT in notes.files(NORTHWIND)[f"notes/{name}"]


def test_a_scanned_page_among_others_is_named_and_a_blank_one_is_not(put):
    import pypdfium2

    document = pypdfium2.PdfDocument(pdf(FACT, "", ""))
    (picture := pypdfium2.PdfImage.new(document)).set_bitmap(document[0].render(scale=0.1))
    (page := document[2]).insert_obj(picture)
    page.gen_content()
    document.save(stream := io.BytesIO())
    (warning,) = Notes(put("notes/a.pdf", stream.getvalue()), "internal", DAY).warnings
    assert "no text on page 3." in warning


def test_all_that_stands_under_the_rivals_heading_counts(put):
    content = word("# Northwind", "Cheap.", "## Prices", ["Pro", "$20"], "# Contoso", "Dear.")
    passages = Notes(put("notes/a.docx", content), "internal", DAY).about(NORTHWIND)
    assert [passage.text for passage in passages] == ["Northwind\n\nCheap.", "Prices\n\nPro | $20"]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Zoho", "lost to zoho again", True),
        ("Relay", "Relay cut its prices", True),
        ("Relay", "please relay this to sales", False),
        ("Northwind Fleet Inc", "We met Northwind\nFleet there", True),
        ("Żabka", "Z\u0307abka opened a shop", True),
        ("Zoho", "Zohonix is someone else", False),
    ],
)
def test_a_note_counts_for_the_rival_that_it_names(put, name, text, found):
    notes = Notes(put("notes/README.md", text), "internal", DAY)
    assert [note.text for note in notes.about(Competitor(name=name))] == ([text] if found else [])


def test_tracked_changes_read_as_accepted(put):
    with zipfile.ZipFile(io.BytesIO(word("Northwind costs MARK"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    edit = b"</w:t></w:r><w:del><w:r><w:delText>$5</w:delText></w:r></w:del>"
    edit += b"<w:ins><w:r><w:t>$9</w:t></w:r></w:ins>"
    parts["word/document.xml"] = parts["word/document.xml"].replace(b"MARK</w:t></w:r>", edit)
    assert cited(Notes(put("notes/a.docx", zipped(parts)), "internal", DAY))[0][1] == "Northwind costs $9"


CHANNELS = b'[{"id": "C1", "name": "northwind"}, {"id": "C2", "name": "sales"}]'
EXPORT = {
    "channels.json": CHANNELS,
    "northwind/2026-03-04.json": slack("<@U02> northwind offered &lt;40% off", PRIVATE),
    "sales/2026-03-20.json": slack("Northwind, later on", day=20),
    "users.json": b'[{"id": "U02", "real_name": "Kim", "title": "Formerly of Northwind"}]',
}


@pytest.mark.parametrize("packed", [False, True])
def test_of_a_slack_export_only_messages_about_the_rival_are_shown(put, packed):
    for name, content in ({"slack.zip": zipped(EXPORT)} if packed else EXPORT).items():
        space = put(f"notes/{name}", content)
    notes = Notes(space, "internal", DAY)
    assert cited(notes) == [("message of 10:00 UTC", "@colleague northwind offered <40% off", "2026-03-04")]
    (seen_by_agent,) = notes.files(NORTHWIND).values()
    assert "salary" not in seen_by_agent
    assert not notes.files(Competitor(name="Contoso")) and not notes.warnings


def test_a_linked_folder_is_named(put, tmp_path):
    space = put("drive/call.md", FACT)
    space.notes.mkdir(exist_ok=True)
    (space.notes / "calls").symlink_to(tmp_path / "drive")
    notes = Notes(space, "internal", DAY)
    assert notes.warnings == ["notes/calls is a link to a folder, and was not read. Copy it into notes/."]
    assert not notes.about(NORTHWIND)


def test_a_mailbox_is_split_like_a_chat(put):
    box = b"".join(b"From sam Wed Mar  4 09:00:00 2026\n" + email("Hi", text) for text in (PRIVATE, FACT))
    (text,) = Notes(put("notes/all.mbox", box), "internal", DAY).files(NORTHWIND).values()
    assert FACT in text and "salary" not in text


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.zip", lambda: zipped({"channels.json": CHANNELS, "sales/a.json": slack(FACT)[:-9]}), "damaged"),
        ("a.pdf", lambda: pdf(""), "OCR"),
        ("a.pdf", lambda: b"%PDF-1.4 cut", "damaged"),
        ("a.pdf", lambda: pdf(*[""] * 2001), "limit of 2,000 pages"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0 locked", "password"),
        ("a.docx", lambda: deck((FACT, "", "")), "no Word file"),
        ("a.docx", lambda: zipped({"word/document.xml": b" " * 101 * 2**20}), "limit of 100 MB"),
        ("a.pptx", lambda: b"", "cannot be unpacked"),
        ("a.eml", lambda: b"Northwind", "no email"),
        ("a.msg", lambda: b"Northwind", "Save it as .eml"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_shows_nothing(put, name, make, cause):
    notes = Notes(put(f"notes/{name}", make()), "internal", DAY)
    (warning,) = notes.warnings
    assert f"notes/{name}" in warning and cause in warning
    assert not notes.about(NORTHWIND) and not notes.files(NORTHWIND)


@pytest.mark.parametrize("folder", ["notes", "data/market", "data/news"])
def test_a_crm_export_is_wins_and_losses_wherever_it_is_put(put, folder):
    put("data/news/a.jsonl", '{"title": "Other news", "published": "2026-03-04"}')
    space = put(f"{folder}/crm.csv", DEALS)
    notes = Notes(space, "internal", DAY)
    summary = (
        "Deals against Northwind: won 1, lost 2, 1 open (too few for a win rate). "
        "By value: won 80K; lost 165K; open 45K. Loss reasons: price (2)."
    )
    assert (cited(notes), notes.warnings) == ([("", summary, "2026-02-05")], [])
    assert "Globex" not in str(notes.files(NORTHWIND))
    with open_market(space) as market:
        assert not market.figures(NORTHWIND) and not market.warnings(DAY)
    results, warnings = search(space, "archive", window=WEEK)
    assert (results.documents, results.gaps, warnings) == ([], [], [])


def test_a_deal_in_two_exports_counts_once(put):
    put("notes/january.csv", DEALS.replace("2026-02-05,Closed Lost", "2026-02-01,Proposal"))
    record = Notes(put("notes/march.csv", DEALS), "internal", DAY).deals(NORTHWIND)
    assert (record.won, record.lost, len(record.deals)) == (1, 2, 4)


@pytest.mark.parametrize(
    ("export", "missing"),
    [
        ("Deal Name,Company,Deal Stage,Amount\nA,Northwind,closedwon,5\n", "Competitor"),
        ("Opportunity,Competitor,Amount\nA,Northwind,5\n", "Stage"),
    ],
)
def test_deals_that_lack_a_column_are_no_figures_either(put, export, missing):
    space = put("data/market/crm.csv", export)
    assert f'no column "{missing}"' in Notes(space, "internal", DAY).warnings[0]
    with open_market(space) as market:
        assert not market.figures(NORTHWIND)


def test_internal_holds_for_all_of_it(put):
    put("notes/internal/a.docx", word(FACT))
    put("notes/internal/broken.pdf", b"x")
    put("notes/all.zip", zipped({"internal/2026-03-04.md": FACT, "internal/crm.csv": DEALS}))
    put("data/market/internal/crm.csv", DEALS)
    put("data/news/public.md", "# Other news\n2026-03-04")
    space = put("data/news/internal/a.eml", email("Deal", FACT))
    notes = Notes(space, "external", DAY)
    assert (notes.about(NORTHWIND), notes.files(NORTHWIND), notes.warnings) == ([], {}, [])
    assert not search(space, "archive", window=WEEK, audience="external")[0].documents


TITLE = TITLES[FUNDING]


@pytest.mark.parametrize(
    ("name", "make", "anchor"),
    [
        ("a.docx", lambda: word("March 4, 2026", "# Ports", "Dull.", f"# {TITLE}", FUNDING), "#Northwind-"),
        ("a.pdf", lambda: pdf("Clippings\nMarch 4, 2026", f"{TITLE}\n{FUNDING}"), "#page=2"),
        ("2026-03-04.pptx", lambda: deck(("Clippings", "", ""), (TITLE, FUNDING, "")), "#slide=2"),
        ("a.eml", lambda: email(f"Fwd: {TITLE}", FUNDING), ""),
    ],
)
def test_news_in_a_document_is_cited_by_its_place(put, name, make, anchor):
    results, warnings = search(put(f"data/news/{name}", make()), "archive", window=WEEK)
    (found,) = results.documents
    assert (found.title, found.text, found.published, warnings) == (TITLE, FUNDING, date(2026, 3, 4), [])
    assert found.url.startswith(f"data/news/{name}{anchor}")


def test_a_damaged_file_in_a_zip_costs_only_itself(put):
    files = {"a.xml": b"<rss><chan", "b.eml": email(TITLE, FUNDING)}
    results, _ = search(put("data/news/all.zip", zipped(files)), "archive", window=WEEK)
    assert [document.text for document in results.documents] == [FUNDING]
    assert "all.zip/a.xml" in results.gaps[0]


def test_the_day_on_which_a_document_was_saved_does_not_date_its_news(put):
    results, (warning,) = search(put("data/news/a.docx", word(TITLE, FUNDING)), "archive", window=WEEK)
    assert results.documents[0].published is None and "states no date" in warning


def test_a_run_shows_no_private_line_anywhere(tmp_path):
    team = Team(tmp_path)
    team.archive(article(FUNDING))
    team.write("data/market/crm.csv", DEALS)
    for folder in ("notes", "data/news"):
        team.write(f"{folder}/channels.json", CHANNELS.decode())
        team.write(f"{folder}/sales/2026-03-04.json", slack(FACT, PRIVATE).decode())
    assert team.run().complete
    written = team.written("reports")
    assert "40% off" in written and "won 1, lost 2" in written and "salary" not in written


@pytest.mark.parametrize("written", ["Müller\nMühlen", "Müller\xa0Mühlen", "Mu\u0308ller Mu\u0308hlen"])
def test_a_name_is_found_however_its_spaces_and_accents_are_stored(tmp_path, written):
    space = workspace(tmp_path)
    space.notes.mkdir(exist_ok=True)
    (space.notes / "call.txt").write_text(f"Lunch is at noon.\n\nWe lost to {written} on price.", "utf-8")
    (note,) = Notes(space, "internal", date(2026, 3, 9)).passages(Competitor(name="Müller Mühlen"))
    assert note.text.startswith("We lost to")
