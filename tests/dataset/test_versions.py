import pytest

from evaltasks.common.errors import UserError
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Row
from evaltasks.dataset.versions import write_next_version

ROWS = [Row(id="a", input="Çay?", tags=["tea"])]


@pytest.mark.parametrize(
    ("name", "following"),
    [("v1.jsonl", "v2.jsonl"), ("qa-v9.csv", "qa-v10.jsonl"), ("rev1.xlsx", "rev1.v2.jsonl")],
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
