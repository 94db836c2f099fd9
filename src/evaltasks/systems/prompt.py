"""A system that is a prompt file on the model under test."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import anyio
from inspect_ai.model import GenerateConfig, Model, get_model
from inspect_ai.solver import Solver, solver

from evaltasks.calls.budget import RunFault
from evaltasks.calls.generate import generate, settings_that_matter
from evaltasks.calls.ollama import checked_digest
from evaltasks.calls.prompt_file import PromptSettings, read_prompt_file
from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.dataset.golden import chat_messages
from evaltasks.project.root import project_root, relative_name
from evaltasks.record.run import SystemInfo
from evaltasks.systems.function import ProjectFunction, Target
from evaltasks.systems.reply import Reply, SystemFailure, TimedOut, parse_reply, without_reasoning
from evaltasks.systems.request import Input, Request
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver

PLACEHOLDER = re.compile(r"\{\{ ?(input|question|context) ?\}\}|\{(input|question|context)\}")
DEFAULT_MAX_TOKENS = 4096


@solver
def prompt_system(
    path: str | Path, retriever: Target | None = None, *, sources: Sequence[str] | None = None
) -> Solver:
    """Ask the model under test, with a versioned prompt.

    Args:
        path: The prompt file. Its `{input}` and `{context}` are filled in.
        retriever: A `module:function` that gives `{"retrieved", "context"}`, or a list of texts.
        sources: Globs of other files that the system depends on, such as a corpus.
    """
    root = project_root()
    name = relative_name(root / path, root)
    settings, template = read_prompt_file(root / path, PromptSettings)
    retrieve = ProjectFunction(retriever, root) if retriever else None
    globs = [name, *([sources] if isinstance(sources, str) else sources or ())]
    files = system_info(
        name, retrieve and retrieve.name, root, globs, retrieve.modules if retrieve else ()
    )

    async def identify(session: Session) -> SystemInfo:
        model = _model(settings)
        served = await checked_digest(model, settings.model_digest, session)
        config = settings_that_matter(_config(settings, model))
        return replace(
            files,
            fingerprint=digest([files.fingerprint, str(model), served, config]),
            model=str(model),
            model_digest=served and served[:12],
            prompt_hash=digest([template, settings.model_dump(exclude_none=True)]),
        )

    async def call(request: Request) -> Reply:
        started = anyio.current_time()
        reply = await _retrieved(retrieve, request.input) if retrieve else Reply()
        retrieval = anyio.current_time() - started
        model = _model(settings)
        messages = chat_messages(render(template, request.input, reply.context))
        output, usage = await generate(model, messages, _config(settings, model), request.session)
        request.usage = replace(usage, seconds=usage.seconds + retrieval)
        answer = without_reasoning(output.completion)
        if output.error or (output.stop_reason == "max_tokens" and not answer):
            raise SystemFailure(
                output.error or "the model reached its token limit before it answered"
            )
        if not answer.strip() and output.stop_reason != "content_filter":
            raise SystemFailure("the answer is empty")
        return reply.model_copy(update={"answer": answer})

    # The model call has its own time-out, which does not count the wait for a connection.
    return system_solver(call, identify, timeout=None, black_box=False)


def render(template: str, given: Input, context: list[str]) -> list[dict[str, str]]:
    """The messages to send. One pass fills the template, so no input is read as a placeholder."""
    turns = [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
    named = {found[1] or found[2] for found in PLACEHOLDER.finditer(template)}
    if context and "context" not in named:
        template += "\n\n{context}"
    values = {"context": "\n\n".join(context)} | dict.fromkeys(
        ("input", "question"), _question(given)
    )
    text = PLACEHOLDER.sub(lambda found: values[found[1] or found[2]], template)
    if named.isdisjoint(("input", "question")) or turns[-1]["role"] != "user":
        return [{"role": "system", "content": text}, *turns]
    return [*turns[:-1], {"role": "user", "content": text}]


def _question(given: Input) -> str:
    if isinstance(given, str):
        return given
    return next((turn["content"] for turn in reversed(given) if turn["role"] == "user"), "")


async def _retrieved(retrieve: ProjectFunction, given: Input) -> Reply:
    with anyio.move_on_after(DEFAULT_TIMEOUT):
        found = await retrieve(_question(given))
        fields = found if isinstance(found, dict) else {"context": found}
        return parse_reply({**fields, "answer": "", "cost": None})
    raise TimedOut(f"the retriever gave no reply within {DEFAULT_TIMEOUT:g} s")


def _model(settings: PromptSettings) -> Model:
    model = get_model()
    if str(model) != "none/none":
        return model
    if settings.model is None:
        raise RunFault("prompt_system needs a model: pass --model, or name one in the prompt file")
    return get_model(settings.model)


def _config(settings: PromptSettings, model: Model) -> GenerateConfig:
    """The command line wins over the prompt file."""
    own = GenerateConfig(
        temperature=settings.temperature,
        seed=settings.seed,
        max_tokens=settings.max_tokens or DEFAULT_MAX_TOKENS,
    )
    return own.merge(model.config)
