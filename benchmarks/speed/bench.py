"""Preparing a case for a tool, running it once, and checking that it did the whole job."""

import json
import shutil
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import process
from benchmarks.speed.cases import AT_ONCE, GATES, OURS, RUBRIC, START, article, golden_row
from benchmarks.speed.process import Failed
from benchmarks.speed.services import URL, Services
from benchmarks.speed.tools import DEEPEVAL, EVALTASKS

SETUPS = Path(__file__).parent / "setups"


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
        with TemporaryDirectory() as name:
            command, folder = [self.peers / tool.program, *tool.version], Path(name)
            process.run(command, folder, self._settings(tool, folder))
            return (folder / "output.txt").read_text().split()[-1]

    def prepare(self, case, tool):
        """The folder with what the main branch left behind, if any. It is made once and kept."""
        if _is_gate(case):
            return self._gate_project(case, tool)
        if case == START or not (_has_cache(case, tool) or tool.name in OURS):
            return None
        folder = self.work / "main" / f"{tool.name}-{case.system}-{case.rows * case.epochs}"
        if not _is_ready(folder):
            on_main = replace(case, changed_every=0)
            with _making(folder, tool.setup or tool.name, on_main):
                self.services.reset()
                # With no baseline yet, our run ends in exit code 2; `baseline` checks its log.
                settings = self._settings(tool, folder, on_main, "main")
                command = [self.peers / tool.program, *tool.arguments, *case.options]
                process.run(command, folder, settings, (*tool.exit_codes, 2))
                if tool.name in OURS:
                    process.run([self.peers / tool.program, "baseline"], folder, {})
        return folder

    def measure(self, case, tool):
        main, program = self.prepare(case, tool), self.peers / tool.program
        if _is_gate(case):
            return _gate(program, case, main)
        folder = _emptied(self.work / "last" / f"{case.name}-{tool.name}")
        if case == START:
            flag = "--help" if tool.name in OURS else "--version"
            return asdict(process.run([program, flag], folder, {}))
        _set_up(folder, tool.setup or tool.name, case)
        if main:
            shutil.copytree(main / tool.kept, folder / tool.kept)
        self.services.reset(case.system_seconds, case.judge_seconds)
        command = [program, *tool.arguments, *(() if _has_cache(case, tool) else tool.uncached)]
        command += case.options
        settings = self._settings(tool, folder, case, "change")
        keyless = tool is EVALTASKS and case.name == "unchanged"
        if keyless:
            settings = {name: value for name, value in settings.items() if "API_KEY" not in name}
        started = time.perf_counter()
        cost = process.run(command, folder, settings, tool.exit_codes)
        if keyless:
            _expect("change of the score", _gated(folder, "judged")["delta"], 0, folder)
        return {**asdict(cost), **self._checked(case, tool, folder, started)}

    def _checked(self, case, tool, folder, started):
        system, judge = self.services.system, self.services.judge
        scores = [score for score in tool.scores(folder) if score in (0, 1)]
        replays = case.system != "service" and (tool is EVALTASKS or case.cached)
        if not case.refresh:
            _expect("system calls", system.calls, case.changed if replays else case.rows, folder)
        _expect("rows scored", len(scores), case.rows * case.epochs, folder)
        _expect("rows passed", scores.count(1), case.passes * case.epochs, folder)
        if tool.name in OURS:
            gated = round(_gated(folder, "judged")["candidate"] * case.rows)
            _expect("rows that the gate saw pass", gated, case.passes, folder)
        return {
            **({"first_call": system.first_call - started} if system.calls else {}),
            "system_calls": system.calls,
            "judge_calls": judge.calls,
            "calls": system.calls + judge.calls,
            "passed": scores.count(1) // case.epochs,
        }

    def _settings(self, tool, folder, case=START, branch="main"):
        places = {"folder": folder, "peers": self.peers}
        own = {name: value.format(**places) for name, value in tool.environment.items()}
        return {
            **own,
            "SYSTEM": case.system,
            # The revision is in the URL, or promptfoo would serve the main branch's cached answers.
            "SYSTEM_URL": f"{URL}/system/{branch}/{case.changed_every}",
            "SHOP_BASE_URL": f"{URL}/model/v1",
            "SHOP_API_KEY": "loopback-only",
            "OPENAI_BASE_URL": f"{URL}/model/v1",
            "OPENAI_API_KEY": "loopback-only",
            "JUDGE_URL": f"{URL}/v1",
            "RUBRIC": RUBRIC,
            "AT_ONCE": str(AT_ONCE),
        }

    def _gate_project(self, case, tool):
        """One real log, and its own baseline with every nth row's scores turned over."""
        folder = self.work / "main" / f"{tool.name}-gate-{case.rows}"
        if not _is_ready(folder):
            with _making(folder, "gate", case):
                process.run([self.peers / tool.program, "run"], folder, {}, exit_codes=(2,))
                process.run([self.peers / tool.program, "baseline"], folder, {})
                path = folder / "baselines" / "speed.jsonl"
                header, *rows = map(json.loads, path.read_text().splitlines())
                for index in range(0, case.rows, case.changed_every):
                    # Every other one is a wrong answer's neighbour: as many get worse as better.
                    row = rows[index + index // case.changed_every % 2]
                    row["scores"]["key_facts"] = 1 - row["scores"]["key_facts"]
                    row["answer_hash"] = row["answer_hash"][::-1]
                _write_lines(path, [header, *rows])
        return folder


def _gate(program, case, folder):
    cost = process.run([program, "gate", "--json", "gate.json"], folder, {})
    facts = _gated(folder, "key_facts")
    _expect("rows gated", facts["task_rows"], case.rows, folder)
    _expect("rows that moved", facts["worse"] + facts["better"], case.changed, folder)
    return asdict(cost)


def _gated(folder, name):
    (task,) = json.loads((folder / "gate.json").read_text())["tasks"]
    (metric,) = (metric for metric in task["metrics"] if metric["name"] == name)
    return {**metric, "task_rows": task["rows"]}


def _expect(what, found, expected, folder):
    if found != expected:
        raise Failed(f"{what}: {found:,}, not {expected:,}; see {folder}")


def _is_ready(folder):
    return (folder / "ready").exists()


@contextmanager
def _making(folder, setup, case):
    _set_up(_emptied(folder), setup, case)
    yield
    (folder / "ready").touch()


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _set_up(folder, setup, case):
    if case.system != "service":
        shutil.copytree(SETUPS / "shop", folder, dirs_exist_ok=True)
        articles = [article(row, case.changed_every) for row in range(case.rows)]
        (folder / "articles.json").write_text(json.dumps(articles))
    shutil.copytree(SETUPS / setup, folder, dirs_exist_ok=True)
    golden = list(map(golden_row, range(case.rows)))
    if setup == "promptfoo":
        config = [(folder / f"{part}.yaml").read_text() for part in (case.system, "judge")]
        (folder / "promptfooconfig.yaml").write_text("".join(config))
        if case.system == "prompt":  # so it pays for no retriever
            golden = [{**row, "context": text} for row, text in zip(golden, articles, strict=True)]
        golden = [{"description": row.pop("id"), "vars": row} for row in golden]
    if setup == "gate":
        golden = [{**row, "facts": ["14 days"], "relevant": ["returns-1"]} for row in golden]
    if setup == "evaltasks":
        (folder / "rubric.md").write_text(f"---\nname: judged\nversion: 1\n---\n{RUBRIC}\n")
    _write_lines(folder / "rows.jsonl", golden)


def _write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
