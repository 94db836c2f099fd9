"""The values of `--ci`."""

from evaltasks.cli.ci.host import Host


def host_named(name: str | None) -> Host:
    if name == "github":
        from evaltasks.cli.ci.github import GitHub

        return GitHub()
    if name == "gitlab":
        from evaltasks.cli.ci.gitlab import GitLab

        return GitLab()
    return Host()
