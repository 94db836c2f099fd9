"""The starter's GitHub files, made from the project's own action and example workflow.

The starter gets its own copy of the action, which works wherever evaltasks is hosted.
"""

import re
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import read_text
from evaltasks.tools.init.source import Source

TEMPLATES = Path(__file__).parent / "github"
ACTION = ".github/actions/evaltasks/action.yml"
WORKFLOW = ".github/workflows/evals.yml"
OPENING = (
    "# Make `gate` a required check. Add no `paths` and no `if` to that job: GitHub counts a\n"
    f"# skipped job as passed. {ACTION} says where evaltasks comes from.\n"
)


def github_files(source: Source) -> dict[str, str]:
    action = _changed("action.yml", {r'"\$GITHUB_ACTION_PATH"': f"'{source.requirement}'"})
    if source.lacking:
        action = f"# FILL IN the source in the step that installs evaltasks.\n{action}"
    uses = f"uses: ./{ACTION.removesuffix('/action.yml')}"
    return {
        WORKFLOW: _changed("evals.yml", {r"\A(#.*\n)+": OPENING, r"uses: \S+/evaltasks@\S+": uses}),
        ACTION: action,
        ".github/CODEOWNERS.example": read_text(TEMPLATES / "CODEOWNERS.example"),
    }


def _changed(name: str, changes: dict[str, str]) -> str:
    text = read_text(TEMPLATES / name)
    for pattern, new in changes.items():
        text, made = re.subn(pattern, new, text)
        if not made:  # the template is a link, which git on Windows may check out as its path
            raise UserError("damaged; install again with git's core.symlinks on", TEMPLATES / name)
    return text
