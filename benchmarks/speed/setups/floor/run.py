"""The least that a tool on Inspect can do: ask, score by a substring, and write Inspect's log."""

import asyncio
import gc
import json
import os
from importlib import import_module
from pathlib import Path

AT_ONCE = int(os.environ["AT_ONCE"])


def main():
    # The collector is tuned as in evaltasks.
    gc.set_threshold(500_000, 20, 100)
    for name in ("inspect_ai", "acp", "openai", "aiohttp"):
        import_module(name)
    gc.freeze()
    gc.set_threshold(50_000, 2, 10)
    asyncio.run(evaluate())


async def evaluate():
    import aiohttp
    from inspect_ai import Task, eval_async
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import Score, mean, scorer
    from inspect_ai.solver import solver

    @solver
    def ask():
        async def solve(state, generate):
            async with client.post(os.environ["SYSTEM_URL"], json={"input": state.input}) as reply:
                state.output = ModelOutput.from_content("none", (await reply.json())["answer"])
            return state

        return solve

    @scorer(metrics=[mean()])
    def deadline():
        async def score(state, target):
            return Score(value=int("14 days" in state.output.completion))

        return score

    rows = map(json.loads, Path("rows.jsonl").read_text().splitlines())
    samples = [Sample(row["input"], target=row["reference"], id=row["id"]) for row in rows]
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=AT_ONCE)) as client:
        await eval_async(
            Task(samples, solver=ask(), scorer=deadline()),
            model="none/none",
            max_samples=3 * AT_ONCE,
            score_display=False,
            log_realtime=False,
            log_header_only=True,
            ctl_server=False,
        )


main()
