"""What `init` prints: what it wrote first, the next steps last."""

import shlex
from pathlib import Path

from evaltasks.common.wording import count
from evaltasks.project.root import POLICY_FILE
from evaltasks.report.model import Group, Headline, Notes, Report, Section, Table
from evaltasks.tools.init.scaffold import Scaffold
from evaltasks.tools.init.workflow import ACTION


def report_of(done: Scaffold) -> Report:
    here = done.folder.resolve() == Path.cwd()
    subject = f"{count(len(done.written), 'file')} in {'this folder' if here else done.folder}"
    listing = [
        *(f"  {name}" for name in done.written),
        *(f"  {name}  (already there, and left as it is)" for name in done.kept),
    ]
    # A policy that was there before may not list the starter.
    run = "evaltasks run" + (" starter" if POLICY_FILE in done.kept else "")
    steps = [
        [run, "# needs no model or key; exits 2 until there is a baseline"],
        ["evaltasks baseline", "# accepts that run; commit baselines/"],
        [run, "# passes; with SENTENCES = 1 in starter_bot.py, it blocks"],
    ]
    go_there = Notes([] if here else [f"cd {shlex.quote(str(done.folder))}"], "plain")
    return [
        Group([Headline("WROTE", subject), Notes(listing, "plain")]),
        *(_before_ci(done) if ACTION in done.written else []),
        Section("Next:", [Group([go_there, Table([], steps, "<<")])]),
    ]


def _before_ci(done: Scaffold) -> list[Notes]:
    source = [
        f"Before you push, fill in the source in {ACTION}:",
        f"{done.source.lacking}.",
        "Give a git URL or a wheel that CI can fetch. The bare name on PyPI is not ours.",
    ]
    folder = [
        "GitHub reads .github only at the top of a repository. Move it there, and give",
        f"each evaltasks step the input working-directory: {done.inside_repository}",
    ]
    return [
        Notes(source if done.source.lacking else [], "plain"),
        Notes(folder if done.inside_repository else [], "plain"),
    ]
