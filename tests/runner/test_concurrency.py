"""How many calls `evaltasks run` has in flight. Each test waits for a state, never for a time."""

import threading
from collections import Counter

from tests.runner.test_run import JUDGED, MODEL, PROMPTED
from tests.support.model_server import GRADER, judge_by_keyword

PATIENCE = 60
OWN_SOLVER = """
import anyio
from inspect_ai import Task, task
from inspect_ai.solver import solver

from evaltasks import golden, key_facts

in_flight = []

@solver
def own():
    async def solve(state, generate):
        in_flight.append(state)
        print("in flight:", len(in_flight))
        await anyio.sleep(0.2)
        in_flight.pop()
        return state
    return solve

@task
def qa():
    return Task(golden("rows.jsonl"), solver=own(), scorer=key_facts())
"""


class Calls:
    """Holds each call for which `held` is true until `enough` is, and counts what is in flight."""

    def __init__(self, held, enough):
        self._held, self._enough, self._changed = held, enough, threading.Condition()
        self.made, self.in_flight, self.most = Counter(), Counter(), Counter()
        self.gave_up = False

    def __call__(self, request):
        model = request["model"]
        with self._changed:
            self.made[model] += 1
            self.in_flight[model] += 1
            self.most[model] = max(self.most[model], self.in_flight[model])
            self._changed.notify_all()
            if self._held(model, self.made[model]) and not self.gave_up:
                self.gave_up |= not self._changed.wait_for(lambda: self._enough(self), PATIENCE)
            self.in_flight[model] -= 1
        return judge_by_keyword(request) if model == "judge" else f"right {request['messages']}"


def run(project, model_server, calls):
    project.quiz(20).task(JUDGED, PROMPTED)
    project.write("prompt.md", "{input}")
    model_server.script = calls
    project.evaltasks("run", "--concurrency", "3", *MODEL, *GRADER).expect(2, "no baseline")
    assert not calls.gave_up
    assert calls.made == {"system": 20, "judge": 20}
    assert max(calls.most.values()) == 3


def test_the_system_goes_on_while_the_judge_is_busy(project, model_server):
    calls = Calls(
        held=lambda model, _: model == "judge",
        enough=lambda calls: calls.made["system"] >= 9 and calls.most["judge"] >= 3,
    )
    run(project, model_server, calls)


def test_the_judge_goes_on_while_the_system_is_busy(project, model_server):
    calls = Calls(
        held=lambda model, number: model == "system" and number > 5,
        enough=lambda calls: calls.made["judge"] >= 5 and calls.made["system"] >= 8,
    )
    run(project, model_server, calls)


def test_a_solver_that_is_not_ours_gets_no_more_rows_than_the_concurrency(project):
    project.quiz(9).write("tasks/qa.py", OWN_SOLVER)
    done = project.evaltasks("run", "--concurrency", "3")
    assert "in flight: 3" in done.out
    assert "in flight: 4" not in done.out
