"""How every command lays out what it prints."""

from collections.abc import Iterable, Sequence

from click import style

from evaltasks.common.wording import one_line


def screen(blocks: Iterable[Sequence[str]]) -> str:
    """Each block is some lines. Those that have any stand a blank line apart."""
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def headline(verdict: str, colour: str, subject: str = "") -> str:
    return f"{style(verdict.upper(), fg=colour, bold=True)}  {subject}".rstrip()


def safe_lines(sentences: Iterable[str]) -> list[str]:
    return [one_line(text, 1000) for text in sentences]
