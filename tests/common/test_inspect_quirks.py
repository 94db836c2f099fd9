"""Each of these fails when Inspect stops doing something that it never promised."""

import importlib.util
import sys

import anyio
import inspect_ai.scorer
import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig, ModelOutput, get_model
from inspect_ai.scorer import scorer
from inspect_ai.solver import solver

from evaltasks.common import inspect_quirks as quirks
from tests.support.model_server import Refuse


def test_an_object_that_is_not_registered_has_no_entry():
    assert quirks.registered_as(lambda: None) is None
    assert quirks.registered_as(inspect_ai.scorer.includes).type == "scorer"


def test_a_scorers_prefix_comes_from_its_module():
    def name_when(adapt):
        def prefixed():
            pass

        prefixed.__module__ = "evaltasks.scorers.facts"
        adapt(prefixed)
        return quirks.registered_as(scorer([])(prefixed)).name

    importlib.import_module("evaltasks.scorers.facts")
    assert name_when(lambda _: None) == "evaltasks/prefixed"
    assert name_when(quirks.without_package_prefix) == "prefixed"


def test_a_task_file_is_not_looked_up_among_the_installed_packages(project, monkeypatch):
    file = project.write("alone.py", "from inspect_ai import task\ndef alone(): pass\n")
    spec = importlib.util.spec_from_file_location("alone", file)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "alone", module)
    spec.loader.exec_module(module)
    looked_up = []
    monkeypatch.setattr("inspect_ai._util.package.package_is_installed_editable", looked_up.append)
    module.task(module.alone)
    assert looked_up.pop() == "alone"
    looked_up.clear()
    quirks.outside_any_package(module)
    module.task(module.alone)
    assert not looked_up


@pytest.mark.parametrize(("status", "retried"), [(500, True), (401, False)])
def test_running_out_of_retries_is_told_from_a_refusal(model_server, status, retried):
    model_server.script = lambda _: Refuse(status, "no luck", {"x-should-retry": "false"})
    model = get_model(
        "openai-api/loop/quirk",
        base_url=f"{model_server.url}/v1",
        api_key="key",
        config=GenerateConfig(max_retries=0),
    )
    with pytest.raises(Exception, match=r".") as raised:
        anyio.run(model.generate, "hello")
    last = quirks.last_attempt_of(raised.value)
    assert ("no luck" in str(last)) if retried else last is None


def test_inspects_judges_are_known_by_name():
    def takes_a_judge(name):
        factory = getattr(inspect_ai.scorer, name)
        info = quirks.registered_as(factory)
        return info and info.type == "scorer" and "model_role" in factory.__annotations__

    judges = set(filter(takes_a_judge, inspect_ai.scorer.__all__))
    assert judges == set(filter(quirks.is_model_graded, inspect_ai.scorer.__all__)) != set()


def test_a_recorded_call_can_still_be_rewritten(tmp_path):
    def redact(value):
        if isinstance(value, dict):
            return {key: redact(item) for key, item in value.items()}
        return value.replace("hunter2", "hidden") if isinstance(value, str) else value

    @solver
    def ask():
        async def solve(state, generate):
            said = ModelOutput.from_content("mockllm", "hunter2" + " and so on" * 30)
            await get_model("mockllm/model", custom_outputs=[said]).generate("hello")
            calls = [event for event in transcript().events if event.event == "model"]
            quirks.rewrite_model_events(calls, redact)
            return state

        return solve

    task = Task([Sample("q")], solver=ask())
    (log,) = eval(task, model="none/none", log_dir=str(tmp_path), display="none", ctl_server=False)
    written = inspect_ai.log.read_eval_log(log.location, resolve_attachments=True).samples[0]
    (call,) = (event for event in written.events if event.event == "model")
    assert call.output.completion.startswith("hidden")
