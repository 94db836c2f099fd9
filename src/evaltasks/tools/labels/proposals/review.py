"""From a queue of proposals to the next version of a golden set."""

from pathlib import Path
from typing import Any

from evaltasks.dataset.columns import Fields
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Expected, Row
from evaltasks.dataset.versions import newest_version, write_next_version, write_rows
from evaltasks.tools.labels.proposals.proposal import Proposal, Queue
from evaltasks.tools.monitor.candidates import key_of_row


class Review:
    """Each decision is saved as it is made. The accepted rows are written by `finish`."""

    def __init__(self, queue: Queue, dataset: Path, fields: Fields | None, by: str) -> None:
        self.queue, self._fields, self._by = queue, fields, by
        self.dataset = newest_version(dataset)
        self._rows = load_rows(self.dataset, fields) if self.dataset.exists() else []
        self._known = {key_of_row(row) for row in self._rows}

    @property
    def has_relevant_ids(self) -> bool:
        return any(row.expected.relevant for row in self._rows)

    def waiting(self) -> list[Proposal]:
        """Those that the set lacks. The others are settled."""
        offered = self.queue.waiting()
        if covered := [one for one in offered if key_of_row(one.row) in self._known]:
            self.queue.decide([(one, None) for one in covered])
        return [one for one in offered if key_of_row(one.row) not in self._known]

    def accepted(
        self,
        proposal: Proposal,
        expected: Expected,
        question: str | None = None,
        variables: dict[str, Any] | None = None,
    ) -> Row:
        """The row as it would join the set. A `question` takes the place of its whole input."""
        line: dict[str, Any] = proposal.row.plain() | {"expected": expected}
        line["input"] = line["input"] if question is None else question
        line |= {} if variables is None else {"vars": variables or None}
        line["source"] = {**line.get("source", {}), "reviewed_by": self._by}
        return Row.model_validate(line)

    def finish(self) -> list[Row]:
        """The rows that were added. After a kill, a second call adds nothing twice."""
        accepted = {key_of_row(row): row for row in self.queue.accepted()}
        new = [row for key, row in accepted.items() if key not in self._known]
        if new and self._rows:
            self.dataset = write_next_version(self.dataset, self._rows + new, self._fields)
        elif new:
            write_rows(self.dataset, new)
        self.queue.mark_written()
        return new
