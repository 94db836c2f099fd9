"""The tools: how each is started, what it keeps, and how its scores are read back."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.speed.cases import AT_ONCE
from benchmarks.speed.services import URL

INSPECT_JUDGE = ("--model-role", "grader=openai-api/loop/verdict")
INSPECT_KEYS = {"LOOP_BASE_URL": f"{URL}/v1", "LOOP_API_KEY": "loopback-only"}


@dataclass(frozen=True)
class Tool:
    name: str
    program: Path
    """Under the peers' folder."""
    arguments: tuple[str, ...]
    version: tuple[str, ...]
    scores: Callable[[Path], list[float]]
    kept: str | None
    """The folder that a run on the main branch leaves for later ones."""
    environment: dict[str, str] = field(default_factory=dict)
    uncached: tuple[str, ...] = ()
    exit_codes: tuple[int, ...] = (0,)
    setup: str | None = None
    """Its folder in `setups/`, where that is not its name."""


def _in_the_log(folder):
    from inspect_ai.log import read_eval_log

    from evaltasks.record.carried import carried_scores

    logs = [read_eval_log(path, header_only=True) for path in folder.glob("logs/*.eval")]
    samples = [one for log in logs for scorer in log.reductions or () for one in scorer.samples]
    carried = [score for log in logs for row in carried_scores(log).values() for _, score in row]
    values = [one.value for one in (*samples, *carried)]
    return [value["judged"] if isinstance(value, dict) else value for value in values]


def _of_promptfoo(folder):
    results = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return [result["score"] for result in results if result.get("gradingResult")]


def _of_deepeval(folder):
    return json.loads((folder / "results.json").read_text())


EVALTASKS = Tool(
    "evaltasks",
    Path("evaltasks/bin/evaltasks"),
    ("run", "--concurrency", str(AT_ONCE), *INSPECT_JUDGE, "--json", "gate.json"),
    ("--version",),
    _in_the_log,
    "baselines",
    INSPECT_KEYS,
)
PREVIOUS = replace(
    EVALTASKS, name="previous", program=Path("previous/bin/evaltasks"), setup="evaltasks"
)
INSPECT = Tool(
    "inspect",
    Path("inspect/bin/inspect"),
    (
        *("eval", "task.py", "--model", "none/none", *INSPECT_JUDGE),
        *("--max-samples", str(4 * AT_ONCE), "--display", "none"),
        *("--no-log-realtime", "--no-score-display", "--ctl-server", "false"),
    ),
    ("--version",),
    _in_the_log,
    "cache",
    {**INSPECT_KEYS, "INSPECT_CACHE_DIR": "{folder}/cache"},
    uncached=("-T", "cache=false"),
)
PROMPTFOO = Tool(
    "promptfoo",
    Path("promptfoo/node_modules/.bin/promptfoo"),
    (
        # It has one limit for system and judge together; this lets it keep both busy.
        *("eval", "--max-concurrency", str(2 * AT_ONCE)),
        *("--no-table", "--no-progress-bar", "--no-share", "--output", "results.jsonl"),
    ),
    ("--version",),
    _of_promptfoo,
    "cache",
    {
        "PROMPTFOO_CACHE_PATH": "{folder}/cache",
        "PROMPTFOO_PYTHON": "{peers}/inspect/bin/python",
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "PROMPTFOO_DISABLE_DEBUG_LOG": "1",
    },
    uncached=("--no-cache",),
    exit_codes=(0, 100),  # 100: some rows failed
)
DEEPEVAL = Tool(
    "deepeval",
    Path("deepeval/bin/python"),
    ("run.py",),
    ("-c", "from importlib.metadata import version; print(version('deepeval'))"),
    _of_deepeval,
    ".deepeval",
    {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_DISABLE_TIMEOUTS": "1"},
    uncached=("--no-cache",),
)
FLOOR = Tool(
    "floor",
    Path("inspect/bin/python"),
    ("run.py",),
    ("-c", "from importlib.metadata import version; print(version('inspect-ai'))"),
    _in_the_log,
    None,
    {"INSPECT_DISPLAY": "none"},
)
TOOLS = {tool.name: tool for tool in (EVALTASKS, PREVIOUS, INSPECT, PROMPTFOO, DEEPEVAL, FLOOR)}
