"""Assertions on how close an answer is to a given text, or its calls to the given tools."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.scorers.check import Case
from evaltasks.scorers.promptfoo.assertion import Assertion
from evaltasks.scorers.promptfoo.javascript import WORD, code_units
from evaltasks.scorers.promptfoo.structured import parsed

LONGEST_GRAM = 4
NO_OVERLAP = 1e-7
"""Stands for a precision of zero, whose logarithm BLEU could not take."""
PUNCTUATION = re.compile(r"(\.\.\.|--|``|''|[;@#$%&?!()\[\]{}<>]|[:,](?!\d))")
LAST_STOP = re.compile(r"(?<=[^.])(?<!\b[a-z]\.[a-z])\.(?=[\])}>'\s]*\Z)")
CLITIC = re.compile(r"(?:'(?:s|m|d|ll|re|ve)|n't|(?<=[^'])')(?= )")
TWO_WORDS = re.compile(r"\b(can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b)|(?:gim|lem)(?=me\b))")


def levenshtein(rule: Assertion, case: Case) -> bool:
    limit = int(rule.limit(5))
    wanted, given = code_units(rule.text), code_units(case.answer)
    if abs(len(wanted) - len(given)) > limit:
        return False
    # Only the cells within `limit` of the diagonal can be on a path that is short enough.
    above = {at: at for at in range(min(limit, len(given)) + 1)}
    for line, letter in enumerate(wanted, 1):
        costs = {0: line}
        for at in range(max(1, line - limit), min(len(given), line + limit) + 1):
            swap = above.get(at - 1, limit + 1) + (letter != given[at - 1])
            costs[at] = min(swap, above.get(at, limit) + 1, costs.get(at - 1, limit) + 1)
        above = costs
    return above[len(given)] <= limit


def bleu(rule: Assertion, case: Case) -> float:
    """Each length of n-gram is held against the one reference that suits it best."""
    words = WORD.findall(case.answer.lower())
    references = [found for text in rule.texts if (found := WORD.findall(text.lower()))]
    if not words or not references:
        return 0.0
    logs = []
    for size in range(1, min(LONGEST_GRAM, len(words)) + 1):
        shared = max(_shared(words, reference, size) for reference in references)
        logs.append(math.log(shared / (len(words) - size + 1) or NO_OVERLAP))
    nearest = min(map(len, references), key=lambda length: (abs(length - len(words)), length))
    return math.exp(min(0, 1 - nearest / len(words)) + sum(logs) / len(logs))


def gleu(rule: Assertion, case: Case) -> float:
    words, *references = (
        [word.rstrip(".") for word in WORD.findall(text.lower())]
        for text in (case.answer, *rule.texts)
    )
    if not any(words):
        return 0.0
    sizes = range(1, LONGEST_GRAM + 1)
    return max(
        sum(_shared(words, reference, size) for size in sizes)
        / sum(max(0, max(len(words), len(reference)) - size + 1) for size in sizes)
        for reference in references
    )


def rouge_n(rule: Assertion, case: Case) -> float:
    """The F-measure of single words."""
    words, reference = _treebank_words(case.answer), _treebank_words(rule.text)
    return _f1(_shared(words, reference, 1), len(words), len(reference))


def tool_call_f1(rule: Assertion, case: Case) -> float:
    names = rule.value.split(",") if isinstance(rule.value, str) else rule.texts
    wanted = {name.strip() for name in names} - {""}
    said = parsed(case.answer)
    calls = case.tool_calls or listed(said.get("tool_calls") if isinstance(said, dict) else said)
    made = {name for call in calls if isinstance(name := _tool_name(call), str)}
    return _f1(len(wanted & made), len(made), len(wanted))


def _tool_name(call: Any) -> Any:
    if not isinstance(call, dict):
        return call
    inner = call.get("function") or call.get("functionCall")
    return (inner if isinstance(inner, dict) else call).get("name")


def _f1(shared: int, given: int, wanted: int) -> float:
    if not shared:
        return 0.0
    precision, recall = shared / given, shared / wanted
    return 2 * precision * recall / (precision + recall)


def _shared(one: Sequence[str], other: Sequence[str], size: int) -> int:
    first, second = (
        Counter(tuple(words[at : at + size]) for at in range(len(words) - size + 1))
        for words in (one, other)
    )
    return (first & second).total()


def _treebank_words(text: str) -> list[str]:
    """As in the Penn Treebank, punctuation and `n't` are words, but only the last stop is."""
    text = " ".join(text.lower().split())
    text = re.sub(r'(?:\A|(?<=[ (\[{<]))"(?=\S)', "``", text).replace('"', "''")
    text = LAST_STOP.sub(" . ", PUNCTUATION.sub(r" \1 ", text))
    return TWO_WORDS.sub(r"\1 ", CLITIC.sub(r" \g<0>", f"{text} ")).split()
