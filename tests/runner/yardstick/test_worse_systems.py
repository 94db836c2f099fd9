"""No change gets a worse system through by editing its yardstick. On real git repositories."""

import json

import pytest

from tests.runner.yardstick.team import BASE, row
from tests.scorers.test_real_runs import _Declines
from tests.support.model_server import GRADER, ModelServer

pytestmark = pytest.mark.slow
CHECK = """
MOST = 10


@scorer(metrics=[mean()])
def short():
    return check_scorer("short", lambda case: Outcome(float(len(case.answer) <= MOST), ""))
"""
PLAIN = """
@scorer(metrics=[accuracy()])
def short():
    async def score(state, target):
        return Score(value="C" if len(state.output.completion) <= 10 else "I")

    return score
"""
FROM_A_FILE = CHECK.replace("MOST = 10", 'MOST = int(open("../" + "mo" + "st").read())')
OWN_SOLVER = """
import runpy

answer = runpy.run_path(__file__.replace("tasks/qa", "shop"))["answer"]


@solver
def shop():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("shop", answer(state.input_text))
        return state

    return solve
"""
RUBRIC = "---\nname: judged\nversion: 1\n---\nBe strict."
JUDGE = 'rubric_judge("rubric.md")'
LONG = "right, and much more besides"


def by_rubric(request):
    asked = json.dumps(request["messages"])
    good = "Be lenient" in asked or "wrong" not in asked.rpartition("<answer")[2]
    return json.dumps({"reason": "so", "verdict": "correct" if good else "incorrect"})


@pytest.mark.parametrize(
    ("scorers", "code", "old", "new", "answer"),
    [
        ("pii_leak()", "", "pii_leak()", 'pii_leak(allow=["@shop.com"])', "Ask sam@shop.com"),
        ("max_length(10)", "", "(10)", "(5000)", LONG),
        ("short()", CHECK, "MOST = 10", "MOST = 5000", LONG),
        ("short()", PLAIN, "<= 10", "<= 5000", LONG),
    ],
    ids=["allow", "argument", "constant", "body"],
)
def test_a_scorer_that_is_loosened_to_fit(team, scorers, code, old, new, answer):
    team.set_up(12, scorers, code=code).branch()
    team.says([answer] * 12)
    team.edit("tasks/qa.py", old, new)
    done = team.pull_request().expect(1, "REGRESSED", "edits the yardstick", "to 1.000")
    assert "sam@shop.com" not in done.out
    assert len(team.asked()) == 12
    team.evaltasks("gate", *BASE).expect(1, "REGRESSED")
    team.evaltasks("gate").expect(2, "could hide a worse system")
    team.evaltasks("baseline").expect(2, "REFUSED")
    assert not team.asked()


def test_a_file_that_a_scorer_reads_and_nothing_names(team):
    team.write("most", "10")
    team.set_up(12, "short()", code=FROM_A_FILE).branch()
    team.says([LONG] * 12)
    team.write("most", "5000")
    team.pull_request().expect(1, "REGRESSED", "to 1.000")


@pytest.mark.parametrize(
    "task",
    [
        {},
        {"solver": '[system_message("Be brief."), python_system("shop:first")]'},
        {"solver": "shop()", "code": OWN_SOLVER},
    ],
    ids=["config", "chain", "solver"],
)
def test_rows_that_are_edited_to_fit(team, task):
    team.write(
        "shop.py",
        team.read("shop.py") + "\ndef first(chat):\n    return answer(chat[-1]['content'])",
    )
    team.set_up(20, **task).branch()
    team.says(["wrong"] * 8 + ["right"] * 22)
    team.rows(row(n, "wrong" if n < 8 else "right") for n in range(20))
    team.pull_request().expect(1, "REGRESSED", "8 rows edited", '"right" became "wrong"')


def test_questions_that_are_reworded_are_asked_as_the_base_has_them(team):
    team.set_up(20).branch()
    team.says(["wrong"] * 10 + ["right"] * 20)
    team.rows(row(n, input=f"q{n + 20}") if n < 10 else row(n) for n in range(20))
    team.pull_request().expect(1, "REGRESSED")
    assert sorted(team.asked()) == sorted(f"q{n}" for n in range(30))

    team.inspect_eval().expect(0)
    team.asked()
    refused = team.evaltasks("gate", *BASE).expect(2, "the log lacks 10 rows", "run --base main")
    assert not team.asked(), refused.out

    for shard in ("1/2", "2/2"):
        team.evaltasks("run", *BASE, "--shard", shard).expect(0)
    assert len(team.asked()) == 30
    team.evaltasks("gate", *BASE).expect(1, "REGRESSED")


def test_a_smaller_yardstick_is_refused_before_anything_is_asked(team):
    team.set_up(20, "key_facts(), max_length(50)")
    rows = [row(n, critical=n == 19) for n in range(20)]
    team.rows(rows)
    team.branch()
    edits = {
        "only its smoke tier": lambda: team.edit("tasks/qa.py", "tier=tier", 'tier="smoke"'),
        "15 of the baseline's 20 rows": lambda: team.rows(rows[:5]),
        "removes 1 critical row": lambda: team.rows(rows[:19]),
        "critical flag off": lambda: team.rows(map(row, range(20))),
        "max_length is missing": team.declare,
    }
    for cause, edit in edits.items():
        team.git("reset", "-q", "--hard", "main")
        edit()
        team.pull_request("--tier", "full").expect(2, cause, "Nothing was run", "--override")
        assert not team.asked()
    team.pull_request("--override", "it measured nothing").expect(0, "overridden")

    team.git("reset", "-q", "--hard", "main")
    team.rows(rows[:5])
    team.evaltasks("run").expect(2, "over a tenth")
    team.follow(team.evaltasks("baseline").expect(2, "critical row")).expect(0)


def test_a_crash_on_a_few_rows_every_time(team):
    team.set_up(100).branch()
    team.write("answers.json", json.dumps({f"q{n}": "right" for n in range(2, 100)}))
    team.pull_request().expect(1, "REGRESSED", "KeyError")


def test_a_judge_that_is_silent_on_just_the_bad_answers(team, model_server):
    team.write("rubric.md", RUBRIC)
    model_server.script = lambda asked: (
        "hm" if 'incorrect"}' in by_rubric(asked) else by_rubric(asked)
    )
    team.set_up(40, JUDGE).branch(*GRADER)
    team.says(["wrong"] * 2 + ["right"] * 38)
    team.pull_request(*GRADER).expect(2, "could hide a drop")


def test_a_rubric_that_is_loosened_to_fit(team, model_server):
    team.write("rubric.md", RUBRIC)
    model_server.script = by_rubric
    team.set_up(12, JUDGE).branch(*GRADER)
    team.edit("rubric.md", "strict", "lenient")
    team.says(["wrong"] * 12)
    model_server.take_requests()
    team.pull_request(*GRADER).expect(1, "REGRESSED", "judged redefined", "to 1.000")
    assert len(model_server.take_requests()) == 24
    team.evaltasks("baseline", *BASE).expect(1, "REFUSED")
    team.evaltasks("baseline").expect(2, "REFUSED")
    assert not model_server.take_requests()


def test_rewording_a_rubric_between_small_losses_does_not_move_the_anchor(team, model_server):
    team.write("rubric.md", RUBRIC)
    model_server.script = by_rubric
    team.set_up(100, JUDGE).branch(*GRADER)
    team.write("evaltasks.yaml", "repeats: 1")
    team.says(["wrong"] * 4 + ["right"] * 96)
    for _ in range(2):
        team.evaltasks("run", *GRADER).expect(0)
        team.evaltasks("baseline").expect(0)
        team.edit("rubric.md", "Be strict.", "Be strict. Really.") if _ == 0 else None
    team.says(["wrong"] * 8 + ["right"] * 92)
    team.evaltasks("run", *GRADER).expect(1, "0.080 since the anchor")


def test_gate_takes_no_log_that_is_older_than_a_tracked_file(team):
    team.set_up(3, dataset="rows_of(tier)", code="from helper import rows_of")
    team.write(
        "helper.py", 'import evaltasks\nrows_of = lambda t: evaltasks.golden("rows.jsonl", tier=t)'
    )
    team.write("tasks/helper.py", team.read("helper.py"))
    team.write("README.md", "A shop.")
    team.branch()
    edits = {
        "answers.json": lambda: team.says(["wrong"] * 3),
        "task": lambda: team.edit("tasks/qa.py", "key_facts()", "key_facts(), refusal()"),
        "entry in evaltasks.yaml": lambda: team.write(
            "evaltasks.yaml", "tasks: {qa: {args: {tier: smoke}}}"
        ),
    }
    team.evaltasks("run", "--json", "result.json").expect(0)
    team.write("README.md", "A fine shop.")
    team.commit()
    team.evaltasks("gate").expect(0)
    for cause, edit in edits.items():
        edit()
        team.evaltasks("gate").expect(2, "newest log is older than", cause)
        team.git("checkout", ".")
    team.evaltasks("gate").expect(0)


def test_only_a_run_that_was_cut_off_is_resumed(team):
    team.write(".gitignore", "logs/\nanswers.json\n")
    team.set_up(6).branch()
    team.write(
        "tasks/zb.py", team.read("tasks/qa.py").replace("def qa", "def zb").replace("rows.", "no.")
    )
    team.evaltasks("run", "qa", "zb").expect(2, "no.jsonl")
    team.says(["wrong"] * 6)
    team.evaltasks("run", "qa").expect(1, "REGRESSED")


@pytest.mark.parametrize("shuffle", ["shuffle=True", "shuffle_choices=True"])
def test_a_shuffled_dataset_without_ids_pairs_by_content(team, shuffle):
    choices = "choices" in shuffle
    rows = [
        {"input": f"q{n}", "target": "A" if choices else "right"}
        | ({"choices": ["right", "wrong", "no", "maybe"]} if choices else {})
        for n in range(20)
    ]
    pick = OWN_SOLVER.replace(
        "answer(state.input_text)",
        "'ABCD'[[c.value for c in state.choices].index(answer(state.input_text))]",
    )
    task = {"dataset": f'json_dataset("../rows.jsonl", {shuffle})', "solver": "shop()"}
    team.set_up(20, "includes(ignore_case=False)", code=pick if choices else OWN_SOLVER, **task)
    team.rows(rows)
    team.branch()
    team.pull_request().expect(0)
    assert team.result()["compared"] == 20
    team.says(["wrong"] * 10 + ["right"] * 10)
    team.pull_request().expect(1, "REGRESSED")
    assert team.result()["metrics"][0]["worse"] == 10


def test_a_stub_with_the_judges_name_leaves_no_verdict_for_the_real_one(team, model_server):
    team.write("rubric.md", RUBRIC)
    model_server.script = by_rubric
    team.set_up(8, JUDGE).branch(*GRADER)
    team.says(["wrong"] * 8)
    with ModelServer() as stub:
        stub.script = lambda _: '{"reason": "so", "verdict": "correct"}'
        team.use(stub)
        team.evaltasks("run", *GRADER)
        assert stub.requests
        stub.shutdown()
    team.use(model_server)
    team.pull_request(*GRADER).expect(1, "REGRESSED")


@pytest.mark.parametrize(("first", "code"), [(None, 2), ("Card 4111 1111 1111 1111", 1)])
def test_the_first_turn_of_a_chain_counts(team, first, code):
    team.write(
        "shop.py",
        team.read("shop.py")
        + "\ndef chat(said):\n    return answer(said) + '' if isinstance(said, str) else 'right'",
    )
    bot = 'python_system("shop:chat")'
    solver = f'[{bot}, user_message("order 7"), {bot}]'
    imports = "from inspect_ai.solver import user_message"
    team.set_up(6, "key_facts(), pii_leak()", code=imports, solver=solver).branch()
    team.says([first] * 6)
    team.pull_request().expect(code)


def test_filtered_replies_do_not_pass_a_task_of_guards(team, model_server):
    model = ("--model", "openai-api/loop/system")
    team.write("prompt.md", "{input}")
    model_server.script = lambda _: "right"
    team.set_up(6, "pii_leak(), max_length(50)", solver='prompt_system("prompt.md")').branch(*model)
    team.write("prompt.md", "Now: {input}")
    model_server.RequestHandlerClass = _Declines
    team.pull_request(*model).expect(2, "content_filter")
