"""The files that a system, a dataset or a rubric was made of."""

from dataclasses import dataclass


@dataclass(slots=True, frozen=True)
class Sources:
    """Files, named from the project root, and the hash that they had."""

    hash: str
    globs: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    """Python files, each standing for the project's files that it imports too."""
