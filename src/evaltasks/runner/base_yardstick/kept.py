"""The newest measurement with the base's yardstick, kept for `gate` and `baseline`.

They then neither pay for it again nor come to another verdict than `run` did.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evaltasks.baselines.file import baseline_path
from evaltasks.common.files.text import write_atomic
from evaltasks.common.hashing import digest
from evaltasks.gate.result import Measured
from evaltasks.project.root import local_folder
from evaltasks.record.packing import seal, unseal
from evaltasks.record.run import Run


@dataclass
class _Kept:
    key: str
    measured: Measured


def keep(root: Path, run: Run, baseline: Run, measured: Measured) -> None:
    """Not where it has gaps, which a judge that is back could fill."""
    scores = (a.scores for row in measured.run.rows.values() for a in row.attempts)
    if not (measured.run.faults or measured.run.not_run or any(None in s.values() for s in scores)):
        write_atomic(_path(root, run), seal(_Kept(_key(run, baseline), measured)))


def kept(root: Path, run: Run, baseline: Run) -> Measured | None:
    with suppress(OSError, ValueError):  # it can be measured again
        found = unseal(_Kept, _path(root, run).read_text(encoding="utf-8"))
        if found.key == _key(run, baseline):
            return found.measured
    return None


def _path(root: Path, run: Run) -> Path:
    return baseline_path(local_folder(root) / "measured", run.baseline_name).with_suffix(".json")


def _key(run: Run, baseline: Run) -> str:
    logs = sorted(log.rpartition("/")[2] for log in run.logs)
    return digest([logs, baseline.origin.created, baseline.dataset.hash, list(baseline.metrics)])
