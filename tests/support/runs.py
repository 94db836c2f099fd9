"""Records made by hand, for tests of the pure half."""

from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, DatasetInfo, Origin, RowRecord, Run, SystemInfo

SHARE = MetricInfo("defined", better="higher", range=(0.0, 1.0))


def make_run(task="qa", system="v1", dataset="d1", tier="full", **metrics):
    """Each keyword is a metric with a score a row: a number, None, or a tuple of epochs."""
    run = Run(
        task,
        metrics=dict.fromkeys(metrics, SHARE),
        dataset=DatasetInfo(dataset, "rows.jsonl", tier),
        system=SystemInfo("shop", system),
        origin=Origin("2027-01-04T10:00:00+00:00", "3f2a1c9aa", "main"),
        logs=["logs/run.eval"],
    )
    for name, scores in metrics.items():
        for index, given in enumerate(scores):
            row_id = f"r{index:03}"
            row = run.rows.setdefault(row_id, RowRecord(row_id, "same", question=f"q{index}"))
            for epoch, score in enumerate(given if isinstance(given, tuple) else (given,)):
                if epoch == len(row.attempts):
                    answer = f"{system} says {index}"
                    row.attempts.append(Attempt(answer, answer_hash=answer))
                row.attempts[epoch].scores[name] = score
    return run
