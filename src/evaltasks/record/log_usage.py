"""What the model calls of Inspect's own solvers and scorers used, in a logged sample."""

from inspect_ai.log import EvalSample

from evaltasks.common.inspect_quirks import solver_seconds
from evaltasks.record.packing import unseal
from evaltasks.record.stamp import KEY, ReplyFacts
from evaltasks.record.usage import Usage

INSPECT_CALLS = "evaltasks:calls"
"""In a sample's store: the `ReplyFacts` of those calls, where they were under our budget."""


def add_logged_usage(reply: ReplyFacts, sample: EvalSample) -> None:
    """Fill in what Inspect's own solvers and scorers leave out of the reply's facts."""
    sealed = sample.store.get(INSPECT_CALLS)
    theirs = unseal(ReplyFacts, sealed) if sealed else _from_events(sample, reply)
    reply.fault = reply.fault or theirs.fault
    if theirs.judging and theirs.judging != Usage():
        reply.judging = theirs.judging
    used, ours = theirs.usage, reply.calls
    reply.calls = [*ours, *theirs.calls]
    if reply.system is None or used:
        reply.seconds = round(solver_seconds(sample) + (theirs.seconds or 0), 4)
    if not used:
        return
    tools = sum(event.event == "tool" for event in sample.events)
    reply.replayed = theirs.replayed and (reply.replayed or not ours)
    reply.usage = (reply.usage or Usage()) + used
    reply.tokens = (reply.tokens or 0) + (theirs.tokens or 0)
    reply.steps = (reply.steps or 0) + used.calls + used.replayed + used.saved + tools
    reply.usd = None if theirs.usd is None else theirs.usd + (reply.usd or 0)


def _from_events(sample: EvalSample, reply: ReplyFacts) -> ReplyFacts:
    """Our systems and judges count their own calls."""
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
    if reply.system or not answering.calls:
        return ReplyFacts(judging=judging)
    cost = None if answering.unpriced else answering.usd
    return ReplyFacts(usd=cost, usage=answering, tokens=answering.tokens, judging=judging)
