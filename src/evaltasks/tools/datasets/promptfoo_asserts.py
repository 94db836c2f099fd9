"""promptfoo's assertions as what a row expects."""

import csv
import re
from typing import Any

SHORTHAND = re.compile(r"(?P<type>[a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::(?P<value>.*))?", re.DOTALL)
# In a table, a cell that starts with none of promptfoo's types is the expected answer itself.
TYPES = re.compile(
    r"(not-)?(i?contains(-\w+)?|is-[\w-]+|equals|regex|starts-with|similar|factuality|grade|fn|eval"
    r"|javascript|python|ruby|file|webhook|llm-rubric|g-eval|model-graded-\w+|context-\w+|bleu|gleu"
    r"|answer-relevance|classifier|moderation|cost|latency|levenshtein|meteor|perplexity(-score)?"
    r"|rouge-\w|select-best|max-score|finish-reason|word-count|guardrails)"
)
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
# A script or a template, whose result we cannot know.
COMPUTED = re.compile(r"^(file://|package:)|\{[{%]")


def from_cell(cell: str) -> dict[str, Any]:
    found = SHORTHAND.fullmatch(cell)
    if not found or not TYPES.fullmatch(found["type"]):
        return {"type": "equals", "value": cell}
    kind = {"grade": "llm-rubric", "fn": "javascript"}.get(found["type"], found["type"])
    return {"type": kind, "value": (found["value"] or "").strip()}


def carry(assertion: dict[str, Any], variables: dict[str, Any], expected: dict[str, Any]) -> bool:
    """Add the assertion to `expected`, if a row can say it."""
    kind = str(assertion.get("type")).replace("icontains", "contains")
    if assertion.get("transform") or assertion.get("weight") == 0:
        return False
    if kind in ("is-refusal", "not-is-refusal"):
        expected["refuse"] = kind == "is-refusal"
        return True
    value = assertion.get("value")
    if kind == "equals" and isinstance(value, dict):
        expected.setdefault("reference", []).append(value)
        return True
    if kind in ("contains-all", "contains-any") and isinstance(value, str):
        value = next(csv.reader([value.replace("\n", " ")], skipinitialspace=True), [])
    texts = [_filled(one, variables) for one in (value if isinstance(value, list) else [value])]
    if not texts or not all(text and not COMPUTED.search(text) for text in texts):
        return False
    if kind in ("equals", "similar", "factuality"):
        expected.setdefault("reference", []).extend(texts)
    elif kind in ("contains", "contains-all", "contains-any") and "|" not in "".join(texts):
        expected.setdefault("facts", []).extend(["|".join(texts)] if "any" in kind else texts)
    else:
        return False
    return True


def _filled(value: Any, variables: dict[str, Any]) -> str:
    if not isinstance(value, str | int | float):
        return ""
    return VARIABLE.sub(lambda found: str(variables.get(found[1], found[0])), str(value)).strip()
