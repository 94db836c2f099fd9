"""Imports run one way. Each rule follows them from module to module, all the way."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter

import pytest

from tests.support.project import REPOSITORY

PACKAGE = REPOSITORY / "src" / "evaltasks"
FOUNDATIONS = ["privacy", "common", "project"]
MEASURING = ["calls", "dataset", "systems", "scorers"]
DECIDING = ["record", "stats", "gate", "report", "baselines"]
AROUND = ["runner", "tools", "cli"]
IMPURE = {"os", "subprocess", "socket", "sqlite3", "shutil", "tempfile", "yaml", "inspect_ai"}

FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if "starter" not in path.parts
}


@cache
def imported_by(module):
    """Our modules by their full names, and whatever else it imports, also inside a function."""
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                names.add(node.module if name not in FILES and node.module in FILES else name)
    return names - {"evaltasks"}


def part_of(module):
    return module.split(".")[1]


def modules_of(part):
    return [module for module in FILES if "." in module and part_of(module) == part]


def reached_from(part):
    """Each name, with the module that imports it."""
    found, waiting = {}, modules_of(part)
    while waiting:
        module = waiting.pop()
        for name in imported_by(module) - found.keys():
            found[name] = module
            waiting += [name] * (name in FILES)
    return found


def reached_in(parts, start):
    reached = reached_from(start).items()
    return {name: by for name, by in reached if name in FILES and part_of(name) in parts}


def test_the_top_of_the_package_is_its_parts():
    names = {path.stem for path in PACKAGE.iterdir() if path.stem[0] != "_"}
    assert names == {*FOUNDATIONS, *MEASURING, *DECIDING, *AROUND, "py"}


def test_no_module_imports_itself_by_way_of_another():
    graph = {module: imported_by(module) & FILES.keys() for module in FILES}
    assert set(TopologicalSorter(graph).static_order()) == FILES.keys()


@pytest.mark.parametrize(
    "order", [FOUNDATIONS + MEASURING + AROUND, FOUNDATIONS[:2] + DECIDING + AROUND]
)
def test_each_half_runs_one_way(order):
    for place, part in enumerate(order):
        assert not reached_in(order[place + 1 :], part), part


def test_the_halves_meet_only_in_the_record():
    stored_record = {"evaltasks.baselines.file"}
    for part in MEASURING:
        assert reached_in(DECIDING[1:], part).keys() <= stored_record, part
    for part in DECIDING:
        assert not reached_in(MEASURING, part), part


@pytest.mark.parametrize("part", ["stats", "gate"])
def test_the_gate_is_pure(part):
    reached = reached_from(part)
    assert not {name: by for name, by in reached.items() if name.split(".")[0] in IMPURE}
    assert not [name for name in reached if name.startswith("evaltasks.common.files")]
    assert not reached_in(["project"], part)


def test_nothing_private_of_inspect_is_imported():
    names = {name for module in FILES for name in imported_by(module) if "inspect_ai" in name}
    assert names
    assert not [name for name in names if "._" in name]


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_decide_loads_no_inspect():
    assert "inspect_ai" not in loaded_by("from evaltasks import decide")


def test_help_loads_no_library():
    loaded = loaded_by("sys.argv = ['evaltasks', '--help']; import evaltasks.__main__")
    assert "evaltasks.cli.commands.gate" in loaded
    assert not loaded & {"inspect_ai", "numpy", "pydantic", "yaml"}


def test_a_task_does_not_load_hugging_face():
    assert "datasets" not in loaded_by("import evaltasks.scorers.registry")
