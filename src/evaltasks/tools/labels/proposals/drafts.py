"""A drafts file as a queue."""

from collections.abc import Sequence
from pathlib import Path

from evaltasks.common.files.text import write_atomic
from evaltasks.dataset.row import Row
from evaltasks.tools.datasets.draft.file import drafts_text, read_drafts
from evaltasks.tools.labels.proposals.proposal import Decision, Proposal


class DraftQueue:
    noun = "draft"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._drafts = read_drafts(path)

    def waiting(self) -> list[Proposal]:
        return [
            Proposal(one.row, ", ".join(one.row.tags), [("passage", text) for text in one.passages])
            for one in self._drafts
            if one.status == "waiting"
        ]

    def decide(self, decisions: Sequence[Decision]) -> None:
        decided = {proposal.row.id: row for proposal, row in decisions}
        for draft in self._drafts:
            if draft.status == "waiting" and draft.row.id in decided:
                row = decided[draft.row.id]
                draft.row, draft.status = row or draft.row, "accepted" if row else "rejected"
        self._save()

    def accepted(self) -> list[Row]:
        return [one.row for one in self._drafts if one.status == "accepted"]

    def mark_written(self) -> None:
        for draft in self._drafts:
            draft.status = "written" if draft.status == "accepted" else draft.status
        self._save()

    def _save(self) -> None:
        write_atomic(self._path, drafts_text(self._drafts))
