"""Replies kept so that a run which stopped short goes on from there.

A finished run must leave none behind: the next run has to ask the system afresh, or the gate
would never see its noise or a provider's change.
"""

import os
import re
from functools import cached_property
from typing import Any

from evaltasks.calls.models import behind_the_gateway
from evaltasks.calls.store import Store
from evaltasks.common.hashing import digest
from evaltasks.privacy.secrets import SECRET_NAME

OF_THE_SHELL = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|GPG_TTY|"
    r"(TERM|ITERM|TMUX|SSH|XDG|VSCODE|INSPECT|EVALTASKS)(_.*)?"
)


def environment_hash() -> str:
    """A variable can choose the model or the service, and no fingerprint sees that."""
    names = (n for n in os.environ if not (OF_THE_SHELL.fullmatch(n) or SECRET_NAME.search(n)))
    return digest({name: behind_the_gateway(os.environ[name]) for name in names})


class Journal:
    def __init__(self, store: Store, resume: bool = True) -> None:
        self._store = store
        self.resume = resume
        self._seen: dict[str, Any] = {}
        self._writing = False

    def take(self, key: str) -> Any | None:
        reply = self._left_over.pop(key, None)
        if reply is not None:
            self._seen[key] = reply
            if not self._writing:
                self._store.drop_replies([key])
        return reply

    def add(self, key: str, reply: Any) -> None:
        """A free reply is kept too: its verdict was paid for, and a new reply may differ."""
        if self._writing:
            self._seen[key] = None
            self._store.keep_reply(key, reply)
        else:
            self._seen[key] = reply

    def start_writing(self) -> None:
        """From now on replies go to disk as they come, beginning with those already given."""
        if not self._writing:
            self._writing = True
            for key, reply in list(self._seen.items()):
                self._store.keep_reply(key, reply)

    def finish(self) -> None:
        self._store.drop_replies(list(self._seen))
        self._seen.clear()

    @cached_property
    def _left_over(self) -> dict[str, Any]:
        return self._store.replies() if self.resume else {}
