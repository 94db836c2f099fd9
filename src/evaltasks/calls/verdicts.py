"""The judges' verdicts that need not be paid for again."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from evaltasks.baselines.file import baseline_files, read_baseline
from evaltasks.calls.store import Store
from evaltasks.common.errors import UserError
from evaltasks.record.run import JudgeVerdict


class KnownVerdicts:
    """Those of the baselines, then those of the local cache."""

    def __init__(self, baselines: Path, store: Store) -> None:
        self._baselines, self._store = baselines, store

    @property
    def has_baselines(self) -> bool:
        return bool(baseline_files(self._baselines))

    def get(self, key: str) -> JudgeVerdict | None:
        return self._in_baselines.get(key) or self._store.verdict(key)

    def keep(self, verdict: JudgeVerdict) -> None:
        self._store.keep_verdict(verdict)

    @cached_property
    def _in_baselines(self) -> dict[str, JudgeVerdict]:
        known: dict[str, JudgeVerdict] = {}
        for path in baseline_files(self._baselines):
            with suppress(UserError):  # the gate reports a bad baseline
                for row in read_baseline(path).rows.values():
                    known |= {v.key: v for one in row.attempts for v in one.verdicts.values()}
        return known
