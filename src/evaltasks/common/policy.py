"""`evaltasks.yaml`: what the gate tolerates and what a run may spend."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from evaltasks.common.validation import Number, Settings, listed

Share = Annotated[Number, Field(ge=0, le=1)]
Amount = Annotated[Number, Field(ge=0)]
Tier = Literal["smoke", "full", "release"]

Better = Literal["higher", "lower"]
EVERY_TAG = "*"


class Percentage(float):
    """A limit that was written with `%`: a share of its metric's range, not an amount."""


def _keep_percentage(given: Any, validate: ValidatorFunctionWrapHandler) -> float:
    number: float = validate(given)
    return Percentage(number) if isinstance(given, str) and "%" in given else number


def _lower_case(word: Any) -> str:
    return str(word).strip().lower()


def _two_ends(given: Any) -> Any:
    """Also `1..5`, as the monitor's `--scale` takes it."""
    ends = given.split("..") if isinstance(given, str) else given
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise ValueError("should be the lowest and the highest value, such as [1, 5]")
    return ends


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("should have the lowest value first; `better` gives the direction")
    return ends


Allowance = Annotated[Amount, WrapValidator(_keep_percentage)]
Range = Annotated[tuple[Number, Number], BeforeValidator(_two_ends), AfterValidator(_rising)]


class MetricRule(Settings):
    better: Annotated[Better, BeforeValidator(_lower_case)] | None = None
    range: Range | None = None
    tolerance: Allowance | None = None
    hard_limit: Allowance | None = None
    floor: Number | None = None
    ceiling: Number | None = None
    min_agreement: Share | None = None


class TaskEntry(Settings):
    file: str | None = None
    args: dict[str, Any] = Field(default_factory=dict)
    model: str | None = None
    grader: str | None = None
    on_request: bool = False
    slices: Annotated[list[str], BeforeValidator(listed)] = Field(default_factory=list)
    metrics: dict[str, MetricRule] = Field(default_factory=dict)
    tags: dict[str, dict[str, MetricRule]] = Field(default_factory=dict)

    def rules(self) -> list[tuple[str, str | None, MetricRule]]:
        """Each rule with its metric, and its tag if it has one."""
        by_tag = [(None, self.metrics), *self.tags.items()]
        return [(metric, tag, rule) for tag, rules in by_tag for metric, rule in rules.items()]


class BudgetCaps(Settings):
    usd: Amount | None = 5
    tokens: Annotated[int, Field(ge=0)] | None = 10_000_000
    calls: Annotated[int, Field(ge=0)] | None = None


class Price(Settings):
    """US dollars for a million tokens."""

    input: Amount
    output: Amount


class Policy(Settings):
    tolerance: Share = 0.02
    hard_limit: Share = 0.10
    alpha: Annotated[Number, Field(gt=0, le=0.5)] = 0.05
    max_unscored: Annotated[Number, Field(ge=0, lt=1)] = 0.05
    on_inconclusive: Annotated[Literal["warn", "block"], BeforeValidator(_lower_case)] = "warn"
    repeats: Annotated[int, Field(ge=1, le=100)] = 3
    min_agreement: Share | None = None
    concurrency: Annotated[int, Field(ge=1, le=1024)] | None = None
    budget: BudgetCaps = Field(default_factory=BudgetCaps)
    prices: dict[str, Price] = Field(default_factory=dict)
    tasks: dict[str, TaskEntry] = Field(default_factory=dict)

    def entry(self, task: str) -> TaskEntry:
        return self.tasks.get(task) or TaskEntry()
