"""The images and files that the rows of a set name."""

import base64
import hashlib
import mimetypes
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import read_bytes
from evaltasks.dataset.parts import Part, source_of_part
from evaltasks.dataset.row import Row
from evaltasks.project.root import project_root

MAX_MEDIA_BYTES = 32 * 2**20
NO_FILE = ("data:", "http://", "https://")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine
for _suffix, _type in ((".webp", "image/webp"), (".md", "text/markdown"), (".wav", "audio/wav")):
    _TYPES.add_type(_type, _suffix)


@dataclass(frozen=True)
class Content:
    uri: str
    """A data URI, or the URL that the row gave."""
    hash: str
    path: Path | None = None


class Media:
    """Reads each file once. A path starts from the folder of the set, as in Inspect."""

    def __init__(self, source: Path | str, read: Callable[[Path], bytes] | None = None):
        self.source = source
        self._read = read or (lambda path: read_bytes(path, MAX_MEDIA_BYTES))
        self._found: dict[tuple[str, str], Content] = {}

    def of(self, part: Part) -> Content:
        """A fault is a ValueError."""
        key = part["type"], source_of_part(part)
        if key not in self._found:
            self._found[key] = self._content(*key)
        return self._found[key]

    def require(self, rows: Iterable[tuple[str, Row]]) -> None:
        """Reads all that the rows name, so that a missing file is met before any call."""
        for place, row in rows:
            try:
                for part in row.media:
                    self.of(part)
            except ValueError as error:
                raise UserError(f"input: {error}", self.source, place) from None

    @property
    def files(self) -> list[Path]:
        return sorted({content.path for content in self._found.values() if content.path})

    def _content(self, kind: str, name: str) -> Content:
        path = None
        if name.startswith(NO_FILE):
            uri = name
        else:
            path = self._path(name)
            media_type = _TYPES.guess_type(path.name)[0] or ""
            if not media_type.startswith(f"{kind}/") and not (kind == "document" and media_type):
                raise ValueError(f"{name} does not have the suffix of any known {kind}")
            try:
                uri = f"data:{media_type};base64,{base64.b64encode(self._read(path)).decode()}"
            except UserError as error:
                raise ValueError(f"{name}: {error.cause}") from None
        return Content(uri, hashlib.sha256(uri.encode()).hexdigest()[:16], path)

    def _path(self, name: str) -> Path:
        """A row must not send a model a private file from elsewhere on the machine."""
        if not isinstance(self.source, Path):
            raise ValueError(f"{name} is a local file, which a set on the hub cannot name")
        folder = self.source.parent.resolve()
        path = (folder / name.removeprefix("file://")).resolve()
        if not (path.is_relative_to(folder) or path.is_relative_to(project_root().resolve())):
            raise ValueError(f"{name} is outside the project and the set's folder")
        return path
