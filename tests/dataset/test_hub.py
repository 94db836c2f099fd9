"""The real `datasets` library, against a stand-in for the hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from evaltasks.common.errors import UserError
from evaltasks.dataset.load import load_rows

COMMIT = "1f" * 20
FILES = {
    "train.jsonl": b'{"question": "Not this one", "answer": "no"}\n',
    "test.jsonl": '{"question": "Çay?", "answer": "Var."}\n'.encode(),
}


class Hub(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked.append(self.path)
        path = urlsplit(self.path).path
        listing = [
            {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for name, data in FILES.items()
        ]
        api = "/api/datasets/shop/faq"
        info = {"id": "shop/faq", "sha": COMMIT, "siblings": [{"rfilename": n} for n in FILES]}
        pages = {f"/datasets/shop/faq/resolve/{COMMIT}/{n}": data for n, data in FILES.items()} | {
            f"{api}/revision/{COMMIT}": json.dumps(info).encode(),
            f"{api}/tree/{COMMIT}": json.dumps(listing).encode(),
            f"{api}/paths-info/{COMMIT}": json.dumps(listing).encode(),
        }
        data = pages.get(path, b"")
        self.send_response(200 if data else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha1(data).hexdigest()}"')
        self.send_header("Content-Length", str(len(data)))
        if not data:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_GET = do_HEAD = do_POST = do_CONNECT = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(project, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        own = {k: v for k, v in project.env.items() if "PROXY" not in k.upper() and k[:3] != "HF_"}
        # As the proxy too, so that a request to any other host ends here and is seen.
        proxies = {"HTTP_PROXY": url, "HTTPS_PROXY": url}
        project.env = own | proxies | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "cache")}
        yield server
        server.shutdown()


@pytest.mark.slow
def test_a_pinned_split_runs_and_takes_a_baseline(project, hub):
    project.write("shop.py", "def answer(question):\n    return 'Var.'\n")
    project.task("max_length(10)", 'python_system("shop:answer")')
    address = f"hf://shop/faq@{COMMIT}?split=test"
    project.write("tasks/qa.py", project.read("tasks/qa.py").replace("rows.jsonl", address))
    project.take_baseline()
    header, row = project.read_jsonl("baselines/qa.jsonl")
    assert header["dataset"]["path"] == address
    assert "Var." in json.dumps(row)
    assert "Not this one" not in project.stored_text()
    assert [url for url in hub.asked if "127.0.0.1" not in url] == []


@pytest.mark.parametrize(
    "address", ["hf://shop/faq", "hf://shop/faq@main", "hf://shop/faq@1f1f1f1"]
)
def test_a_set_that_could_move_is_refused(address):
    with pytest.raises(UserError, match="all 40 digits of the commit"):
        load_rows(address)
