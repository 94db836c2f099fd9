"""The drafts file: JSON lines that `golden` refuses, and that `review` turns into rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import jsonl_text, read_jsonl
from evaltasks.common.files.versions import check_format
from evaltasks.common.validation import explain
from evaltasks.dataset.row import Row

FORMAT_KEY, FORMAT = "evaltasks_draft", 1
Status = Literal["waiting", "accepted", "rejected", "written"]


class Draft(BaseModel):
    row: Row
    passages: list[str]
    """What the model was shown, for the reviewer."""
    status: Status = "waiting"


def read_drafts(path: Path) -> list[Draft]:
    drafts = []
    for place, line in read_jsonl(path):
        check_format(line.pop(FORMAT_KEY, None), FORMAT, "drafts file", path)
        own = {name: line.pop(name) for name in ("passages", "status") if name in line}
        try:
            drafts.append(Draft.model_validate({"passages": [], **own, "row": line}))
        except ValidationError as error:
            raise UserError(explain(error).removeprefix("row."), path, place) from None
    return drafts


def drafts_text(drafts: Iterable[Draft]) -> str:
    return jsonl_text(map(_line, drafts))


def _line(draft: Draft) -> dict[str, Any]:
    own = {"passages": draft.passages, "status": draft.status, FORMAT_KEY: FORMAT}
    return draft.row.plain() | own
