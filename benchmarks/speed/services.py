"""The system under test, or its model, and the judge: scripted, on loopback, counting calls."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.speed.cases import AT_ONCE, WRONG, answer, reworded

# Fixed, as the peers' cache keys hold the URL. Nothing else listens in the namespace.
ADDRESS = ("127.0.0.1", 18080)
URL = "http://{}:{}".format(*ADDRESS)


class Service:
    """Serves AT_ONCE calls at a time and queues the rest, so every tool has the same limit."""

    def __init__(self, seconds):
        self.seconds, self.calls, self.first_call = seconds, 0, None
        self._places, self._counting = threading.Semaphore(AT_ONCE), threading.Lock()

    def work(self):
        with self._counting:
            self.calls += 1
            self.first_call = self.first_call or time.perf_counter()
        with self._places:
            time.sleep(self.seconds)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def answer(self, request):
        if system := re.fullmatch(r"/system/\w+/(\d+)", self.path):
            self.server.system.work()
            reply = {"answer": answer(int(re.search(r"\d+", request["input"])[0]), int(system[1]))}
        elif self.path.startswith("/model/"):
            self.server.system.work()
            text = json.dumps(request["messages"])
            reply = completion(request, reworded(int(re.search(r"Order (\d+)", text)[1]), text))
        else:
            self.server.judge.work()
            reply = completion(request, _verdict(request))
        self.send(json.dumps(reply))

    def send(self, text, kind="application/json"):
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Services(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, handler=Handler):
        super().__init__(ADDRESS, handler)
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self, system_seconds=0, judge_seconds=0):
        self.system, self.judge = Service(system_seconds), Service(judge_seconds)

    def handle_error(self, request, client_address):
        pass  # a tool hangs up as it exits; a lost reply shows in the counts


def _verdict(request):
    """The same verdict in the form that each tool reads; the model's name says which."""
    right = WRONG not in json.dumps(request["messages"])
    verdict = {
        "verdict": {"verdict": "correct" if right else "incorrect"},
        "score": {"pass": right, "score": int(right)},
        "winner": {"winner": "first"},
    }[request["model"]]
    return json.dumps({"reason": "Held against the deadline in the reference.", **verdict})


def completion(request, content):
    message = {"role": "assistant", "content": content}
    return {
        "id": "completion",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 250, "completion_tokens": 25, "total_tokens": 275},
    }
