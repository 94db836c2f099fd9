"""The definitions that a piece of the project's Python reaches, found without running it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evaltasks.project.sources import imported_module, parsed

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
NOT_SCORING = ("solver", "setup", "cleanup", "dataset", "config")


@dataclass(frozen=True)
class _Import:
    module: Path
    name: str | None = None
    """None for the module itself."""
    whole: bool = False
    """As after `import shop.limits`, where `shop.limits.MOST` does not show what is used."""


@dataclass
class _Module:
    statements: list[ast.stmt]
    defined: dict[str, list[ast.stmt]] = field(default_factory=dict)
    """For each name, the top-level statements that bind or change it."""
    imported: dict[str, list[_Import]] = field(default_factory=dict)
    """Of the project's own modules. `*` is a name too."""


class Definitions:
    """Gathers top-level statements: those that are added, and all that these use."""

    def __init__(self, root: Path) -> None:
        self.found: dict[ast.stmt, Path] = {}
        self.files: set[Path] = set()
        """With those that only pass a name on."""
        self._root = root
        self._modules: dict[Path, _Module] = {}
        self._followed: set[tuple[Path, str | None]] = set()

    def statements_of(self, file: Path) -> list[ast.stmt]:
        return self._module(file).statements

    def add(self, file: Path, statement: ast.stmt) -> None:
        if statement in self.found:
            return
        self.found[statement] = file
        self.files.add(file)
        for name, attribute in _names_used(statement):
            self.add_name(file, name, attribute)

    def add_name(self, file: Path, name: str, attribute: str | None = None) -> None:
        module = self._module(file)
        for statement in module.defined.get(name, ()):
            self.add(file, statement)
        for source in module.imported.get(name, ()):
            self.files.add(file)
            self._follow(source.module, None if source.whole else source.name or attribute)
        for source in module.imported.get("*", ()):
            self._follow(source.module, name)

    def _follow(self, file: Path, name: str | None) -> None:
        """With no name, the module is used as a whole."""
        if (file, name) in self._followed:
            return
        self._followed.add((file, name))
        self.files.add(file)
        if name:
            self.add_name(file, name)
        for statement in () if name else self.statements_of(file):
            self.add(file, statement)

    def _module(self, file: Path) -> _Module:
        if file not in self._modules:
            tree = _what_scores(parsed(file))
            module = self._modules[file] = _Module(tree.body)
            for statement in tree.body:
                for name in _names_changed(statement):
                    module.defined.setdefault(name, []).append(statement)
            for name, source in _imports(tree, file, self._root):
                module.imported.setdefault(name, []).append(source)
        return self._modules[file]


def _names_used(statement: ast.stmt) -> Iterator[tuple[str, str | None]]:
    """Each with the attribute that is taken of it, if any."""
    nodes = list(ast.walk(statement))
    attributes = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    # Arguments and local variables hide the module's names.
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    if isinstance(statement, FUNCTIONS):
        local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    defaults = (
        d for n in nodes if isinstance(n, ast.arguments) for d in n.defaults + n.kw_defaults
    )
    outside = {node for default in defaults if default for node in ast.walk(default)}
    for node in nodes:
        if isinstance(node, ast.Name) and (node.id not in local or node in outside):
            yield node.id, attributes.get(node)


def _names_changed(statement: ast.stmt) -> set[str]:
    nodes = list(ast.walk(statement))
    if isinstance(statement, DEFINITIONS):
        return {statement.name, *(n for g in nodes if isinstance(g, ast.Global) for n in g.names)}
    changed = [
        node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    ]
    changed += [node.value for node in nodes if isinstance(node, ast.Expr)]  # WORDS.append(...)
    names = {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    for node in changed:
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
            node = node.func if isinstance(node, ast.Call) else node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return names


def _imports(tree: ast.Module, file: Path, root: Path) -> Iterator[tuple[str, _Import]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                if module := imported_module(file, root, alias.name):
                    top, dotted, _ = alias.name.partition(".")
                    yield (
                        alias.asname or top,
                        _Import(module, whole=bool(dotted and not alias.asname)),
                    )
        elif isinstance(node, ast.ImportFrom):
            package = node.module or ""
            for alias in node.names:
                if module := imported_module(file, root, f"{package}.{alias.name}", node.level):
                    yield alias.asname or alias.name, _Import(module)
                elif module := imported_module(file, root, package, node.level):
                    yield alias.asname or alias.name, _Import(module, alias.name)


def _what_scores(tree: ast.Module) -> ast.Module:
    """Without docstrings, and without what a `Task` is told of its system and its rows."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Task":
            node.keywords = [one for one in node.keywords if one.arg not in NOT_SCORING]
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return tree
