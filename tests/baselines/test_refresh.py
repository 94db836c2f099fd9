"""`baseline --push`, on a real remote."""

from dataclasses import replace
from pathlib import Path

import pytest

from evaltasks.baselines import branch, refresh
from evaltasks.baselines.history import history_path, read_history
from evaltasks.baselines.project import open_project
from evaltasks.cli.ci.host import Host
from evaltasks.common.errors import UserError
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Origin
from tests.cli.ci.repository import Repository
from tests.support.runs import make_run

GOOD, BAD = [1] * 40, [0] * 15 + [1] * 25
OVERRIDE = "Shorten\n\nEval-Override: on purpose"
FIXTURE = Path(__file__).parents[1] / "formats/history.v1.jsonl"


@pytest.fixture
def push(monkeypatch):
    def push_run(run, hour=10, commit=None, overrides_in=Host().overrides_in):  # noqa: B008
        run = replace(run, origin=Origin(f"2027-01-04T{hour}:00:00+00:00", commit))
        monkeypatch.setattr(refresh, "runs_or_refuse", lambda *_: [run])
        return refresh.Refresh(None, None, False, overrides_in).push([], [])[0]

    return push_run


def mean_at(commit):
    return open_project(base=commit).baseline("qa").mean("m")


def history():
    workspace = open_project(base="HEAD")
    return read_history(history_path(workspace.baselines, "qa"))


@pytest.mark.parametrize("repo", [".", "apps/bücher bot"], indirect=True)
def test_each_base_gets_its_nearest_entry_and_the_checkout_is_left_alone(repo, push):
    first = repo.commit()
    assert str(push(make_run(m=BAD)).path) == f"eval-baselines:entries/{first}/qa.jsonl"
    between, last = repo.commit(), repo.commit()
    push(make_run(m=GOOD))
    assert [mean_at(commit) for commit in (first, between, last)] == [0.625, 0.625, 1]
    assert [entry.commit for entry in history()] == [first, last]
    assert (repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")) == ("", last)
    assert open_project(base="HEAD").base.checkout(last).joinpath("shop.py").exists()


@pytest.mark.parametrize("later_lands_first", [True, False])
def test_two_refreshes_at_once_lose_nothing_and_record_an_override_once(
    repo, push, monkeypatch, tmp_path, later_lands_first
):
    start = repo.commit()
    push(make_run(m=GOOD))
    earlier, later = repo.commit(OVERRIDE), repo.commit()
    repo.git("push", "-q", "origin", "main")
    jobs = {
        commit: (Repository(tmp_path / commit).fetch(tmp_path / "origin.git", commit), scores, hour)
        for commit, scores, hour in ((earlier, BAD, 11), (later, [1, *BAD[1:]], 12))
    }
    winner, loser = (later, earlier) if later_lands_first else (earlier, later)

    def run_job(commit):
        job, scores, hour = jobs[commit]
        with monkeypatch.context() as patch:
            patch.chdir(job.root)
            assert push(make_run(m=scores), hour).path

    def overtaken(*arguments, real=branch.push):
        monkeypatch.setattr(branch, "push", real)
        run_job(winner)
        return real(*arguments)

    monkeypatch.setattr(branch, "push", overtaken)
    run_job(loser)
    repo.git("fetch", "-q")
    assert [mean_at(commit) for commit in (start, earlier, later)] == [1, 0.625, 0.65]
    assert [entry.commit for entry in history()] == [start, earlier, later]
    (override,) = [entry.override for entry in history() if entry.override]
    assert (override.by, override.reason, override.sources) == ("author", "on purpose", [earlier])


def test_an_override_is_spent_once_its_commit_has_an_entry(repo, push):
    repo.commit()
    push(make_run(m=GOOD))
    repo.commit(OVERRIDE)
    assert push(make_run(m=BAD)).anchor_moved
    repo.commit()
    tip = branch.tip(repo.root)
    assert push(make_run(m=[0] * 40)).exit_code == 1
    assert branch.fetch(repo.root) == tip


def test_a_merged_override_does_not_excuse_a_refresh_that_left_something_out(repo, push):
    repo.commit()
    push(make_run(m=GOOD, j=GOOD))
    repo.commit(OVERRIDE)
    keyless = make_run(m=GOOD)
    keyless.metrics["j"] = MetricInfo(judged=True, not_run="no model")
    assert push(keyless).exit_code == 2
    assert push(make_run(tier="smoke", m=GOOD[:9], j=GOOD[:9])).exit_code == 2
    assert push(make_run(m=GOOD)).exit_code == 0  # the change itself removed the metric


def test_an_override_is_recorded_even_when_the_refresh_passes(repo, push):
    repo.commit()
    push(make_run(m=GOOD))
    repo.commit(OVERRIDE)
    assert not push(make_run(m=GOOD), hour=11).anchor_moved
    assert history()[-1].override.reason == "on purpose"


def test_an_entry_is_of_the_commit_that_it_names(repo, push):
    old, _ = repo.commit(), repo.commit()
    with pytest.raises(UserError, match=f"measured {old[:7]}"):
        push(make_run(m=GOOD), commit=old[:7])
    repo.write("shop.py", "")
    with pytest.raises(UserError, match=r"shop\.py differs"):
        push(make_run(m=GOOD))


def test_a_refused_push_is_reported(repo, push, tmp_path):
    repo.commit()
    hook = repo.write(
        tmp_path / "origin.git/hooks/pre-receive", "#!/bin/sh\necho protected; exit 1"
    )
    hook.chmod(0o755)
    with pytest.raises(UserError, match="protected"):
        push(make_run(m=GOOD))


def test_a_task_that_main_removed_is_no_longer_required(repo, push):
    repo.task(name="other")
    repo.commit()
    push(make_run(m=GOOD)), push(make_run("other", m=GOOD))
    repo.commit()
    assert open_project(base="main").required_tasks() == ["other", "qa"]
    repo.git("rm", "-q", "tasks/other.py")
    repo.commit()
    workspace = open_project(base="main")
    assert (workspace.required_tasks(), workspace.removed_tasks) == (["qa"], [])


def test_a_release_moves_the_anchor_of_the_entry_that_it_found(repo, push):
    repo.commit()
    push(make_run(m=[1] * 100))
    measured = repo.commit()
    push(make_run(m=[0] + [1] * 99))
    assert open_project(base="main").baseline("qa").rows["r000"].anchor == {"m": 1}
    repo.commit()
    push(make_run(tier="release", m=GOOD))
    workspace = open_project(base="main")
    assert workspace.baseline("qa").rows["r000"].anchor == {}
    assert workspace.base.entries["qa.jsonl"] == measured


def test_the_history_format_opens_whole_and_a_newer_one_is_refused(tmp_path):
    first, second = read_history(FIXTURE)
    assert (first.metrics, first.model, first.prompt_hash) == ({"m": 1}, "a/b", "9f2c")
    assert (second.override.by, second.override.sources) == ("maintainer", ["#12"])
    newer = tmp_path / "qa.jsonl"
    newer.write_text(FIXTURE.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(UserError, match="upgrade evaltasks"):
        read_history(newer)
