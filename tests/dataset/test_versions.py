import csv
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import write_table
from evaltasks.dataset.columns import with_variables
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Row
from evaltasks.dataset.versions import newest_version, write_next_version, write_rows

ROWS = [Row(id="a", input="Çay?", tags=["tea"])]


@pytest.mark.parametrize(
    ("name", "following"),
    [("v1.jsonl", "v2.jsonl"), ("qa-v9.csv", "qa-v10.csv"), ("rev1.xlsx", "rev1.v2.xlsx")],
)
def test_the_next_version_stands_beside_the_old(tmp_path, name, following):
    assert write_next_version(tmp_path / name, ROWS) == tmp_path / following
    assert load_rows(tmp_path / following) == ROWS
    assert [path.name for path in tmp_path.iterdir()] == [following]


def test_a_later_version_is_neither_overwritten_nor_skipped(tmp_path):
    (tmp_path / "v2.jsonl").write_text("mine")
    with pytest.raises(UserError, match=r"later version already, v2\.jsonl"):
        write_next_version(tmp_path / "v1.jsonl", ROWS)
    assert (tmp_path / "v2.jsonl").read_text() == "mine"


def test_a_set_that_would_not_load_is_not_written(tmp_path):
    with pytest.raises(UserError, match="two rows have the id a"):
        write_next_version(tmp_path / "v1.jsonl", ROWS * 2)
    assert not list(tmp_path.iterdir())


FIELDS = with_variables({"input": "Soru", "reference": "Cevap"}, ["Plan"])
OLD = {"Soru": "Kaç gün?", "Cevap": "007", "Plan": "free", "Not": "1,50"}
NEW = Row.model_validate(
    {
        "id": "prod-1",
        "input": '=HYPERLINK("x")',
        "expected": {"reference": "-4 °C", "facts": ["a; b", "c"], "relevant": {"d-1": 2}},
        "vars": {"Plan": "@pro"},
        "tags": ["production", "a,b"],
        "split": "holdout",
        "critical": True,
    }
)


def save(path, record):
    if path.suffix in (".csv", ".tsv", ".xlsx"):
        write_table(path, list(record), [list(record.values())])
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([record]), path)
    elif path.suffix == ".yaml":
        path.write_text("# Ours.\n" + yaml.safe_dump([record]))
    else:
        path.write_text(
            json.dumps({"by": "us", "rows": [record]} if path.suffix == ".json" else record)
        )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "yaml", "json", "jsonl"])
def test_the_next_version_has_the_format_and_columns_of_the_last(tmp_path, suffix):
    save(path := tmp_path / f"v1.{suffix}", OLD)
    (old,) = load_rows(path, FIELDS)
    written = write_next_version(path, [old, NEW], FIELDS)
    assert written == newest_version(path) == tmp_path / f"v2.{suffix}"
    first, second = load_rows(written, FIELDS)
    assert first == old
    assert second.plain() == NEW.plain() | {"Plan": "@pro"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "yaml", "jsonl"])
def test_a_row_of_variables_alone_joins_rows_that_have_an_input(tmp_path, suffix):
    save(path := tmp_path / f"v1.{suffix}", {"question": "q"})
    new = [Row(input="", vars={"question": "Rain?", "days": days}) for days in (1, 2)]
    _, *read = load_rows(write_next_version(path, [*load_rows(path), *new]))
    assert read == new


def test_what_people_typed_around_the_rows_stays(tmp_path):
    texts = {}
    for suffix in ("yaml", "json"):
        save(path := tmp_path / f"{suffix}-v1.{suffix}", OLD)
        texts[suffix] = write_next_version(
            path, [*load_rows(path, FIELDS), NEW], FIELDS
        ).read_text()
    assert texts["yaml"].startswith("# Ours.")
    assert json.loads(texts["json"])["by"] == "us"


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    (path := tmp_path / "v1.csv").write_text("Soru;Cevap;Plan\nq;a;free\n")
    written = write_next_version(path, [*load_rows(path, FIELDS), NEW], FIELDS)
    header, _, new = csv.reader(written.read_text("utf-8-sig").splitlines(), delimiter=";")
    assert header[:3] == ["Soru", "Cevap", "Plan"]
    assert new[:3] == ['\' =HYPERLINK("x")', "' -4 °C", "' @pro"]
    write_rows(book := tmp_path / "rows.xlsx", [NEW])
    cells = [cell for row in openpyxl.load_workbook(book).active for cell in row]
    assert {cell.data_type for cell in cells} == {"s"}


def test_an_edit_touches_only_its_own_cell(tmp_path):
    (path := tmp_path / "v1.csv").write_text("question,key_facts,split\nq,- a,Holdout\n")
    (row,) = load_rows(path)
    row.split = "dev"
    written = write_next_version(path, [row]).read_text("utf-8-sig")
    assert written.splitlines()[1] == '"q","\' - a",""'


def test_a_row_that_the_columns_cannot_hold_is_refused(tmp_path):
    (path := tmp_path / "v1.csv").write_text("question,answer\nq,a\n")
    both = Row.model_validate({"id": "two", "input": "p", "expected": {"reference": ["a", "b"]}})
    with pytest.raises(UserError, match="cannot hold the reference of the row two"):
        write_next_version(path, [*load_rows(path), both])
    assert list(tmp_path.iterdir()) == [path]


TEXTS = st.text("=+-@' ,;|\n\"[]{}\\a1ş", min_size=1, max_size=6).map(
    lambda text: f"{text}x".strip()
)


@settings(max_examples=60)
@given(TEXTS, TEXTS, st.lists(TEXTS.filter(lambda text: "|" not in text), max_size=3))
def test_any_text_reads_back_from_a_table(tmp_path_factory, question, reference, items):
    expected = {"reference": reference, "facts": items}
    row = Row.model_validate({"input": question, "expected": expected, "tags": items})
    write_rows(path := tmp_path_factory.mktemp("set") / "v1.csv", [row])
    assert load_rows(path) == [row]
