"""What a person needs in order to judge an answer, which a run's record leaves in its log."""

from collections.abc import Sequence

from inspect_ai.log import EvalSample

from evaltasks.privacy.masking import mask
from evaltasks.record.log_file import samples_in
from evaltasks.record.samples import targets_of
from evaltasks.systems.solver import REPLY_KEY
from evaltasks.tools.labels.review.queue import Item

PARTS = ("reference", "facts", "context")


def with_guides(items: Sequence[Item]) -> list[Item]:
    """Leaves out holdout rows, which a dataset that is not ours may mix with the others."""
    guides: dict[tuple[str, str], dict[str, str] | None] = {}
    ids = {item.answer.row.id for item in items}
    for log in dict.fromkeys(log for item in items for log in item.run.logs):
        for sample in samples_in(log, ids):
            guides.setdefault((log, str(sample.id)), _guide(sample))
    shown = []
    for item in items:
        keys = ((log, item.answer.row.id) for log in item.run.logs)
        if (guide := next(guides[key] for key in keys if key in guides)) is not None:
            item.guide = guide
            shown.append(item)
    return shown


def _guide(sample: EvalSample) -> dict[str, str] | None:
    if str(sample.metadata.get("split")).lower() == "holdout":
        return None
    expected = sample.metadata.get("expected")
    facts = expected.get("facts", []) if isinstance(expected, dict) else []
    references = targets_of(sample)
    guide = {"reference": "\nor: ".join(references), "facts": "; ".join(map(str, facts))}
    if not any(guide.values()):
        context = sample.store.get(REPLY_KEY, {}).get("context", [])
        guide["context"] = mask("\n\n".join(context))
    return {name: text for name, text in guide.items() if text}
