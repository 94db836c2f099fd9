"""YAML, with limits on nesting and aliases and no silently repeated keys."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from evaltasks.common.errors import UserError
from evaltasks.common.validation import plain_key

MAX_DEPTH = 100
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
MAX_ALIASED_VALUES = 1_000_000


class Yaml12Loader(yaml.CSafeLoader):
    """As in YAML 1.2, `no`, `12:30` and a date are text, and `1e3` a number."""

    yaml_implicit_resolvers = {}  # noqa: RUF012


for _kind, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?[0-9]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    _tag = f"tag:yaml.org,2002:{_kind}"
    Yaml12Loader.add_implicit_resolver(_tag, re.compile(rf"({_pattern})\Z"), None)
Yaml12Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


def parse_yaml(text: str, path: Path | str, loader: Any = yaml.CSafeLoader) -> Any:
    try:
        _check_size(text, path)
        reader = loader(text)
        root = reader.get_single_node()
        if root is None:
            return None
        _check_keys(root, path)
        return _constructed(reader, root, path)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else None
        raise UserError(f"not valid YAML: {_problem(error, text)}", path, place) from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"not valid YAML: {str(error).splitlines()[0]}", path) from None


def _constructed(reader: Any, root: yaml.Node, path: Path | str) -> Any:
    try:
        return reader.construct_document(root)
    except LookupError, AttributeError, TypeError:
        raise UserError("not valid YAML: a value does not fit its !!tag", path) from None


def _problem(error: yaml.MarkedYAMLError, text: str) -> str:
    """The parser's own words hide two faults that cannot be seen in an editor."""
    at = error.problem_mark.line if error.problem_mark else 0
    lines = text.split("\n")[max(0, at - 1) : at + 1]
    if lines and lines[-1].lstrip(" ").startswith("\t"):
        return "it is indented with a tab; use spaces"
    if any(":\N{NO-BREAK SPACE}" in line for line in lines):
        return "a colon here or just above has a no-break space after it; type a plain space"
    if "nesting depth" in str(error.problem):  # libyaml may look ahead past our own count
        return TOO_DEEP
    return str(error.problem)


def line_of(text: str, keys: Sequence[str | int]) -> int:
    """The line of the deepest of these nested keys that the text has."""
    node, line = yaml.compose(text, yaml.CSafeLoader), 1
    for key in keys:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        found = [pair for pair in pairs if plain_key(pair[0].value) == plain_key(key)]
        if not found:
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    return line


def _check_size(text: str, path: Path | str) -> None:
    """Runs on events, before any recursion or alias is followed."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        values += 1
        if getattr(event, "tag", None) == "tag:yaml.org,2002:binary":
            place = f"line {event.start_mark.line + 1}" if event.start_mark else None
            raise UserError("!!binary is not text", path, place)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_ALIASED_VALUES + 1  # an alias to itself never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = values - start
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
            aliased += sizes.get(event.anchor, 1)
        if len(opened) > MAX_DEPTH:
            raise UserError(TOO_DEEP, path)
        if aliased > MAX_ALIASED_VALUES:
            raise UserError(f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values", path)


def _check_keys(node: yaml.Node, path: Path | str) -> None:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(item, path)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                line = f"line {key.start_mark.line + 1}"
                raise UserError(f"the key {key.value} is given twice", path, line)
            seen.add(str(key.value))
            _check_keys(value, path)
