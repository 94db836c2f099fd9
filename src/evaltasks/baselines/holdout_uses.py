"""The uses of a holdout that CI made. Its checkout is thrown away, so they go to the branch."""

from pathlib import Path

from evaltasks.baselines import branch
from evaltasks.baselines.base import Base
from evaltasks.common.files.jsonl import read_jsonl, write_jsonl
from evaltasks.common.hashing import digest
from evaltasks.project.git import changed_since, git_names
from evaltasks.project.root import HOLDOUT_USES_FILE, relative_name

FOLDER = "history/holdout"


def ledger_on_branch(base: Base, ledger: Path) -> Path:
    """A copy of what the branch holds for one of the project's ledgers. It may not exist."""
    return base.baselines / FOLDER / relative_name(ledger, base.root)


def push_uses(base: Base) -> bool:
    """Add those that this checkout has not committed. False when another push got there first."""
    pattern = f":(glob)**/{HOLDOUT_USES_FILE}"
    names = changed_since(base.root, base.commit, pattern)
    names += git_names(base.root, "ls-files", "--others", "--", pattern)
    files = {}
    for name in names:
        copy = ledger_on_branch(base, base.root / name)
        known, committed = _lines(copy), _lines(base.file(name))
        own = _lines(base.root / name)
        if new := [line for key, line in own.items() if key not in known | committed]:
            write_jsonl(copy, [*known.values(), *new])
            files[f"{FOLDER}/{name}"] = copy
    message = f"Record a use of the holdout at {base.commit}"
    return not files or branch.push(base.root, base.branch_tip, files, message)


def _lines(path: Path) -> dict[str, dict[str, object]]:
    return {digest(line): line for _, line in (read_jsonl(path) if path.exists() else ())}
