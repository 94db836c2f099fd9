import csv
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import TABLE_SUFFIXES, read_table, write_table

COLUMNS = ("id", "input", "reference")
ROWS = [{"id": "1", "input": "How much, in all?", "reference": "1,50"}]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "'=1", "#N/A"]


def cells(path):
    return [row for _, row in read_table(path, COLUMNS)]


def workbook(path, rows, change=lambda sheet: None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        'id,input,reference\n1,"How much, in all?","1,50"',
        "id;input;reference\n1;How much, in all?;1,50\n",
        "\ufeffID;Input ;REFERENCE\r\n1;How much, in all?;1,50\r\n;;\r\n",
        "sep=;\nid;input;reference\n1;How much, in all?;1,50\n",
        "Input\nMade in May, by us\n\nid\tinput\treference\t\n\n1\tHow much, in all?\t1,50\t\n",
        ',id, input, reference\n0,1, "How much, in all?", "1,50"\n,id, input, reference\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    path = tmp_path / "rows.csv"
    path.write_bytes((text if encoding == "utf-8" else text.lstrip("\ufeff")).encode(encoding))
    assert cells(path) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,input\n1,"a\nb"\n2,"open\n3,c\n', "line 4: a cell that starts with"),
        ("id,input\n1,Yes, or no?\n", "line 2: 3 cells under 2 columns"),
        ("id,input,reference\n1,a,b\n2,Yes, or no?,\n", "line 3: 4 cells under 3 columns"),
        ("id,input,Input\n", "line 1: the column input is given twice"),
        ("soru,cevap\na,b\n", "no header row .* found soru, cevap"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, text, message):
    (tmp_path / "rows.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        cells(tmp_path / "rows.csv")


def test_a_note_in_a_column_with_no_name_is_kept(tmp_path):
    (tmp_path / "rows.csv").write_text("id,input,\n1,a,\n2,b,check this\n")
    book = workbook(tmp_path / "rows.xlsx", [["id", "input"], [1, "a"], [2, "b", "check this"]])
    rows = [{"id": "1", "input": "a"}, {"id": "2", "input": "b", "column 3": "check this"}]
    assert cells(tmp_path / "rows.csv") == cells(book) == rows


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@settings(max_examples=25)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\r"))
        | st.text("'=-+@ \t\n1\",;")
        | st.sampled_from([*FORMULAS, "_x000A_", "007", "-5"]),
        max_size=12,
    )
)
def test_what_is_written_is_read_back(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.mktemp("table") / f"rows{suffix}"
    write_table(path, ["id", "input"], enumerate(texts))
    assert [row["input"] for row in cells(path)] == texts


def test_no_cell_becomes_a_formula(tmp_path):
    for name in ("rows.csv", "rows.xlsx"):
        write_table(tmp_path / name, ["input"], [[text] for text in FORMULAS])
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as file:
        assert {row[0][0] for row in csv.reader(file)} == {"i", "'", "#"}
    sheet = load_workbook(tmp_path / "rows.xlsx").active
    assert {row[0].data_type for row in sheet} == {"s"}


def test_a_cell_that_excel_would_cut_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"row 2: .* 32,767 characters"):
        write_table(tmp_path / "rows.xlsx", ["input"], [["x" * 40_000]])
    assert not list(tmp_path.iterdir())


def test_a_workbook_reads_as_the_sheet_shows_it(tmp_path):
    def style(sheet):
        sheet["A4"].number_format, sheet["C4"].number_format = "000", "0%"
        sheet.merge_cells("B4:B5")
        sheet.parent.create_sheet("Notes", 0).append(["Written in May", "#REF!"])

    rows = [["Golden set"], [], COLUMNS, [7, "VAT?", 0.07], [8.0, None, datetime(2026, 5, 1)]]
    assert cells(workbook(tmp_path / "rows.xlsx", rows, style)) == [
        {"id": "007", "input": "VAT?", "reference": "7%"},
        {"id": "8", "input": "VAT?", "reference": "2026-05-01"},
    ]


@pytest.mark.parametrize(
    ("cell", "message"), [("=A2", "B2 is a formula with no saved"), ("#N/A", "B2 holds the error")]
)
def test_a_cell_with_no_value_is_not_read_as_empty(tmp_path, cell, message):
    with pytest.raises(UserError, match=f"row 2: {message}"):
        cells(workbook(tmp_path / "rows.xlsx", [COLUMNS, [1, cell]]))


def test_a_second_sheet_of_rows_is_not_dropped(tmp_path):
    path = workbook(
        tmp_path / "rows.xlsx", [COLUMNS, [1, "a"]], lambda one: one.parent.copy_worksheet(one)
    )
    with pytest.raises(UserError, match="Sheet, Sheet Copy all hold rows"):
        cells(path)


def test_a_damaged_workbook_is_one_message(tmp_path):
    (tmp_path / "rows.xlsx").write_text("id,input\n")
    with pytest.raises(UserError, match="not a readable xlsx workbook"):
        cells(tmp_path / "rows.xlsx")
