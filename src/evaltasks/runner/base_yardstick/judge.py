"""Which model judges for the base, and which of its scorers need not be asked again."""

from collections.abc import Collection, Mapping

from evaltasks.record.run import Run


def roles_for(
    baseline: Run, run: Run, given: Mapping[str, str], in_policy: str | None
) -> dict[str, str]:
    """The judge is the baseline's, also where a workflow names it and the change edits that."""
    roles = dict(given)
    judges = [info.judge for info in baseline.metrics.values() if info.judge]
    named = roles.get("grader") or in_policy or ""
    judging = any(run.metrics[name].judged for name in run.measured)
    if judges and (named or judging) and not any(_is_model(named, one) for one in judges):
        own = {info.judge for info in run.metrics.values()}
        roles["grader"] = next((one for one in judges if one not in own), judges[0])
    return roles


def unedited_scorers(baseline: Run, run: Run, edited: Collection[str]) -> set[str]:
    """The run's scorers that are surely the base's too."""
    known = baseline.metrics
    names = [call.name.rpartition("/")[2] for call in run.scorers]
    if any(known[n].definition != run.metrics[n].definition for n in run.measured if n in known):
        names = [n for n in names if n in known and known[n] == run.metrics.get(n)]
    single = {name for name in names if names.count(name) == 1}
    return single - {name.rpartition("/")[2] for name in edited}


def _is_model(role: str, model: str) -> bool:
    """A role may be JSON, with the model's settings."""
    return role == model or (role.lstrip().startswith("{") and model in role)
