"""Takes the question and the answer out of the objects and chats that other tools put them in."""

import json
from typing import Any

from evaltasks.dataset import cells
from evaltasks.dataset.chat import read_chat
from evaltasks.dataset.names import INPUTS, REFERENCES, named

ANSWERS = ("answer", "output", "response", "result", "messages", *REFERENCES)


def input_cell(cell: str) -> Any:
    """A chat, or an object that holds the question. Other JSON is what the system is asked."""
    value = cells.literal(cell)
    if isinstance(value, dict):
        wraps = (
            named(map(str, value), INPUTS)
            or value.keys() == {"args", "kwargs"}
            or _only_vars(value)
        )
        return value if wraps else cell
    turns = value if isinstance(value, list) else []
    return turns if turns and all(isinstance(t, dict) and "role" in t for t in turns) else cell


def unwrap_input(row: dict[str, Any]) -> None:
    """An object is variables alone, unless all that it holds is the question."""
    given = {str(key): value for key, value in row["input"].items()}
    if _only_vars(given):
        row |= {"input": "", "vars": cells.variables(row) | given["vars"]}
        return
    arguments, keywords = given.get("args"), given.get("kwargs")
    if len(given) == 2 and isinstance(arguments, list) and isinstance(keywords, dict):
        # As Langfuse records the call of a function.
        if len(arguments) == 1:
            given = {"input": arguments[0], **keywords}
        elif not arguments:
            given = keywords
    asked = named(given, INPUTS)
    if len(asked) == 1 and (len(given) == 1 or arguments or named(asked, ["messages"])):
        row["input"] = given.pop(asked[0])
    else:
        row["input"] = ""
    if given:
        row["vars"] = cells.variables(row) | given


def _only_vars(given: dict[str, Any]) -> bool:
    return len(given) == 1 and isinstance(given.get("vars"), dict)


def unwrap_reference(row: dict[str, Any]) -> None:
    """A tool that puts the question in an object does so with the answer: `{"answer": ...}`."""
    expected = row.get("expected", {})
    given = expected.get("reference")
    found = cells.literal(given) if isinstance(given, str) and given else given
    answers = named(map(str, found), ANSWERS) if isinstance(found, dict) else []
    if len(answers) != 1 or not isinstance(found, dict):
        return
    answer = found[answers[0]]
    if named(answers, ["messages"]) and isinstance(answer, list) and answer:
        answer = read_chat(answer)[-1].text
    others = {key: value for key, value in found.items() if key != answers[0]}
    row["expected"] = {**others, **expected, "reference": answer}


def take_last_turn(row: dict[str, Any], text_too: bool) -> None:
    """A chat's last turn, if the assistant's, is what is expected: the system must not see it.

    Args:
        row: A row whose input is a chat.
        text_too: Also where the turn calls no tool, and so might be the start of an answer.
    """
    *start, end = row["input"]
    if isinstance(end, dict) and end.get("role") == "assistant":
        said = end.get("content")  # an extractor's may be an object
        if not isinstance(said, str | list):
            end = end | {"content": "" if said is None else json.dumps(said, ensure_ascii=False)}
    *before, last = read_chat([*start, end])
    if not before or last.role != "assistant" or not (text_too or last.calls):
        return
    row["input"] = before
    expected = row.setdefault("expected", {})
    if calls := [{"name": call.name, "arguments": call.arguments} for call in last.calls]:
        expected.setdefault("tool_calls", calls)
    expected.setdefault("reference", last.text)
