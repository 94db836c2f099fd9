"""A stand-in for the part of GitHub's REST API that the gate uses, on a loopback socket."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

REPOSITORY = "shop/bot"
TOKEN = "ghs_loopback0a1b2c3d4e"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


class GitHubServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pulls, self.comments, self.events = {}, [], {}
        self.refuses = ()
        """The methods that get 403, as writing does from a fork."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def open_pull(self, head="0" * 40, body=None):
        number = len(self.pulls) + 1
        self.pulls[number] = {
            "number": number,
            "body": body,
            "labels": [],
            "user": {"login": "author"},
            "head": {"sha": head},
            "merged_at": None,
            "merge_commit_sha": None,
        }
        return self.pulls[number]

    def label(self, pull, name="eval-override", by="maintainer"):
        pull["labels"].append({"name": name})
        event = {"event": "labeled", "label": {"name": name}, "actor": {"login": by}}
        self.events.setdefault(pull["number"], [{"event": "assigned", "actor": None}]).append(event)

    def merged(self, pull, commit):
        pull.update(merged_at="2027-01-04T10:00:00Z", merge_commit_sha=commit)

    def comment(self, number, body, user=BOT):
        self.comments.append({"id": len(self.comments), "on": number, "body": body, "user": user})
        return self.comments[-1]

    def comments_on(self, pull):
        return [one["body"] for one in self.comments if one["on"] == pull["number"]]

    def job_env(self, folder, commit, pull=None, ref="refs/heads/main", group=None):
        """What the runner gives a job: of a pull request, a merge group, or else of a push."""
        name = "pull_request" if pull else "merge_group" if group else "push"
        (folder / "event.json").write_text(json.dumps({name: pull or group}))
        (folder / "summary.md").write_text("")
        return {
            "GITHUB_API_URL": f"http://127.0.0.1:{self.server_port}",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
            "GITHUB_REF": f"refs/pull/{pull['number']}/merge" if pull else ref,
            "GITHUB_SHA": commit,
            "GITHUB_ACTOR": "operator",
            "GITHUB_WORKFLOW": "evals",
            "GITHUB_JOB": "gate",
        }

    def answer(self, method, path, body):
        route = f"{method} {path.removeprefix(f'/repos/{REPOSITORY}/')}"
        if body and len(body["body"]) > 65_536:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}
        if found := re.fullmatch(r"GET commits/(\w+)/pulls", route):
            pulls = self.pulls.values()
            return 200, [p for p in pulls if found[1] in (p["merge_commit_sha"], p["head"]["sha"])]
        if found := re.fullmatch(r"GET pulls/(\d+)", route):
            return 200, self.pulls[int(found[1])]
        if found := re.fullmatch(r"GET issues/(\d+)/events", route):
            return 200, self.events.get(int(found[1]), [])
        if found := re.fullmatch(r"GET issues/(\d+)/comments", route):
            return 200, [one for one in self.comments if one["on"] == int(found[1])]
        if found := re.fullmatch(r"POST issues/(\d+)/comments", route):
            return 201, self.comment(int(found[1]), body["body"])
        if found := re.fullmatch(r"PATCH issues/comments/(\d+)", route):
            self.comments[int(found[1])].update(body)
            return 200, self.comments[int(found[1])]
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(size)) if size else None
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, reply = 401, {"message": f"Bad credentials: {self.headers['Authorization']}"}
        elif self.command in self.server.refuses:
            status, reply = 403, {"message": "Resource not accessible by integration"}
        else:
            status, reply = self.server.answer(self.command, url.path, body)
        if isinstance(reply, list):
            query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            per_page, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            reply = reply[(page - 1) * per_page : page * per_page]
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
