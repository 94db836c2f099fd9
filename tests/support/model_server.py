"""A scripted model behind a real socket, speaking OpenAI's protocol: for faults and counting."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JUDGE = "openai-api/loop/judge"
GRADER = ("--model-role", f"grader={JUDGE}")


@dataclass
class Say:
    text: str
    finish_reason: str = "stop"


@dataclass
class UseTool:
    name: str
    arguments: dict
    id: str = "call-1"

    @property
    def call(self):
        function = {"name": self.name, "arguments": json.dumps(self.arguments)}
        return {"id": self.id, "type": "function", "function": function}


@dataclass
class Refuse:
    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)
    code: str | None = None


FILTER_ERROR = Refuse(400, "The response was filtered.", code="content_filter")


def quoted(request, part):
    """What a judge was shown as `question`, `answer`, `reference` or `context`."""
    found = re.search(
        rf"<({part}-\w+)>\n(.*)\n</\1>", request["messages"][-1]["content"], re.DOTALL
    )
    return found and found[2]


def judge_by_keyword(request):
    verdict = "correct" if "right" in quoted(request, "answer") else "incorrect"
    return json.dumps({"reason": "by its keyword", "verdict": verdict})


class ModelServer(ThreadingHTTPServer):
    """Set `script` to a function from a request to text, `Say`, `UseTool` or `Refuse`."""

    daemon_threads = True
    request_queue_size = 256
    key = "sk-loopback-4f9a1c77e2"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = judge_by_keyword
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def take_requests(self):
        taken, self.requests = self.requests, []
        return taken

    def handle_error(self, request, client_address):
        pass  # a client that was killed or timed out hangs up


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.script(request)
        if isinstance(reply, Refuse):
            error = {"message": reply.message} | ({"code": reply.code} if reply.code else {})
            return self._send(reply.status, {"error": error}, reply.headers)
        calls = {"tool_calls": [reply.call]} if isinstance(reply, UseTool) else {}
        reply = Say("", "tool_calls") if calls else reply if isinstance(reply, Say) else Say(reply)
        message = {"role": "assistant", "content": reply.text, **calls}
        body = {
            "id": "completion",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        }
        return self._send(200, body, {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
