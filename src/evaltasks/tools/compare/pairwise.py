"""Asking a judge which of two answers is better, in both orders."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Literal

import anyio

from evaltasks.calls.session import Session
from evaltasks.calls.workers import for_each
from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage
from evaltasks.scorers.check import Case
from evaltasks.scorers.judges.ask import Judge, JudgeResult, judge_model
from evaltasks.scorers.judges.form import Form
from evaltasks.scorers.judges.rubric import SHIPPED, read_rubric
from evaltasks.scorers.judges.sections import sections_of
from evaltasks.stats.holm import holm
from evaltasks.stats.sign_flip import TIE, p_of_change
from evaltasks.tools.compare.ranking import figure_of
from evaltasks.tools.compare.result import Duel, Pairwise
from evaltasks.tools.compare.saved import saved_cases

FIRST_OR_SECOND = Form("winner", ("first", "second", "tie"))
OF_ONE_RUN = ("answer", "context", "tool_calls", "transcript")

Ending = Literal["a", "b", "tie", "order", "none"]
AGREED: dict[tuple[object, ...], Ending] = {
    ("first", "second"): "a",
    ("second", "first"): "b",
    ("tie", "tie"): "tie",
}
"""By what the judge said with `a` in the first slot, and then with `b` there."""


@dataclass(slots=True)
class Bout:
    """One row of a duel."""

    ending: Ending
    judgements: tuple[JudgeResult, ...] = ()
    identical: bool = False


def pairwise_judge(rubric_file: Path | None, session: Session) -> Judge:
    rubric = read_rubric(rubric_file or SHIPPED / "pairwise.md")
    if rubric.settings.scale:
        raise UserError("a pairwise rubric picks a winner, so it can have no scale", rubric_file)
    if (model := judge_model(rubric, session)) is None:
        raise UserError("--pairwise needs a judge, such as --model-role grader=ollama/qwen3:4b")
    return Judge(rubric, FIRST_OR_SECOND, model)


def judge_pairs(runs: Mapping[str, Run], judge: Judge, session: Session) -> Pairwise:
    """Of several epochs, the first is judged."""
    answers = {name: _first_answers(run) for name, run in runs.items()}
    result = Pairwise(str(judge.model), [], Usage())

    async def duel(a: str, b: str) -> None:
        pairs = [(case, answers[b][row_id]) for row_id, case in answers[a].items()]
        bouts = await for_each(pairs, lambda pair: _bout(*pair, judge, session))
        for one in (one for bout in bouts for one in bout.judgements):
            result.usage += one.usage
            if one.fault:
                raise UserError(f"the pairwise judge stopped: {one.fault}")
        result.duels.append(_tally(Duel(a, b), bouts, runs[a], session.policy.max_unscored))

    async def all_duels() -> None:
        for a, b in combinations(runs, 2):
            await duel(a, b)

    anyio.run(all_duels)
    for one, p in zip(result.duels, holm([one.p for one in result.duels]), strict=True):
        one.p_corrected = p
        if one.a_share and p <= session.policy.alpha and not one.error:
            one.winner = one.a if one.a_share.mean > 0.5 else one.b
    return result


def _first_answers(run: Run) -> dict[str, Case | None]:
    cases = saved_cases(run)
    return {r.id: None if r.attempts[0].failure else cases[r.id][0] for r in run.rows.values()}


async def _bout(a: Case | None, b: Case | None, judge: Judge, session: Session) -> Bout:
    if a is None or b is None:
        return Bout("a" if a else "b" if b else "tie")
    one_way, other_way = _sections(a, b, judge), _sections(b, a, judge)
    if all(text.strip() == other_way.get(name, "").strip() for name, text in one_way.items()):
        return Bout("tie", identical=True)
    results = (await judge.rule(one_way, session), await judge.rule(other_way, session))
    said = tuple(result.verdict and result.verdict.value for result in results)
    return Bout("none" if None in said else AGREED.get(said, "order"), results)


def _sections(first: Case, second: Case, judge: Judge) -> dict[str, str]:
    """The judge is shown no name of a run, and neither one's context."""
    # Later turns hold one run's own replies, so the question is the opening one.
    opening = first.turns[0].question if first.turns else first.question
    sees = judge.rubric.settings.sees
    row = sections_of(replace(first, question=opening), sees)
    sections = {name: text for name, text in row.items() if name not in OF_ONE_RUN}
    for side, case in (("first", first), ("second", second)):
        if calls := sections_of(case, sees).get("tool_calls"):
            sections[f"{side}_tool_calls"] = calls
        sections[side] = _said(case)
    return sections


def _said(case: Case) -> str:
    """The answer, or the whole of a conversation."""
    return sections_of(case, ["transcript"])["transcript"] if len(case.turns) > 1 else case.answer


def _tally(duel: Duel, bouts: list[Bout], run: Run, max_unscored: float) -> Duel:
    endings: list[str] = [bout.ending for bout in bouts]
    duel.a_wins, duel.b_wins, duel.ties = map(endings.count, ("a", "b", "tie"))
    duel.order_decided, duel.no_verdict = endings.count("order"), endings.count("none")
    duel.identical = sum(bout.identical for bout in bouts)
    duel.forfeits = sum(bout.ending != "tie" and not bout.judgements for bout in bouts)
    units: dict[object, list[bool]] = {}
    for row, ending in zip(run.rows.values(), endings, strict=True):
        if ending in ("a", "b"):
            units.setdefault(row.unit, []).append(ending == "a")
    if shares := [fmean(wins) for wins in units.values()]:
        duel.a_share = figure_of(shares, duel.a_wins + duel.b_wins)
        duel.p = p_of_change([share - 0.5 for share in shares])
    results = [result for bout in bouts for result in bout.judgements]
    said = [result.verdict.value for result in results if result.verdict]
    if slots := [value == "first" for value in said if value != "tie"]:
        duel.first_slot = figure_of(slots, len(slots))
    if duel.no_verdict > math.floor(max_unscored * len(bouts) + TIE):
        cause = next(result.why_none for result in results if not result.verdict)
        duel.error = (
            f"{duel.no_verdict:,} of {len(bouts):,} pairs got no verdict, and max_unscored is "
            f"{max_unscored:.0%} ({one_line(cause, 300)})"
        )
    return duel
