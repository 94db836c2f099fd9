"""Hashing the files that a system or a dataset is made of."""

import ast
import glob
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.project.root import relative_name
from evaltasks.record.run import Run
from evaltasks.record.sources import Sources

# What a run writes or an install leaves behind is no part of a system.
BYPRODUCTS = {"__pycache__", "node_modules", "site-packages", ".evaltasks", ".git"}
OUTPUT_FOLDERS = ("logs/", "baselines/")
TEMPLATE_SUFFIXES = {".md", ".j2", ".jinja", ".jinja2", ".prompt"}
OUR_PACKAGE = Path(__file__).parents[1]


def snapshot(root: Path, globs: Iterable[str] = (), modules: Iterable[str] = ()) -> Sources:
    patterns, entry_points = tuple(globs), tuple(modules)
    for pattern in patterns:
        if not _matches(root, pattern):
            raise UserError(f"sources: no file matches {pattern}")
    return Sources(_hash(root, patterns, entry_points), patterns, entry_points)


def changed_on_disk(run: Run, root: Path) -> list[str]:
    """What has been edited since the run was made."""
    parts = {"system": run.system.sources, "dataset or task file": run.dataset.sources}
    parts |= {f"rubric of {name}": info.sources for name, info in run.metrics.items()}
    return [what for what, sources in parts.items() if sources and has_changed(sources, root)]


def has_changed(sources: Sources, root: Path) -> bool:
    return _hash(root, sources.globs, sources.modules) != sources.hash


def _hash(root: Path, globs: tuple[str, ...], modules: tuple[str, ...]) -> str:
    files = {file for pattern in globs for file in _matches(root, pattern)}
    files |= _imported_files(root, [root / module for module in modules])
    return digest({relative_name(file, root): _file_hash(file) for file in files})


def _file_hash(path: Path) -> str:
    """The same on a checkout with Windows line ends."""
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20) + file.readline(2**20):
            hasher.update(block.replace(b"\r\n", b"\n"))
    return hasher.hexdigest()


def _matches(root: Path, pattern: str) -> list[Path]:
    if (root / pattern).is_file():
        return [root / pattern]
    found = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
    if "**" not in pattern:
        found += [inner for folder in found for inner in folder.rglob("[!.]*")]
    return [path for path in found if _is_source(path, root)]


def _is_source(path: Path, root: Path) -> bool:
    name = relative_name(path, root)
    return (
        BYPRODUCTS.isdisjoint(name.split("/"))
        and not name.startswith(OUTPUT_FOLDERS)
        and not path.is_relative_to(OUR_PACKAGE)
        and path.is_file()
    )


def _imported_files(root: Path, entry_points: list[Path]) -> set[Path]:
    """The project's Python files that these reach by import, and the prompt files they name."""
    found: set[Path] = set()
    waiting = [path for path in entry_points if path.is_file()]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            if path.suffix == ".py":
                waiting += (file for file in _named_by(path, root) if _is_source(file, root))
    return found


def _named_by(module: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(module.read_bytes())
    except (SyntaxError, ValueError):
        return
    top = next(folder for folder in module.parents if not (folder / "__init__.py").exists())
    search_path = {root, root / "src", top}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(search_path, alias.name)
        elif isinstance(node, ast.ImportFrom):
            folders = module.parents[node.level - 1 : node.level] if node.level else search_path
            for alias in node.names:
                yield from _module_files(folders, f"{node.module or ''}.{alias.name}")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _prompt_files({root, module.parent}, node.value)


def _module_files(folders: Iterable[Path], dotted: str) -> Iterator[Path]:
    for folder in folders:
        for part in filter(None, dotted.split(".")):
            yield folder / f"{part}.py"
            folder = folder / part
            yield folder / "__init__.py"


def _prompt_files(folders: set[Path], text: str) -> Iterator[Path]:
    if not text.isprintable() or len(text.encode()) > 200 or text.startswith("/"):
        return
    name = Path(text)
    if name.suffix in TEMPLATE_SUFFIXES or "prompt" in text.lower():
        for folder in folders:
            yield folder / name
            yield from (folder / name).glob("[!.]*")
