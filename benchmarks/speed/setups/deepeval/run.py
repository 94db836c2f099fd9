"""DeepEval scores answers that it is given, so this script first asks the system for them."""

import asyncio
import json
import os
import sys
from importlib import import_module
from pathlib import Path

import aiohttp
from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import GEval
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import LLMTestCase, SingleTurnParams
from openai import AsyncOpenAI

AT_ONCE = int(os.environ["AT_ONCE"])


class Judge(DeepEvalBaseLLM):
    """Keeps one client, where DeepEval's `LocalModel` builds a new one for each call."""

    def load_model(self):
        return AsyncOpenAI(base_url=os.environ["JUDGE_URL"], api_key="loopback-only")

    def get_model_name(self):
        return "score"

    async def a_generate(self, prompt, schema):
        messages = [{"role": "user", "content": prompt}]
        reply = await self.model.chat.completions.create(model="score", messages=messages)
        return schema.model_validate_json(reply.choices[0].message.content)

    def generate(self, prompt, schema):
        return asyncio.run(self.a_generate(prompt, schema))


async def answered(rows):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=AT_ONCE)) as client:

        async def service(question):
            async with client.post(os.environ["SYSTEM_URL"], json={"input": question}) as reply:
                return (await reply.json())["answer"]

        # It has no way to ask a prompt, so the function stands for that too.
        system = service if os.environ["SYSTEM"] == "service" else import_module("shop").answer
        places = asyncio.Semaphore(AT_ONCE)

        async def ask(row):
            async with places:
                answer = await system(row["input"])
            return LLMTestCase(
                input=row["input"], actual_output=answer, expected_output=row["reference"]
            )

        return await asyncio.gather(*map(ask, rows))


def main():
    rows = map(json.loads, Path("rows.jsonl").read_text().splitlines())
    cache = "--no-cache" not in sys.argv
    judged = GEval(
        name="judged",
        evaluation_steps=[os.environ["RUBRIC"]],  # `criteria` would cost a second call a row
        evaluation_params=[
            SingleTurnParams.INPUT,
            SingleTurnParams.ACTUAL_OUTPUT,
            SingleTurnParams.EXPECTED_OUTPUT,
        ],
        model=Judge(),
        strict_mode=True,
    )
    result = evaluate(
        asyncio.run(answered(rows)),
        [judged],
        async_config=AsyncConfig(max_concurrent=AT_ONCE),
        cache_config=CacheConfig(write_cache=cache, use_cache=cache),
        display_config=DisplayConfig(
            show_indicator=False, print_results=False, inspect_after_run=False
        ),
    )
    scores = [one.metrics_data[0].score for one in result.test_results]
    Path("results.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
