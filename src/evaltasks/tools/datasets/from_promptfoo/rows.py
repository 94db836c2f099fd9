"""Which part of each test is the row's input, and which its variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaltasks.common.files.grid import name_key
from evaltasks.dataset.names import INPUTS, LIKE_A_REFERENCE, REFERENCES, named
from evaltasks.scorers.promptfoo.javascript import as_string
from evaltasks.tools.datasets.from_promptfoo.files import NotCarried
from evaltasks.tools.datasets.from_promptfoo.prompts import AS_IT_IS, Asked, prompt_file, sent
from evaltasks.tools.datasets.from_promptfoo.template import VARIABLE, names_in
from evaltasks.tools.datasets.from_promptfoo.tests import Test
from evaltasks.tools.datasets.left_out import LeftOut

ANSWERS = {*map(name_key, REFERENCES), "answer"}


@dataclass(frozen=True)
class Layout:
    rows: list[Asked]
    templates: list[str]
    """The prompt files, where the system is a model."""


def for_a_model(
    tests: Sequence[Test], prompts: Sequence[str], chosen: str | None, left: LeftOut
) -> Layout:
    """As much of the prompt as can stays in a file, where an edit of it is a change to gate."""
    used = {name for prompt in prompts for name in names_in(prompt)}
    plain = {found[1] for prompt in prompts for found in VARIABLE.finditer(prompt)}
    shown = [dict.fromkeys(sorted(plain), "") | visible(test, used) for test in tests]
    names = [chosen or _input_name(variables, used) for variables in shown]
    rows = list(map(_asked, shown, names, strict=True))
    if not prompts:
        others = dict.fromkeys(name for row in rows for name in row.variables)
        lines = [f"{name}: {{{name}}}" for name in others]
        rows = [Asked(row.input, dict.fromkeys(others, "") | row.variables) for row in rows]
        return Layout(rows, ["\n".join(lines + [AS_IT_IS] * any(names))])
    for asked in _less_and_less_in_the_file(rows, tests, prompts[0], used):
        if first := prompt_file(prompts[0], tests, asked, names[0]):
            if asked is not rows:
                left.add("a part of the prompt as a file: it is filled in, in each row's input")
            others_found = [prompt_file(one, tests, asked, names[0]) for one in prompts[1:]]
            for number in (at for at, one in enumerate(others_found, 2) if not one):
                left.add(f"prompt {number}, which a prompt file cannot send for these rows")
            return Layout(asked, [first, *filter(None, others_found)])
    raise NotCarried("its chat does not end with the user's message")


def for_a_program(
    tests: Sequence[Test], prompts: Sequence[str], used: set[str], left: LeftOut
) -> Layout:
    """promptfoo hands a service or a script the filled-in prompt. `used`: its request's names."""
    for number in range(2, len(prompts) + 1):
        left.add(f"prompt {number}: a row's input is the first, filled in")
    if not prompts:
        shown = [visible(test, used) for test in tests]
        names = (_input_name(variables, set()) for variables in shown)
        return Layout(
            [Asked(_asked(one, name).input, one) for one, name in zip(shown, names, strict=True)],
            [],
        )
    return Layout(_filled_in(tests, prompts[0], used | names_in(prompts[0]), used), [])


def visible(test: Test, used: set[str]) -> dict[str, Any]:
    """A variable such as `expected`, which only assertions read, must not reach the system."""
    return {
        name: value
        for name, value in test.variables.items()
        if name in used or not _is_an_answer(name_key(name))
    }


def _is_an_answer(key: str) -> bool:
    return key in ANSWERS or key.startswith("expected") or bool(LIKE_A_REFERENCE.fullmatch(key))


def _less_and_less_in_the_file(
    rows: list[Asked], tests: Sequence[Test], prompt: str, used: set[str]
) -> Iterator[list[Asked]]:
    yield rows
    whole = _filled_in(tests, prompt, used, set())
    chats = [row.input for row in whole if isinstance(row.input, list) and len(row.input) > 1]
    if len(chats) == len(whole):
        yield [
            Asked(_plain(chat[1:]), row.variables) for chat, row in zip(chats, whole, strict=True)
        ]
    yield whole


def _plain(chat: list[Any]) -> Any:
    text = chat[0].get("content")
    return text if chat == [{"role": "user", "content": text}] and isinstance(text, str) else chat


def _filled_in(tests: Sequence[Test], prompt: str, used: set[str], kept: set[str]) -> list[Asked]:
    rows = []
    for test in tests:
        variables = dict.fromkeys(sorted(kept), "") | visible(test, used)
        variables.pop("input", None)  # it would stand in for the row's own
        rows.append(Asked(sent(prompt, test), variables))
    return rows


def _input_name(variables: dict[str, Any], used: set[str]) -> str | None:
    """The variable with a usual name, or the only one. Of those that a prompt reads, if any."""
    names = [name for name in variables if name in used or not used]
    usual = (name for wanted in INPUTS for name in named(names, [wanted]))
    return next(usual, names[0] if len(names) == 1 else None)


def _asked(variables: dict[str, Any], name: str | None) -> Asked:
    value = variables.get(name or "")
    is_chat = (
        isinstance(value, list) and value and isinstance(value[0], dict) and "role" in value[0]
    )
    given = value if is_chat else "" if value is None else as_string(value)
    if not given or not str(given).strip():
        return Asked("", variables)
    return Asked(given, {key: other for key, other in variables.items() if key != name})
