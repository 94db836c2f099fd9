"""Preparing a case for a tool, running it once, and checking that it did the whole job."""

import json
import shutil
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.speed import process
from benchmarks.speed.cases import AT_ONCE, GATES, RUBRIC, START, golden_row
from benchmarks.speed.process import Failed
from benchmarks.speed.services import URL, Services
from benchmarks.speed.tools import DEEPEVAL, EVALTASKS, FLOOR, INSPECT, OURS

SETUPS = Path(__file__).parent / "setups"


def takes_part(case, tool):
    if tool is FLOOR:
        return case.name == "harness"
    if case == START:
        return tool in (OURS, INSPECT)
    return tool is OURS or not _is_gate(case)


def _has_cache(case, tool):
    """DeepEval rewrites its whole cache for each row, so an instant judge is quicker without."""
    return case.cached and tool.kept and not (tool is DEEPEVAL and not case.judge_seconds)


def _is_gate(case):
    return case.name in (gate.name for gate in GATES)


@dataclass
class Bench:
    peers: Path
    work: Path
    services: Services

    def version(self, tool):
        folder = _emptied(self.work / "last" / f"version-{tool.name}")
        process.run([self.peers / tool.program, *tool.version], folder, _settings(tool, folder))
        return (folder / "output.txt").read_text().split()[-1]

    def prepare(self, case, tool):
        """The folder with what the main branch left behind, if any. It is made once and kept."""
        if _is_gate(case):
            return self._gate_project(case)
        if case == START or not (_has_cache(case, tool) or tool is OURS):
            return None
        folder = self.work / "main" / f"{tool.name}-{case.rows}"
        if not _is_ready(folder):
            with _making(folder, tool.name, case.rows):
                self.services.reset()
                # With no baseline yet, our run ends in exit code 2; `baseline` checks its log.
                self._evaluate(tool, folder, "main/0", (), (*tool.exit_codes, 2))
                if tool is OURS:
                    process.run([EVALTASKS, "baseline"], folder, {})
        return folder

    def measure(self, case, tool):
        main = self.prepare(case, tool)
        if _is_gate(case):
            return self._gate(case, main)
        folder = _emptied(self.work / "last" / f"{case.name}-{tool.name}")
        if case == START:
            flag = "--help" if tool is OURS else "--version"
            return asdict(process.run([self.peers / tool.program, flag], folder, {}))
        _set_up(folder, tool.name, case.rows)
        if main:
            shutil.copytree(main / tool.kept, folder / tool.kept)
        self.services.reset(case.system_seconds, case.judge_seconds)
        more = () if _has_cache(case, tool) else tool.uncached
        started = time.perf_counter()
        cost = self._evaluate(tool, folder, f"change/{case.changed_every}", more, tool.exit_codes)
        scores = [score for score in tool.scores(folder) if score in (0, 1)]
        _expect("system calls", self.services.system.calls, case.rows, folder)
        _expect("rows scored", len(scores), case.rows, folder)
        _expect("rows passed", scores.count(1), case.passes, folder)
        return {
            **asdict(cost),
            "first_call": self.services.system.first_call - started,
            "judge_calls": self.services.judge.calls,
            "passed": scores.count(1),
        }

    def _evaluate(self, tool, folder, revision, more, exit_codes):
        # The revision is in the URL, or promptfoo would serve the main branch's cached answers.
        settings = {**_settings(tool, folder), "SYSTEM_URL": f"{URL}/system/{revision}"}
        command = [self.peers / tool.program, *tool.arguments, *more]
        return process.run(command, folder, settings, exit_codes)

    def _gate_project(self, case):
        """One real log, and its own baseline with every nth row's scores turned over."""
        folder = self.work / "main" / f"gate-{case.rows}"
        if not _is_ready(folder):
            with _making(folder, "gate", case.rows):
                process.run([EVALTASKS, "run"], folder, {}, exit_codes=(2,))
                process.run([EVALTASKS, "baseline"], folder, {})
                path = folder / "baselines" / "speed.jsonl"
                header, *rows = map(json.loads, path.read_text().splitlines())
                for index in range(0, case.rows, case.changed_every):
                    # Every other one is a wrong answer's neighbour: as many get worse as better.
                    row = rows[index + index // case.changed_every % 2]
                    row["scores"]["key_facts"] = 1 - row["scores"]["key_facts"]
                    row["answer_hash"] = row["answer_hash"][::-1]
                _write_lines(path, [header, *rows])
        return folder

    def _gate(self, case, folder):
        cost = process.run([EVALTASKS, "gate", "--json", "gate.json"], folder, {})
        (task,) = json.loads((folder / "gate.json").read_text())["tasks"]
        (facts,) = (metric for metric in task["metrics"] if metric["name"] == "key_facts")
        _expect("rows gated", task["rows"], case.rows, folder)
        turned = len(range(0, case.rows, case.changed_every))
        _expect("rows that moved", facts["worse"] + facts["better"], turned, folder)
        return asdict(cost)


def _settings(tool, folder):
    own = {name: value.format(folder=folder) for name, value in tool.environment.items()}
    return {**own, "JUDGE_URL": f"{URL}/v1", "RUBRIC": RUBRIC, "AT_ONCE": str(AT_ONCE)}


def _expect(what, found, expected, folder):
    if found != expected:
        raise Failed(f"{what}: {found:,}, not {expected:,}; see {folder}")


def _is_ready(folder):
    return (folder / "ready").exists()


@contextmanager
def _making(folder, setup, rows):
    _set_up(_emptied(folder), setup, rows)
    yield
    (folder / "ready").touch()


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _set_up(folder, setup, rows):
    shutil.copytree(SETUPS / setup, folder, dirs_exist_ok=True)
    golden = list(map(golden_row, range(rows)))
    if setup == "promptfoo":
        golden = [{"description": row.pop("id"), "vars": row} for row in golden]
    if setup == "gate":
        golden = [{**row, "facts": ["14 days"], "relevant": ["returns-1"]} for row in golden]
    if setup == "evaltasks":
        (folder / "rubric.md").write_text(f"---\nname: judged\nversion: 1\n---\n{RUBRIC}\n")
    _write_lines(folder / "rows.jsonl", golden)


def _write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
