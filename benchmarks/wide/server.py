"""The speed benchmark's server, with streams, a judge of criteria and a writer of rows."""

import json
import re

from benchmarks.speed.services import Handler, completion
from benchmarks.wide.texts import prose


class WideHandler(Handler):
    def answer(self, request):
        if stream := re.fullmatch(r"/stream/(\d+)", self.path):
            self._stream({"token": f"{word} "} for word in _words(request["input"], int(stream[1])))
        elif request.get("stream"):
            words = _words(request["messages"][-1]["content"], request["max_tokens"])
            self._stream(_chunk(request, f"{word} ") for word in words)
        elif script := SCRIPTS.get(request.get("model")):
            said = script(request["messages"][-1]["content"])
            self.send(json.dumps(completion(request, json.dumps(said))))
        else:
            super().answer(request)

    def _stream(self, events):
        lines = [*map(json.dumps, events), "[DONE]"]
        self.send("".join(f"data: {line}\n\n" for line in lines), "text/event-stream")


def _words(seed, count):
    return prose(seed, 10 * count).split()[:count]


def _chunk(request, text):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": None}
    return {**completion(request, ""), "object": "chat.completion.chunk", "choices": [choice]}


def _criteria(_):
    fields = (("reason", "It says so."), ("criterion", "met"))
    return {f"{name}_{number}": text for number in (1, 2, 3) for name, text in fields}


def _writer(asked):
    facts = re.findall(r"code \d+", asked)
    return {"question": prose(asked, 60), "answer": "So it is.", "facts": facts}


SCRIPTS = {"criteria": _criteria, "writer": _writer}
