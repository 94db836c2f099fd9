"""From a reviewed candidate to a row in the golden set's next version."""

from datetime import UTC, datetime
from pathlib import Path

from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Expected, Row
from evaltasks.dataset.versions import version_of, write_next_version, write_rows
from evaltasks.tools.monitor.candidates import Candidate, Candidates, key_of_row
from evaltasks.tools.monitor.trace import shown_id

ONE_HELD_OUT_IN = 5


def newest_version(path: Path) -> Path:
    """The task may still name an older one, and a version made from that would lose rows."""
    while True:
        name, number = version_of(path)
        if not (later := path.with_name(f"{name}v{number + 1}.jsonl")).exists():
            return path
        path = later


def row_of(candidate: Candidate, expected: Expected, by: str, earlier: int) -> Row:
    """`earlier` rows were accepted before it. Counting keeps the share right in a small set too."""
    example, held_out = candidate.example, (earlier + 1) % ONE_HELD_OUT_IN == 0
    # One row never moves a mean beyond doubt, so only a critical one blocks a fault's return.
    critical = not held_out and candidate.reason not in ("new cohort", "no verdict")
    source = {
        "trace": shown_id(example.trace),
        "time": datetime.fromtimestamp(example.time, UTC).isoformat(timespec="seconds"),
        "model": candidate.model,
        "reason": candidate.reason,
        "reviewed_by": by,
    }
    return Row.model_validate(
        {
            "id": f"prod-{candidate.key}",
            "input": example.input,
            **({"vars": example.vars} if example.vars else {}),
            "expected": expected,
            "tags": ["production"],
            "critical": critical,
            "split": "holdout" if held_out else "dev",
            "source": {key: value for key, value in source.items() if value},
        }
    )


def write_accepted(candidates: Candidates, dataset: Path) -> tuple[Path, list[Row]]:
    """The file and its new rows. After a kill, a second call adds nothing twice."""
    dataset = newest_version(dataset)
    rows = load_rows(dataset) if dataset.exists() else []
    known = {key_of_row(row) for row in rows}
    new = [row for row in candidates.accepted() if key_of_row(row) not in known]
    if new and rows:
        dataset = write_next_version(dataset, rows + new)
    elif new:
        write_rows(dataset, new)
    candidates.mark_written()
    return dataset, new
