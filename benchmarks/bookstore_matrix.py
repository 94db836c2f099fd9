"""Prompts v1 and v2 on two small Ollama models, over a seeded sample of the Bookstore's rows.

    python -m benchmarks.bookstore_matrix FOLDER [OPTION...]

FOLDER gets a copy of the project and keeps the logs, so a second call repeats no finished cell;
add --fresh to time them anew. Other options go to `evaltasks compare` too.
"""

import random
import shutil
import subprocess
import sys
from pathlib import Path

from evaltasks.common.files.jsonl import read_jsonl, write_jsonl

REPOSITORY = Path(__file__).parents[1]
ROWS, SEED = 40, 0
DATASET = "datasets/policy_qa/v1.jsonl"
MATRIX = (
    *("--run", "tasks/policy_qa.py", "-T", "prompt=v1", "-T", "prompt=v2"),
    *("--model", "ollama/smollm2-135m", "--model", "ollama/smollm2-360m"),
    *("--concurrency", "1"),  # Ollama queues the rest, and the wait would count as time
)


def copy_project(folder: Path) -> None:
    for name in ("tasks", "scorers", "examples", "datasets"):
        shutil.copytree(REPOSITORY / name, folder / name, dirs_exist_ok=True)
    (folder / "evaltasks.yaml").touch()
    rows = [row for _, row in read_jsonl(folder / DATASET) if row.get("split") != "holdout"]
    write_jsonl(folder / DATASET, random.Random(SEED).sample(rows, ROWS))


def main(folder: str, *options: str) -> int:
    if not (Path(folder) / DATASET).exists():
        copy_project(Path(folder))
    command = [sys.executable, "-m", "evaltasks", "compare", *MATRIX, "--cascade", *options]
    return subprocess.run(command, cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
