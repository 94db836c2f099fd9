"""python -m benchmarks.promptfoo_export

Runs the real promptfoo (on PATH) on exports, and `inspect eval` on the same tasks. Both must send
the model the same messages, and give each row the same score on each rule.

The model is scripted: it says back a part of its prompt, which passes some rules and fails others.
"""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.promptfoo_real import offline, promptfoo_results
from evaltasks.record.log import read_run
from tests.support.model_server import ModelServer
from tests.support.project import REPOSITORY, Project

MODEL = "openai-api/loop/shop"
AWKWARD = [
    "{{7*7}} {% {answer} ${HOME} {input}",
    "{{ env.HOME }} {{env.LOOP_API_KEY}} {# and {{ row.id }}",
    "file://evaltasks.json",
    'İZMİR\'de "49,90" TL\\ mi?\n</b> 200 books\n',
    "退款需要五天。",
    [
        {"role": "system", "content": "Be {{ brief }}."},
        {"role": "user", "content": "Is it 20?"},
        {"role": "assistant", "content": "Is what 20?"},
        {"role": "user", "content": "The limit in izmir"},
    ],
]
PROMPTS = {
    "template": '---\ntemperature: 0\n---\nSay {"a": {"b": 1}} {% or #} {{this}}.\n{{{input}}}',
    "system": "You keep a shop, on the plan {plan}.",
}


def say_back(request):
    text = request["messages"][-1]["content"]
    return text[len(text) // 3 :][:600] if len(text) > 300 else text


def bookstore(root):
    project = Project(root)
    for name in ("tasks", "datasets", "examples", "scorers"):
        shutil.copytree(REPOSITORY / name, root / name)
    return project


def awkward(root, prompt):
    project = Project(root)
    expected = {"facts": ["izmir|五天", "49.90", "20"]}
    rows = [
        {"id": f"r{n}", "input": text, "vars": {"plan": AWKWARD[n % 5]}, "expected": expected}
        for n, text in enumerate([*AWKWARD, ""])
    ]
    project.write_jsonl("rows.jsonl", [*rows, {"id": "bare", "input": "Nothing is expected."}])
    project.write("prompt.md", prompt)
    project.task("key_facts(), invented_numbers(), max_length(60)", 'prompt_system("prompt.md")')
    return project


def sent(server):
    requests = server.take_requests()
    return sorted(json.dumps(request["messages"], sort_keys=True) for request in requests)


def promptfoo_scores(project):
    return {
        (result["metadata"]["id"], metric): score
        for result in promptfoo_results(project, "out/promptfooconfig.yaml")
        for metric, score in result["namedScores"].items()
    }


def trial(name, make_project, task, model=("--model", MODEL)):
    with TemporaryDirectory() as folder, ModelServer() as server:
        server.script = say_back
        return agrees(name, make_project(Path(folder)), task, server, model)


def agrees(name, project, task, server, model):
    project.use(server)
    project.inspect_eval(*model, task=f"tasks/{task}.py").expect(0)
    rows, asked = read_run(str(project.logs()[-1])).rows, sent(server)
    project.evaltasks("dataset", "export", task, "out", *model).expect(0)
    theirs, same_messages = promptfoo_scores(project), sent(server) == asked
    scores = ((row.id, row.attempts[0].scores) for row in rows.values())
    ours = {(row, k): v for row, found in scores for k, v in found.items() if v is not None}
    same = sum(abs(theirs.get(key, -1) - value) < 1e-9 for key, value in ours.items())
    print(
        f"{name:24} {len(rows):3} rows, {same} of {len(ours | theirs)} scores the same "
        f"({sum(value < 1 for value in ours.values())} below 1), "
        f"{len(asked)} requests {'the same' if same_messages else 'DIFFER'}"
    )
    return same_messages and 0 < same == len(ours) == len(theirs)


def main():
    offline("benchmarks.promptfoo_export")
    trials = [
        *(
            (f"awkward text, {name}", partial(awkward, prompt=prompt), "qa")
            for name, prompt in PROMPTS.items()
        ),
        ("policy_qa", bookstore, "policy_qa"),
        ("policy_qa_tr", bookstore, "policy_qa_tr"),
        ("policy_qa, no model", bookstore, "policy_qa", ()),
    ]
    with ThreadPoolExecutor(len(trials)) as pool:
        results = list(pool.map(lambda given: trial(*given), trials))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
