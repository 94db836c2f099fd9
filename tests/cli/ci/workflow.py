"""Runs a job of a workflow as GitHub's runner would, as far as our own workflows need."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.cli.ci.team import BASH
from tests.support.project import REPOSITORY, Done

SAME_COMMIT_IN_EACH_JOB = dict.fromkeys(
    ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "@1900000000 +0000"
)
EXPRESSION = re.compile(r"\$\{\{(.*?)}}", re.DOTALL)
NAME = re.compile(r"'[^']*'|\b(?:github|env|inputs|secrets|runner|matrix|strategy)(?:\.[\w*-]+)+")


def look_up(value, keys):
    for at, key in enumerate(keys):
        if key == "*":
            return [look_up(item, keys[at + 1 :]) for item in value]
        value = (value or {}).get(key, "")
    return value


@dataclass
class Job:
    checkout: object
    context: dict
    installs: bool = False
    """Whether the action's steps that install packages run too."""
    artifacts: Path | None = None
    name: str | None = None
    """None when the job is skipped."""
    done: Done = field(default_factory=lambda: Done(0, ""))

    def run(self, workflow, key):
        job, temp = workflow["jobs"][key], self.checkout.root.parent / "temp"
        temp.mkdir(exist_ok=True)
        self.context["runner"] = {"temp": str(temp)}
        self.checkout.env |= {
            "RUNNER_TEMP": str(temp),
            "GITHUB_ACTION_PATH": str(REPOSITORY),
            "GITHUB_PATH": str(temp / "path"),
            "GITHUB_ENV": str(temp / "env"),
        }
        if self.value(job.get("if", "True")):
            self.context["env"] = self.filled(workflow.get("env", {}) | job.get("env", {}))
            self.checkout.env |= self.context["env"]
            self.name = self.text(job.get("name", key))
            self.steps(job["steps"])
        return self

    def value(self, expression):
        def known(found):
            is_text = found[0].startswith("'")
            return found[0] if is_text else repr(look_up(self.context, found[0].split(".")))

        code = NAME.sub(known, expression.replace("&&", "and").replace("||", "or"))
        functions = {
            "contains": lambda items, item: item in items,
            "failure": lambda: self.done.code != 0,
            "always": lambda: True,
        }
        return eval(f"({code})", functions)

    def text(self, template):
        def shown(found):
            value = self.value(found[1])
            return str(value).lower() if isinstance(value, bool) else str(value)

        return EXPRESSION.sub(shown, str(template))

    def filled(self, templates):
        return {name: self.text(template) for name, template in templates.items()}

    def steps(self, steps):
        for step in steps:
            condition = step.get("if", "True")
            if (self.done.code and "()" not in condition) or not self.value(condition):
                continue
            uses, given = step.get("uses", ""), self.filled(step.get("with", {}))
            if "run" in step and (self.installs or "Install" not in step.get("name", "")):
                self.shell(step)
            elif "evaltasks" in uses:
                self.action(self.checkout.root / uses if uses[0] == "." else REPOSITORY, given)
            elif "upload-artifact" in uses:
                path = self.checkout.root / given["path"]
                for file in path.parent.glob(path.name):
                    (shutil.copytree if file.is_dir() else shutil.copy)(
                        file, self.artifacts / file.name
                    )
            elif "download-artifact" in uses:
                shutil.copytree(self.artifacts, given["path"], dirs_exist_ok=True)

    def action(self, folder, given):
        action = yaml.safe_load((folder / "action.yml").read_text(encoding="utf-8"))
        defaults = self.filled({name: one["default"] for name, one in action["inputs"].items()})
        self.context["inputs"] = defaults | given
        self.steps(action["runs"]["steps"])

    def shell(self, step):
        env = self.checkout.env
        path, variables = Path(env["GITHUB_PATH"]), Path(env["GITHUB_ENV"])
        path.write_text(""), variables.write_text("")
        env |= self.filled(step.get("env", {}))
        folder = self.text(step.get("working-directory", "."))
        done = self.checkout.call("env", "-C", folder, *BASH, step["run"])
        self.done = Done(self.done.code or done.code, self.done.out + done.out)
        env["PATH"] = os.pathsep.join([*reversed(path.read_text().splitlines()), env["PATH"]])
        env |= dict(line.split("=", 1) for line in variables.read_text().splitlines())


class Actions:
    """A team's repository with one workflow. Each method is an event, and gives its jobs."""

    def __init__(self, team, path):
        self.team, self.workflow = team, yaml.safe_load(path.read_text(encoding="utf-8"))
        self.secrets, self.env, self.installs = {}, {}, False
        self.artifacts = team.folder / "artifacts"
        self.artifacts.mkdir()

    def push(self, key, branch="main"):
        checkout = self.team.clone()
        checkout.git("checkout", "-q", "--detach", f"origin/{branch}")
        return self.job(key, checkout, {"event_name": "push", "ref_name": branch})

    def pull_request(self, pull, key="gate", **context):
        checkout = self.team.clone()
        checkout.env |= SAME_COMMIT_IN_EACH_JOB
        checkout.git("merge", "-q", "--no-ff", "-m", "Merge", pull["head"]["sha"])
        github = {"event_name": "pull_request", "ref_name": "1/merge", "base_ref": "main"}
        return self.job(key, checkout, github, {"pull_request": pull}, **context)

    def merge_queue(self, *pulls):
        """The check of the last of them."""
        desk = self.team.desk
        desk.git("checkout", "-q", "--detach", "main")
        for pull in pulls:
            branch = f"gh-readonly-queue/main/pr-{pull['number']}-{desk.git('rev-parse', 'HEAD')}"
            desk.git("merge", "-q", "--no-ff", "-m", "Merge", pull["head"]["sha"])
            desk.git("push", "-q", "--force", "origin", f"HEAD:refs/heads/{branch}")
        desk.git("checkout", "-q", "main")
        checkout = self.team.clone()
        checkout.git("checkout", "-q", "--detach", f"origin/{branch}")
        group = {"head_ref": f"refs/heads/{branch}", "base_ref": "refs/heads/main"}
        github = {"event_name": "merge_group", "ref_name": branch}
        return self.job("gate", checkout, github, {"merge_group": group})

    def job(self, key, checkout, github, event=None, **context):
        assert github["event_name"] in self.workflow[True]  # YAML reads `on` as true
        event, ref = event or {}, f"refs/heads/{github['ref_name']}"
        commit = checkout.git("rev-parse", "HEAD")
        checkout.env |= self.env | self.team.github.job_env(
            checkout.root.parent, commit, event.get("pull_request"), ref, event.get("merge_group")
        )
        github["token"] = checkout.env.pop("GITHUB_TOKEN")
        github["event"] = event | {"repository": {"default_branch": "main"}}
        context |= {"github": github, "secrets": self.secrets}
        return Job(checkout, context, self.installs, self.artifacts).run(self.workflow, key)
