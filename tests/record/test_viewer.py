"""The Bookstore demo's log in `inspect view`, in a real browser."""

import shutil
import socket
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.project import REPOSITORY

CHROMIUM = shutil.which("chromium")
PATIENCE_MS = 120_000


@contextmanager
def viewer(project):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = unused.getsockname()
    with project.start("inspect", "view", "--port", address[1]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(address) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{address[1]}"
        finally:
            server.kill()


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
@pytest.mark.slow
def test_a_row_says_why_it_failed_or_was_not_scored(project, tmp_path):
    for folder in ("tasks", "scorers", "examples", "datasets"):
        shutil.copytree(REPOSITORY / folder, project.root / folder)
    golden = project.read_jsonl("datasets/policy_qa/v1.jsonl")
    failing = "pq-001"
    unanswerable = next(
        r["id"] for r in golden if "unanswerable" in r["tags"] and r.get("split") != "holdout"
    )
    worse = ("-T", "system=answer_from_titles", "--sample-id", f"{failing},{unanswerable}")
    project.inspect_eval(*worse, task="tasks/policy_qa.py").expect(0)
    (log,) = project.logs()
    reasons = {
        failing: ["missing fact: 14", "not run: it has no judge model"],
        unanswerable: ["not applicable: the row has no relevant ids"],
    }

    with viewer(project) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()

        def shows(route, texts, picture):
            page.goto(f"{url}/#/logs/{log.name}{route}", timeout=PATIENCE_MS)
            try:
                for text in texts:
                    found = page.get_by_text(text).locator("visible=true").first
                    expect(found).to_be_visible(timeout=PATIENCE_MS)
            finally:
                page.screenshot(path=tmp_path / f"{picture}.png", timeout=PATIENCE_MS)

        shows("", ["ndcg@10", "key_facts", "pq-001"], "log")
        for row_id, texts in reasons.items():
            shows(f"/samples/sample/{row_id}/1/scoring", texts, row_id)
