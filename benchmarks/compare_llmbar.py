"""Three real judges' recorded replies on LLMBar, put through `compare --pairwise`.

    python -m benchmarks.compare_llmbar DATA

A loopback server plays each judge back: shown a pair in one order, it names the slot that the
judge named. So this checks our swapping and counting, and says nothing about our own rubric.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from evaltasks.common.files.jsonl import read_jsonl
from tests.support.model_server import ModelServer, quoted
from tests.support.project import Project
from tests.tools.compare.support import log_answers

SAME_IN_BOTH_ORDERS = {"gpt-4": 212, "llama2": 157, "chatgpt": 148}


def playing_back(pairs):
    by_question = {pair["input"]: pair for pair in pairs}

    def reply(request):
        pair = by_question[quoted(request, "question")]
        order = "ab" if quoted(request, "first").strip() == pair["a"].strip() else "ba"
        recorded = pair["judges"][f"{request['model']}/cot"]
        if (winner := recorded[f"{order}_winner"]) is None:
            return recorded[order]
        return json.dumps({"reason": "", "winner": "first" if winner == order[0] else "second"})

    return reply


def main(data):
    pairs = [pair for _, pair in read_jsonl(Path(data) / "llmbar/pairs.jsonl")]
    missed = False
    with TemporaryDirectory() as folder, ModelServer() as server:
        project, server.script = Project(folder), playing_back(pairs)
        project.use(server)
        rows = [{"id": pair["id"], "input": pair["input"]} for pair in pairs]
        answers = {side: [pair[side] for pair in pairs] for side in "ab"}
        logs = log_answers(project, rows, answers, "max_length(1000)")
        for judge, target in SAME_IN_BOTH_ORDERS.items():
            grader = ("--model-role", f"grader=openai-api/loop/{judge}")
            project.evaltasks("compare", *logs, "--pairwise", *grader, "--json", "o.json").expect(0)
            (duel,) = project.read_json("o.json")["pairwise"]["duels"]
            same = duel["a_wins"] + duel["b_wins"]
            missed |= same != target
            print(
                f"{judge}: the same winner on {same} of {len(pairs)} (target {target}), "
                f"{duel['order_decided']} decided by order, {duel['no_verdict']} no verdict, "
                f"first slot won {duel['first_slot']['mean']:.0%}"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
