"""Makes each run in one process see the project's code as it is on disk."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evaltasks.project.sources import BYPRODUCTS, OUR_PACKAGE

_last_seen: dict[Path, int] = {}


@contextmanager
def fresh_modules(root: Path) -> Iterator[None]:
    """The project's modules that are imported inside are forgotten afterwards.

    One that the caller imported stays, with whatever a test has patched in it, until one of them
    is edited. From then on they are imported anew.
    """
    callers = _loaded_from(root)
    written = {file: file.stat().st_mtime_ns for file in callers.values()}
    edited = any(_last_seen.setdefault(file, time) != time for file, time in written.items())
    set_aside = {name: sys.modules.pop(name) for name in callers} if edited else {}
    path, writes_no_bytecode = list(sys.path), sys.dont_write_bytecode
    # Bytecode counts as current after an edit of the same size within the same second.
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, writes_no_bytecode
        for name in _loaded_from(root).keys() - callers.keys():
            del sys.modules[name]
        sys.modules.update(set_aside)


def _loaded_from(root: Path) -> dict[str, Path]:
    found = {}
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        if name != "__main__" and file.startswith(str(root)) and file.endswith(".py"):
            path = Path(file)
            inside = path.is_relative_to(root) and not path.is_relative_to(OUR_PACKAGE)
            if inside and BYPRODUCTS.isdisjoint(path.parts) and path.is_file():
                found[name] = path
    return found
