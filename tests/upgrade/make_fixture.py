"""Makes a project that has every file which a release stores, with that release's commands.

    python -m tests.upgrade.make_fixture BIN FOLDER tests/upgrade/VERSION.tar.xz

BIN holds the release's `evaltasks` and `inspect`. FOLDER is new, and its path ends up in the logs.
"""

import os
import shutil
import sys
import tarfile
from pathlib import Path

from tests.support.model_server import JUDGE, ModelServer, judge_by_keyword
from tests.support.project import Project

ROWS, HELD_OUT = 100, 10
POLICY = f"""
tasks:
  qa:
    grader: {JUDGE}
    metrics:
      judged: {{min_agreement: 0.8}}
      latency_p95: {{tolerance: 100000%}}
  prompted:
    model: openai-api/loop/shop
  plain: {{}}
"""
OWN_SCORER = """
from inspect_ai.scorer import scorer

from evaltasks import MEAN, Outcome, check_scorer


@scorer(metrics=MEAN)
def lower_case():
    return check_scorer("lower_case", lambda case: Outcome(float(case.answer.islower()), "case"))
"""
PLAIN = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

from evaltasks import python_system


@task
def plain():
    rows = [Sample(f"q{i}", target="right") for i in range(20, 30)]
    return Task(rows, solver=python_system("shop:answer"), scorer=includes())
"""


def script(request):
    return judge_by_keyword(request) if request["model"] == "judge" else "right"


def answer(project, wrong=()):
    project.answer([f"{'wrong' if i in wrong else 'right'} {i}" for i in range(ROWS + HELD_OUT)])


def write_project(project):
    own = 'project_scorer("checks:lower_case")'
    project.quiz(ROWS + HELD_OUT, f'key_facts(), pii_leak(), rubric_judge("rubric.md"), {own}')
    rows = project.read_jsonl("rows.jsonl")
    for row in rows[ROWS:]:
        row["split"] = "holdout"
    rows[50] |= {"critical": True, "tags": ["returns"], "owner": "support"}
    project.write_jsonl("rows.jsonl", rows)
    project.write("checks.py", OWN_SCORER)
    project.write("tasks/plain.py", PLAIN)
    project.write("prompt.md", "Answer: {input}")
    project.task("key_facts()", 'prompt_system("prompt.md")', "prompted")
    project.write("evaltasks.yaml", POLICY)
    project.write(".gitignore", "logs/\nstate/\n")


def commit(project, message):
    project.call("git", "add", "-A").expect(0)
    project.call("git", "commit", "-qm", message).expect(0)


def use_every_command(project):
    project.evaltasks("run", "qa").expect(2)
    labels = ({"id": f"r{i:03}", "answer": f"right {i}", "label": "correct"} for i in range(20, 50))
    project.write_jsonl("labels.jsonl", labels)
    project.evaltasks("calibrate").expect(0)
    project.evaltasks("run", "qa", "--tier", "release").expect(2)
    project.evaltasks("baseline").expect(0)
    project.evaltasks("run").expect(2)
    project.evaltasks("baseline").expect(0)
    for wrong in (range(2), range(4), range(6)):  # a slide, just short of what the anchor allows
        answer(project, wrong)
        project.evaltasks("run").expect(0)
        project.evaltasks("baseline").expect(0)
    commit(project, "Take baselines")
    project.evaltasks("run").expect(0)
    project.evaltasks("baseline", "--push").expect(0)
    traces = (
        {"id": f"t{n}", "time": 1750000000 + n, "input": f"Q{n}?", "answer": "No."}
        | {"scores": {"thumbs": int(n % 10 > 0)}}
        for n in range(40)
    )
    project.write_jsonl("state/traces.jsonl", traces)
    project.evaltasks("monitor", "state/traces.jsonl", "--state", "state").expect(0)


def main(commands, folder, archive):
    project = Project(Path(folder) / "shop")
    project.env = {"PATH": f"{commands}:/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE": "1"}
    project.env["HOME"] = folder
    write_project(project)
    project.call("git", "init", "-q", "--bare", "--template=", "-b", "main", "../origin.git")
    project.call("git", "init", "-q", "--template=", "-b", "main")
    for setting in (("user.name", "support-team"), ("user.email", "support@example.com")):
        project.call("git", "config", *setting)
    project.call("git", "remote", "add", "origin", "../origin.git")
    commit(project, "Start")
    with ModelServer() as server:
        server.script = script
        project.use(server)
        use_every_command(project)
    project.call("git", "push", "-q", "origin", "main").expect(0)
    for log in project.logs()[:-3]:
        log.unlink()
    os.chdir(folder)
    with tarfile.open(archive, "w:xz") as packed:
        packed.add("shop")
        packed.add("origin.git")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]).resolve())
