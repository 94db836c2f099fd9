"""Assertions that an answer is JSON, or holds some."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NoReturn

from evaltasks.common.errors import UserError
from evaltasks.common.files.yaml_text import Yaml12Loader, parse_yaml
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.promptfoo.assertion import Assertion
from evaltasks.scorers.structure import json_schema
from evaltasks.scorers.wrapper import measure_of

NO_JSON = object()
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
MAX_OPENINGS = 1000
BRACE = re.compile("[{}]")
COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'[^'\n]*')|(?<![:\w])//.*""")


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


_DECODER = json.JSONDecoder(parse_constant=_no_constant)


def parsed(text: str) -> Any:
    """The JSON value that is the whole text, or `NO_JSON`."""
    try:
        return _DECODER.decode(text)
    except ValueError, RecursionError:
        return NO_JSON


def same_json(one: Any, other: Any) -> bool:
    """1 is 1.0, but it is not true."""
    first, second = (
        json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
        for value in (one, other)
    )
    return first == second


def is_json(rule: Assertion, case: Case) -> bool:
    fits = _schema_test(rule)
    return (found := parsed(case.answer)) is not NO_JSON and fits(found)


def contains_json(rule: Assertion, case: Case) -> bool:
    return any(map(_schema_test(rule), _objects_in(case.answer)))


def _schema_test(rule: Assertion) -> Callable[[Any], bool]:
    return _validator(json.dumps(rule.value)) if rule.value else lambda value: True


@lru_cache(maxsize=256)
def _validator(given: str) -> Callable[[Any], bool]:
    try:
        schema = json.loads(given)
        schema = parse_yaml(schema, "", Yaml12Loader) if isinstance(schema, str) else schema
        if not isinstance(schema, dict):
            raise ValueError("the schema should be a JSON object")
        measure = measure_of(json_schema({"$schema": DRAFT_7, **schema}))
    except UserError as error:
        raise ValueError(error.cause) from None

    def fits(value: Any) -> bool:
        outcome = measure and measure.check(Case("", json.dumps(value)))
        assert isinstance(outcome, Outcome)
        if outcome.value is None:
            raise ValueError(outcome.explanation)
        return outcome.value == 1

    return fits


def _objects_in(text: str) -> Iterator[Any]:
    """promptfoo also takes what only YAML reads, such as `{a: 1}`, and closes what is left open."""
    at = 0
    for _ in range(MAX_OPENINGS):
        if (start := text.find("{", at)) < 0:
            return
        try:
            found, at = _DECODER.raw_decode(text, start)
        except ValueError, RecursionError:
            found, at = _loose_object(text, start)
        if isinstance(found, dict):
            yield found
    raise ValueError(f"the answer has more than {MAX_OPENINGS:,} places where JSON could start")


def _loose_object(text: str, start: int) -> tuple[Any, int]:
    depth, end = 0, len(text)
    for brace in BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            end = brace.end()
            break
    source = COMMENT.sub(lambda found: found[1] or "", text[start:end]) + "}" * depth
    try:
        return parse_yaml(source, "", Yaml12Loader), end
    except UserError:
        return None, start + 1
