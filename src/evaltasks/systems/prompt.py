"""A system that is a prompt file on the model under test."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import anyio
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ContentText,
    GenerateConfig,
    Model,
    get_model,
)
from inspect_ai.solver import Solver, solver

from evaltasks.calls.budget import RunFault
from evaltasks.calls.generate import generate, is_refusal
from evaltasks.calls.inspect_calls import meter_inspects_calls, task_config
from evaltasks.calls.models import start_model
from evaltasks.calls.ollama import checked_digest
from evaltasks.calls.prompt_file import PromptSettings, read_prompt_file
from evaltasks.calls.request_key import settings_that_matter
from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.project.root import project_root, relative_name
from evaltasks.record.chat import Message, last_question
from evaltasks.record.run import SystemInfo
from evaltasks.record.turns import FILTERED
from evaltasks.systems.function import ProjectFunction, Target
from evaltasks.systems.placeholders import fill, placeholders
from evaltasks.systems.reply import Reply, SystemFailure, TimedOut, parse_reply, without_reasoning
from evaltasks.systems.request import Input, Request
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver
from evaltasks.systems.unasked import unless_scoring_only

PLACEHOLDER = re.compile(r"\{\{ ?(input|question|context) ?\}\}|\{(input|question|context)\}")
DEFAULT_MAX_TOKENS = 4096


@dataclass(frozen=True)
class _Setup:
    given: list[object]
    """What the rest was worked out from."""
    model: Model
    config: GenerateConfig
    info: SystemInfo


@solver
@unless_scoring_only
def prompt_system(
    path: str | Path, retriever: Target | None = None, *, sources: Sequence[str] | None = None
) -> Solver:
    """Ask the model under test, with a versioned prompt.

    Args:
        path: The prompt file. Its `{input}`, `{context}` and the row's variables are filled in.
        retriever: A `module:function` that gives `{"retrieved", "context"}`, or a list of texts.
        sources: Globs of other files that the system depends on, such as a corpus.
    """
    meter_inspects_calls()  # which also tells the task's config
    root = project_root()
    name = relative_name(root / path, root)
    settings, template = read_prompt_file(root / path, PromptSettings)
    retrieve = ProjectFunction(retriever, root) if retriever else None
    globs = [name, *([sources] if isinstance(sources, str) else sources or ())]
    files = system_info(
        name, retrieve and retrieve.name, root, globs, retrieve.modules if retrieve else ()
    )

    prompt_hash = digest([template, settings.model_dump(exclude_none=True)])
    latest: _Setup | None = None

    async def set_up(session: Session) -> _Setup:
        """Worked out once for each eval, since a replayed row costs less than this does."""
        nonlocal latest
        given = [session, get_model(), task_config()]
        if not (latest and all(map(operator.is_, given, latest.given, strict=True))):
            model = _model(settings)
            served = await checked_digest(model, settings.model_digest, session)
            config = _config(settings, model)
            marks = [files.fingerprint, str(model), served, settings_that_matter(config)]
            info = replace(
                files,
                fingerprint=digest(marks),
                model=str(model),
                model_digest=served and served[:12],
                prompt_hash=prompt_hash,
            )
            latest = _Setup(given, model, config, info)
        return latest

    async def identify(session: Session) -> SystemInfo:
        return (await set_up(session)).info

    async def call(request: Request) -> Reply:
        setup = await set_up(request.session)
        started = anyio.current_time()
        reply = await _retrieved(retrieve, request) if retrieve else Reply()
        retrieval = anyio.current_time() - started if retrieve else 0
        messages = _messages(template, request, reply.context)
        output, usage = await generate(setup.model, messages, setup.config, request.session)
        request.usage.seconds = usage.seconds + retrieval
        answer, declined = without_reasoning(output.completion), is_refusal(output)
        if output.error or (output.stop_reason == "max_tokens" and not answer):
            raise SystemFailure(
                output.error or "the model reached its token limit before it answered"
            )
        if not (answer.strip() or declined):
            raise SystemFailure("the answer is empty")
        refusal = FILTERED if declined else None
        return reply.model_copy(update={"answer": answer, "refusal": refusal})

    wanted = placeholders(template) - {"question", "context"}
    # The model call has its own time-out, which does not count the wait for a connection.
    return system_solver(call, identify, timeout=None, black_box=False, placeholders=wanted)


def render(
    template: str, given: Input, context: list[str], variables: Mapping[str, Any] | None = None
) -> list[Message]:
    """The messages to send. One pass fills the template, so no input is read as a placeholder."""
    turns = [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
    named = placeholders(template)
    if context and "context" not in named:
        template += "\n\n{context}"
    values = dict.fromkeys(("input", "question"), last_question(given)) | {"context": ""}
    values |= variables or {}
    text = fill(template, values | {"context": "\n\n".join(context)} if context else values)
    if not given:  # the row is variables alone
        return [{"role": "user", "content": text}]
    if named.isdisjoint(("input", "question")) or turns[-1]["role"] != "user":
        return [{"role": "system", "content": text}, *turns]
    return [*turns[:-1], {"role": "user", "content": text}]


def _messages(template: str, request: Request, context: list[str]) -> list[ChatMessage]:
    """`render`, with the row's own messages whole: their images and tool calls too."""
    rendered, own = render(template, request.input, context, request.vars), request.messages
    if not request.input:
        return [ChatMessageUser(content=rendered[0]["content"])]
    if len(rendered) > len(own):
        return [ChatMessageSystem(content=rendered[0]["content"]), *own]
    text, parts = rendered[-1]["content"], own[-1].content
    media = [] if isinstance(parts, str) else [part for part in parts if part.type != "text"]
    return [*own[:-1], ChatMessageUser(content=[ContentText(text=text), *media] if media else text)]


async def _retrieved(retrieve: ProjectFunction, request: Request) -> Reply:
    with anyio.move_on_after(DEFAULT_TIMEOUT):
        found = await retrieve(last_question(request.input), request)
        fields = found if isinstance(found, dict) else {"context": found}
        return parse_reply({**fields, "answer": "", "cost": None})
    raise TimedOut(f"the retriever gave no reply within {DEFAULT_TIMEOUT:g} s")


def _model(settings: PromptSettings) -> Model:
    model = get_model()
    if str(model) != "none/none":
        return model
    if settings.model is None:
        raise RunFault("prompt_system needs a model: pass --model, or name one in the prompt file")
    return start_model(settings.model)


def _config(settings: PromptSettings, model: Model) -> GenerateConfig:
    """The command line wins over the prompt file, and that over the task's `config`."""
    config = GenerateConfig(max_tokens=DEFAULT_MAX_TOKENS)
    for given in (task_config(), settings.generate_config(), model.config):
        config = config.merge(given) if given else config
    return config
