"""A project in a real git repository, with a remote."""

import os

from tests.support.project import Project

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_NAME": "author",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "author",
    "GIT_COMMITTER_EMAIL": "author@example.com",
}


class Repository(Project):
    def __init__(self, root):
        super().__init__(root)
        self.env |= GIT_ENV

    def git(self, *arguments):
        return self.call("git", *arguments).expect(0).out.strip()

    def create(self, origin, top="."):
        """`top` is the repository's folder, seen from the project's."""
        self.git("init", "-q", "--bare", "-b", "main", origin)
        self.git("init", "-q", "-b", "main", top)
        self.git("remote", "add", "origin", origin)
        self.write(".gitignore", "logs/\n")
        return self

    def fetch(self, origin, commit):
        """As actions/checkout does with `fetch-depth: 0`."""
        self.git("init", "-q")
        self.git("remote", "add", "origin", origin)
        self.git("fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*")
        self.git("checkout", "-q", "--force", "--detach", commit)
        return self

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
