import openpyxl
import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist import load_watchlist


@pytest.fixture
def load(tmp_path):
    def load(text, name="competitors.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_watchlist(tmp_path)

    return load


def names(watchlist):
    return [rival.name for rival in watchlist.competitors]


def test_every_column_is_read(load):
    watchlist = load(
        "Our rivals;;\n"
        "Company Name;Aliases;Website;Symbol;Tier;Description;Exclude;Feeds;Pages;Owner\n"
        "Société Relay;Relay|Relay Pay;https://www.Relay.example/about;rly;Tier 1;Payments;relay race;"
        "https://relay.example/a.xml | https://relay.example/b.xml;relay.example/pricing;Kim\n"
        "Haulwise\n",
        encoding="cp1252",
    )
    [warning] = watchlist.warnings
    assert "read as Windows-1252" in warning
    assert watchlist.competitors == (
        Competitor(
            name="Société Relay",
            aliases=("Relay", "Relay Pay"),
            domain="relay.example",
            ticker="RLY",
            tier=1,
            description="Payments",
            exclude=("relay race",),
            feeds=("https://relay.example/a.xml", "https://relay.example/b.xml"),
            pages=("https://relay.example/pricing",),
        ),
        Competitor(name="Haulwise", tier=2),
    )


@pytest.mark.parametrize("top", ["", "name\n", "# watched since March\n", "Competitors\n\n"])
@pytest.mark.parametrize("file", ["competitors.csv", "Competitors.txt"])
def test_a_plain_list(load, top, file):
    watchlist = load(f"{top}Acme, Inc.\n- Globex\n\n3M\n1688\nTotal Wine\n", file)
    assert (names(watchlist), watchlist.warnings) == (
        ["Acme, Inc.", "Globex", "3M", "1688", "Total Wine"],
        (),
    )


def test_a_pasted_name_loses_its_markup(load):
    assert names(load("name,tier\n<b>Acme</b>&nbsp;,1\n**Globex**,1\nR&not Co,2\n")) == [
        "Acme",
        "Globex",
        "R&not Co",
    ]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Rivals")
    for row in (["Q3 list"], ["name", "tier", "ticker"], ["Acme", 1, 7203], [None, 2]):
        sheet.append(row)
    book.save(tmp_path / "competitors.xlsx")
    watchlist = load_watchlist(tmp_path)
    assert watchlist.competitors == (Competitor(name="Acme", tier=1, ticker="7203"),)
    assert watchlist.warnings == ("competitors.xlsx, row 4: left out, because it has no name.",)


@pytest.mark.parametrize(
    ("row", "warning", "kept"),
    [
        (",1,", "it has no name", False),
        ("Bad, Inc.,1,bad.example", "4 cells under 3 headings", False),
        ('"Bad,1,', "quotation mark", False),
        ("Acme,1,", "repeats line 2", False),
        ("ACME!,3,", 'share its notes and history with "Acme" on line 2', False),
        ("Total: 2 rows,,", "looks like a footer", False),
        ("Bad,7,", "not 1, 2 or 3, so 2 is used", True),
        ("Bad,1,two words", 'domain "two words" is ignored', True),
    ],
)
def test_a_bad_row_is_named_and_the_others_are_used(load, row, warning, kept):
    watchlist = load(f"name,tier,domain\nAcme,1,\n{row}\nGlobex,2,\n")
    assert names(watchlist) == ["Acme", *["Bad"] * kept, "Globex"]
    (message,) = watchlist.warnings
    assert message.startswith("competitors.csv, line 3: ")
    assert warning in message


def test_a_misspelt_heading_and_a_second_watchlist_are_pointed_out(load):
    load("Initech\n", "competitors.txt")
    second, misspelt = load("name,tikcer\nAcme,ACME\n").warnings
    assert "competitors.txt is not read" in second
    assert 'Did you mean "ticker"?' in misspelt


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no competitor"),
        ("name,tier\n", "names no competitor"),
        ("Acme,acme.example,1\n", 'none is headed "name"'),
        ("nmae,tier\nAcme,1\n", 'none is headed "name"'),
        ("%PDF-1.7", "is a PDF"),
    ],
)
def test_an_unusable_watchlist_is_an_error(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_missing_watchlist_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match="rivalbrief init"):
        load_watchlist(tmp_path)


def test_finding_by_name_alias_or_ticker_and_never_by_part(load):
    watchlist = load("name,aliases,ticker\nNorthwind Fleet Inc,NW Fleet,NWFT\nHaulwise,,\n")
    for typed in ("northwind fleet", "nw fleet", "nwft"):
        assert watchlist.find(typed).ticker == "NWFT"
    assert watchlist.find("Northwind") is None
    assert watchlist.find("") is None
    assert watchlist.close_names("Northwind") == ["Northwind Fleet Inc"]
    assert watchlist.close_names("Haulwize") == ["Haulwise"]


@pytest.mark.parametrize(
    ("cell", "ticker"), [("Private", ""), ("unlisted (PE)", ""), ("n/a", ""), ("NA", "NA")]
)
def test_a_word_for_having_no_ticker_is_none(load, cell, ticker):
    assert load(f"name,ticker\nAcme,{cell}\n").competitors[0].ticker == ticker


@pytest.mark.parametrize(
    ("address", "domain"),
    [
        ("https://www.profiles.example/company/relay", ""),
        ("https://getrelay.example/en/home", "getrelay.example"),
        ("rp.example/about", "rp.example"),
        ("https://other.example/", "other.example"),
    ],
)
def test_a_page_on_the_site_of_another_is_not_the_domain(load, address, domain):
    watchlist = load(f"name,url\nRelay Pay,{address}\n")
    assert (watchlist.competitors[0].domain, len(watchlist.warnings)) == (domain, not domain)


@pytest.mark.parametrize(
    ("cell", "phrases"),
    [
        ("QLabs, Quillo", ("QLabs", "Quillo")),
        ("Quillo, Inc., QLabs, S.A.;1,000 Quills", ("Quillo, Inc.", "QLabs, S.A.", "1,000 Quills")),
        ("Quill, Pen & Ink|QLabs", ("Quill, Pen & Ink", "QLabs")),
    ],
)
def test_commas_part_aliases_and_exclusions(load, cell, phrases):
    (competitor,) = load(f'name,aliases,exclude\nQuillon,"{cell}","{cell}"\n').competitors
    assert competitor.aliases == competitor.exclude == phrases


def test_a_word_like_a_heading_does_not_cost_a_list_the_names_above_it(load):
    watchlist = load("Acme\nGlobex\nVendor\nInitech\n")
    assert names(watchlist) == ["Acme", "Globex", "Vendor", "Initech"]
    assert 'line 3: "Vendor" is read as a company' in watchlist.warnings[0]
    assert names(load("Our competitors\nVendor\nInitech\n")) == ["Initech"]


def test_several_names_on_one_line_are_pointed_out(load):
    assert '"Acme, Globex, Initech" is read as one name' in load("Acme, Globex, Initech\n").warnings[0]
    assert load('name,description\n"Quill, Pen & Ink",Stationery\n').warnings == ()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Żabka", "Łódź Software"]),
        ("cp1252", ["Société Générale", "Nestlé", "Müller"]),
        ("cp1254", ["Şişecam", "Arçelik", "Türk Hava Yolları"]),
    ],
)
def test_windows_encodings_keep_the_names_and_the_guess_is_told(load, encoding, names):
    watchlist = load("\n".join(["name", *names]), encoding=encoding)
    assert [rival.name for rival in watchlist.competitors] == names
    [warning] = watchlist.warnings
    assert "competitors.csv is not UTF-8, and was read as" in warning


def test_a_setting_names_the_encoding_of_a_list_too_short_to_guess(team):
    (team.root / "competitors.csv").write_bytes("name\nŻabka\n".encode("cp1250"))
    team.write("rivalbrief.toml", '[encodings]\n"competitors.*" = "cp1250"\n')
    watchlist = Workspace.open(team.root).watchlist()
    assert ([rival.name for rival in watchlist.competitors], watchlist.warnings) == (["Żabka"], ())


@pytest.mark.parametrize("heading", ["Name", "Account Name"])
def test_the_footer_of_a_crm_report_names_no_competitors(tmp_path, heading):
    footer = [
        "My Accounts",
        "Confidential Information - Do Not Distribute",
        "Generated By: A Person",
        "Ours Ltd",
    ]
    lines = [f"{heading},Website", "Brindlo,brindlo.example", "Kite,", "", "", *footer]
    (tmp_path / "competitors.csv").write_text("\n".join(lines))
    watchlist = load_watchlist(tmp_path)
    assert [rival.name for rival in watchlist.competitors] == ["Brindlo", "Kite"]
    assert "from line 6" in watchlist.warnings[0] and "Ours Ltd" in watchlist.warnings[0]


def test_jobs_and_cik(tmp_path):
    rows = "name,jobs,cik\nA1,jobs.lever.co/a1,0001234567\nB2,12,unknown-yet"
    (tmp_path / "competitors.csv").write_text(rows)
    watchlist = load_watchlist(tmp_path)
    assert [(rival.jobs, rival.cik) for rival in watchlist.competitors] == [
        ("https://jobs.lever.co/a1", "1234567"),
        ("", ""),
    ]
    assert len(watchlist.warnings) == 1 and "cik" in watchlist.warnings[0]
