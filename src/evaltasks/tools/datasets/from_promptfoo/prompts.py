"""promptfoo's prompts, and the prompt files that send a model the same messages."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.validation import listed
from evaltasks.privacy.secrets import map_text
from evaltasks.systems.placeholders import placeholders
from evaltasks.systems.prompt import render
from evaltasks.systems.request import Input
from evaltasks.tools.datasets.from_promptfoo.files import Folder, NotCarried, is_file, is_script
from evaltasks.tools.datasets.from_promptfoo.template import VARIABLE, filled
from evaltasks.tools.datasets.from_promptfoo.tests import Test
from evaltasks.tools.datasets.left_out import LeftOut

SEPARATOR = r"(?m)^[ \t]*---[ \t]*$"
FILE_NAME = re.compile(r"[^\s{]+\.(txt|md|j2|json|jsonl|ya?ml|py|[cm]?js|ts)(:\w+)?|\w+://\S+")
AS_IT_IS = "{input}"
OWN_KEYS = {"expected", "description", "tags", "vars"}
"""A placeholder with the name of one of a row's keys is an error."""


@dataclass(frozen=True)
class Asked:
    """What a row tells its system."""

    input: Input
    variables: dict[str, Any]


def prompts_of(given: Any, folder: Folder, left: LeftOut) -> list[str]:
    """The text of each. That of a chat is JSON."""
    found: list[str] = []
    for one in list(given) if isinstance(given, dict) and "raw" not in given else listed(given):
        if isinstance(one, dict) and one.get("config"):
            left.add("a prompt's config")
        text = one.get("raw") or one.get("id") if isinstance(one, dict) else one
        if not isinstance(text, str):
            found.append(json.dumps(one))
        elif is_file(text) or FILE_NAME.fullmatch(text) or text.startswith("exec:"):
            try:
                found += [one for name in folder.matches(text) for one in _in_file(name, folder)]
            except (NotCarried, UserError) as why:
                left.add(f"a prompt: {why}")
        else:
            found.append(text)
    return found


def _in_file(name: str, folder: Folder) -> list[str]:
    if is_script(name) or name.startswith("exec:"):
        raise NotCarried(f"{name} is a script")
    if name.endswith((".yaml", ".yml")):
        return [json.dumps(folder.content(name))]
    text = folder.text(name)
    separator = {"txt": SEPARATOR, "jsonl": "\n"}.get(name.rpartition(".")[2])
    parts = re.split(separator, text) if separator else [text]
    return [part.strip() for part in parts if part.strip()]


def sent(prompt: str, test: Test) -> Input:
    """What promptfoo would send for a test."""
    prompt = _with_affixes(prompt, test)
    if chat := _chat(prompt):  # each text is filled by itself, so no value can break the JSON
        return map_text(lambda text: filled(text, test.variables), chat)
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(prompt), dict):
            data = map_text(lambda text: filled(text, test.variables), data)
            return json.dumps(data, ensure_ascii=False, indent=2)
    text = filled(prompt, test.variables)
    return _chat(text) or text


def prompt_file(
    prompt: str, tests: Sequence[Test], rows: Sequence[Asked], input_name: str | None
) -> str | None:
    """A template that sends what `prompt` does, for every one of these rows. Else None."""
    with suppress(NotCarried):
        for template in _candidates(_with_affixes(prompt, tests[0]), input_name):
            pairs = zip(tests, rows, strict=True)
            if all(_sends(template, row, sent(prompt, test)) for test, row in pairs):
                return template
    return None


def _candidates(prompt: str, input_name: str | None) -> Iterator[str]:
    first = (_chat(prompt) or [{"content": prompt}])[0].get("content")
    if isinstance(first, str) and first.strip():
        yield _tidy(
            VARIABLE.sub(lambda one: "{input}" if one[1] == input_name else f"{{{one[1]}}}", first)
        )
    yield AS_IT_IS


def _sends(template: str, row: Asked, wanted: Input) -> bool:
    if placeholders(template) & OWN_KEYS - row.variables.keys():
        return False
    chat = [{"role": "user", "content": wanted}] if isinstance(wanted, str) else wanted
    if template == AS_IT_IS and row.input == wanted:
        return chat[-1]["role"] == "user" and "input" not in row.variables
    return map_text(_tidy, render(template, row.input, [], row.variables)) == map_text(_tidy, chat)


def _tidy(text: str) -> str:
    """A prompt file keeps no space at its ends, or at the end of a line."""
    return "\n".join(line.rstrip() for line in text.strip().split("\n"))


def _with_affixes(prompt: str, test: Test) -> str:
    return f"{test.options.get('prefix') or ''}{prompt}{test.options.get('suffix') or ''}"


def _chat(text: str) -> list[Any] | None:
    if not text.lstrip().startswith("["):
        return None
    try:
        found: list[Any] = json.loads(text)
    except ValueError, RecursionError:
        return None
    is_chat = found and all(isinstance(one, dict) and "role" in one for one in found)
    return found if is_chat else None
