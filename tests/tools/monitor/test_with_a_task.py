import json
import textwrap

import pytest

from evaltasks.tools.monitor.scoring import is_sampled
from tests.support.model_server import GRADER, Refuse, judge_by_keyword, quoted
from tests.tools.monitor.feeds import trace

MONITOR = ("monitor", "a.jsonl", "--state", "state", "--task", "qa", "--json", "out.json")


def counts(project):
    metrics = project.read_json("out.json")["metrics"]
    return {one["name"]: one["reference_scores"] + one["scores"] for one in metrics}


def test_rules_see_every_trace_and_judges_a_stable_sample_within_the_budget(project, model_server):
    scorers = (
        'key_facts(), max_length(50), equivalence(), faithfulness(), rubric_judge("rubric.md")'
    )
    project.quiz(3, scorers).write("evaltasks.yaml", "budget: {calls: 20}")
    project.write_jsonl("a.jsonl", (trace(n, None, answer=f"right t{n}") for n in range(300)))
    sample = [f"t{n}" for n in range(300) if is_sampled(f"t{n}", 0.1)]
    assert 20 < len(sample) <= 40

    project.evaltasks(*MONITOR, *GRADER).expect(
        2, "budget of 20 calls", "equivalence is left out", "for key_facts, faithfulness"
    )
    assert counts(project) == {"max_length": 300, "judged": 20}
    project.evaltasks(*MONITOR, *GRADER).expect(0)
    assert counts(project) == {"max_length": 300, "judged": len(sample)}
    asked = [quoted(request, "answer").split()[1] for request in model_server.requests]
    assert sorted(asked) == sorted(sample)


def test_a_judge_that_is_down_is_asked_again_and_no_verdict_is_a_candidate(project, model_server):
    project.quiz(3, 'rubric_judge("rubric.md")')
    project.write_jsonl("a.jsonl", (trace(n, None, answer=f"right {n}") for n in range(30)))
    command = (*MONITOR, *GRADER, "--judge-share", "1")
    model_server.script = lambda request: Refuse(400)
    project.evaltasks(*command).expect(2)
    assert project.read_json("out.json")["candidates"] == 0

    model_server.script = lambda request: (
        "Hard to say." if quoted(request, "answer") == "right 7" else judge_by_keyword(request)
    )
    project.evaltasks(*command).expect(0, "To review 1 candidate")
    assert counts(project) == {"judged": 29}


def test_a_task_that_can_score_nothing_is_an_error(project):
    project.quiz(3).write_jsonl("a.jsonl", [trace(1)])
    project.evaltasks(*MONITOR).expect(2, "no scorer of qa has scored a trace")


def test_an_old_unscored_trace_fails_no_later_run_but_new_ones_do(project):
    project.quiz(3, "max_length(50)")
    traces = [trace(0, answer=None), *map(trace, range(1, 400))]
    project.write_jsonl("a.jsonl", traces)
    for _ in range(2):
        project.evaltasks(*MONITOR).expect(0, "could not score 1 of 400 traces")
    project.write_jsonl("a.jsonl", traces + [trace(n, answer=None) for n in range(400, 405)])
    project.evaltasks(*MONITOR).expect(2, "5 of 5 traces: the trace has no answer")


def test_a_changed_rule_is_not_held_against_the_old_reference(project):
    project.quiz(3, "max_length(50)").write_jsonl("a.jsonl", map(trace, range(1100)))
    project.evaltasks(*MONITOR).expect(0)
    project.task("max_length(5)")
    project.write_jsonl("a.jsonl", map(trace, range(1100, 1200)))
    project.evaltasks(*MONITOR).expect(0, "max_length is scored in another way")


@pytest.mark.parametrize("answer", ["__REDACTED__", "Write to <EMAIL_ADDRESS>, or call."])
def test_redacted_text_is_not_called_clean(project, answer):
    project.quiz(3, "pii_leak()")
    later = [trace(n, answer=answer) for n in range(30, 40)]
    project.write_jsonl("a.jsonl", [*map(trace, range(30)), *later])
    done = project.evaltasks(*MONITOR, "--reference", "20")
    done.expect(2, "pii_leak could not score 10 of 40 traces", "is redacted", "not watched")
    assert counts(project)["pii_leak"] == 30


def test_a_scorers_own_scale_counts_and_it_sees_the_variables(project):
    own = 'check_scorer("risk", check, better="lower", range=(0, 100))'
    project.quiz(3, "risk()")
    scorer = f"""
        from inspect_ai.scorer import mean, scorer
        def check(case):
            return Outcome(case.vars["risk"], "")
        @scorer(metrics=[mean()])
        def risk():
            return {own}
    """
    project.write("tasks/qa.py", project.read("tasks/qa.py") + textwrap.dedent(scorer))
    project.write_jsonl(
        "a.jsonl", (trace(n, vars={"risk": 10 + 80 * (n >= 50)}) for n in range(80))
    )
    project.evaltasks(*MONITOR, "--reference", "50").expect(1, "risk rose from 10.000 to 90.000")
    project.write("evaltasks.yaml", "tasks: {qa: {metrics: {risk: {better: higher}}}}")
    project.evaltasks(*MONITOR).expect(0, "QUIET")


@pytest.mark.slow
def test_the_whole_loop(project):
    """A fault in production, an alarm, a candidate, a row, a baseline, and a gate that blocks."""
    question, wrong, right = "How long can I return an e-book?", "For 90 days.", "For 14 days."

    def deploy(reply):
        answers = {f"q{number}": "right" for number in range(10)} | {question: reply}
        project.write("answers.json", json.dumps(answers))

    project.quiz(10, "key_facts(), invented_numbers()")
    deploy(wrong)
    project.take_baseline()
    project.evaltasks("gate").expect(0, "PASS")  # the golden set knows nothing of e-books

    asked = {"input": question, "context": ["E-books can be returned for 14 days."]}
    traces = [
        trace(n, None) if n % 10 else trace(n, None, answer=right if n < 1200 else wrong, **asked)
        for n in range(1400)
    ]
    project.write_jsonl("a.jsonl", traces)
    project.evaltasks(*MONITOR).expect(1, "invented_numbers fell", "To review 1 candidate")

    typed = project.write("typed.txt", f"a\n{right}\n14\n")
    review = f"evaltasks review --state state --by tester < {typed.name}"
    project.call("sh", "-c", review).expect(0, wrong, "rows.v2.jsonl with 1 new row")
    assert project.read_jsonl("rows.v2.jsonl")[-1]["source"]["trace"] == "t1200"

    deploy(right)
    project.write("tasks/qa.py", project.read("tasks/qa.py").replace("rows.", "rows.v2."))
    project.take_baseline()

    deploy(wrong)
    project.evaltasks("run").expect(1, "REGRESSED", question, "missing fact: 14")
