"""Stored formats carry a version, so that an older release never misreads a newer file."""

from pathlib import Path

from evaltasks.common.errors import UserError


def check_format(found: object, newest: int, kind: str, path: Path | str) -> None:
    if not isinstance(found, int) or found < 1:
        raise UserError(f"not an evaltasks {kind}: it has no format version", path)
    if found > newest:
        raise UserError(
            f"this {kind} has format {found}, and this evaltasks reads up to {newest}; "
            "upgrade evaltasks",
            path,
        )
