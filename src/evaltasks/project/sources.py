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


def task_file_of(run: Run, root: Path) -> Path | None:
    """None when it is not in this project."""
    if run.part and run.part.checkout:
        names = [root / run.part.checkout.task_file]
    else:  # Inspect names it from the folder where it ran
        names = [Path(run.task_file).resolve(), root / run.task_file] if run.task_file else []
    return next((file for file in names if file.is_file() and file.is_relative_to(root)), None)


def has_changed(sources: Sources, root: Path) -> bool:
    return _hash(root, sources.globs, sources.modules) != sources.hash


def files_of(sources: Sources, root: Path) -> set[str]:
    files = {file for pattern in sources.globs for file in _matches(root, pattern)}
    files |= imported_files(root, [root / module for module in sources.modules])
    return {relative_name(file, root) for file in files}


def _hash(root: Path, globs: tuple[str, ...], modules: tuple[str, ...]) -> str:
    names = files_of(Sources("", globs, modules), root)
    return digest({name: file_hash(root / name) for name in names})


def file_hash(path: Path) -> str:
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


def imported_files(root: Path, entry_points: list[Path]) -> set[Path]:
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
    for node in ast.walk(parsed(module)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(_search_path(module, root), alias.name)
        elif isinstance(node, ast.ImportFrom):
            folders = _search_path(module, root, node.level)
            for alias in node.names:
                yield from _module_files(folders, f"{node.module or ''}.{alias.name}")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _prompt_files({root, module.parent}, node.value)


def parsed(module: Path) -> ast.Module:
    """Empty where the file is no valid Python: importing it will say so."""
    try:
        return ast.parse(module.read_bytes())
    except SyntaxError, ValueError:
        return ast.Module([], [])


def imported_module(importer: Path, root: Path, dotted: str, level: int = 0) -> Path | None:
    """The project's file that an import names. `level` counts its leading dots."""
    parts = list(filter(None, dotted.split(".")))
    for folder in _search_path(importer, root, level):
        path = folder.joinpath(*parts)
        for file in (path / "__init__.py", *[path.with_name(f"{path.name}.py")] * bool(parts)):
            if _is_source(file, root):
                return file
    return None


def _search_path(importer: Path, root: Path, level: int = 0) -> list[Path]:
    if level:
        return list(importer.parents[level - 1 : level])
    top = next(folder for folder in importer.parents if not (folder / "__init__.py").exists())
    return list(dict.fromkeys([root, root / "src", top]))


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
