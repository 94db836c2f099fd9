"""What a logged sample used, read from its events."""

from inspect_ai.log import EvalSample

from evaltasks.record.stamp import KEY, ReplyFacts
from evaltasks.record.usage import Usage


def add_logged_usage(reply: ReplyFacts, sample: EvalSample) -> None:
    """Fill in what Inspect's own solvers and scorers leave out of the reply's facts."""
    answering, judging = _foreign_usage(sample)
    if reply.system is None:
        reply.seconds = sample.output.time or sample.working_time
        reply.usage = answering
        reply.usd = answering.usd if answering.calls and not answering.unpriced else None
    if judging.calls:
        reply.usage = (reply.usage or Usage()) + judging


def _foreign_usage(sample: EvalSample) -> tuple[Usage, Usage]:
    """The model calls of the solver, and of Inspect's own scorers. Our judges count their own."""
    ours = {name for name, score in (sample.scores or {}).items() if KEY in (score.metadata or {})}
    scorers: dict[str | None, str] = {}
    answering = judging = Usage()
    for event in sample.events:
        if event.event == "span_begin" and event.type == "scorer":
            scorers[event.id] = event.name
        elif event.event == "model" and (used := event.output.usage):
            usd = used.total_cost
            call = Usage(1, tokens=used.total_tokens, usd=usd or 0, unpriced=int(usd is None))
            if event.span_id not in scorers:
                answering += call
            elif scorers[event.span_id] not in ours:
                judging += call
    return answering, judging
