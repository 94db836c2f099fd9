"""What the gate needs of the place where it runs. This one is a plain git checkout."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evaltasks.baselines.history import Override
from evaltasks.cli.ci.override import Asked, reason_in
from evaltasks.project.git import git, person


class Host:
    override_advice = '--override "<reason>"'

    def asked(self) -> Asked:
        """The override that the change under test asks for."""
        return Asked()

    def overrides_in(self, root: Path, commits: Sequence[str]) -> list[Override]:
        """Those with which the commits were merged: here, by the line in their messages."""
        found = []
        for commit in commits:
            name, _, message = git(root, "show", "-s", "--format=%an%n%B", commit).partition("\n")
            if reason := reason_in(message):
                found.append(Override(name, reason, sources=[commit]))
        return found

    def person(self, root: Path) -> str:
        return person(root)

    def publish(self, markdown: str, topic: object = None) -> None:
        """Show a report. A later one on the same topic replaces it."""

    @contextmanager
    def quoting(self) -> Iterator[None]:
        """Around output that holds other people's text."""
        yield
