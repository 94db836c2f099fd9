"""Reading `evaltasks.yaml`."""

from pathlib import Path

from evaltasks.common.files.settings import parse_settings
from evaltasks.common.files.text import MAX_SETTINGS_BYTES, read_text
from evaltasks.common.policy import Policy
from evaltasks.project.root import POLICY_FILE


def load_policy(root: Path) -> Policy:
    path = root / POLICY_FILE
    if not path.exists():
        return Policy()
    return parse_settings(Policy, read_text(path, MAX_SETTINGS_BYTES), path)
