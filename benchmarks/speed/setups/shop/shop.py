"""A system that is a function with its own client."""

from openai import AsyncOpenAI
from retrieval import prompt_for

client = AsyncOpenAI()


async def answer(question):
    messages = [{"role": "user", "content": prompt_for(question)}]
    reply = await client.chat.completions.create(model="shop", messages=messages)
    return reply.choices[0].message.content
