import json
import shutil

import pytest
import yaml

from evaltasks.common.errors import UserError
from evaltasks.tools.datasets.to_promptfoo.bridge import SETTINGS_FILE, read_settings
from tests.support.project import REPOSITORY

AS_PROMPTFOO_WOULD = """
const System = require("./out/bridge.cjs");
(async () => {
  for (const { vars, assert } of require("./out/tests.json")) {
    const reply = await new System().callApi("", { vars });
    const context = { vars, config: assert[0].config, providerResponse: reply };
    console.log(vars.row.id, reply.error || (await System.check(reply.output, context)).reason);
  }
})();
"""


def test_an_export_has_the_prompt_and_models_but_no_key_or_holdout(project, model_server):
    rows = [{"input": "Tea?", "facts": ["yes"]}, {"input": "zebra", "split": "holdout"}]
    project.quiz(1).write_jsonl("rows.jsonl", rows)
    project.write("prompt.md", "---\ntemperature: 0\n---\nAsked: {input}")
    no_model = 'str(__import__("inspect_ai").model.get_model()) == "none/none"'
    system = f'python_system("shop:answer") if {no_model} else prompt_system("prompt.md")'
    project.task('key_facts(), ndcg(3), rubric_judge("rubric.md")', system)
    models = [f"--model={name}" for name in ("openai/big", "openai-api/loop/a", "odd/b")]
    done = project.evaltasks("dataset", "export", "qa", "out", *models)
    done.expect(0, "the judge judged", "the model odd/b")
    providers = yaml.safe_load(project.read("out/promptfooconfig.yaml"))["providers"]
    assert [one["id"] for one in providers] == ["openai:chat:big", "openai:chat:a"]
    assert "Asked: {{ row.input | load }}" in project.read("out/prompt.j2")
    (test,) = project.read_json("out/tests.json")
    assert [one["metric"] for one in test["assert"]] == ["key_facts"]
    written = "".join(path.read_text() for path in (project.root / "out").iterdir())
    assert "zebra" not in written
    assert model_server.key not in written


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_bridge_runs_the_system_and_its_checks(project):
    project.quiz(4).answer(["right", "no", None, "right"])
    project.evaltasks("dataset", "export", "qa", "out").expect(0)
    project.write("rows.jsonl", project.read("rows.jsonl").replace("q3", "q4"))
    done = project.call("node", "-e", AS_PROMPTFOO_WOULD)
    done.expect(0, "r000 found: right", "r001 missing fact: right", "r002 the system failed")
    done.expect(0, "r003 the task has changed since the export")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_bridge_plays_a_rows_turns_with_its_variables(project, model_server):
    rows = [
        {"id": plan, "input": "Hi", "vars": {"plan": plan}}
        | {"turns": [{"input": "Mine?", "expected": {"facts": ["pro"]}}, "Bye"]}
        for plan in ("free", "pro")
    ]
    project.write_jsonl("rows.jsonl", rows)
    project.write("prompt.md", "{plan}")
    project.task(solver='conversation(prompt_system("prompt.md"))')
    model_server.script = lambda request: request["messages"][0]["content"]
    project.evaltasks("dataset", "export", "qa", "out", "--model", "openai-api/loop/a").expect(0)
    done = project.call("node", "-e", AS_PROMPTFOO_WOULD)
    done.expect(0, "free turn 2: missing fact: pro", "pro turn 2: found: pro")


def test_a_prompt_is_exported_with_its_variables(project):
    project.write("rows.csv", "question,plan,facts\nTea?,pro,yes\n")
    project.write("prompt.md", "On {plan}, {not} {input}")
    project.task(solver='prompt_system("prompt.md")')
    task = project.read("tasks/qa.py").replace("rows.jsonl", "rows.csv")
    project.write("tasks/qa.py", task)
    export = ("dataset", "export", "qa", "out", "--model", "openai/a")
    project.evaltasks(*export).expect(2, "{plan} is not filled in")
    project.write("tasks/qa.py", task.replace("tier=tier", 'vars=["plan"]'))
    project.evaltasks(*export).expect(0)
    (test,) = project.read_json("out/tests.json")
    assert test["vars"]["row"]["vars"] == {"{plan}": '"pro"', "{not}": '"{not}"'}


def test_a_folder_of_other_files_is_left_alone(project, dataset):
    project.write("out/promptfooconfig.yaml", "mine")
    dataset("export", "qa", "out").expect(2, "name a new folder")


def test_the_stored_format_opens_and_a_newer_one_is_refused(tmp_path):
    stored = json.loads((REPOSITORY / "tests/formats/promptfoo-export.v1.json").read_text())
    (tmp_path / SETTINGS_FILE).write_text(json.dumps(stored))
    assert read_settings(tmp_path) == stored
    (tmp_path / SETTINGS_FILE).write_text(json.dumps(stored | {"format": 2}))
    with pytest.raises(UserError, match="upgrade evaltasks"):
        read_settings(tmp_path)
