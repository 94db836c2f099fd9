"""A rubric file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from evaltasks.calls.prompt_file import PromptSettings, read_prompt_file
from evaltasks.common.validation import Number, plain_key
from evaltasks.record.sources import Sources

Section = Literal["reference", "context", "tool_calls", "transcript"]
SHIPPED = Path(__file__).parent / "rubrics"


class RubricSettings(PromptSettings):
    name: Annotated[str, Field(min_length=1)]
    version: str
    scale: tuple[int, int] | None = None
    threshold: Number | None = None
    needs: Literal["reference", "context"] | None = None
    """What the rubric means nothing without."""
    sees: tuple[Section, ...] = ("reference", "context")

    @field_validator("sees", mode="before")
    @classmethod
    def _sections(cls, given: Any) -> Any:
        """`tool_calls, transcript` is a list too, and `tool-calls` the same name."""
        names = given.split(",") if isinstance(given, str) else given
        return list(map(plain_key, names)) if isinstance(names, list | tuple) else given

    @field_validator("scale", mode="before")
    @classmethod
    def _range(cls, given: Any) -> Any:
        """`5`, `1-5`, `1 to 5` and `[1, 5]` are the same scale."""
        if given is None or isinstance(given, list | tuple):
            return given
        ends = re.fullmatch(r"(?:(\d+) ?(?:-|–|\.\.|to) ?)?(\d+)", str(given).strip())
        if not ends:
            raise ValueError("should be a range such as 1-5")
        return [ends[1] or 1, ends[2]]

    @model_validator(mode="after")
    def _threshold_on_the_scale(self) -> Self:
        if self.scale and not 0 < self.scale[1] - self.scale[0] <= 100:
            raise ValueError("scale: should rise, by at most 100 steps")
        low, high = self.scale or (0, 0)
        if self.threshold is not None and not low < self.threshold <= high:
            raise ValueError("threshold: needs a scale, and should be above its lowest score")
        return self


@dataclass(frozen=True)
class Rubric:
    settings: RubricSettings
    text: str
    sources: Sources | None = None

    def value_of(self, verdict: str | int) -> float:
        """From 0 to 1: pass or fail at the threshold, or else the place on the scale."""
        if self.settings.scale is None:
            return float(verdict == "correct")
        if self.settings.threshold is not None:
            return float(int(verdict) >= self.settings.threshold)
        low, high = self.settings.scale
        return (int(verdict) - low) / (high - low)


def read_rubric(path: Path) -> Rubric:
    return Rubric(*read_prompt_file(path, RubricSettings))
