import io
from datetime import datetime

import openpyxl
import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.files.tables import parse_tables


def rows(data):
    (table,) = parse_tables(data.encode() if isinstance(data, str) else data, "t.csv")
    return table.header.cells, [(row.number, *row.cells) for row in table.rows if not row.fault]


def saved(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_the_header_is_found_below_titles_and_rows_keep_their_lines(separator):
    text = 'Export,,\n\nwho,what,sum\nAcme,"two\nlines",5\n,,\n Globex ,x\n'.replace(",", separator)
    assert rows(text) == (["who", "what", "sum"], [(4, "Acme", "two\nlines", "5"), (7, "Globex", "x", "")])


def test_decimal_commas_do_not_pass_for_separators():
    assert rows("who;a;b\nAcme;1,5;2,5\nGlobex;3,5;4,5\n")[1][0] == (2, "Acme", "1,5", "2,5")


def test_excels_separator_line_is_obeyed():
    assert rows("sep=;\nwho;a\nAcme, Inc.;1\n") == (["who", "a"], [(3, "Acme, Inc.", "1")])


@pytest.mark.parametrize("bad", ['"Acme,1,', "Acme,1,234,5", "Acme,1,234,"])
def test_a_broken_row_is_marked_and_costs_no_other(bad):
    assert rows(f"who,a,b\nInitech,7,8\n{bad}\nGlobex,2,3\n")[1] == [
        (2, "Initech", "7", "8"),
        (4, "Globex", "2", "3"),
    ]


def test_a_workbook_gives_its_visible_sheets_with_merged_names_filled_in():
    book = openpyxl.Workbook()
    for row in (
        ["Title"],
        [],
        ["who", "when", "sum"],
        ["Acme", datetime(2024, 3, 31), 5.0],
        [None, None, 1.5],
    ):
        book.active.append(row)
    book.active.merge_cells("A4:A5")
    book.create_sheet("Empty")
    hidden = book.create_sheet("Hidden")
    hidden["A1"], hidden.sheet_state = "secret", "hidden"
    assert rows(saved(book))[1] == [(4, "Acme", "2024-03-31", "5"), (5, "Acme", "", "1.5")]


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="XFD1048576"):
        rows(saved(book))


def test_too_many_rows_or_columns_are_refused():
    for text in ("a\n" * 5_000_001, "a," * 5_001):
        with pytest.raises(InputError, match="more than the limit"):
            rows(text)
