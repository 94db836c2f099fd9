"""What is timed through Python. Each figure is from a fork, and leaves out the imports."""

import gc
import json
import random

import anyio
import pyarrow.parquet
import yaml

import evaltasks
from benchmarks.dataset_scale import measured
from benchmarks.speed.process import Cost, Failed
from benchmarks.wide.texts import golden_row, reply
from evaltasks.common.files.jsonl import write_jsonl
from evaltasks.common.files.table import write_table
from evaltasks.dataset.row import Expected
from evaltasks.scorers.wrapper import measure_of

ROWS, CASES, CHARACTERS = 2000, 200, 3000
CALL = {"name": "find_order", "arguments": {"order": 7}}


def _cost(job):
    gc.freeze()  # or the fork pays for one look through all that was imported
    seconds, megabytes, refusal = measured(job)
    if refusal:
        raise Failed(refusal)
    return Cost(seconds, seconds, megabytes)


def readers(folder, times):
    def write():
        rows = [golden_row(row) for row in range(ROWS * times)]
        cells = [[v if isinstance(v, str) else json.dumps(v) for v in r.values()] for r in rows]
        write_jsonl(folder / "rows.jsonl", rows)
        (folder / "rows.json").write_text(json.dumps(rows))
        (folder / "rows.yaml").write_text(yaml.dump(rows, Dumper=yaml.CSafeDumper))
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "rows.parquet")
        for suffix in ("csv", "tsv", "xlsx"):
            write_table(folder / f"rows.{suffix}", list(rows[0]), cells)

    measured(write)  # elsewhere, so that its freed memory does not hide what the readers need
    golden = evaltasks.golden
    for path in sorted(folder.glob("rows.*")):
        yield f"golden, {path.suffix}", _cost(lambda path=path: golden(path))
    yield "golden, smoke tier", _cost(lambda: golden(folder / "rows.jsonl", "smoke"))


def scorers(folder, times):
    cases = [_case(row, CHARACTERS * times) for row in range(CASES)]
    schema = {"type": "object", "additionalProperties": {"items": {"type": "string"}}}
    for scorer in (
        evaltasks.key_facts(),
        evaltasks.invented_numbers(),
        evaltasks.pii_leak(),
        evaltasks.refusal(),
        evaltasks.max_length(500, "words"),
        evaltasks.json_schema(schema),
        evaltasks.tool_calls(),
        evaltasks.ndcg(10),
        evaltasks.recall(10),
        evaltasks.mrr(),
        evaltasks.forbidden(),
        evaltasks.patterns(),
        evaltasks.json_fields(),
        evaltasks.classification(),
        evaltasks.final_state(),
    ):
        measure = measure_of(scorer)
        yield measure.name, _cost(lambda measure=measure: anyio.run(_score, measure, cases))


def decide(folder, times):
    draw, rule = random.Random(0), evaltasks.decide
    for name, score in (("0/1", lambda: float(draw.random() < 0.8)), ("graded", draw.random)):
        before, now = (
            {f"metric {n}": [score() for _ in range(5000 * times)] for n in range(10)} for _ in "ab"
        )
        yield f"decide, {name} scores", _cost(lambda before=before, now=now: rule(before, now))


def _case(row, characters):
    """The answer is JSON, so that its schema and fields are checked too."""
    golden, given = golden_row(row), reply(row, characters)
    sentences = {f"s{at}": text for at, text in enumerate(given["answer"].split(". "))}
    answer = json.dumps({"label": f"topic{row % 7}", **sentences}, ensure_ascii=False)
    calls = [CALL] * (characters // 1000)
    expected = {key: golden[key] for key in ("reference", "facts", "relevant")} | {
        "tool_calls": calls,
        "forbidden": ["we guarantee", "lifetime warranty|free for ever", "100 days"],
        "patterns": [r"\b49[.,]90 TL", r"(?i)order \d{6}"],
        "fields": sentences,
        "label": f"topic{row % 5}",
        "state": {"order": sentences},
    }
    retrieved = given["retrieved"] + [f"other-{n}" for n in range(characters // 300)]
    return evaltasks.Case(
        golden["input"],
        answer,
        Expected.model_validate(expected),
        retrieved,
        given["context"],
        calls,
        state={"order": dict(sentences)},
    )


async def _score(measure, cases):
    for case in cases:
        if (outcome := await measure(case)).value is None:
            raise Failed(outcome.explanation)
