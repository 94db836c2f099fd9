"""The names that files have for the fields of a row."""

import re
from collections.abc import Collection, Iterable

from evaltasks.common.files.grid import name_key

MANY_REFERENCES = ("references", "answers", "ground_truths", "golden_answers")
NAMES = {
    "id": ("_id", "qid", "query_id", "question_id", "test_id", "case_id", "sample_id"),
    "input": ("question", "query", "user_input", "prompt", "messages"),
    "reference": (
        *("ground_truth", "expected_output", "expected_answer", "expected_response", "ideal"),
        *("reference_answer", "gold_answer", "golden_answer", "correct_answer", "target"),
        *MANY_REFERENCES,
    ),
    "facts": ("key_facts", "expected_facts", "must_contain"),
    "relevant": ("relevant_ids", "relevant_docs", "relevant_doc_ids", "reference_context_ids"),
    "refuse": ("should_refuse",),
    "tool_calls": ("expected_tools", "expected_tool_calls", "reference_tool_calls"),
    "tags": ("tag",),
    "group": (),
    "critical": (),
    "split": (),
}
EXPECTED = ("reference", "facts", "relevant", "refuse", "tool_calls")
INPUTS = ("input", *NAMES["input"])
OTHER_INPUTS = ("inputs", "conversation", "conversations")
"""The input only in a file that has none of `INPUTS`."""
REFERENCES = ("expected", "reference", *NAMES["reference"])
SIGNS_OF_A_RUN = (
    *("contexts", "retrieved_contexts", "retrieval_context", "retrieved", "scores"),
    *("latency", "latency_ms", "latency_s", "trace_id", "run_id", "run_type", "finish_reason"),
)
LIKE_A_REFERENCE = re.compile(
    r"(ground)?truths?|gold(en)?|((ground)?truth|true|gold(en)?|ideal|expected|ref(erence)?|correct"
    r"|desired|right|target)(answer|output|response|result|reply|text|completion)s?"
)


def named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of these names, in any spelling."""
    keys = set(map(name_key, names))
    return [column for column in columns if name_key(column) in keys]


def records_a_run(columns: Collection[str]) -> bool:
    """Whether the file is results or traces, so that `answer` is what some system said."""
    trace = named(columns, ["input"]) and named(columns, ["time", "timestamp", "model"])
    return bool(trace or named(columns, SIGNS_OF_A_RUN))


def other_references(columns: Collection[str]) -> list[str]:
    """The names that the reference may have in a file with none of `REFERENCES`."""
    if named(columns, REFERENCES):
        return []
    if named(columns, ["truth"]):
        return ["truth"]
    if named(columns, ["answer"]):
        # Beside a column such as `ideal_answer`, `answer` is the one that was given.
        truer = [column for column in columns if LIKE_A_REFERENCE.fullmatch(name_key(column))]
        return truer or ([] if records_a_run(columns) else ["answer"])
    as_langsmith = named(columns, ["inputs"]) and not named(columns, INPUTS)
    return ["outputs"] if as_langsmith and not records_a_run(columns) else []
