"""Which of a run's replies answer the base's rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from inspect_ai.dataset import Sample

from evaltasks.common.hashing import digest
from evaltasks.record.log_file import header_of
from evaltasks.record.run import Attempt, Run
from evaltasks.record.samples import question_of, targets_of
from evaltasks.record.stamp import KEY
from evaltasks.runner.rows import row_of
from evaltasks.runner.saved import SavedRow, saved_rows

SEEN_BY_OUR_SYSTEMS = ("vars", "turns", "goal")
LABELS = (KEY, "tags", "group", "critical", "split")
SEE_NO_METADATA = ("generate", "multiple_choice", "chain_of_thought", "recorded", "conversation")


@dataclass
class Answered:
    row: SavedRow
    attempts: list[Attempt]


@dataclass(frozen=True)
class Requests:
    """Tells rows apart by what the task's solver sees of them."""

    sees_columns: bool

    @staticmethod
    def of(run: Run) -> Requests:
        log = run.logs[0]
        steps = (step.solver.rpartition("/")[2] for step in header_of(log).plan.steps)
        return Requests(not all(s.endswith("_system") or s in SEE_NO_METADATA for s in steps))

    def key(self, sample: Sample) -> str:
        metadata = sample.metadata or {}
        seen = metadata.keys() - {*LABELS, "expected"} if self.sees_columns else SEEN_BY_OUR_SYSTEMS
        columns = {name: metadata[name] for name in seen if name in metadata}
        asked = question_of(sample.input), _beyond_text(sample)
        return digest([asked, sorted(sample.choices or ()), columns])


class Replies:
    """Those of one pass over a task."""

    def __init__(self, requests: Requests) -> None:
        self._requests = requests
        self._by_request: dict[str, dict[str, Answered]] = {}

    def add(self, runs: Iterable[Run]) -> None:
        for run in runs:
            for row_id, row in saved_rows(run.logs).items():
                answered = Answered(row, run.rows[row_id].attempts)
                self._by_request.setdefault(self._requests.key(row.sample), {})[row_id] = answered

    def to(self, sample: Sample, epochs: int) -> Answered | None:
        """Of several rows that ask the same, the one with its id."""
        rows = self._by_request.get(self._requests.key(sample), {})
        found = (rows.get(str(sample.id)), *rows.values())
        return next((one for one in found if one and len(one.attempts) >= epochs), None)


def in_order_of(sample: Sample, asked: Sample) -> Sample:
    """The row with its choices in the order in which the system got them."""
    if not (sample.choices and asked.choices and sorted(sample.choices) == sorted(asked.choices)):
        return sample
    letters = {
        _letter(place): _letter(asked.choices.index(choice))
        for place, choice in enumerate(sample.choices)
    }
    target = [letters.get(one.strip().upper(), one) for one in targets_of(sample)]
    given = target[0] if isinstance(sample.target, str) else target
    return sample.model_copy(update={"choices": asked.choices, "target": given})


def _beyond_text(sample: Sample) -> object:
    """What a chat's text leaves out. A log may not hold its images, so the row stands in."""
    chat = [] if isinstance(sample.input, str) else sample.input
    if any(part.type != "text" for m in chat if isinstance(m.content, list) for part in m.content):
        return row_of(sample).hash, None if KEY in (sample.metadata or {}) else str(sample.id)
    calls = (call for m in chat if m.role == "assistant" for call in m.tool_calls or ())
    return [(call.function, call.arguments) for call in calls]


def _letter(place: int) -> str:
    return chr(ord("A") + place)
