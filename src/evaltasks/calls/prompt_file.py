"""Prompts and rubrics: Markdown with YAML front matter."""

import re
from pathlib import Path
from typing import Annotated, Literal

from inspect_ai.model import GenerateConfig
from pydantic import Field, field_validator

from evaltasks.common.errors import UserError
from evaltasks.common.files.settings import parse_settings
from evaltasks.common.files.text import MAX_SETTINGS_BYTES, read_text
from evaltasks.common.validation import Number, Settings

FRONT_MATTER = re.compile(r"\A(\s*)---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
SENT = {"temperature", "top_p", "seed", "max_tokens", "reasoning_effort", "reasoning_tokens"}

ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class PromptSettings(Settings):
    """The front matter that prompts and rubrics share."""

    name: str | None = None
    version: str | None = None
    description: str | None = None
    model: str | None = None
    model_digest: str | None = None
    temperature: Annotated[Number, Field(ge=0)] | None = None
    top_p: Annotated[Number, Field(gt=0, le=1)] | None = None
    seed: int | None = None
    max_tokens: Annotated[int, Field(gt=0)] | None = None
    reasoning_effort: ReasoningEffort | None = None
    reasoning_tokens: Annotated[int, Field(gt=0)] | None = None

    def generate_config(self) -> GenerateConfig:
        """The settings that go to the model, with no defaults filled in."""
        return GenerateConfig(**self.model_dump(include=SENT, exclude_none=True))

    @field_validator("model_digest")
    @classmethod
    def _hexadecimal(cls, given: str | None) -> str | None:
        plain = given and given.lower().removeprefix("sha256:")
        if plain is not None and not re.fullmatch("[0-9a-f]{12,64}", plain):
            raise ValueError("should be the 12 or more hex digits of `ollama list`, in quotes")
        return plain


def read_prompt_file[S: PromptSettings](path: Path, kind: type[S]) -> tuple[S, str]:
    """The front matter and the body."""
    text = read_text(path, MAX_SETTINGS_BYTES)
    found = FRONT_MATTER.match(text)
    if not found and text.lstrip().startswith("---"):
        raise UserError("the front matter has no closing --- line", path, "line 1")
    # The blank lines keep line numbers in messages true to the file.
    front = "\n" * (found[1].count("\n") + 1) + found[2] if found else ""
    settings = parse_settings(kind, front, path)
    body = text[found.end() if found else 0 :].strip()
    if not body:
        raise UserError("there is no text after the front matter", path)
    return settings, "\n".join(line.rstrip() for line in body.split("\n"))
