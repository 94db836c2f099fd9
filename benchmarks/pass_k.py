"""python -m benchmarks.pass_k DATA

The gate's figures for Inspect's `pass_k` reducer, through `evaltasks run`, against those that
tau-bench (Yao et al. 2024) publishes. Each row's four epochs score the rewards of its four trials.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PUBLISHED = {1: 0.420, 2: 0.273, 3: 0.220, 4: 0.200}
TASK = """
import json

from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, pass_k, scorer
from inspect_ai.solver import system_message

TRIALS = [json.loads(line) for line in open({path!r}, encoding="utf-8")]
REWARDS = {{(one["task_id"], one["trial"] + 1): one["reward"] for one in TRIALS}}


@scorer(metrics=[mean()])
def reward():
    async def score(state, target):
        return Score(value=REWARDS[state.sample_id, state.epoch])

    return score


@task
def airline():
    rows = [Sample(one["instruction"], id=one["task_id"]) for one in TRIALS if not one["trial"]]
    epochs = Epochs(4, [pass_k(k) for k in (1, 2, 3, 4)])
    return Task(rows, solver=system_message("No model is asked."), scorer=reward(), epochs=epochs)
"""


def main(data):
    with TemporaryDirectory() as name:
        root, trials = Path(name), data.resolve() / "tau_bench/airline_gpt4o.jsonl"
        (root / "tasks").mkdir()
        (root / "tasks/airline.py").write_text(TASK.format(path=str(trials)), encoding="utf-8")
        (root / "evaltasks.yaml").touch()
        for command in (["run"], ["baseline"], ["run", "--json", "out.json"]):
            subprocess.run([sys.executable, "-m", "evaltasks", *command], cwd=root, check=False)
        (task,) = json.loads((root / "out.json").read_text(encoding="utf-8"))["tasks"]
    shown = {metric["name"]: round(metric["candidate"], 3) for metric in task["metrics"]}
    return all(shown[f"reward/pass_k_{k}"] == figure for k, figure in PUBLISHED.items())


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
