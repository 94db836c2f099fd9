"""python -m benchmarks.tau_bench DATA

How often `tool_calls` agrees with tau-bench's reward on 200 conversations of a GPT-4o airline
agent, through `inspect eval`. DATA holds the folder tau_bench/.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.record.log import read_run
from tests.support.project import Project

# Each scorer, and its agreement as measured outside evaltasks.
SCORERS = {
    "tool_calls()": 128,
    'tool_calls(only=["book_*", "cancel_*", "update_*", "send_*"])': 187,
}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    file = parser.parse_args().data / "tau_bench" / "airline_gpt4o.jsonl"
    played = {f"{one['task_id']}-{one['trial']}": one for _, one in read_jsonl(file)}
    rows = [
        {"id": name, "input": one["instruction"], "expected": {"tool_calls": one["actions"]}}
        for name, one in played.items()
    ]
    replies = [
        {"id": name, "tool_calls": [c for m in one["messages"] for c in m.get("tool_calls") or ()]}
        for name, one in played.items()
    ]
    missed = False
    with tempfile.TemporaryDirectory() as root:
        project = Project(root)
        project.write_jsonl("rows.jsonl", rows)
        project.write_jsonl("replies.jsonl", replies)
        for scorer, known in SCORERS.items():
            project.task(scorer, 'recorded("replies.jsonl")')
            project.inspect_eval().expect(0)
            run = read_run(str(project.logs()[-1]))
            gaps = [
                run.rows[name].attempts[0].scores["tool_calls"] - one["reward"]
                for name, one in played.items()
            ]
            print(
                f"{scorer} agrees on {gaps.count(0)} of {len(gaps)}: it passes {gaps.count(1)} "
                f"that got no reward, and fails {gaps.count(-1)} that did"
            )
            missed |= gaps.count(0) < known
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
