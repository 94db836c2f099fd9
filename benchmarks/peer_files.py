"""python -m benchmarks.peer_files DATA

Imports each golden set in DATA/peer_files, DATA/user_files and DATA/cranfield. Then takes a
baseline of each log in DATA/inspect_logs and gates the log against it. What is expected is
counted here from the raw files, by other code than the importer's.
"""

import csv
import json
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from click.testing import CliRunner
from inspect_ai import score
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.scorer import match

from evaltasks.cli import evaltasks
from evaltasks.dataset.load import load_rows

TOOLS = ("promptfoo", "deepeval", "ragas", "openai_evals")


def rows_in(path):
    with (path / "queries.jsonl" if path.is_dir() else path).open(encoding="utf-8") as file:
        if path.suffix == ".csv":
            return len(list(csv.DictReader(file)))
        if path.suffix == ".yaml":
            return len(yaml.safe_load(file)["tests"])
        return len(json.load(file) if path.suffix == ".json" else list(filter(str.strip, file)))


def command(*arguments):
    return CliRunner().invoke(evaltasks, list(map(str, arguments)), catch_exceptions=False)


def imports(path, name):
    done = command("dataset", "import", path, "v1.jsonl", "--json", "result.json")
    if done.exit_code > 1:
        print(name, done.output)
        return False
    rows, result = load_rows(Path("v1.jsonl")), json.loads(Path("result.json").read_text())
    line, right = f"{name:62} {len(rows)} of {rows_in(path)} rows", len(rows) == rows_in(path)
    if tally := result["assertions"]:
        types = assertions_in(path)
        scripts = sum(kind in ("javascript", "python", "fn") for kind in types)
        carried = tally["rules"] + tally["judged"]
        line += f", {carried} of {len(types)} assertions ({scripts} scripts), exit {done.exit_code}"
        right &= carried == len(types) - scripts
    print(line)
    return right


def assertions_in(path):
    """The type of each assertion, once for each test that has it."""
    with path.open(encoding="utf-8") as file:
        if path.suffix == ".csv":
            return [row["__expected"].partition(":")[0] for row in csv.DictReader(file)]
        config = yaml.safe_load(file)
    shared = config.get("defaultTest", {}).get("assert", [])
    return [one["type"] for test in config["tests"] for one in shared + test.get("assert", [])]


def gates(path, name):
    log = read_eval_log(path)
    status = log.status
    if status == "success" and not any(sample.scores for sample in log.samples):
        # Nothing was measured, so it must not pass until it has been scored.
        if command("baseline", path).exit_code != 2:
            return False
        path, name = Path("scored.eval").resolve(), f"{name}, refused until scored"
        write_eval_log(score(log, match(), model="mockllm/model", display="none"), path)
    results = [command(step, path) for step in ("baseline", "gate")]
    codes = [result.exit_code for result in results]
    right = codes == ([0, 0] if status == "success" else [2, 2])
    print(f"{name[-60:]:60} {status}: baseline exits {codes[0]}, gate {codes[1]}")
    if not right:
        print(*(result.output for result in results))
    return right


def main(data):
    files = (path for tool in TOOLS for path in sorted((data / "peer_files" / tool).rglob("*")))
    sets = [path for path in files if path.suffix in (".csv", ".yaml", ".json", ".jsonl")]
    sets += sorted(data.glob("user_files/*.jsonl"))
    logs = [path for path in sorted(data.glob("inspect_logs/*")) if path.suffix]
    results = []
    for trial, paths in ((imports, [*sets, data / "cranfield"]), (gates, logs)):
        for path in paths:
            with TemporaryDirectory() as folder, chdir(folder):
                Path("evaltasks.yaml").touch()
                results.append(trial(path, path.relative_to(data).as_posix()))
    print(f"{sum(results)} of {len(results)} as expected")
    return int(not (sets and logs and all(results)))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
