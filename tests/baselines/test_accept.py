"""What `evaltasks baseline` refuses, and how the anchor moves."""

from dataclasses import replace

import pytest

from evaltasks.baselines.accept import accept
from evaltasks.baselines.history import Override, read_history
from evaltasks.baselines.project import open_project
from evaltasks.common.errors import UserError
from evaltasks.record.metric import MetricInfo
from evaltasks.report import acceptance
from evaltasks.report.terminal import to_terminal
from tests.support.runs import make_run

REASON = Override("maintainer", "on purpose")
pytestmark = pytest.mark.usefixtures("repo")


def losing(rows, of=200):
    return [0] * rows + [1] * (of - rows)


def offer(run, *arguments, **options):
    return accept(open_project(), run, *arguments, **options)


def history():
    return read_history(open_project().baselines / "history/qa.jsonl")


@pytest.mark.parametrize(
    ("run", "code", "cause"),
    [
        (make_run(m=losing(30), j=losing(0)), 1, "m: "),
        (make_run(m=losing(0)), 2, "metric j is missing"),
        (make_run(tier="smoke", m=[1] * 20, j=[1] * 20), 2, "smoke run"),
    ],
)
def test_a_worse_or_smaller_run_takes_a_reason_which_is_recorded(repo, run, code, cause):
    offer(make_run(m=losing(0), j=losing(0)))
    before = repo.read("baselines/qa.jsonl")
    refused = offer(run)
    assert refused.exit_code == code and cause in to_terminal(acceptance.blocks([refused], False))
    assert repo.read("baselines/qa.jsonl") == before and len(history()) == 1

    assert offer(run, REASON).anchor_moved == (code == 1)
    override = history()[-1].override
    assert override.by == "maintainer" and cause in override.accepted[0]


@pytest.mark.parametrize(
    "run",
    [
        make_run(m=[None] * 5 + [1] * 5),
        replace(make_run(m=[1]), faults=["it did not finish"]),
        replace(make_run(m=[1]), stopped_early="it was settled"),
    ],
)
def test_no_reason_gets_an_unmeasured_run_accepted(repo, run):
    assert offer(run, REASON).exit_code == 2
    assert not (repo.root / "baselines").exists()


def test_small_losses_add_up_until_the_anchor_is_moved():
    assert [offer(make_run(m=losing(n))).exit_code for n in (0, 3, 6, 9)] == [0, 0, 0, 1]
    assert offer(make_run(m=losing(6)), move_anchor=True).anchor_moved
    assert offer(make_run(m=losing(9))).exit_code == 0


def test_the_anchor_outlives_every_edit_of_the_yardstick():
    offer(make_run(m=losing(0))), offer(make_run(m=losing(4)))
    offer(make_run(dataset="d2", m=losing(4, of=210)))
    assert open_project().baseline("qa").rows["r000"].anchor == {"m": 1}
    stricter = make_run(dataset="d2", m=losing(100, of=210))
    stricter.metrics["m"] = MetricInfo("another rubric")
    assert offer(stricter).exit_code == 0
    assert slide() == 4
    for row_id in ("r000", "r001"):
        del stricter.rows[row_id]
    assert offer(stricter).exit_code == 0
    assert slide() == 4


def slide():
    rows = open_project().baseline("qa").rows.values()
    return sum(row.anchor["m"] - row.score("m") for row in rows if row.anchor)


def test_an_edit_together_with_other_answers_takes_a_reason():
    offer(make_run(m=losing(0))), offer(make_run(m=losing(4)))
    both = make_run(system="v2", m=losing(0))
    both.metrics["m"] = replace(both.metrics["m"], definition="another rubric")
    assert "could hide a worse system" in offer(both).losses[0]
    assert offer(both, REASON).path and slide() == 4


def test_what_the_policy_blocks_as_inconclusive_takes_a_reason(repo):
    repo.write("evaltasks.yaml", "on_inconclusive: block")
    offer(make_run(m=losing(0, of=100)))
    assert offer(make_run(m=losing(3, of=100))).exit_code == 1


def test_a_reason_is_no_override_of_a_task_that_passed():
    offer(make_run(m=losing(0)))
    assert not offer(make_run(m=losing(1)), REASON).anchor_moved
    assert history()[-1].override is None


def test_two_merges_may_change_dataset_and_system_but_not_hide_a_loss():
    offer(make_run(m=losing(0)))
    assert offer(make_run(system="v2", dataset="d2", m=losing(30, of=400))).exit_code == 1
    assert offer(make_run(system="v2", dataset="d2", m=losing(0, of=400))).exit_code == 0


def test_a_damaged_history_stops_it_before_anything_is_written(repo):
    offer(make_run(m=losing(1)))
    before = repo.read("baselines/qa.jsonl")
    repo.write("baselines/history/qa.jsonl", "<<<<<<< HEAD\n")
    with pytest.raises(UserError, match=r"line 1: .*merge conflict"):
        offer(make_run(m=losing(0)))
    assert repo.read("baselines/qa.jsonl") == before
