"""Each of these fails when Inspect stops doing something that it never promised."""

import importlib.util
import sys

import anyio
import inspect_ai.scorer
import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig, Model, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import scorer
from inspect_ai.solver import generate, solver

from evaltasks.common import inspect_quirks as quirks
from tests.support.model_server import FILTER_ERROR, Refuse, Say
from tests.support.provider_server import ProviderServer

HOOKED = """
import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.hooks import Hooks, hooks
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from evaltasks.common.inspect_quirks import set_by_a_hook

places = {name: set_by_a_hook(name) for name in ("task", "sample", "call")}

def setting(name):
    async def hook(self, data):
        places[name].set(name)
    return hook

@hooks("setter", "Sets variables.")
class Setter(Hooks):
    on_task_start = setting("task")
    on_sample_attempt_start = setting("sample")
    on_before_model_generate = setting("call")

@solver
def look():
    async def solve(state, generate):
        said = ModelOutput.from_content("mockllm", "a")
        said.usage = ModelUsage()
        await get_model("mockllm/model", custom_outputs=[said]).generate("q")
        state.store.set("seen", [place.get() for place in places.values()])
        await anyio.sleep(0.1)
        return state
    return solve

@scorer([mean()])
def slow():
    async def score(state, target):
        await anyio.sleep(0.2)
        return Score(value=1)
    return score

@task
def qa():
    return Task([Sample("q")], solver=look(), scorer=slow())
"""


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


def loop_model(server, **config):
    address = f"{server.url}/v1"
    settings = GenerateConfig(max_retries=0, **config)
    return get_model("openai-api/loop/quirk", base_url=address, api_key="key", config=settings)


def eval_one(folder, solver, model="none/none", **task):
    task = Task([Sample("q")], solver=solver, **task)
    (log,) = eval(task, model=model, log_dir=str(folder), display="none", ctl_server=False)
    assert log.status == "success", log.error
    return log.samples[0]


def test_a_rejected_request_is_told_by_its_errors_name(model_server):
    model_server.script = lambda _: Refuse(400)
    with pytest.raises(Exception, match=r".") as raised:
        anyio.run(loop_model(model_server).generate, "hello")
    assert quirks.is_rejection(raised.value)


def test_a_content_filters_error_comes_as_an_answer_with_no_usage(model_server):
    model = loop_model(model_server)
    for said, blocked in [(FILTER_ERROR, True), (Say("It beg", "content_filter"), False)]:
        model_server.script = lambda _, said=said: said
        assert quirks.was_blocked(anyio.run(model.generate, "hello")) == blocked


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_providers_client_tells_its_address_and_marks_its_requests(provider, monkeypatch):
    with ProviderServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        server.script = lambda _: Refuse(500, headers={"retry-after-ms": "1"})
        config = GenerateConfig(max_retries=0, reasoning_summary="none")  # or it probes first
        model = get_model(f"{provider}/quirk", config=config, memoize=False)
        assert quirks.client_url(model).startswith(server.url)
        quirks.without_client_retries(model)
        with pytest.raises(Exception, match=r"."):
            anyio.run(model.generate, "hello")
        server.shutdown()
    (headers,) = server.headers
    assert quirks.REQUEST_ID_HEADER in headers


def test_a_stand_in_passes_for_the_provider(model_server, tmp_path):
    class Fixed(quirks.StandsInForAPI):
        async def generate(self, **_):
            return ModelOutput.from_content("quirk", "from the stand-in")

    real = loop_model(model_server)
    model = Model(Fixed(real), real.config)
    assert str(model) == str(real)
    assert eval_one(tmp_path, generate(), model).output.completion == "from the stand-in"


def test_what_a_hook_sets_reaches_the_solver_and_the_scorers_span_tells_its_time(project):
    project.write("tasks/qa.py", HOOKED)
    project.inspect_eval("--model", "mockllm/model").expect(0)
    (sample,) = inspect_ai.log.read_eval_log(project.logs()[-1]).samples
    assert sample.store["seen"] == ["task", "sample", "call"]
    assert 0.1 <= quirks.solver_seconds(sample) <= sample.working_time - 0.19


def test_a_scorers_metrics_and_arguments_can_be_read():
    made = inspect_ai.scorer.includes(ignore_case=False)
    assert quirks.metrics_of(made) == {"accuracy", "stderr"}
    assert quirks.params_of(made) == {"ignore_case": False}


def test_two_gradings_of_one_answer_differ_only_in_their_nonce(tmp_path):
    def says(text):
        output = ModelOutput.from_content("mockllm", text)
        output.usage = ModelUsage()
        return get_model("mockllm/model", custom_outputs=[output])

    judges = [inspect_ai.scorer.model_graded_qa(model=says("GRADE: C")) for _ in range(2)]
    sample = eval_one(tmp_path, generate(), says("It is so."), scorer=judges)
    events = inspect_ai.log.resolve_sample_attachments(sample, "full").events
    _, *asked = (event.input for event in events if event.event == "model")
    assert len({one[0].text for one in asked}) == 2
    assert len({quirks.without_grader_nonce(one)[0].text for one in asked}) == 1
