"""A scripted model that speaks OpenAI's and Anthropic's APIs, whole or streamed."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_server import Refuse, UseTool

CUT = "the connection is lost here"
OVERLOADED = "an error event comes here"


class ProviderServer(ThreadingHTTPServer):
    """Set `script` to a function from a request to text, `UseTool` or `Refuse`."""

    daemon_threads = True
    request_queue_size = 256
    key = "sk-provider-7d41be90aa"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.serial = itertools.count()
        self.script = lambda _: f"right, in wording {next(self.serial)}"
        self.requests, self.headers = [], []
        self.between_events = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": self.key,
            "ANTHROPIC_API_KEY": self.key,
        }

    def take_requests(self):
        taken, self.requests = self.requests, []
        return taken

    def handle_error(self, request, client_address):
        pass  # a client hung up


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(200, {"object": "list", "data": [], "path": self.path})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(asked)
        self.server.headers.append(self.headers)
        said = self.server.script(asked)
        if isinstance(said, Refuse):
            return self._send(said.status, {"error": {"message": said.message}}, said.headers)
        api = {"completions": _chat, "messages": _messages, "responses": _responses}
        whole, events = api[self.path.partition("?")[0].rpartition("/")[2]](asked, said)
        return self._stream(events) if asked.get("stream") else self._send(200, whole)

    def _send(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self._begin(status, "application/json", {"Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def _stream(self, events):
        self._begin(200, "text/event-stream", {"Transfer-Encoding": "chunked"})
        for event in events:
            if "lost" in str(event):
                self.close_connection = True
                return
            if "error" in str(event):
                event = {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
            self.wfile.write(f"{len(data):x}\r\n{data}\r\n".encode())
            self.server.between_events()
        self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status, content_type, headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


def _pieces(text):
    words = text.split(" ")
    return [word + " " for word in words[:-1]] + words[-1:]


def _chat(asked, said):
    if isinstance(said, UseTool):
        message, finish = {"content": None, "tool_calls": [said.call]}, "tool_calls"
        first = {**said.call, "index": 0, "function": {"name": said.name, "arguments": ""}}
        rest = (
            {"index": 0, "function": {"arguments": p}} for p in _pieces(json.dumps(said.arguments))
        )
        deltas = [{"tool_calls": [one]} for one in (first, *rest)]
    else:
        message, finish = {"content": said}, "stop"
        deltas = [{"content": piece} for piece in _pieces(said)]
    head = {"id": "chatcmpl-1", "created": 0, "model": asked["model"]}
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    chunk = head | {"object": "chat.completion.chunk"}
    steps = [({"role": "assistant"}, None), *((delta, None) for delta in deltas), ({}, finish)]
    events = [chunk | {"choices": [{"index": 0, "delta": d, "finish_reason": f}]} for d, f in steps]
    events += [chunk | {"choices": []} | usage] * ("stream_options" in asked)
    return head | {"object": "chat.completion", "choices": [choice]} | usage, [*events, "[DONE]"]


def _messages(asked, said):
    if isinstance(said, UseTool):
        block = {"type": "tool_use", "id": said.id, "name": said.name, "input": said.arguments}
        empty, stop = block | {"input": {}}, "tool_use"
        pieces = _pieces(json.dumps(said.arguments))
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    else:
        block, stop = {"type": "text", "text": said}, "end_turn"
        empty = block | {"text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(said)]
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": asked["model"]}
    begun = head | {"content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}
    events = [
        {"type": "message_start", "message": begun},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]
    usage = {"input_tokens": 100, "output_tokens": 20}
    return head | {"content": [block], "stop_reason": stop, "usage": usage}, events


def _responses(asked, said):
    part = {"type": "output_text", "text": said, "annotations": []}
    item = {"id": "msg_1", "type": "message", "role": "assistant", "content": [part]}
    begun = {"id": "resp_1", "object": "response", "model": asked["model"], "output": []}
    begun |= {"instructions": asked.get("instructions"), "tools": asked.get("tools", [])}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    whole = begun | {"output": [item], "usage": usage, "status": "completed"}
    at = {"output_index": 0, "content_index": 0, "item_id": "msg_1"}
    events = [
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.added", "item": item | {"content": []}, **at},
        {"type": "response.content_part.added", "part": part | {"text": ""}, **at},
        *({"type": "response.output_text.delta", "delta": piece, **at} for piece in _pieces(said)),
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]
