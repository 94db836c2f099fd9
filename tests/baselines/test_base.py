"""`--base`: what comes from the base, and how tasks and metrics come and go."""

import pytest

from evaltasks.baselines.accept import accept
from evaltasks.baselines.comparisons import comparison_of
from evaltasks.baselines.gating import gate_project
from evaltasks.baselines.project import open_project
from evaltasks.common.errors import UserError
from evaltasks.report.gate import terminal
from tests.support.runs import make_run

GOOD, BAD = [1] * 40, [0] * 15 + [1] * 25
anywhere = pytest.mark.parametrize("repo", [".", "apps/bücher bot"], indirect=True)


def on_main(repo, *runs, policy=""):
    repo.write("evaltasks.yaml", policy)
    for run in runs:
        assert accept(open_project(), run).path
    repo.commit()
    repo.git("checkout", "-q", "-b", "change")


def gated(*runs, override=None):
    workspace = open_project(base="main", overridden=bool(override))
    result = gate_project(workspace, [comparison_of(workspace, run) for run in runs], override)
    return result.exit_code, terminal.render(result)


@anywhere
@pytest.mark.parametrize("edit", ["rewrite", "delete", "damage"])
def test_no_edit_of_a_committed_baseline_lets_a_regression_through(repo, edit):
    on_main(repo, make_run(m=GOOD))
    assert "edits" not in gated(make_run(m=GOOD))[1]
    (repo.root / "baselines/qa.jsonl").unlink()
    if edit == "rewrite":
        accept(open_project(), make_run(m=BAD))
    elif edit == "damage":
        repo.write("baselines/qa.jsonl", "<<<<<<<")
    code, text = gated(make_run(m=BAD))
    assert code == 1 and "edits baselines/" in text


def test_the_base_says_how_to_judge_and_the_change_what_to_run(repo):
    entry = "{qa: {model: a/%s, metrics: {m: {floor: %s}}}}"
    on_main(repo, policy="{budget: {usd: 1}, tasks: %s}" % (entry % ("old", 0.9)))
    repo.write(
        "evaltasks.yaml", "{tolerance: 1, budget: {usd: 9}, tasks: %s}" % (entry % ("new", 0))
    )
    for overridden, usd in ((False, 1), (True, 9)):
        policy = open_project(base="main", overridden=overridden).policy
        task = policy.entry("qa")
        assert (policy.tolerance, task.metrics["m"].floor) == (0.02, 0.9)
        assert (task.model, policy.budget.usd) == ("a/new", usd)


def test_a_change_cannot_make_its_task_optional(repo):
    on_main(repo, make_run(m=GOOD))
    repo.write("evaltasks.yaml", "tasks: {qa: {on_request: true, metrics: {m: {tolerance: 1}}}}")
    assert open_project(base="main").required_tasks() == ["qa"]
    assert gated(make_run(m=BAD))[0] == 1


def test_a_task_that_the_base_had_but_never_gated_is_new(repo):
    repo.task(name="other")
    on_main(repo, make_run(m=GOOD))
    repo.write("evaltasks.yaml", "tasks: {other: {}}")
    assert gated(make_run("other", m=GOOD))[0] == 0


def test_a_mistyped_rule_is_stopped_before_it_reaches_main(repo):
    on_main(repo, make_run(recall=GOOD))
    repo.write("evaltasks.yaml", "tasks: {qa: {metrics: {recal: {floor: 0.5}}}}")
    code, text = gated(make_run(recall=GOOD))
    assert code == 2 and "did you mean recall" in text


def test_the_change_that_adds_the_gate_is_held_to_its_own_floors(repo):
    (repo.root / "evaltasks.yaml").unlink()
    repo.commit()
    repo.write("evaltasks.yaml", "tasks: {qa: {metrics: {m: {floor: 0.9}}}}")
    code, text = gated(make_run(m=GOOD))
    assert code == 0 and "has no evaltasks.yaml" in text and "not in the baseline" in text
    assert "could have caught" not in text
    assert gated(make_run(m=BAD))[0] == 1
    assert gated(make_run(m=[None] * 10 + GOOD))[0] == 2


def test_a_new_task_passes_but_an_old_one_without_a_baseline_does_not(repo):
    on_main(repo)
    repo.task(name="fresh")
    assert gated(make_run("fresh", m=BAD))[0] == 0
    code, text = gated(make_run(m=GOOD))
    assert code == 2 and "evaltasks baseline --push" in text

    accept(open_project(), make_run(m=GOOD))
    code, text = gated(make_run(m=BAD))
    assert code == 1 and "this change's own was used" in text and "edits" not in text


@anywhere
def test_removing_a_task_takes_an_override(repo):
    repo.task(name="other")
    on_main(repo, make_run(m=GOOD), make_run("other", m=GOOD))
    repo.git("rm", "-q", "baselines/other.jsonl")
    assert open_project(base="main").required_tasks() == ["other", "qa"]
    repo.git("rm", "-q", "tasks/other.py")
    assert open_project(base="main").required_tasks() == ["qa"]
    code, text = gated(make_run(m=GOOD))
    assert code == 2 and "removes the task" in text
    code, text = gated(make_run(m=GOOD), override="retired")
    assert code == 0 and "removes the task" in text


def test_removing_a_metric_takes_an_override_but_leaving_a_judge_out_has_none(repo):
    on_main(repo, make_run(m=GOOD, j=GOOD), policy="tasks: {qa: {metrics: {j: {floor: 0.5}}}}")
    repo.write("evaltasks.yaml", "")
    assert gated(make_run(m=GOOD))[0] == 2
    code, text = gated(make_run(m=GOOD), override="it measured nothing")
    assert code == 0 and "metric j is missing" in text

    keyless = make_run(m=GOOD)
    keyless.metrics["j"] = type(keyless.metrics["m"])(judged=True, not_run="no model")
    assert gated(keyless, override="please")[0] == 2


def test_the_base_is_where_the_branch_left_and_not_the_tip(repo):
    on_main(repo, make_run(m=BAD))
    repo.git("checkout", "-q", "main")
    accept(open_project(), make_run(m=GOOD))
    repo.commit()
    repo.git("checkout", "-q", "change")
    code, text = gated(make_run(m=BAD))
    assert code == 0 and "edits" not in text


@pytest.mark.parametrize("ref", ["mian", "--all", ""])
def test_an_unknown_base_is_named(repo, ref):
    repo.commit()
    with pytest.raises(UserError, match="git knows no commit"):
        open_project(base=ref)


def test_a_shallow_clone_and_a_folder_outside_git_are_refused(repo, tmp_path, monkeypatch):
    repo.commit(), repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
    for folder, cause in ((tmp_path / "shallow", "fetch-depth: 0"), (tmp_path, "git repository")):
        monkeypatch.chdir(folder)
        with pytest.raises(UserError, match=cause):
            open_project(base="HEAD")
