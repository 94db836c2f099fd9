"""What a span's attributes say, in the names that instrumentation libraries give them.

They are those of OpenTelemetry's GenAI conventions, OpenInference, Vercel's AI SDK, pydantic-ai
and Langfuse's SDK.
"""

from collections.abc import Iterator
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.values import (
    answer_of,
    decoded,
    documents_of,
    input_and_vars,
    input_of,
    name_of,
    score_of,
    structured_answer_of,
    text_of,
)
from evaltasks.tools.monitor.trace import Given, Trace

Attributes = dict[str, Any]

KINDS = ["openinference.span.kind", "gen_ai.operation.name", "llm.request.type"]
KINDS += ["ai.operationId", "langfuse.observation.type"]
RETRIEVAL = {"retriever", "retrieval"}
TOOLS = {"tool", "execute_tool", "ai.toolcall"}
SIDE_STEPS = TOOLS | {"embedding", "embeddings", "reranker", "guardrail", "evaluator"}
SIDE_STEPS |= {"prompt", "unknown", "create_agent", "event"}

# Of each list, the first name that a span has counts.
INPUTS = ["gen_ai.prompt", "input.value", "langfuse.trace.input", "langfuse.observation.input"]
INPUTS += ["ai.prompt.messages", "ai.prompt"]
ANSWERS = ["gen_ai.completion", "output.value", "langfuse.trace.output"]
ANSWERS += ["langfuse.observation.output"]
WHOLE_ANSWERS = ["final_result", "ai.response.object", "ai.response.text"]
WHOLE_ANSWERS += ["ai.result.object", "ai.result.text"]
MODELS = ["gen_ai.response.model", "llm.model_name", "ai.response.model"]
MODELS += ["langfuse.observation.model.name"]
TOOL_NAMES = ["gen_ai.tool.name", "tool.name", "ai.toolCall.name"]
TOOL_ARGUMENTS = ["gen_ai.tool.call.arguments", "tool_arguments", "ai.toolCall.args", *INPUTS]


def read_attributes(trace_id: str, attributes: Attributes, events: list[Attributes]) -> Trace:
    """The piece of a trace that a span's attributes, and those of its events, make."""
    trace = Trace(trace_id, scores=dict(_scores([attributes, *events])))
    for event in events:
        attributes = event | attributes
    get, kinds = attributes.get, kinds_of(attributes)
    tags = _first(attributes, ["tag.tags", "langfuse.trace.tags"])
    trace.tags = [str(tag) for tag in listed(decoded(tags))]
    if name := kinds & TOOLS and _first(attributes, TOOL_NAMES):
        arguments = decoded(_first(attributes, TOOL_ARGUMENTS))
        trace.tool_calls = [{"name": name, "arguments": arguments or {}}]
    if kinds & RETRIEVAL:
        trace.context = _context(attributes)
        trace.input = input_of(get("gen_ai.retrieval.query.text") or decoded(get("input.value")))
    elif kinds.isdisjoint(SIDE_STEPS) and not any(kind.startswith("ai.embed") for kind in kinds):
        given = _messages(attributes, "input", "gen_ai.prompt") or _first(attributes, INPUTS)
        trace.input, trace.vars = input_and_vars(decoded(given))
        trace.answer = _answer(attributes)
        # An agent's span, or a call that failed, names only the alias that was asked for.
        asked = trace.answer and "invoke_agent" not in kinds and get("gen_ai.request.model")
        model = _first(attributes, MODELS) or asked
        trace.model = name_of(model, "model") if model else None
    return trace


def kinds_of(attributes: Attributes) -> set[str]:
    return {str(attributes[key]).lower() for key in KINDS if key in attributes}


def _first(attributes: Attributes, names: list[str]) -> Any:
    return next((attributes[name] for name in names if attributes.get(name) is not None), None)


def _answer(attributes: Attributes) -> str | None:
    if (whole := _first(attributes, WHOLE_ANSWERS)) is not None:
        return structured_answer_of(whole)
    given = _messages(attributes, "output", "gen_ai.completion") or _first(attributes, ANSWERS)
    return answer_of(decoded(given))


def _context(attributes: Attributes) -> list[str] | None:
    if "langfuse.observation.output" in attributes:
        return documents_of(decoded(attributes["langfuse.observation.output"]))
    documents = listed(decoded(attributes.get("gen_ai.retrieval.documents")))
    documents += _numbered(attributes, "retrieval.documents", "document.")
    texts = [text_of(one.get("content") if isinstance(one, dict) else one) for one in documents]
    # The GenAI conventions require only a document's id and score.
    return list(filter(None, texts)) or (None if documents else [])


def _messages(attributes: Attributes, side: str, older_name: str) -> Any:
    return (
        decoded(attributes.get(f"gen_ai.{side}.messages"))
        or _numbered(attributes, f"llm.{side}_messages", "message.")
        or _numbered(attributes, older_name, "")
    )


def _numbered(attributes: Attributes, name: str, inner: str) -> list[Attributes]:
    """`name.0.inner.key` as a list of dicts."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(name + "."):
            number, _, rest = key[len(name) + 1 :].partition(".")
            if number.isdecimal():
                items.setdefault(int(number), {})[rest.removeprefix(inner)] = value
    for item in items.values():
        item.setdefault("content", _numbered(item, "contents", "message_content."))
    return [items[number] for number in sorted(items)]


def _scores(sources: list[Attributes]) -> Iterator[tuple[str, Given]]:
    results = [
        {
            "name": source["gen_ai.evaluation.name"],
            "score": source.get("gen_ai.evaluation.score.value"),
            "label": source.get("gen_ai.evaluation.score.label"),
        }
        for source in sources
        if "gen_ai.evaluation.name" in source
    ]
    for word in ("evaluation", "annotation"):
        for scope in ("", "trace."):
            results += _numbered(sources[0], f"{scope}{word}s", f"{word}.")
    for result in results:
        score = score_of(result.get("label") if result.get("score") is None else result["score"])
        # An evaluator that failed reports its name with no value.
        yield name_of(result.get("name"), "an evaluation's name"), "" if score is None else score
