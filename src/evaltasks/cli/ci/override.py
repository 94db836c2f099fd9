"""An override takes two things: a label, which needs rights, and a line that says why."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from evaltasks.common.wording import one_line

LABEL = "eval-override"
HOW = f'add the label {LABEL}, and a line "Eval-Override: <reason>" to the description'
# A template's comment or a quoted example asks for nothing.
HIDDEN = re.compile(r"<!--.*?(-->|\Z)|^ {0,3}(```|~~~).*?(^ {0,3}\2|\Z)", re.DOTALL | re.MULTILINE)
LINE = re.compile(r"(?:[-*+] )?([*_`]{0,2})eval[-_ ]override[*_`]{0,2} ?[:：](.*)", re.IGNORECASE)
PLACEHOLDER = re.compile(r"<[^<>]*>|n/?a|none|no|todo|\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Asked:
    reason: str | None = None
    note: str | None = None
    """What is missing, when only half of it is there."""


def asked_by(labels: Iterable[str], description: str | None) -> Asked:
    labelled, reason = any(map(is_label, labels)), reason_in(description or "")
    if labelled and not reason:
        return Asked(note=f'The label {LABEL} counts only with a line "Eval-Override: <reason>".')
    if reason and not labelled:
        return Asked(note=f"The Eval-Override line counts only with the label {LABEL}.")
    return Asked(reason)


def is_label(name: str) -> bool:
    return name.strip().lower() == LABEL


def reason_in(text: str) -> str | None:
    for line in HIDDEN.sub("", text).splitlines():
        if found := LINE.fullmatch(" ".join(line.split())):
            reason = found[2].strip(f" {found[1]}")
            if not PLACEHOLDER.fullmatch(reason):
                return one_line(reason, 500)
    return None
