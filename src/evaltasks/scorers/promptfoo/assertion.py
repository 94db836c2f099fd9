"""One assertion, as promptfoo's configs and a row's `expected.assertions` write it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from evaltasks.scorers.promptfoo.javascript import as_string

GROUP = "assert-set"


class Assertion(BaseModel):
    """Its faults are ValueErrors."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    type: str
    value: Any = None
    threshold: float | None = None
    weight: float = Field(default=1, ge=0)
    metric: str | None = None
    normal_form: bool | Literal["NFC", "NFD", "NFKC", "NFKD"] = Field(
        default=False, alias="normalizeUnicode"
    )
    members: list[Assertion] = Field(default_factory=list, alias="assert")
    """Those of an `assert-set`."""

    @property
    def kind(self) -> str:
        return self.type.removeprefix("not-")

    @property
    def inverse(self) -> bool:
        return self.type.startswith("not-")

    @property
    def text(self) -> str:
        if not isinstance(self.value, str | int | float) or self.value == "":
            raise ValueError(f"{self.type} needs a text as its value")
        return as_string(self.value)

    @property
    def texts(self) -> list[str]:
        given = self.value if isinstance(self.value, list) else [self.text]
        if not given or not all(isinstance(one, str | int | float) for one in given):
            raise ValueError(f"{self.type} needs a list of texts as its value")
        return list(map(as_string, given))

    def limit(self, default: float | None = None) -> float:
        limit = default if self.threshold is None else self.threshold
        if limit is None:
            raise ValueError(f"{self.type} needs a threshold")
        return limit
