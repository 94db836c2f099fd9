"""The whole of `evaltasks dataset draft`, and what it prints."""

from collections import Counter
from pathlib import Path

import anyio
from inspect_ai.model import get_model

from evaltasks.baselines.project import open_project
from evaltasks.calls.session import new_session
from evaltasks.common.errors import UserError, short_path
from evaltasks.common.files.text import write_new
from evaltasks.common.wording import count, one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.record.usage import Usage
from evaltasks.report.model import Headline, Notes, Report, Table
from evaltasks.report.phrases import sentence, spending
from evaltasks.runner.progress import clear_progress, counter
from evaltasks.scorers.judges.role import parse_role
from evaltasks.tools.datasets.draft.documents import read_passages
from evaltasks.tools.datasets.draft.drafting import Drafted, Drafting
from evaltasks.tools.datasets.draft.file import drafts_text

CALLS_AT_ONCE = 8


def draft(
    documents: Path, out: Path, model_name: str, rows: int, concurrency: int | None
) -> tuple[Drafted, Usage]:
    """What was drafted is written also when the budget ran out."""
    if out.suffix.lower() != ".jsonl":
        raise UserError("drafts go in a .jsonl file, which `review --export` makes a sheet of", out)
    if out.exists():
        raise UserError("exists already, and is not overwritten", out)
    passages, project = read_passages(documents), open_project()
    at_once = concurrency or project.policy.concurrency or CALLS_AT_ONCE
    session = new_session(project.root, project.policy.model_copy(update={"concurrency": at_once}))
    role = parse_role(model_name)
    try:
        model = get_model(role.name, config=role.config, **role.model_args)
    except Exception as error:
        raise UserError(f"{role} cannot start: {one_line(mask_error(error), 300)}") from None
    drafting = Drafting(model, session, counter(rows, "drafting"))
    result = anyio.run(drafting.draft, passages, rows)
    clear_progress()
    if result.drafts:
        write_new(out, drafts_text(result.drafts))
    return result, session.budget.spent


def report_of(result: Drafted, usage: Usage, out: Path) -> Report:
    kept = f"{len(result.drafts):,} of {count(result.asked, 'row')} kept"
    kinds = Counter(one.row.tags[-1] for one in result.drafts)
    name = short_path(out)
    review = f"evaltasks review --drafts {name} --dataset datasets/NAME/v1.jsonl"
    next_step = [
        f"A model wrote these, and they count once a person has checked them: {review}",
        "To check them in a spreadsheet, add: --export drafts.xlsx",
    ]
    return [
        Headline("ERROR", kept, "error") if result.fault else Headline("DRAFTED", kept, "good"),
        Notes([sentence(result.fault)] if result.fault else []),
        Table(("kept", "rows"), [(kind, f"{n:,}") for kind, n in kinds.most_common()], "<>"),
        Table(
            ("dropped", "rows"), [(why, f"{n:,}") for why, n in result.dropped.most_common()], "<>"
        ),
        Notes([f"Model use: {spending(usage)}."]),
        Notes(next_step if result.drafts else ["Nothing was written."]),
    ]
