"""The monitor's candidates as a queue."""

from collections.abc import Sequence
from datetime import UTC, datetime

from evaltasks.dataset.row import Row
from evaltasks.tools.labels.proposals.proposal import Decision, Proposal
from evaltasks.tools.monitor.candidates import Candidate, Candidates
from evaltasks.tools.monitor.phrases import moment
from evaltasks.tools.monitor.state import State
from evaltasks.tools.monitor.trace import shown_id

ONE_HELD_OUT_IN = 5


class CandidateQueue:
    noun = "candidate"

    def __init__(self, state: State) -> None:
        self._state, self._table = state, Candidates(state.db)
        self._offered: dict[str, Candidate] = {}

    def waiting(self) -> list[Proposal]:
        found = self._table.waiting(first=self._state.memory.watches.traces_to_read)
        self._offered = {_id(candidate): candidate for candidate in found}
        return list(map(_proposal, found))

    def decide(self, decisions: Sequence[Decision]) -> None:
        for proposal, row in decisions:
            candidate = self._offered[proposal.row.id]
            self._table.decide(candidate, row and self._placed(row, candidate))
        self._state.db.commit()

    def accepted(self) -> list[Row]:
        return self._table.accepted()

    def mark_written(self) -> None:
        self._table.mark_written()
        self._state.db.commit()

    def _placed(self, row: Row, candidate: Candidate) -> Row:
        """Every fifth goes to the holdout. Counting keeps the share right in a small set too."""
        held_out = (self._table.count("accepted", "written") + 1) % ONE_HELD_OUT_IN == 0
        # One row never moves a mean beyond doubt, so only a critical one blocks a fault's return.
        critical = not held_out and candidate.reason not in ("new cohort", "no verdict")
        return row.model_copy(
            update={"critical": critical, "split": "holdout" if held_out else "dev"}
        )


def _id(candidate: Candidate) -> str:
    return f"prod-{candidate.key}"


def _proposal(candidate: Candidate) -> Proposal:
    example = candidate.example
    source = {
        "trace": shown_id(example.trace),
        "time": datetime.fromtimestamp(example.time, UTC).isoformat(timespec="seconds"),
        "model": candidate.model,
        "reason": candidate.reason,
    }
    row = {
        "id": _id(candidate),
        "input": example.input,
        "vars": example.vars or None,
        "tags": ["production"],
        "source": {key: value for key, value in source.items() if value},
    }
    why = candidate.reason + (f" ({candidate.detail})" if candidate.detail else "")
    why += f", asked {candidate.seen:,} times" * (candidate.seen > 1)
    why += f"; trace {source['trace']}, {moment(example.time)}"
    return Proposal(Row.model_validate(row), why, [("answer", example.answer or "(none)")])
