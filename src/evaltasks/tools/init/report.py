"""What `init` prints: what it wrote first, the next steps last."""

import shlex
from pathlib import Path

from evaltasks.common.wording import count
from evaltasks.project.root import POLICY_FILE
from evaltasks.tools.init.scaffold import Scaffold
from evaltasks.tools.init.workflow import ACTION


def render(done: Scaffold) -> str:
    here = done.folder.resolve() == Path.cwd()
    headline = (
        f"WROTE {count(len(done.written), 'file')} in {'this folder' if here else done.folder}"
    )
    listing = [
        *(f"  {name}" for name in done.written),
        *(f"  {name}  (already there, and left as it is)" for name in done.kept),
    ]
    # A policy that was there before may not list the starter.
    task = " starter" if POLICY_FILE in done.kept else ""
    steps = [
        *([] if here else [f"  cd {shlex.quote(str(done.folder))}"]),
        f"  {'evaltasks run' + task:<23}# needs no model or key; exits 2 until there is a baseline",
        f"  {'evaltasks baseline':<23}# accepts that run; commit baselines/",
        f"  {'evaltasks run' + task:<23}# passes; with SENTENCES = 1 in starter_bot.py, it blocks",
    ]
    blocks = [[headline, *listing], *_before_ci(done), ["Next:", *steps]]
    return "\n\n".join("\n".join(block) for block in blocks)


def _before_ci(done: Scaffold) -> list[list[str]]:
    notes = []
    if done.source.lacking and ACTION in done.written:
        notes.append(
            [
                f"Before you push, fill in the source in {ACTION}:",
                f"{done.source.lacking}.",
                "Give a git URL or a wheel that CI can fetch. The bare name on PyPI is not ours.",
            ]
        )
    if done.inside_repository and ACTION in done.written:
        notes.append(
            [
                "GitHub reads .github only at the top of a repository. Move it there, and give",
                f"each evaltasks step the input working-directory: {done.inside_repository}",
            ]
        )
    return notes
