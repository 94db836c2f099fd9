"""What is hidden in a reply that will be scored, in stored text, and in an error."""

import pytest

from evaltasks.privacy.masking import mask, mask_error
from evaltasks.privacy.secrets import Redactor
from evaltasks.record.recorded_call import RecordedCall
from evaltasks.record.run import Attempt, DatasetInfo, RowRecord, Run
from evaltasks.record.withhold import withhold_private_text

HOOK = "https://hooks.example.com/services/T01/B02/" + "a1B2" * 6
CARD = "4111 1111 1111 1111"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CACHE_KEY", "bookstore"),
        ("CACHE_KEY", "9f8e7d6c5b4a3f2e"),
        ("S3_KEY", "docs/policy-2027.pdf"),
        ("INDEX_KEY", "bookstore2027"),
        ("DB_PASSWORD", "postgres"),
        ("OPENAI_API_KEY", "not-needed"),
        ("EOS_TOKEN", "<|endoftext|>"),
        ("ASSISTANT", "asst_9f8e7d6c5b4a"),
        ("SHOP_URL", "https://shop.example/help/returns"),
    ],
)
def test_a_guess_does_not_change_a_reply(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert Redactor()(f"Ask the {value}.") == f"Ask the {value}."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHOP_KEY", "c0ffee5ecret41d8"),
        ("SHOP_KEY", "550e8400-e29b-41d4-a716-446655440000"),
        ("SHOP_TOKEN", "opensesame99"),
        ("PGPASSWORD", "Tr0ub4dor&3"),
        ("DB_PASS", "correct-horse-battery"),
        ("SLACK_WEBHOOK_URL", HOOK),
        ("DATABASE_URL", "postgres://shop:s3cr3t-pw@db/books"),
    ],
)
def test_a_real_key_leaves_a_reply(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert Redactor()({"answer": [f"It is {value}."]}) == {"answer": [f"It is [secret {name}]."]}
    assert mask({"content": value}) != {"content": value}


@pytest.mark.parametrize(
    ("name", "value", "quoted"),
    [
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("PGPASSWORD", "it's\\mine", "it's\\\\mine"),
        ("WHATEVER", "swordfish", "swordfish"),
        ("WHATEVER", "p@ss word!", "p%40ss+word%21"),
        ("NOTIFY", HOOK, HOOK.partition(".com")[2]),
        ("DB", "postgres://shop:swordfish@db/books", "swordfish"),
        ("DB", "Server=db;Password=swordfish;", "swordfish"),
    ],
)
def test_an_error_loses_a_value_whatever_its_name(monkeypatch, name, value, quoted):
    monkeypatch.setenv(name, value)
    said = mask_error(OSError(f"refused: {quoted} (401)"))
    assert said in (f"OSError: refused: [{kind} {name}] (401)" for kind in ("secret", "value of"))


def test_an_error_stays_readable(monkeypatch, tmp_path):
    given = {"STAGE": "production", "DATA": str(tmp_path), "LLM_URL": "http://127.0.0.1:80/v1"}
    for name, value in {**given, "GITHUB_REF_NAME": "refunds", "PGPASSWORD": "secret"}.items():
        monkeypatch.setenv(name, value)
    text = f"no reproduction of refunds in {tmp_path} at {given['LLM_URL']}: [secret PGPASSWORD]"
    assert mask_error(text) == text


def test_a_password_that_is_a_word_is_scored_but_not_shown(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "swordfish")
    monkeypatch.setenv("CACHE_KEY", "bookstore")
    assert mask("The bookstore's is swordfish") == "The bookstore's is [secret DB_PASSWORD]"
    assert mask(["Ask the bookstore.", 7]) == ["Ask the bookstore.", 7]


def run_with(text, tier="full"):
    def attempt():
        return Attempt(
            text,
            failure=text,
            parts={"m": {text: 0}},
            classes={"m": ("billing", text)},
            calls=[RecordedCall("key", "model", "", {"content": text})],
        )

    row = RowRecord(
        "r", "", [attempt()], vars={"a": [text]}, columns={"a": text}, tries=[attempt()]
    )
    run = Run("task", {"r": row}, dataset=DatasetInfo(tier=tier), faults=[text])
    withhold_private_text(run)
    return run


@pytest.mark.parametrize("tier", ["full", "release"])
def test_no_field_of_a_run_keeps_a_card(tier):
    assert "1111" not in repr(run_with(CARD, tier))


def test_a_holdout_keeps_only_what_it_is_sliced_by():
    row = run_with("a hint", "release").rows["r"]
    assert (row.vars, row.tries[0].answer, row.tries[0].classes) == (
        {},
        None,
        {"m": ("billing", "")},
    )
