"""What a reader should know about where the policy and the baselines came from."""

from collections.abc import Iterator
from pathlib import Path

from evaltasks.baselines import branch
from evaltasks.baselines.base import FOLDER, Base
from evaltasks.baselines.file import baseline_path
from evaltasks.common.wording import count
from evaltasks.project.checkout import may_matter
from evaltasks.project.git import git, git_names
from evaltasks.project.root import POLICY_FILE
from evaltasks.project.sources import has_changed
from evaltasks.record.run import Run
from evaltasks.record.sources import Sources


def notes_without_base(root: Path) -> Iterator[str]:
    if branch.tip(root):
        yield f"CI keeps its baselines on {branch.BRANCH}. To use those: --base origin/main"


def notes_on_base(base: Base) -> Iterator[str]:
    if base.policy is None:
        yield f"{base.name} has no {POLICY_FILE}, so this change's own was used."
    elif base.edited(POLICY_FILE) and not base.broken_policy:
        yield (
            f"This change edits {POLICY_FILE}. It was held to the limits of {base.name}; "
            "its own count after the merge."
        )
    if base.edited(FOLDER, but=base.borrowed):
        yield f"This change edits {FOLDER}/. It was held against the baselines of {base.name}."
    if base.entries:
        yield f"The baselines come from {branch.BRANCH}, where each merge takes a new one."


def notes_on_entry(base: Base, run: Run, baseline: Run) -> Iterator[str]:
    file = baseline_path(base.baselines, run.baseline_name).name
    measured = base.entries.get(file)
    if file in base.borrowed:
        yield f"{base.name} has no baseline of it, so this change's own was used."
    elif not run.holdout and _is_behind(base, run):
        parts = (("system", baseline.system.sources), ("dataset or task", baseline.dataset.sources))
        if changed := [what for what, sources in parts if _changed_on_base(base, sources)]:
            yield (
                f"The baseline is older than a change to the {' and the '.join(changed)} on "
                f"{base.name}, so this verdict covers that change too. "
                f"Run the gate again once that commit has its baseline: {how_to_take_one(base)}."
            )
        elif measured and not baseline.system.sources:
            behind = int(git(base.root, "rev-list", "--count", f"{measured}..{base.commit}"))
            yield (
                f"The baseline is {count(behind, 'commit')} older than {base.name}, and the "
                "system may have changed since: nothing names its files."
            )


def how_to_take_one(base: Base) -> str:
    if base.entries:
        return "its refresh takes it, or says why not"
    return f"on {base.ref}, commit what evaltasks run and evaltasks baseline --reason write"


def yardstick_is_ahead(base: Base, run: Run, baseline: Run) -> bool:
    """Whether the base's rows or task file were edited after its baseline was taken."""
    measured = base.measured(run.baseline_name) and not run.holdout and _is_behind(base, run)
    sources = baseline.dataset.sources
    return measured and (sources is None or _changed_on_base(base, sources))


def _is_behind(base: Base, run: Run) -> bool:
    """Whether the base has changed anything since its baseline that could matter."""
    measured = base.commit_measured(run.baseline_name) or base.commit
    changed = git_names(base.root, "diff", "--name-only", "--relative", measured, base.commit)
    return any(map(may_matter, changed))


def _changed_on_base(base: Base, sources: Sources | None) -> bool:
    # The files on disk are asked first, which mostly saves checking the base out.
    if not (sources and has_changed(sources, base.root)):
        return False
    return has_changed(sources, base.checkout(base.commit))
