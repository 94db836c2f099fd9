"""Text in, text out."""

import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

from evaltasks.common.errors import UserError

MAX_FILE_BYTES = 512 * 2**20
MAX_SETTINGS_BYTES = 2**20
LINE = re.compile(r".*\n|.+")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise UserError(f"larger than the limit of {limit // 2**20} MB", path)
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}", path) from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's Unicode text, with every line end as `\\n`."""
    data = read_bytes(path, limit)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError("not UTF-8 text; save it as UTF-8", path, f"line {line}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace the file whole, or leave it as it was."""
    data = _encoded(content)
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or /dev/stdout cannot be swapped for a new file
        else:
            _swap_in(path.resolve(), data)
    except OSError as error:
        raise UserError(f"cannot be written: {error.strerror}", path) from None


def write_new(path: Path, content: str | bytes) -> None:
    """Create the file whole, unless the name is taken."""
    try:
        _swap_in(path, _encoded(content), os.link)
    except FileExistsError:
        raise UserError("exists already, and is not overwritten", path) from None
    except OSError as error:
        raise UserError(f"cannot be written: {error.strerror}", path) from None


def _encoded(content: str | bytes) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _swap_in(path: Path, data: bytes, put: Callable[[Path, Path], None] = os.replace) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.tmp")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # a private file stays private
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        put(draft, path)
    finally:
        draft.unlink(missing_ok=True)
