"""Whether an answer is JSON of the right shape."""

import json
import re
import string
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

from inspect_ai.scorer import Scorer, scorer
lazy from jsonschema import Draft202012Validator, FormatChecker, SchemaError
lazy from jsonschema.exceptions import best_match
lazy from jsonschema.protocols import Validator
lazy from jsonschema.validators import validator_for
lazy from referencing import Registry
lazy from referencing.exceptions import Unresolvable

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import MAX_SETTINGS_BYTES, read_text
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask
from evaltasks.project.root import project_root
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.wrapper import MEAN, check_scorer

ADDRESS = re.compile(r'(?:[^\s@]++|"[^"]*")@[^\s@]+')
FENCE = re.compile(r"(`{3,20}+|~{3,20}+)[ \t]*+(?:[\w-]*+[ \t]*+\r?\n|(?i:json))?(.*)\1", re.DOTALL)


@scorer(metrics=MEAN)
def json_schema(schema: Mapping[str, Any] | str | Path, allow_fence: bool = False) -> Scorer:
    """Passes when the whole answer is JSON that the schema accepts.

    Args:
        schema: A JSON Schema, or the path of a JSON file that holds one.
        allow_fence: Accept a Markdown code fence around it, if your application strips one.
    """
    loaded = dict(schema) if isinstance(schema, Mapping) else _read(project_root() / schema)
    validator = _validator(loaded)

    def check(case: Case) -> Outcome:
        text = case.answer.strip()
        if fenced := FENCE.fullmatch(text):
            if not allow_fence:
                return Outcome(0.0, "not JSON: it is in a code fence (allow_fence=True takes it)")
            text = fenced[2]
        return _check(text, validator)

    return check_scorer("json_schema", check, [loaded, allow_fence], version=2)


def _check(text: str, validator: Validator) -> Outcome:
    try:
        value = json.loads(text, parse_constant=_no_constant)
    except (ValueError, RecursionError) as cause:
        return Outcome(0.0, f"not JSON: {one_line(str(cause), 200)}")
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as cause:
        return Outcome(None, f"the schema's $ref {cause.ref} is not in it, and nothing is fetched")
    except RecursionError:
        return Outcome(0.0, "nested too deeply to check")
    if error is None:
        return Outcome(1.0, "valid")
    return Outcome(0.0, one_line(mask(f"{error.json_path}: {error.message}"), 300))


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


def _read(path: Path) -> Any:
    try:
        return json.loads(read_text(path, MAX_SETTINGS_BYTES))
    except json.JSONDecodeError as error:
        raise UserError(f"not JSON: {error.msg}", path, f"line {error.lineno}") from None
    except RecursionError:
        raise UserError("nested too deeply", path) from None


def _validator(schema: Any) -> Validator:
    if not isinstance(schema, dict):
        raise UserError("json_schema: the schema should be a JSON object")
    kind = validator_for(schema, Draft202012Validator)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        cause = one_line(error.message, 200)
        raise UserError(f"json_schema: the schema is wrong at {error.json_path}: {cause}") from None
    # Given no registry, jsonschema would fetch a $ref from the network.
    return kind(schema, registry=Registry(), format_checker=_formats())


def _formats() -> FormatChecker:
    """The newest draft's formats, whichever draft a schema names."""
    formats = FormatChecker([])
    formats.checkers = dict(Draft202012Validator.FORMAT_CHECKER.checkers)

    def add(name: str, conforms: Callable[[str], object]) -> None:
        formats.checks(name)(lambda value: not isinstance(value, str) or bool(conforms(value)))

    def escaped(iri: str) -> str:
        return quote(iri, safe=string.printable, errors="replace")

    add("email", ADDRESS.fullmatch)  # jsonschema's own takes any text with an @
    add("idn-email", ADDRESS.fullmatch)
    add("iri", lambda iri: formats.conforms(escaped(iri), "uri"))
    add("iri-reference", lambda iri: formats.conforms(escaped(iri), "uri-reference"))
    return formats
