"""The walkthrough, followed as it is written."""

import re

import pytest

from tests.support.project import REPOSITORY

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.S | re.M)


def without_commit(report):
    return re.sub(r"@[0-9a-f]{7}", "", report)


@pytest.mark.slow
def test_it_ends_in_the_block_that_it_shows(project):
    (project.root / "evaltasks.yaml").unlink()
    project.call("git", "init", "-q", "-b", "main").expect(0)
    for setting in (("user.name", "support-team"), ("user.email", "support@example.com")):
        project.call("git", "config", *setting).expect(0)
    project.call("git", "commit", "--allow-empty", "-m", "Start").expect(0)
    last = None
    for language, text in BLOCK.findall((REPOSITORY / "docs/walkthrough.md").read_text("utf-8")):
        if language == "sh":
            for line in text.splitlines():
                code = re.search(r"# exits (\d)", line)
                last = project.call("sh", "-c", line).expect(int(code[1]) if code else 0)
        elif language == "text":
            for line in without_commit(text).splitlines():
                assert line == "..." or line in without_commit(last.out), last.out
        else:
            name, _, content = text.removeprefix("# ").partition("\n")
            project.write(name, content)
    assert last.code == 1
