"""GitHub Actions: the event file, the job summary and one comment on the pull request."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import click

from evaltasks.baselines.history import Override
from evaltasks.cli.ci.github_api import call, listed, setting
from evaltasks.cli.ci.host import Host
from evaltasks.cli.ci.override import HOW, Asked, asked_by, is_label
from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json
from evaltasks.common.files.text import read_text
from evaltasks.common.hashing import digest
from evaltasks.privacy.secrets import Redactor
from evaltasks.project.git import git

Json = dict[str, Any]

QUEUE = "gh-readonly-queue"
QUEUED_PULL = re.compile(rf"/{QUEUE}/.+/pr-(\d+)-[0-9a-f]+$")


class GitHub(Host):
    def __init__(self) -> None:
        path = Path(setting("GITHUB_EVENT_PATH"))
        event = parse_json(read_text(path), path)
        if not isinstance(event, dict):
            raise UserError("not an event of GitHub Actions", path)
        self.pull: Json | None = event.get("pull_request")
        self.merge_group: Json | None = event.get("merge_group")
        self.pushed = os.environ.get("GITHUB_EVENT_NAME") == "push" and os.environ.get(
            "GITHUB_REF", ""
        ).startswith("refs/heads/")
        by_hand = "run the workflow by hand, and give the reason as its override."
        has_pull = self.pull or self.merge_group or self.pushed
        self.override_advice = f"{HOW} of the pull request." if has_pull else by_hand

    def asked(self) -> Asked:
        if self.pull:
            return _asked(self.pull)
        if not (self.pushed or self.merge_group):
            return Asked()
        try:
            group = self.merge_group
            pulls = _queued_pulls(group) if group else _pulls_of(setting("GITHUB_SHA"))
            answers = [_asked(pull) for pull in pulls]
        except UserError as error:
            return Asked(note=f"No override could be looked up: {error.message}")
        return next((answer for answer in answers if answer.reason), Asked())

    def overrides_in(self, root: Path, commits: Sequence[str]) -> list[Override]:
        """Where GitHub does not answer there are none, so a regression is not accepted."""
        try:
            pulls = (pull for commit in commits for pull in _pulls_of(commit))
            merged = {pull["number"]: pull for pull in pulls if pull.get("merged_at")}
            return [
                Override(_labeller(pull), reason, sources=[f"#{number}"])
                for number, pull in merged.items()
                if (reason := _asked(pull).reason)
            ]
        except UserError as error:
            _warn(f"No override could be looked up: {error.message}")
            return []

    def person(self, root: Path) -> str:
        return setting("GITHUB_ACTOR")

    def publish(self, markdown: str, topic: object = None) -> None:
        """Neither a refused comment nor a missing summary changes the verdict."""
        markdown = Redactor()(markdown)
        try:
            with Path(setting("GITHUB_STEP_SUMMARY")).open("a", encoding="utf-8") as summary:
                summary.write(markdown + "\n")
        except (OSError, UserError) as error:
            _warn(f"The job summary was not written: {error}")
        try:
            if self.pull:
                _comment(self.pull, markdown, topic)
        except UserError as error:
            _warn(
                "The report is only in the job summary. A comment takes pull-requests: write, "
                f"which a fork never has. {error.message}"
            )

    @contextmanager
    def quoting(self) -> Iterator[None]:
        """The runner obeys lines such as `::error::` in a step's output."""
        token = uuid4().hex
        click.echo(f"::stop-commands::{token}")
        try:
            yield
        finally:
            click.echo(f"::{token}::")


def _asked(pull: Json) -> Asked:
    return asked_by((label["name"] for label in pull.get("labels") or ()), pull.get("body"))


def _pulls_of(commit: str) -> Iterator[Json]:
    return listed(f"commits/{commit}/pulls")


def _queued_pulls(merge_group: Json) -> Iterator[Json]:
    """The group's own pull request, then those ahead of it, whose changes its commit also holds.

    The event names none of them, but the queue's branches do.
    """
    listing = ("for-each-ref", "--merged=HEAD", "--format=%(refname)")
    ahead = git(Path.cwd(), *listing, f"refs/remotes/origin/{QUEUE}").split()
    found = (QUEUED_PULL.search(ref) for ref in (merge_group["head_ref"], *ahead))
    for number in dict.fromkeys(match[1] for match in found if match):
        yield call("GET", f"pulls/{number}")


def _labeller(pull: Json) -> str:
    """Whoever set the label made the decision. A deleted account is null."""
    people = [
        event.get("actor")
        for event in listed(f"issues/{pull['number']}/events")
        if event["event"] == "labeled" and is_label(event["label"]["name"])
    ]
    return str(((people[-1] if people else pull.get("user")) or {}).get("login", "ghost"))


def _comment(pull: Json, markdown: str, topic: object) -> None:
    job = [os.environ.get(name) for name in ("GITHUB_WORKFLOW", "GITHUB_JOB")]
    marker = f"<!-- evaltasks {digest([job, topic])} -->"
    body = {"body": f"{marker}\n{markdown}\n<sub>For {pull['head']['sha'][:7]}</sub>\n"}
    comments = f"issues/{pull['number']}/comments"
    for comment in listed(comments):
        ours = (comment.get("user") or {}).get("type") == "Bot"
        if ours and (comment.get("body") or "").startswith(marker):
            call("PATCH", f"issues/comments/{comment['id']}", body)
            return
    call("POST", comments, body)


def _warn(message: str) -> None:
    click.echo(f"::warning title=evaltasks::{message.replace('%', '%25')}")
