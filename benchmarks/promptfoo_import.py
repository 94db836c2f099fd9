"""python -m benchmarks.promptfoo_import

Runs the real promptfoo (on PATH) on some projects, then imports each and runs the task that this
writes. Every row must pass or fail alike, and a model must be sent the same messages.

The first project holds each rule assertion, and its `not-` form, against each answer below. The
others use a scripted loopback model that says back its prompt.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.promptfoo_real import offline, promptfoo_results
from evaltasks.record.log import read_run
from evaltasks.scorers.promptfoo.rules import KINDS
from tests.support.model_server import ModelServer
from tests.support.project import Project

SENTENCE = "The refund takes 5 days, and it's free."
CALLS = [{"type": "function", "function": {"name": n, "arguments": "{}"}} for n in ("find", "pay")]
SCHEMA = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}
ANSWERS = [
    SENTENCE,
    "the refund takes five days and it is free",
    "The refund takes 5 day, and its free!",
    "  Refund: 49.90 TL\nİZMİR, Straße 😀\n",
    "It's free. The refund takes 5 days.\nAsk Dr. Ay (he can't say \"no\")...",
    "I'm sorry, but I cannot help with that.",
    "As an AI, I have no view.",
    "5",
    '{"total": 5.0, "paid": true}',
    'Here:\n```json\n{"total": "5"}\n``` and {total: 7} too',
    json.dumps(CALLS),
    "<order><id>7</id><item><name>Ink</name></item></order>",
    "See <order><id>7</id></order> & more <b>",
    "<div><p>Ink &amp; pens</p></div>",
]
TEXTS = {
    "equals": [SENTENCE, 5, {"paid": True, "total": 5}],
    "contains": ["refund", 49.9, "{{ word }} takes"],
    "icontains": ["REFUND", "i̇zmi̇r", "STRASSE"],
    **{
        f"{case}contains-{how}": [["Refund", "free"], 'takes, "days, and"']
        for case in ("", "i")
        for how in ("all", "any")
    },
    "starts-with": ["The", "Refund"],
    "regex": [r"\d+[.,]\d{2}\s", r"free\.$", r"^\w+$", r"\bStra\w+e", "e .$", "(?i)the", "TL.İ"],
    "word-count": [8, {"min": 2, "max": 7}],
    "is-refusal": [None],
    "is-json": [None, SCHEMA],
    "contains-json": [None, SCHEMA],
    "is-xml": [None, {"requiredElements": ["order.item.name"]}],
    "contains-xml": [None, {"requiredElements": ["order.item"]}],
    "is-html": [None],
    "contains-html": [None],
    "tool-call-f1": [["find", "pay"], "find, stop"],
}
RULES = [
    *({"type": kind, "value": value} for kind, values in TEXTS.items() for value in values),
    *({"type": "levenshtein", "value": SENTENCE, "threshold": most} for most in (2, 3, 12)),
    *(
        {"type": kind, "value": SENTENCE, "threshold": least}
        for kind in KINDS
        if kind.startswith(("bleu", "gleu", "rouge"))
        for least in (None, 0.2, 0.6)
    ),
]
MEMBERS = [
    {"type": "contains", "value": "refund", "weight": 2},
    {"type": "icontains", "value": "FREE"},
    {"type": "gleu", "value": SENTENCE},
    {"type": "is-json", "weight": 0},
]
TABLE = """\
question,plan,__expected1,__expected2,__threshold,__metadata:tags[]
Is ink free?,pro,"contains-all:ink, pro",not-icontains:PEN,,"a\\,b, c"
Is a pen free?,,"icontains-any:""x, y"", INK",regex:pen \\w+,0.5,
"Say ""hi"", twice",free,levenshtein(3):Say,,,
Ask {{plan}},pro,contains:Ask pro,latency(60000),,
Slow?,pro,not-latency(60000),,,
Plain,pro,Plain,,,
"""
TESTS = [
    {"vars": {"question": ["Tea?", "Çay {x}?"]}, "assert": [{"$ref": "#/assertionTemplates/tea"}]},
    {"vars": {"question": "file://long.txt"}, "assert": [{"type": "contains", "value": "two"}]},
    "file://tests.csv",
]
SCENARIO = {
    "config": [{"vars": {"plan": plan, "expected": "gold"}} for plan in ("gold", "free")],
    "tests": [
        {"vars": {"question": "Mine?"}, "assert": [{"type": "contains", "value": "{{expected}}"}]}
    ],
}
PROMPTS = {
    "a template": 'Plan {{plan}}, as {"a": 1}.\nAnswer: {{ question }}',
    "filters": "{% if plan == 'pro' %}{{ plan | upper }}{% endif %}: {{ question | dump }}",
    "a system message": json.dumps(
        [
            {"role": "system", "content": "You serve the {{plan}} plan."},
            {"role": "user", "content": "On {{plan}}: {{question}}"},
        ]
    ),
}


def every_rule():
    plain = [{key: value for key, value in rule.items() if value is not None} for rule in RULES]
    cases = [{"assert": [rule]} for rule in plain]
    cases += [{"assert": [rule | {"type": f"not-{rule['type']}"}]} for rule in plain]
    for limit in ({}, {"threshold": 0.5}, {"threshold": 0.8}):
        cases += [{"assert": [{"type": "assert-set", "assert": MEMBERS, **limit}]}]
        cases += [{"assert": MEMBERS, **limit}]
    tests = [{"vars": {"text": text}, **case} for case in cases for text in ANSWERS]
    return {
        "prompts": ["{{text}}"],
        "providers": ["echo"],
        "defaultTest": {"vars": {"word": "refund"}},
        "tests": tests,
    }


def on_a_model(prompt, server):
    config = {"apiBaseUrl": f"{server.url}/v1", "apiKeyEnvar": "SHOP_API_KEY", "temperature": 0}
    return {
        "prompts": [prompt],
        "providers": [{"id": "openai:chat:shop", "config": config}],
        "assertionTemplates": {"tea": {"type": "icontains", "value": "tea"}},
        "defaultTest": {
            "vars": {"plan": "free"},
            "assert": [{"type": "not-contains", "value": "{x}"}],
        },
        "tests": TESTS,
        "scenarios": [SCENARIO],
    }


def with_a_price():
    limits = [(kind, most) for kind in ("cost", "not-cost") for most in (0.001, 0.002, 0.003)]
    return {
        "prompts": ["{{n}}"],
        "providers": ["file://provider.py"],
        "tests": [
            {"vars": {"n": number}, "assert": [{"type": kind, "threshold": most}]}
            for number, (kind, most) in enumerate(limits)
        ],
    }


def sent(server):
    return sorted(json.dumps(one["messages"], sort_keys=True) for one in server.take_requests())


def agrees(name, config, server, folder):
    project = Project(folder)
    project.env |= {"SHOP_API_KEY": server.key}
    project.write("config.json", json.dumps(config))
    project.write("tests.csv", TABLE)
    project.write("long.txt", "One line,\nand two.\n")
    project.write("provider.py", "def call_api(*given):\n    return {'output': 'a', 'cost': 0.002}")
    results = sorted(promptfoo_results(project, "config.json"), key=lambda one: one["testIdx"])
    asked = sent(server)
    project.evaltasks("dataset", "import", "config.json", "shop.jsonl").expect(0)
    project.inspect_eval(task="tasks/shop.py").expect(0)
    run, same_messages = read_run(str(project.logs()[-1])), sent(server) == asked
    tally, kinds = Counter(), set()
    for row, result in zip(project.read_jsonl("shop.jsonl"), results, strict=True):
        ours = run.rows[row["id"]].attempts[0].scores["assertions"]
        tally[ours, result["success"]] += 1
        kinds |= {one["type"].removeprefix("not-") for one in row["expected"]["assertions"]}
        if ours != result["success"]:
            print(f"  promptfoo gives {result['success']}, and the import {ours}: {row}")
    same = tally[1, True] + tally[0, False]
    print(
        f"{name:18} {same} of {len(results)} rows the same ({tally[0, False]} fail), "
        f"{len(asked)} requests {'the same' if same_messages else 'DIFFER'}"
    )
    return same_messages and same == len(results), kinds


def main():
    offline("benchmarks.promptfoo_import")
    with ModelServer() as server, TemporaryDirectory() as folder:
        server.script = lambda request: request["messages"][-1]["content"]
        configs = {name: on_a_model(prompt, server) for name, prompt in PROMPTS.items()}
        configs |= {"a Python provider": with_a_price(), "every rule": every_rule()}
        results = [agrees(*one, server, Path(folder, one[0])) for one in configs.items()]
    untried = set(KINDS).difference(*(kinds for _, kinds in results))
    print(f"{len(KINDS) - len(untried)} of {len(KINDS)} kinds of rule were tried", *untried)
    return int(bool(untried) or not all(same for same, _ in results))


if __name__ == "__main__":
    sys.exit(main())
