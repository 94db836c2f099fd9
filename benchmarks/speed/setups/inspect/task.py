"""Plain Inspect. The scorer is a custom one, because the built-in judge never hits the cache."""

import json
import os

import aiohttp
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.model import GenerateConfig, ModelOutput, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver

AT_ONCE = int(os.environ["AT_ONCE"])


@solver
def service():
    clients = []  # one for the whole run, which can only be made once the event loop runs

    async def solve(state, generate):
        if not clients:
            clients.append(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=AT_ONCE)))
        request = {"input": state.input_text}
        async with clients[0].post(os.environ["SYSTEM_URL"], json=request) as reply:
            state.output = ModelOutput.from_content("service", (await reply.json())["answer"])
        return state

    return solve


@solver
def prompt(cache):
    from retrieval import prompt_for

    model = get_model("openai-api/shop/shop", config=GenerateConfig(max_connections=AT_ONCE))

    async def solve(state, generate):
        state.output = await model.generate(prompt_for(state.input_text), cache=cache)
        return state

    return solve


@solver
def function():
    import shop

    async def solve(state, generate):
        state.output = ModelOutput.from_content("shop", await shop.answer(state.input_text))
        return state

    return solve


@scorer(metrics=[mean()])
def judged(cache):
    async def score(state, target):
        output = await get_model(role="grader").generate(
            f"{os.environ['RUBRIC']}\n\nQuestion: {state.input_text}\nReference: {target.text}\n"
            f"Answer: {state.output.completion}\n\nReply in JSON, with a reason and a verdict.",
            config=GenerateConfig(max_connections=AT_ONCE, temperature=0),
            cache=cache,
        )
        reply = json.loads(output.completion)
        return Score(value=int(reply["verdict"] == "correct"), explanation=reply["reason"])

    return score


@task
def speed(cache=True):
    rows = json_dataset("rows.jsonl", FieldSpec(target="reference"))
    systems = {"service": service, "prompt": lambda: prompt(cache), "function": function}
    return Task(dataset=rows, solver=systems[os.environ["SYSTEM"]](), scorer=judged(cache))
