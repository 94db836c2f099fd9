"""What an accepted baseline adds to the history."""

from dataclasses import replace

from evaltasks.baselines.history import Moved
from evaltasks.baselines.history_entry import history_entry
from evaltasks.common.policy import TaskEntry
from tests.support.runs import make_run


def entry_of(new, old=None, **policy):
    return history_entry(new, old, TaskEntry(**policy), None, False)


def test_rows_move_by_the_metrics_direction_the_furthest_first():
    old, new = make_run(m=[0.5, 0, 1, 1]), make_run(m=[1, 1, 0, 1])
    entry = entry_of(new, old, metrics={"m": {"better": "lower"}})
    assert entry.moved == {"m": Moved(2, 1, ["r001", "r000"], ["r002"])} and entry.edits == []


def test_a_holdout_names_no_row():
    old, new = (make_run(tier="release", m=[score]) for score in (1, 0))
    assert entry_of(new, old).moved == {"m": Moved(1, 0)}


def test_the_first_baseline_has_its_slices():
    run = make_run(m=[1, 0, 0.5])
    for row, plan in zip(run.rows.values(), ("free", "free", "gold"), strict=True):
        row.columns, row.tags = {"plan": plan}, ["all"]
    slices = {"all": 0.5, "plan=free": 0.5, "plan=gold": 0.5}
    assert entry_of(run, slices=["plan"]).slices == {"m": slices}


def test_an_edit_of_the_yardstick_is_named_and_moves_no_row():
    old, new = make_run(m=[1, 1, 1], gone=[1, 1, 1]), make_run(dataset="d2", m=[0, 0, 0, 0])
    new.metrics["m"] = replace(new.metrics["m"], definition="stricter")
    new.rows["r001"].hash = "another"
    del new.rows["r000"]
    entry = entry_of(new, old)
    rows = ["1 row added", "1 row edited", "1 row removed"]
    assert entry.edits == [*rows, "m redefined", "gone removed"] and not entry.moved
