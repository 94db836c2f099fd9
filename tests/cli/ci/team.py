"""A team on GitHub. Each job gets a fresh clone, and runs the shell step of action.yml itself."""

import json
import re
from contextlib import contextmanager

import yaml

from tests.cli.ci.repository import Repository
from tests.support.project import REPOSITORY

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text(encoding="utf-8"))
BASH = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")


class Team:
    def __init__(self, folder, github):
        self.folder, self.github, self.origin = folder, github, folder / "origin.git"
        self.desk = Repository(folder / "desk").create(self.origin)
        self.secrets, self.jobs = {}, 0

    def start(self):
        """Push what is on the desk as main, and take its first baseline."""
        self.desk.commit("Start")
        self.desk.git("push", "-q", "origin", "main")
        self.refresh().expect(0, "ACCEPTED")

    def answer(self, rows, wrong=(), wording="right"):
        self.desk.answer([f"{'wrong' if i in wrong else wording} {i}" for i in range(rows)])

    @contextmanager
    def pull_request(self, body=None):
        pull = self.github.open_pull(body=body)
        self.desk.git("checkout", "-q", "-b", f"change-{pull['number']}", "main")
        with self.amending(pull):
            yield pull

    @contextmanager
    def amending(self, pull):
        self.desk.git("checkout", "-q", f"change-{pull['number']}")
        yield
        pull["head"]["sha"] = self.desk.commit()
        self.desk.git("push", "-q", "origin", "HEAD")
        self.desk.git("checkout", "-q", "main")

    def merge(self, pull):
        self.desk.git("merge", "-q", "--squash", pull["head"]["sha"])
        self.github.merged(pull, self.desk.commit(f"Merge #{pull['number']}"))
        self.desk.git("push", "-q", "origin", "main")

    def gate(self, pull, **inputs):
        """On the commit that merges the pull request into main as it is now."""
        job = self.clone()
        job.git("merge", "-q", "--no-ff", "-m", "Merge", pull["head"]["sha"])
        return self.run_action(job, inputs, pull=pull)

    def refresh(self, **inputs):
        return self.run_action(self.clone(), {"mode": "refresh", **inputs})

    def release(self, **inputs):
        return self.run_action(self.clone(), {"mode": "release", **inputs}, ref="refs/tags/v1")

    def clone(self):
        self.jobs += 1
        return Repository(self.folder / f"job-{self.jobs}/bot").fetch(self.origin, "origin/main")

    def run_action(self, job, inputs, **event):
        step = ACTION["runs"]["steps"][-1]
        job.env |= self.github.job_env(job.root.parent, job.git("rev-parse", "HEAD"), **event)
        given = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
        given |= {"base": "main", **inputs}
        context = {f"inputs.{name}": value for name, value in given.items()}
        context["github.token"] = job.env.pop("GITHUB_TOKEN")
        for name, value in step["env"].items():
            job.env[name] = context[re.fullmatch(r"\$\{\{ (.*) }}", value)[1]]
        job.env |= self.secrets
        self.last_job = job
        return job.call(*BASH, step["run"])

    def history(self, name="qa"):
        text = self.desk.git("-C", self.origin, "show", f"eval-baselines:history/{name}.jsonl")
        return [json.loads(line) for line in text.splitlines()]
