"""The values of `--ci`."""

from evaltasks.cli.ci.host import Host
lazy from evaltasks.cli.ci.github import GitHub
lazy from evaltasks.cli.ci.gitlab import GitLab


def host_named(name: str | None) -> Host:
    if name == "github":
        return GitHub()
    if name == "gitlab":
        return GitLab()
    return Host()
