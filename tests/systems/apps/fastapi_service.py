"""A support service that streams its model's answer. It knows nothing of evaltasks."""

import json
from pathlib import Path

from fastapi import FastAPI, Header
from fastapi.responses import StreamingResponse
from openai import AsyncOpenAI
from pydantic import BaseModel

app, client = FastAPI(), AsyncOpenAI(max_retries=0)


class Question(BaseModel):
    text: str


@app.post("/chat")
async def chat(question: Question, x_plan: str = Header()):
    prompt = f"{Path('prompt.txt').read_text()} The plan is {x_plan}."
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question.text}]

    async def events():
        yield f"event: sources\ndata: {json.dumps({'sources': [{'id': 'returns-1'}]})}\n\n"
        completion = await client.chat.completions.create(model="shop", messages=messages)
        for word in completion.choices[0].message.content.split():
            if word == "BOOM":
                raise RuntimeError("lost the model")
            yield f"data: {json.dumps({'token': word + ' '})}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")
