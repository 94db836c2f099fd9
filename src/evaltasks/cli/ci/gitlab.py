"""GitLab, which puts a merge request in the job's environment."""

import os
from pathlib import Path

from evaltasks.cli.ci.host import Host
from evaltasks.cli.ci.override import HOW, Asked, asked_by


class GitLab(Host):
    override_advice = f"{HOW}, within its first 2,700 characters. Then start a new pipeline."

    def asked(self) -> Asked:
        labels = os.environ.get("CI_MERGE_REQUEST_LABELS", "").split(",")
        return asked_by(labels, os.environ.get("CI_MERGE_REQUEST_DESCRIPTION"))

    def person(self, root: Path) -> str:
        return os.environ.get("GITLAB_USER_LOGIN") or super().person(root)
