"""Where a command finds the policy, the baselines and the logs."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dotenv import find_dotenv, load_dotenv

from evaltasks.baselines.base import FOLDER, Base
from evaltasks.baselines.base_policy import held_to
from evaltasks.baselines.file import baseline_files, baseline_path, read_baseline
from evaltasks.common.policy import Policy
from evaltasks.gate.rules_only import without_judges
from evaltasks.project.policy_file import load_policy
from evaltasks.project.root import project_root
from evaltasks.record.run import Run


@dataclass
class Project:
    root: Path
    policy: Policy
    baselines: Path
    log_dir: str
    """A folder, or any URL that Inspect can store logs under."""
    notes: list[str] = field(default_factory=list)
    """For the report, on where these came from."""
    base: Base | None = None
    """Set when the policy and the baselines are those of another commit."""
    rules_only: bool = False
    """Judges are neither run nor gated."""
    overridden: bool = False
    """The change has an override."""
    reports: list[Path] = field(default_factory=list)
    """The files that the command writes. They make no log stale."""
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)
    """As it was before any of the project's code could change it."""
    _read: dict[Path, Run] = field(default_factory=dict)

    def baseline(self, name: str) -> Run | None:
        path = baseline_path(self.baselines, name)
        return self._baseline_at(path) if path.exists() else None

    def forget_baselines(self) -> None:
        """Have them read anew, since another process may have written one."""
        self._read.clear()

    @cached_property
    def own_policy(self) -> Policy:
        """What the change's own yardstick is held to: its own rules, within the base's limits."""
        if self.base is None:
            return self.policy
        own = self.base.own_policy
        most_unscored = max(own.max_unscored, self.policy.max_unscored)
        return self.policy.model_copy(
            update={
                "tasks": own.tasks,
                "min_agreement": own.min_agreement,
                "max_unscored": most_unscored,
            }
        )

    def as_gated(self, run: Run) -> Run:
        """The run, with its judges and its baseline's waived under `--rules-only`."""
        return without_judges(run, self.baseline(run.baseline_name)) if self.rules_only else run

    def required_tasks(self) -> list[str]:
        """Each task with a baseline or an entry in the policy, unless it is `on_request`."""
        return [name for name in self._gated_tasks() if name not in self.removed_tasks]

    @cached_property
    def removed_tasks(self) -> list[str]:
        """Those that the base requires, and that this checkout no longer has."""
        return [name for name in self._gated_tasks() if self.base.lost(name)] if self.base else []

    def _gated_tasks(self) -> list[str]:
        baselines = map(self._baseline_at, baseline_files(self.baselines))
        names = [*self.policy.tasks, *(run.task for run in baselines if not run.holdout)]
        return [name for name in dict.fromkeys(names) if not self.policy.entry(name).on_request]

    def _baseline_at(self, path: Path) -> Run:
        if path not in self._read:
            self._read[path] = read_baseline(path)
        return self._read[path]


def open_project(
    log_dir: str | None = None,
    base: str | None = None,
    overridden: bool = False,
    rules_only: bool = False,
) -> Project:
    """With `base`, a git ref, `baselines` is a temporary copy that also holds the history."""
    load_dotenv(find_dotenv(usecwd=True))  # as Inspect does, for keys and INSPECT_LOG_DIR
    root = project_root()
    log_dir = log_dir or os.environ.get("INSPECT_LOG_DIR") or str(root / "logs")
    if "://" not in log_dir:
        log_dir = str(Path(log_dir).resolve())
    if base is None:
        return Project(root, load_policy(root), root / FOLDER, log_dir, rules_only=rules_only)
    found = Base(root, base)
    policy = held_to(found.policy, found.own_policy, found.measured, overridden)
    return Project(root, policy, found.baselines, log_dir, [], found, rules_only, overridden)
