"""Overrides, the summary and the comment."""

import pytest
from click.testing import CliRunner

from evaltasks.cli import evaltasks
from evaltasks.cli.ci import github_api
from evaltasks.cli.ci.github import GitHub
from evaltasks.cli.ci.gitlab import GitLab
from evaltasks.cli.ci.override import asked_by, reason_in
from evaltasks.common.errors import UserError


@pytest.fixture
def job(github, tmp_path, monkeypatch):
    def start(pull=None, commit="1" * 40, **event):
        for name, value in github.job_env(tmp_path, commit, pull, **event).items():
            monkeypatch.setenv(name, value)
        return GitHub()

    return start


@pytest.mark.parametrize(
    "text",
    [
        "Eval-Override: on purpose",
        "Intro\r\n\r\n  eval-override:on purpose  \r\nMore",
        "- **Eval-Override:** on purpose",
        "**Eval Override**: on\N{NO-BREAK SPACE}purpose",
        "`Eval-Override: on purpose`",
        "<!-- Eval-Override: why -->\nEval-Override: <reason>\nEVAL_OVERRIDE : on purpose",
    ],
)
def test_the_line_as_people_type_it(text):
    assert reason_in(text) == "on purpose"


@pytest.mark.parametrize(
    "text",
    [
        "Eval-Override:\nThe next paragraph",
        "Eval-Override: N/A",
        "Eval-Override: ...",
        "Eval-Override: <!-- why -->",
        "<!--\nEval-Override: a template\n-->",
        "```\nEval-Override: an example\n```",
        "> Eval-Override: a quote",
        "We could add Eval-Override: later",
    ],
)
def test_what_asks_for_no_override(text):
    assert reason_in(text) is None


def test_half_an_override_is_none_and_says_what_is_missing():
    line = "Eval-Override: on purpose"
    assert asked_by(["bug", "Eval-Override"], line).reason == "on purpose"
    for labels, body, missing in (
        (["eval-override"], None, "a line"),
        (["bug"], line, "the label"),
    ):
        asked = asked_by(labels, body)
        assert asked.reason is None and f"only with {missing}" in asked.note


def test_gitlab_reads_the_merge_request(monkeypatch):
    monkeypatch.setenv("CI_MERGE_REQUEST_DESCRIPTION", "Eval-Override: on purpose")
    monkeypatch.setenv("CI_MERGE_REQUEST_LABELS", "bug,eval-override")
    assert GitLab().asked().reason == "on purpose"


def test_one_comment_is_edited_in_place_however_long_the_thread(github, job):
    pull = github.open_pull()
    for number in range(150):
        github.comment(1, f"remark {number}", user=None)
    job(pull).publish("first")
    copy = github.comments[0]
    copy.update(body=github.comments[-1]["body"], user={"type": "User"})
    job(pull).publish("second")
    assert len(github.comments) == 151
    assert "second" in github.comments[-1]["body"] and "first" in copy["body"]
    job(pull).publish("of another task", topic="other")
    assert len(github.comments) == 152


def test_a_refused_comment_is_a_warning_and_the_summary_stands(github, job, tmp_path, capsys):
    github.refuses = ("POST",)
    job(github.open_pull()).publish("the verdict")
    assert (tmp_path / "summary.md").read_text() == "the verdict\n"
    warning = capsys.readouterr().out
    assert warning.startswith("::warning") and "403" in warning


def test_no_secret_reaches_the_summary_or_the_warning(github, job, tmp_path, capsys, monkeypatch):
    host = job(github.open_pull())
    monkeypatch.setenv("GITHUB_TOKEN", "ghs_expired12345")
    host.publish("it said ghs_expired12345")
    shown = capsys.readouterr().out + (tmp_path / "summary.md").read_text()
    assert "401" in shown and "ghs_expired" not in shown


def test_a_push_takes_its_pull_requests_override_and_a_tag_does_not(github, job):
    pull = github.open_pull("1" * 40, "Eval-Override: on purpose")
    github.label(pull)
    assert job().asked().reason == "on purpose"
    assert job(ref="refs/tags/v1").asked().reason is None


def test_a_refresh_takes_only_merged_and_labelled_overrides(github, job, tmp_path, capsys):
    pulls = [github.open_pull(name * 40, f"Eval-Override: why {name}") for name in "abc"]
    github.label(pulls[0]), github.label(pulls[1], by="first"), github.label(pulls[1], by="last")
    github.merged(pulls[1], "b" * 40), github.merged(pulls[2], "c" * 40)
    commits = [name * 40 for name in "abc"]
    (found,) = job().overrides_in(tmp_path, commits)
    assert (found.by, found.reason, found.sources) == ("last", "why b", ["#2"])
    github.refuses = ("GET",)
    assert job().overrides_in(tmp_path, commits) == []
    assert "::warning" in capsys.readouterr().out


def test_a_run_that_breaks_replaces_the_earlier_pass(github, job, project, monkeypatch):
    pull = github.open_pull()
    job(pull).publish("PASS", [project.root.name, ()])
    project.write("evaltasks.yaml", "tolerence: 1")
    monkeypatch.chdir(project.root)
    done = CliRunner().invoke(evaltasks, ["gate", "--ci", "github", "--junit", "out.xml"])
    (comment,) = github.comments_on(pull)
    assert done.exit_code == 2 and "ERROR" in comment and "did you mean tolerance" in comment
    assert 'errors="1"' in project.read("out.xml")


@pytest.mark.slow
def test_a_pipe_with_a_windows_code_page_gets_every_letter_and_the_reports(project):
    project.quiz(5).take_baseline()
    project.answer(["yanlış 🙁"] * 5)
    project.inspect_eval().expect(0)
    project.env["PYTHONIOENCODING"] = "cp1252"
    project.evaltasks("gate", "--markdown", "out.md", cold=True).expect(1, "yanlış 🙁")
    assert "yanlış 🙁" in project.read("out.md")


@pytest.mark.parametrize("reply", [{"message": "a proxy"}, None, [{}] * 100])
def test_a_list_that_is_none_or_never_ends_gets_a_message(monkeypatch, reply):
    monkeypatch.setattr(github_api, "call", lambda *_: reply)
    with pytest.raises(UserError, match="GitHub failed GET"):
        list(github_api.listed("issues/1/comments"))
