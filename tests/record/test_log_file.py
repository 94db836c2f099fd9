"""Reading a log's samples a batch at a time."""

import pytest
from inspect_ai.log import read_eval_log

from evaltasks.record import log_file
from evaltasks.record.log_file import samples_in


@pytest.mark.parametrize("form", ["eval", "json"])
def test_batches_give_the_samples_of_the_whole_log(project, monkeypatch, form):
    monkeypatch.setattr(log_file, "SMALLEST_BATCH", 4)
    project.quiz(5).inspect_eval("--epochs", "3", "--log-format", form).expect(0)
    (log,) = map(str, (project.root / "logs").glob(f"*.{form}"))
    whole = read_eval_log(log).samples
    assert len(whole) == 15
    assert list(samples_in(log)) == whole
    chosen = [(one.id, one.epoch) for one in samples_in(log, {"r003", "absent"})]
    assert chosen == [("r003", 1), ("r003", 2), ("r003", 3)]
