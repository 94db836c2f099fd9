"""The JSON that a service or a program is sent."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from evaltasks.calls.budget import RunFault
from evaltasks.common.errors import UserError
from evaltasks.systems.placeholders import fill_json, placeholders
from evaltasks.systems.request import Request

HOLD_THE_INPUT = frozenset(("input", "messages", "message"))


class Body:
    """`elsewhere` are the placeholders of the URL, the headers or the command."""

    def __init__(
        self, system: str, template: Mapping[str, Any] | None, elsewhere: Collection[str]
    ) -> None:
        self._template = template
        self.names = placeholders(template) | set(elsewhere)
        self._no_input = f"{system}: body needs {{input}} or {{messages}}, where the row goes"
        if template is not None and not self.names:
            raise UserError(self._no_input)
        if "${" in json.dumps(template):
            raise UserError(f"{system}: ${{NAME}} is not filled in inside body")

    def filled(self, request: Request) -> Any:
        if self._template is None:
            return {"input": request.input} | ({"vars": request.vars} if request.vars else {})
        if request.input and self.names.isdisjoint(HOLD_THE_INPUT):
            raise RunFault(self._no_input)
        return fill_json(self._template, request.values)
