"""A promptfoo config, and the files that it names with `file://`."""

import glob
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from jsonpointer import JsonPointerException, resolve_pointer

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json
from evaltasks.common.files.text import read_text
from evaltasks.common.files.yaml_text import MAX_ALIASED_VALUES, MAX_DEPTH, Yaml12Loader, parse_yaml
from evaltasks.dataset.formats import MAX_YAML_BYTES

FILE = "file://"
DOCUMENTS = (".yaml", ".yml", ".json")
SCRIPTS = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".rb", ".go", ".sh")
MEDIA = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".mp3", ".wav", ".m4a", ".mp4")


class NotCarried(Exception):
    """A part of the project that only promptfoo can work out. Its text says why."""


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def is_script(name: str) -> bool:
    """`checks.py:short` names a function in one."""
    return name.startswith("package:") or any(
        part.lower().endswith(SCRIPTS) for part in name.split(":")
    )


def read_document(path: Path) -> Any:
    if path.suffix.lower() == ".json":
        return parse_json(read_text(path), path)
    return parse_yaml(read_text(path, MAX_YAML_BYTES), path, Yaml12Loader)


@dataclass(frozen=True)
class Folder:
    """Where a file's names are looked up."""

    path: Path
    top: Path
    """The config's own folder."""

    def file(self, name: str) -> Path:
        """A config from elsewhere must not copy a private file into a set that gets committed."""
        if "\0" in name:
            raise UserError(f"{name!r} is not the name of a file", self.path)
        file = self.path / name.removeprefix(FILE)
        real = file.resolve()
        if not any(real.is_relative_to(top.resolve()) for top in (self.top, Path.cwd())):
            raise UserError(f"{name} is outside this folder and the config's", self.path)
        if real.name.startswith(".env"):
            raise UserError(f"{name} may hold secrets, and is not read", self.path)
        return file

    def has(self, name: str) -> bool:
        return "\0" not in name and (self.path / name.removeprefix(FILE)).is_file()

    def matches(self, pattern: str) -> list[str]:
        """The names that a glob stands for, or else the name itself."""
        name = pattern.removeprefix(FILE)
        if is_script(name) or "://" in name or self.file(name).exists():
            return [name]
        return sorted(glob.glob(name, root_dir=self.path, recursive=True)) or [name]  # noqa: PTH207

    def text(self, name: str) -> str:
        name = name.removeprefix(FILE)
        if is_script(name):
            raise NotCarried(f"{name} is a script")
        if "://" in name or name.lower().endswith(MEDIA):
            raise NotCarried(f"{name} is no local file of text")
        return read_text(self.file(name), MAX_YAML_BYTES).strip()

    def content(self, name: str) -> Any:
        """What a JSON or YAML file holds, or any other file's text."""
        local = "://" not in name.removeprefix(FILE)
        if local and name.lower().endswith(DOCUMENTS):
            return self.document(self.file(name))
        return self.text(name)

    def document(self, path: Path) -> Any:
        """With each `{$ref: "#/a/b"}` replaced by what it points to."""
        return _References(self).resolved(path)

    def of(self, file: Path) -> Folder:
        return Folder(file.parent, self.top)


class _References:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._copied = folder, 0
        self._documents: dict[Path, Any] = {}

    def resolved(self, path: Path) -> Any:
        return self._walk(self._read(path), path, 0, False)

    def _read(self, path: Path) -> Any:
        if path not in self._documents:
            self._documents[path] = read_document(path)
        return self._documents[path]

    def _walk(self, value: Any, path: Path, depth: int, copy: bool) -> Any:
        self._copied += copy
        if depth > 2 * MAX_DEPTH or self._copied > MAX_ALIASED_VALUES:
            raise UserError("a $ref leads back to itself, or expands past the limit", path)
        if isinstance(value, list):
            return [self._walk(one, path, depth + 1, copy) for one in value]
        if not isinstance(value, dict):
            return value
        # A JSON Schema has references of its own, which may well lead back to themselves.
        own = {
            str(key): one if _is_schema(one) else self._walk(one, path, depth + 1, copy)
            for key, one in value.items()
            if key != "$ref"
        }
        if "$ref" not in value:
            return own
        found, file = self._target(str(value["$ref"]), path)
        found = self._walk(found, file, depth + 1, True)
        return found | own if isinstance(found, dict) else found

    def _target(self, reference: str, path: Path) -> tuple[Any, Path]:
        name, _, pointer = reference.removeprefix(FILE).partition("#")
        if "://" in name:
            raise UserError(f"the $ref {reference} is not local, and nothing is fetched", path)
        file = self._folder.of(path).file(name) if name else path
        try:
            return resolve_pointer(self._read(file), pointer), file
        except JsonPointerException:
            raise UserError(f"the $ref {reference} points to nothing", path) from None


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict) and not {"$schema", "$defs"}.isdisjoint(value)
