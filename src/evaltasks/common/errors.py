"""The one error that users see."""

from pathlib import Path

from click import ClickException


class UserError(ClickException):
    """Input or a setup that the user can mend.

    Inspect's command line is built on click too, so `inspect eval` also prints this as one
    message and exits with 2.
    """

    exit_code = 2

    def __init__(self, cause: str, path: Path | str | None = None, place: str | None = None):
        where = ", ".join(part for part in (path and short_path(path), place) if part)
        super().__init__(f"{where}: {cause}" if where else cause)
        self.cause = cause


def short_path(path: Path | str) -> str:
    """A path as the user would type it from here."""
    if isinstance(path, str):
        return path
    here = Path.cwd()
    here = here.parent if here.name == "tasks" else here  # Inspect goes there to load a task
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
