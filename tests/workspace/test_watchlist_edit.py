import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.workspace.watchlist import load_watchlist
from rivalbrief.workspace.watchlist_edit import append, change, remove

FEED = "https://kite.example/rss"
KITE = Competitor(name="Kite; Söhne", feeds=(FEED,))


def appended(root, name, data, row=KITE, encodings=None):
    (root / name).write_bytes(data)
    return append(root, [row], encodings or {}).read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_table_keeps_its_every_byte(tmp_path, encoding, ending):
    old = ending.join(["Wettbewerber für München", "Owner;RSS;Firma", 'Jürgen;;"Müller Größe"'])
    new = f'{old}{ending};{FEED};"Kite; Söhne"{ending}'
    assert appended(tmp_path, "competitors.csv", old.encode(encoding)) == new.encode(encoding)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (
            "competitors.csv",
            'name,"our\nnote"\nAcme,"two\nlines"\n\nTotal: 1\n',
            f'name,"our\nnote",feeds\nAcme,"two\nlines"\nKite; Söhne,,{FEED}\n\nTotal: 1\n',
        ),
        (
            "competitors.txt",
            "# ours\n- Acme, Inc.\nGlobex\n",
            f"# ours\nname\tfeeds\nAcme, Inc.\nGlobex\nKite; Söhne\t{FEED}\n",
        ),
        ("competitors.csv", "Company\nAcme, Inc.\n", f'Company,feeds\n"Acme, Inc."\nKite; Söhne,{FEED}\n'),
        ("competitors.csv", "name,feeds\n", f"name,feeds\nKite; Söhne,{FEED}\n"),
    ],
    ids=["a missing column and a footer", "a plain list", "a list with a heading", "headings alone"],
)
def test_what_the_row_needs_is_added(tmp_path, name, old, new):
    assert appended(tmp_path, name, old.encode()).decode() == new


def test_a_cell_is_never_a_formula(tmp_path):
    row = Competitor(name="Kite", description='=HYPERLINK("x")')
    assert b'," =HYPERLINK' in appended(tmp_path, "competitors.csv", b"name,description\n", row)
    assert load_watchlist(tmp_path).competitors == (row,)


def test_a_name_that_the_encoding_lacks_changes_nothing(tmp_path):
    old = "name,tier\nMüller,1\n".encode("cp1252")
    with pytest.raises(InputError, match=r"(?s)Save it as UTF-8.*北风"):
        appended(tmp_path, "competitors.csv", old, Competitor(name="北风"), {"*.csv": "cp1252"})
    assert [path.read_bytes() for path in tmp_path.iterdir() if path.name != ".rivalbrief"] == [old]


def test_a_linked_watchlist_stays_a_link(tmp_path):
    (shared := tmp_path / "shared.csv").write_text("name,feeds\nAcme,\n")
    (tmp_path / "competitors.csv").symlink_to(shared)
    append(tmp_path, [KITE], {})
    assert FEED in shared.read_text()


def test_a_workbook_keeps_its_other_sheets_and_its_chart(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1, "=A1*2"])
    (chart := BarChart()).add_data(Reference(book.active, 1, 1, 2, 1))
    book.active.add_chart(chart)
    sheet = book.create_sheet("Rivals")
    for row in (["Our rivals"], [], ["Tier", "Company"], [1, "Acme"]):
        sheet.append(row)
    sheet["B5"].style = sheet["A9"].style = "Good"
    book.save(path := tmp_path / "competitors.xlsx")

    def parts():
        with zipfile.ZipFile(path) as archive:
            return {(name, archive.read(name)) for name in archive.namelist()}

    before = parts()
    append(tmp_path, [KITE], {})
    assert [name for name, _ in parts() - before] == ["xl/worksheets/sheet2.xml"]
    assert load_watchlist(tmp_path).competitors == (Competitor(name="Acme", tier=1), KITE)
    assert [cell.value for cell in openpyxl.load_workbook(path)["Rivals"][5]] == [None, KITE.name, FEED]


TABLE = '# ours\nOwner;Firma;Tier;Notes\n"Jürgen"; Müller Größe;high;"two\nlines"\nAnn;Kite;3;5" screens\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_change_or_removal_touches_nothing_else(tmp_path, encoding, ending):
    def saved(text):
        return text.replace("\n", ending).encode(encoding)

    path, encodings = tmp_path / "competitors.csv", {"*.csv": encoding}
    path.write_bytes(saved(TABLE))
    change(tmp_path, "müller-größe".casefold(), {"tier": 1, "aliases": ("Salt, Pepper",)}, encodings)
    change(tmp_path, "kite", {"tier": 2}, encodings)
    head, kite = "# ours\nOwner;Firma;Tier;Notes;aliases\n", 'Ann;Kite;2;5" screens\n'
    assert path.read_bytes() == saved(f'{head}"Jürgen"; Müller Größe;high;"two\nlines";Salt, Pepper|\n{kite}')
    remove(tmp_path, "müller-größe".casefold(), encodings)
    assert path.read_bytes() == saved(head + kite)


def test_a_plain_list_loses_a_line_and_becomes_a_table_for_a_tier(tmp_path):
    path = tmp_path / "competitors.txt"
    path.write_text("# Globex\n- Acme, Inc.\nGlobex\nKite\nGlobex\n")
    remove(tmp_path, "globex", {})
    change(tmp_path, "kite", {"tier": 2}, {})
    assert path.read_text() == "# Globex\n- Acme, Inc.\nKite\n"
    change(tmp_path, "kite", {"tier": 1}, {})
    assert path.read_text() == "# Globex\nname\ttier\nAcme, Inc.\nKite\t1\n"


def test_a_workbook_is_changed_and_keeps_its_formulas(tmp_path):
    book = openpyxl.Workbook()
    for row in [["name", "tier", "score"], ["Acme", 1, 4], ["Globex", 2, 5], ["Kite", 3, "=C2+1"]]:
        book.active.append(row)
    book.save(tmp_path / "competitors.xlsx")
    change(tmp_path, "kite", {"tier": 1, "aliases": ("=Kyte",)}, {})
    remove(tmp_path, "globex", {})
    assert list(openpyxl.load_workbook(tmp_path / "competitors.xlsx").active.values) == [
        ("name", "tier", "score", "aliases"),
        ("Acme", 1, 4, None),
        (None, None, None, None),
        ("Kite", 1, "=C2+1", "=Kyte"),
    ]
    remove(tmp_path, "kite", {})
    assert [rival.name for rival in load_watchlist(tmp_path).competitors] == ["Acme"]


def test_a_company_that_has_gone_changes_nothing(tmp_path):
    (tmp_path / "competitors.csv").write_text("name\nAcme\n")
    with pytest.raises(InputError, match="no longer on it"):
        remove(tmp_path, "globex", {})
    assert (tmp_path / "competitors.csv").read_text() == "name\nAcme\n"


def test_an_opendocument_sheet_is_edited_inside_its_repeated_cells(tmp_path):
    def row(*cells):
        written = (
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>'
            for cell in cells
        )
        padding = '<table:table-cell table:number-columns-repeated="1000"/>'
        return f"<table:table-row>{''.join(written)}{padding}</table:table-row>"

    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    rows = gap + row("name", "owner", "tier") + row("Acme") + row("Globex", "Lee", "3")
    with zipfile.ZipFile(tmp_path / "competitors.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="Rivals">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    append(tmp_path, [KITE], {})
    change(tmp_path, "acme", {"tier": 1, "aliases": ("A & Co",)}, {})
    remove(tmp_path, "globex", {})
    assert load_watchlist(tmp_path).competitors == (
        Competitor(name="Acme", tier=1, aliases=("A & Co",)),
        KITE,
    )
