"""`model-digest`, and a real Ollama server."""

import threading
import time

import pytest

from evaltasks.common.http import request_and_wait
from tests.calls.in_process import attempts, judge, scores
from tests.support.model_server import ModelServer, Refuse, _Handler, judge_by_keyword
from tests.support.project import RUBRIC

SERVED = "ab12" * 16


class _WithTags(_Handler):
    def do_GET(self):
        loaded = {"context_length": self.server.context} if self.path == "/api/ps" else {}
        details = {"family": "llama", "parameter_size": "1B", "quantization_level": "F16"}
        names = ["tiny:latest"] if loaded else ["tiny:latest", "copy:latest"]
        models = [{"name": name, "digest": SERVED, "details": details, **loaded} for name in names]
        self._send(200, {"models": models}, {})


@pytest.fixture
def scripted_ollama(project):
    with ModelServer() as server:
        server.RequestHandlerClass, server.context = _WithTags, 4096
        project.env["OLLAMA_BASE_URL"] = f"{server.url}/v1"
        yield server
        server.shutdown()


def pinned(text, digest):
    return text.replace("---\n", f"---\nmodel-digest: '{digest}'\n", 1)


@pytest.mark.parametrize(
    ("model", "digest", "fault"),
    [
        ("tiny", SERVED[:12], None),
        ("tiny:latest", f"sha256:{SERVED}", None),
        ("tiny", "0" * 12, "pins 000000000000, but Ollama serves ab12ab12ab12"),
        ("absent", SERVED, "no Ollama server lists ollama/absent"),
    ],
)
def test_a_rubrics_digest_must_be_the_one_served(project, scripted_ollama, model, digest, fault):
    project.quiz(2, 'rubric_judge("rubric.md")').write("rubric.md", pinned(RUBRIC, digest))
    run = judge(project, f"ollama/{model}")
    if fault:
        assert fault in run.faults[0]
        assert scripted_ollama.requests == []
    else:
        assert (run.faults, scores(run, "judged")) == ([], [1, 1])


def test_a_prompts_digest_must_be_the_one_served(project, scripted_ollama):
    project.quiz(2).write("prompt.md", pinned("---\n---\n{input}", "0" * 12))
    project.task(solver='prompt_system("prompt.md")')
    assert "pins 000000000000" in judge(project, None, model="ollama/tiny").faults[0]
    assert scripted_ollama.requests == []


# The scripted server always says that it read 100 tokens and wrote 20.
@pytest.mark.parametrize(("context", "score"), [(100, None), (196, None), (150, 1)])
def test_a_verdict_on_a_request_that_ollama_cut_is_none(project, scripted_ollama, context, score):
    scripted_ollama.context = context
    project.quiz(1, 'rubric_judge("rubric.md")').answer(["right " * 200])
    run = judge(project, "ollama/tiny")
    assert scores(run, "judged") == [score]
    assert ("OLLAMA_CONTEXT_LENGTH" in attempts(run)[0].why["judged"]) == (score is None)


def test_a_copy_of_a_loaded_model_has_its_context(project, scripted_ollama):
    scripted_ollama.context = 100
    run = judge(project.quiz(1, 'rubric_judge("rubric.md")'), "ollama/copy")
    assert "context of 100 tokens" in attempts(run)[0].why["judged"]


def test_a_chat_whose_first_turns_cannot_have_fitted_fails(project, scripted_ollama):
    scripted_ollama.context, scripted_ollama.script = 150, lambda _: "right"
    chat = [("user", "word " * 400), ("assistant", "Go on."), ("user", "So?")]
    row = {"input": [{"role": role, "content": text} for role, text in chat]}
    project.quiz(1).write_jsonl("rows.jsonl", [row])
    project.write("prompt.md", "Be brief.")
    project.task(solver='prompt_system("prompt.md")')
    run = judge(project, None, model="ollama/tiny")
    assert "OLLAMA_CONTEXT_LENGTH" in attempts(run)[0].failure


def test_calls_wait_for_the_server_on_our_side(project, scripted_ollama):
    serving = threading.Lock()

    def one_at_a_time(request):
        if not serving.acquire(blocking=False):
            return Refuse(404, "it had to queue")
        time.sleep(0.02)
        serving.release()
        return judge_by_keyword(request)

    scripted_ollama.script = one_at_a_time
    project.quiz(6, 'rubric_judge("rubric.md")').write("evaltasks.yaml", "concurrency: 16")
    run = judge(project, "ollama/tiny")
    assert scores(run, "judged") == [1] * 6


# Ollama takes the tags of the reasoning from around `.Thinking`. The small model would never
# write `</think>`, so here its reasoning ends with its first full stop.
THINKING = """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}.{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
<think>"""


@pytest.fixture
def thinking_model(project, ollama_model):
    """The small model as one that thinks, in a context of 512 tokens."""
    api = project.env.get("OLLAMA_BASE_URL", "http://localhost:11434/v1").replace("/v1", "/api")
    made = {"model": "evaltasks-test-thinking"}
    base = {"from": ollama_model.removeprefix("ollama/"), "parameters": {"num_ctx": 512}}
    status, text = request_and_wait(
        "POST", f"{api}/create", 120, made | base | {"template": THINKING}
    )
    assert status == 200, text
    yield f"ollama/{made['model']}"
    request_and_wait("DELETE", f"{api}/delete", 60, made)


def test_a_real_thinking_model_gives_no_verdict_on_what_it_did_not_read(project, thinking_model):
    project.quiz(2, 'rubric_judge("rubric.md")')
    project.answer(["It is so.", "Paris is in France. " * 110])
    project.write(
        "rubric.md",
        "---\nname: judged\nversion: 1\ntemperature: 0\nmax-tokens: 150\n---\n"
        "The answer is correct when it names the reference. Give a reason of five words.",
    )
    run = judge(project, thinking_model)
    short, long = attempts(run)
    assert short.scores["judged"] is not None, short.why
    assert long.scores["judged"] is None and "context of 512 tokens" in long.why["judged"]


def test_a_real_model_answers_and_judges(project, ollama_model):
    rows = [("France", "Paris"), ("Italy", "Rome")]
    project.write_jsonl(
        "rows.jsonl",
        (
            {"input": f"What is the capital of {land}?", "expected": {"reference": c, "facts": c}}
            for land, c in rows
        ),
    )
    prompt = "---\ntemperature: 0\nmax-tokens: 16\n---\nAnswer in one sentence. {input}"
    project.write("prompt.md", prompt)
    project.write(
        "rubric.md",
        "---\nname: judged\nversion: 1\nmax-tokens: 120\n---\n"
        "The answer is correct when it names the reference. Give a reason of five words.",
    )
    project.task('key_facts(), rubric_judge("rubric.md")', 'prompt_system("prompt.md")')
    models = ("--model", ollama_model, "--model-role", f"grader={ollama_model}")

    project.take_baseline(*models)
    project.evaltasks("gate", "--json", "out.json").expect(0, "2 calls made")
    means = {
        m["name"]: m["candidate"] for m in project.read_json("out.json")["tasks"][0]["metrics"]
    }
    assert means["key_facts"] == 1
    assert means["judged"] is not None

    # At temperature 0 the answers come back the same, so their verdicts are known.
    served = judge(project, ollama_model, model=ollama_model)
    assert served.judge_usage["judged"].saved == 2
    assert len(served.system.model_digest) == 12
    project.write("prompt.md", pinned(prompt, "0" * 12))
    fault = judge(project, ollama_model, model=ollama_model).faults[0]
    assert f"Ollama serves {served.system.model_digest}" in fault
