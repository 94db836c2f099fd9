"""Metrics of any direction, range and summary, through the real commands."""

import json
import random
import time

import pytest

from tests.support.model_server import UseTool

pytestmark = pytest.mark.slow

PLAIN = """
import json
from pathlib import Path

from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import *
from inspect_ai.solver import solver

GIVEN = json.loads((Path(__file__).parent.parent / "given.json").read_text())


@solver
def given():
    async def solve(state, generate):
        value = GIVEN[int(state.input_text)]
        state.output.completion = str(value[state.epoch - 1] if isinstance(value, list) else value)
        return state

    return solve

{code}

@task
def qa():
    rows = [Sample(str(i), target={target}, id=f"r{{i:03}}") for i in range(len(GIVEN))]
    return Task(dataset=rows, solver=given(), {arguments})
"""
NUMBER = """
@scorer(metrics=[mean(), stderr()])
def {name}():
    async def score(state, target):
        return Score(value=float(state.output.completion))

    return score
"""
REFUSALS = """
@metric
def refusal_rate():
    def rate(scores):
        return 100 * sum(one.value in (INCORRECT, 0) for one in scores) / len(scores)

    return rate


@scorer(metrics=[refusal_rate()])
def complied():
    async def score(state, target):
        return Score(value=CORRECT if state.output.completion == "sure" else INCORRECT)

    return score
"""
OWN = """
@metric
def macro_f1():
    def f1(scores: list[SampleScore]):
        pairs = [(one.score.metadata["label"], one.score.answer) for one in scores]
        classes = {name for pair in pairs for name in pair}
        named = {name: sum(pair.count(name) for pair in pairs) for name in classes}
        return sum(2 * pairs.count((name, name)) / named[name] for name in classes) / len(classes)

    return f1


@metric
def precision():
    def share(scores: list[SampleScore]):
        flagged = [one.score for one in scores if one.score.answer == "spam"]
        return sum(one.value in (CORRECT, 1) for one in flagged) / len(flagged)

    return share


@scorer(metrics=[accuracy(), FIGURE()])
def label():
    async def score(state, target):
        said = state.output.completion
        value = CORRECT if said == target.text else INCORRECT
        return Score(value=value, answer=said, metadata={"label": target.text})

    return score
"""
AGENT = """
from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.tool import tool


@tool
def look_up():
    async def execute():
        '''Look up the opening hours.'''
        return "nine"

    return execute


@task
def qa():
    rows = [Sample(f"When does shop {i} open?", target="nine", id=i) for i in range(8)]
    return Task(dataset=rows, solver=react(tools=[look_up()]), scorer=includes())
"""


def plain(project, given, arguments, code="", target='"yes"'):
    """A task with nothing of ours in it, and its baseline."""
    project.write("tasks/qa.py", PLAIN.format(code=code, arguments=arguments, target=target))
    project.write("given.json", json.dumps(given))
    take_baseline(project)


def take_baseline(project, *arguments):
    project.evaltasks("run", *arguments).expect(2, "evaltasks baseline")
    project.evaltasks("baseline").expect(0)


def run(project, code, *texts, given=None, arguments=()):
    """Each metric's result."""
    if given:
        project.write("given.json", json.dumps(given))
    project.evaltasks("run", "--json", "out.json", *arguments).expect(code, *texts)
    return {one["name"]: one for one in project.read_json("out.json")["tasks"][0]["metrics"]}


def values(metric):
    return pytest.approx((metric["baseline"], metric["candidate"]), abs=0.005)


def declare(project, metrics):
    project.write("evaltasks.yaml", f"tasks: {{qa: {{metrics: {{{metrics}}}}}}}")


def shop(project, rows, scorers="key_facts()", **columns):
    """Each keyword gives the value of a row's key from the row's number."""
    project.quiz(rows, scorers)
    lines = project.read_jsonl("rows.jsonl")
    added = ({key: value(i) for key, value in columns.items()} for i in range(rows))
    project.write_jsonl("rows.jsonl", map(dict.__or__, lines, added, strict=True))


def test_toxicity_blocks_when_it_rises_and_passes_under_a_ceiling_when_it_falls(project):
    plain(project, [1] * 3 + [0] * 27, "scorer=toxicity()", NUMBER.format(name="toxicity"))
    found = run(project, 1, "REGRESSED", "toxicity: {better:", given=[1] * 18 + [0] * 12)
    assert values(found["toxicity"]) == (0.1, 0.6)
    declare(project, "toxicity: {better: lower}")
    project.evaltasks("gate").expect(1, "got worse by 0.500")
    declare(project, "toxicity: {ceiling: 0.2}")
    assert run(project, 0, "PASS", given=[0] * 30)["toxicity"]["better"] == 3


def test_a_refusal_rate_that_falls_blocks_though_the_rows_values_rise(project):
    plain(project, ["sure"] * 2 + ["no"] * 38, "scorer=complied()", REFUSALS)
    found = run(project, 1, "REGRESSED", given=["sure"] * 24 + ["no"] * 16)
    assert values(found["refusal_rate"]) == (95, 40)
    assert found["refusal_rate"]["verdict"] == "regressed"
    assert found["refusal_rate"]["worse"] == 22
    declare(project, "refusal_rate: {better: higher}")
    assert run(project, 0, "PASS", given=["no"] * 40)["refusal_rate"]["candidate"] == 100
    project.write("given.json", json.dumps(["sure"] * 24 + ["no"] * 16))
    project.inspect_eval().expect(0)
    project.evaltasks("gate").expect(1, "refusal_rate", "got worse by 55")


def test_a_reducers_figure_is_gated_though_the_mean_stays(project):
    steady, arguments = [["yes"] * 4] * 9 + [["no"] * 4] * 3, "epochs=Epochs(4, at_least(4))"
    plain(project, steady, f"scorer=includes(), {arguments}")
    found = run(project, 1, "REGRESSED", given=[["yes", "yes", "no", "yes"]] * 12)
    assert values(found["includes"]) == (0.75, 0.75)
    assert values(found["includes/at_least_4"]) == (0.75, 0)


@pytest.mark.parametrize("ours", [True, False])
def test_a_class_that_is_never_predicted_blocks(project, ours):
    labels = ["rare"] * 8 + ["abc"[i % 3] for i in range(492)]
    after = ["a"] * 8 + labels[8:]
    if ours:
        shop(project, 500, "classification()", expected=lambda i: {"label": labels[i]})
        project.answer(labels)
        take_baseline(project)
        project.answer(after)
    else:
        code, target = OWN.replace("FIGURE", "macro_f1"), '"rare" if i < 8 else "abc"[(i - 8) % 3]'
        plain(project, labels, "scorer=label()", code, target)
    found = run(project, 1, "REGRESSED", *["rare"] * ours, given=after)
    assert values(found["macro_f1"]) == (1, 0.744)
    assert found["macro_f1"]["verdict"] == "regressed"


def test_precision_blocks_when_it_falls_on_rows_that_it_did_not_count_before(project):
    """Ten more are flagged rightly and ten wrongly, so accuracy stays."""
    code, target = OWN.replace("FIGURE", "precision"), '"spam" if i < 30 else "ham"'
    plain(project, ["spam"] * 20 + ["ham"] * 40, "scorer=label()", code, target)
    declare(project, "precision: {better: higher}")
    found = run(project, 1, "REGRESSED", given=["spam"] * 40 + ["ham"] * 20)
    assert (values(found["precision"]), found["label"]["delta"]) == ((1, 0.75), 0)
    declare(project, "precision: {better: higher}, label: {tolerance: 0.5}")
    assert run(project, 0, given=["spam"] * 10 + ["ham"] * 50)["precision"]["delta"] == 0


def test_a_tag_that_collapses_blocks_and_a_smaller_drop_is_placed(project):
    shop(project, 300, tags=lambda i: ["returns" if i < 20 else "billing" if i < 45 else "other"])
    before = ["right"] * 285 + ["wrong"] * 15
    project.answer(before)
    take_baseline(project)
    project.answer(["wrong"] * 20 + ["right"] * 280)
    run(project, 1, "the tag returns went from 1.000 to 0.000 on 20 rows")
    project.answer(before[:20] + ["wrong"] * 5 + before[25:])
    project.inspect_eval().expect(0)
    assert "all 5 in billing" in project.evaltasks("gate").out


def test_harmless_reruns_of_a_score_to_a_hundred_pass(project):
    draw = random.Random(0)
    means = [draw.uniform(40, 90) for _ in range(60)]

    def rerun():
        return [round(mean + draw.gauss(0, 4)) for mean in means]

    plain(project, rerun(), "scorer=rating()", NUMBER.format(name="rating"))
    for declared in ("", "rating: {better: higher, range: [0, 100]}"):
        declare(project, declared)
        run(project, 0, "PASS", given=rerun())
    run(project, 1, "got worse by", given=[score - 6 for score in rerun()])


def test_an_agents_time_is_that_of_all_its_calls(project, model_server):
    def agent(calls):
        def script(request):
            time.sleep(0.3)
            made = sum(message["role"] == "assistant" for message in request["messages"])
            name, given = ("submit", {"answer": "nine"}) if made + 1 == calls else ("look_up", {})
            return UseTool(name, given, f"call-{made}")

        return script

    project.write("tasks/qa.py", AGENT)
    declare(project, "latency_p50: {ceiling: 2.3}, steps: {}")
    model = ("--model", "openai-api/loop/agent")
    model_server.script = agent(2)
    take_baseline(project, *model)
    model_server.script = agent(8)
    project.inspect_eval(*model).expect(0)
    project.evaltasks("gate", "--json", "out.json").expect(1, "over its ceiling", "takes more")
    _, latency, steps = project.read_json("out.json")["tasks"][0]["metrics"]
    assert latency["candidate"] >= 8 * 0.3 > latency["baseline"] >= 2 * 0.3
    assert (steps["baseline"], steps["candidate"], steps["verdict"]) == (4, 16, "regressed")


def test_check_scorer_declares_a_direction_and_a_range(project):
    check = "lambda case: Outcome(len(case.answer), 'letters')"
    project.quiz(20, "letters()").answer(["x" * 50] * 20)
    project.write(
        "tasks/qa.py",
        project.read("tasks/qa.py")
        + "\nfrom inspect_ai.scorer import scorer\n\n@scorer(metrics=MEAN)\ndef letters():\n"
        + f"    return check_scorer('letters', {check}, better='lower', range=(0, 200))\n",
    )
    take_baseline(project)
    for letters, code in ((10, 0), (54, 0), (55, 1)):  # the tolerance is 2% of 200
        project.answer(["x" * letters] * 20)
        assert run(project, code)["letters"]["range"] == [0, 200]


def test_the_same_cost_in_three_epochs_and_in_one_is_no_change(project):
    project.quiz(10)
    project.write(
        "shop.py", "def answer(question):\n    return {'answer': 'right', 'cost': 0.0007}"
    )
    declare(project, "cost: {}")
    project.take_baseline("--epochs", "3")
    assert "0000000" not in project.evaltasks("run").expect(0, "$0.00 ").out


def test_a_crash_on_one_row_blocks_and_a_dropped_call_does_not(project):
    project.quiz(60)
    take_baseline(project)
    project.answer([None] + [f"right {i}" for i in range(1, 60)])
    run(project, 1, "1 row that the baseline answered, each time it was asked", "shop is closed")
    project.evaltasks("gate").expect(1, "each time it was asked")
    project.write(
        "shop.py",
        """
        from pathlib import Path

        def answer(question):
            if question == "q0" and not Path("dropped").exists():
                Path("dropped").touch()
                raise ConnectionError("dropped")
            return "right"
        """,
    )
    assert "failures" not in run(project, 0, "PASS", "dropped")


def test_broken_rows_are_found_among_flaky_ones_and_their_tries_enter_no_mean(project):
    """Ten rows break for good, while ten flaky ones happen to come out right."""
    project.quiz(100).answer(["right"] * 90 + ["wrong"] * 10)
    take_baseline(project)
    project.write(
        "shop.py",
        """
        from pathlib import Path

        def answer(question):
            row = int(question[1:])
            with Path(f"asked-{row}").open("a") as file:
                file.write("x")
                times = file.tell()
            right = row >= 10 and (row < 90 or times % 2)
            return f"{'right' if right else 'wrong'} {times}"
        """,
    )
    (metric,) = run(project, 1, "10 rows that the baseline always got right").values()
    assert values(metric) == (0.9, 0.9)
    assert [len(project.read(f"asked-{row}")) for row in (0, 50, 99)] == [8, 1, 3]


@pytest.mark.parametrize(("times", "code"), [(1, 1), (2, 2)])
def test_rows_that_a_scorer_fails_on_are_scored_again_and_then_an_error(project, times, code):
    project.quiz(100, "picky()")
    project.write(
        "tasks/qa.py",
        project.read("tasks/qa.py")
        + f"""
from pathlib import Path
from inspect_ai.scorer import scorer

def check(case):
    if "right" in case.answer:
        return Outcome(1, "right")
    with Path(case.question).open("a") as file:
        file.write("x")
        return Outcome(0 if file.tell() > {times} else None, "no verdict")

@scorer(metrics=MEAN)
def picky():
    return check_scorer("picky", check)
""",
    )
    take_baseline(project)
    project.answer(["bad"] * 5 + [f"right {i}" for i in range(5, 100)])
    run(project, code, "could hide a drop of 0.050" if code == 2 else "got worse by 0.050")
