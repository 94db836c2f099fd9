"""The reply that a judge must give, and how it is read."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from inspect_ai.model import ResponseSchema
from inspect_ai.util import JSONSchema

from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask

LANDMARK = re.compile(
    r"""(?P<opens><(?:think|thinking|thought|reasoning)>|\[THINK\])
      | (?P<closes></(?:think|thinking|thought|reasoning)>|\[/THINK\])
      | \{\s*["']""",
    re.VERBOSE,
)
MAX_REASON = 500


class NoVerdict(Exception):
    pass


class ReplyForm(Protocol):
    """The shape of a judge's reply."""

    @property
    def instruction(self) -> str: ...

    @property
    def schema(self) -> ResponseSchema: ...

    def allows(self, verdict: str | int) -> bool: ...

    def read(self, reply: str) -> tuple[str | int, str]: ...


@dataclass(frozen=True)
class Form:
    """`{"reason": ..., field: one of choices}`. The reason comes first, so it can steer."""

    field: str
    choices: tuple[str, ...] | tuple[int, ...]
    reason_field: str = "reason"

    @property
    def instruction(self) -> str:
        if isinstance(self.choices[0], int):
            allowed = f"<a whole number from {self.choices[0]} to {self.choices[-1]}>"
        else:
            allowed = " or ".join(f'"{choice}"' for choice in self.choices)
        shape = f'{{"reason": "<one or two sentences>", "{self.field}": {allowed}}}'
        return f"Reply with one JSON object and nothing else: {shape}"

    @property
    def schema(self) -> ResponseSchema:
        return schema_of([self])

    def allows(self, verdict: str | int) -> bool:
        return verdict in self.choices

    def read(self, reply: str) -> tuple[str | int, str]:
        """The verdict and its reason. Nothing is guessed and nothing repaired."""
        objects = _objects_after_reasoning(reply)
        given = [value for pairs in objects for key, value in pairs if key.lower() == self.field]
        if not given:
            cause = f"has no {self.field} field" if reply.strip() else "is empty"
            raise NoVerdict(f"the reply {cause}")
        verdicts = {self._choice(value) for value in given}
        if len(verdicts) > 1:
            raise NoVerdict(f"the reply gives more than one {self.field}")
        reasons = [
            value for pairs in objects for key, value in pairs if key.lower() == self.reason_field
        ]
        return verdicts.pop(), one_line(mask(str(reasons[-1])), MAX_REASON) if reasons else ""

    def _choice(self, value: object) -> str | int:
        spelled = str(value).strip().lower()
        if isinstance(value, float):
            spelled = spelled.removesuffix(".0")
        for choice in self.choices:
            if spelled == str(choice):
                return choice
        shown = one_line(mask(repr(value)), 40)
        raise NoVerdict(f"{shown} is not a {self.field} that the rubric allows")


CORRECT_OR_NOT = Form("verdict", ("correct", "incorrect"))


def scale_form(low: int, high: int) -> Form:
    return Form("score", tuple(range(low, high + 1)))


def schema_of(forms: Sequence[Form]) -> ResponseSchema:
    """One object with the fields of all the forms."""
    fields = {}
    for form in forms:
        numeric = isinstance(form.choices[0], int)
        fields[form.reason_field] = JSONSchema(type="string")
        fields[form.field] = JSONSchema(
            type="integer" if numeric else "string", enum=list(form.choices)
        )
    shape = JSONSchema(
        type="object", properties=fields, required=list(fields), additionalProperties=False
    )
    return ResponseSchema(name="judgement", json_schema=shape, strict=True)


def _objects_after_reasoning(reply: str) -> list[list[tuple[str, Any]]]:
    """Walks over whole objects, so that a tag or a verdict quoted in a reason means nothing."""
    decode = json.JSONDecoder(object_pairs_hook=list, strict=False).raw_decode
    objects: list[list[tuple[str, Any]]] = []
    thinking = broken = False
    at = 0
    while landmark := LANDMARK.search(reply, at):
        at = landmark.end()
        if landmark["opens"]:
            thinking = True
        elif landmark["closes"]:
            objects, thinking, broken = [], False, False
        elif not broken:
            try:
                pairs, at = decode(reply, landmark.start())
                objects.append(pairs)
            except ValueError, RecursionError:
                broken = True
    if thinking or broken:
        raise NoVerdict("the reply ends inside its reasoning" if thinking else "its JSON is broken")
    return objects
