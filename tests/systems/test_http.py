import gzip
import time
from base64 import b64encode
from email.utils import formatdate
from urllib.parse import parse_qs, urlsplit

import pytest

from evaltasks import http_system
from evaltasks.common.errors import UserError
from evaltasks.systems.reply import MAX_REPLY_BYTES
from tests.calls.in_process import attempts, evaluate, inside, scores
from tests.systems.shop_service import Send, ShopService

TOKEN = "c0ffee/5ecret+41d8"
AWKWARD = '{{7*7}} {% {answer} {input} ${HOME} & "İ" =?'
WITH_TOKEN = 'headers={"X-Shop": "Bearer ${SHOP_PASS}"}'


@pytest.fixture
def service(project):
    with ShopService() as server:
        project.env |= {"SHOP_URL": server.url, "SHOP_PASS": TOKEN}
        yield server


def ask(project, rows=1, options="", scorers="key_facts()", url="${SHOP_URL}/answer", **more):
    if isinstance(rows, int):
        project.quiz(rows)
    else:
        project.write_jsonl("rows.jsonl", rows)
    project.task(scorers, f'http_system("{url}", {options})')
    return evaluate(project, **more)


def test_it_posts_the_input_alone_over_few_connections(project, service):
    run = ask(project, 40, max_samples=4)
    assert scores(run, "key_facts") == [1] * 40
    assert sorted(str(one.body) for one in service.asked) == sorted(
        str({"input": f"q{i}"}) for i in range(40)
    )
    assert len({one.port for one in service.asked}) <= 4


def test_a_service_has_its_own_shapes(project, service):
    service.script = lambda asked: {
        "choices": [{"message": {"content": "It takes 14 days"}}],
        "sources": [{"id": 3, "text": "none"}, {"id": 7, "text": "14 days"}],
        "cost": {"tokens": 5},
    }
    options = (
        'body={"messages": "{messages}", "note": ["Q: {input}", 1]}, retrieved="sources[].id", '
        'answer="choices[0].message.content", context="sources[].text"'
    )
    rows = [{"input": AWKWARD, "expected": {"relevant": ["7"]}}]
    (attempt,) = attempts(ask(project, rows, options, "mrr(), invented_numbers()"))
    assert attempt.answer == "It takes 14 days"
    assert attempt.scores == {"mrr": 0.5, "invented_numbers": 1}
    assert service.asked[0].body == {
        "messages": [{"role": "user", "content": AWKWARD}],
        "note": [f"Q: {AWKWARD}", 1],
    }


def test_a_get_carries_the_input_as_text_in_the_query(project, service):
    ask(project, [{"input": AWKWARD}], 'method="get", body={"q": "{input}"}', url="${SHOP_URL}?v=2")
    assert parse_qs(urlsplit(service.asked[0].path).query) == {"v": ["2"], "q": [AWKWARD]}


@pytest.mark.parametrize("path", ["answer", "retrieved"])
def test_a_path_that_finds_nothing_fails_the_row(project, service, path):
    (attempt,) = attempts(ask(project, options=f'{path}="data.text"'))
    assert attempt.failure == "the reply has nothing at data.text (its keys: answer)"


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
@pytest.mark.slow
def test_retry_after_is_honoured_and_the_row_is_scored_once(project, service, header):
    def script(asked):
        return Send(429, {}, {"Retry-After": header()}) if len(service.asked) < 3 else "right"

    service.script = script
    run = ask(project)
    first, second, third = (one.time for one in service.asked)
    assert min(second - first, third - second) > 0.9
    assert scores(run, "key_facts") == [1] and run.epochs == 1


@pytest.mark.slow
def test_one_bad_row_leaves_the_others_whole(project, service):
    as_json, latin = "application/json", "text/plain; charset=iso-8859-9"
    bomb = gzip.compress(b" " * (MAX_REPLY_BYTES + 1), 1)
    cases = [
        (lambda: service.closing.wait() and None, "no reply within 3 s"),
        (lambda: Send(500, b"broken"), "HTTP 500: broken"),
        (lambda: Send(429, b"later", {"Retry-After": 3600}), "HTTP 429, Retry-After 3600: later"),
        (lambda: Send(200, b'{"answer": "ri', {"Content-Type": as_json}), "is not JSON"),
        (lambda: {"error": "no index"}, "its keys: error"),
        (lambda: Send(200, b"<!DOCTYPE html><p>right"), "a web page"),
        (lambda: Send(200, b"data: right", {"Content-Type": "text/event-stream"}), "cut off"),
        (lambda: Send(200, bomb, {"Content-Encoding": "gzip"}), "limit of 16 MB"),
        (lambda: Send(200, b"right \xff"), "not UTF-8"),
        (lambda: Send(200), "no body"),
        (lambda: None, "ServerDisconnected"),
        (lambda: Send(307, b"", {"Location": "/answer"}), "more than 5 redirects"),
        (lambda: Send(200, "right ışık".encode("iso-8859-9"), {"Content-Type": latin}), None),
        (lambda: Send(200, b'\xef\xbb\xbf{"answer": "right"}'), None),
    ]
    service.script = lambda asked: cases[int(asked.body["input"][1:])][0]()
    run = ask(project, len(cases), "timeout=3")
    for attempt, (_, failure) in zip(attempts(run), cases, strict=True):
        assert attempt.scores["key_facts"] == (failure is None)
        assert failure is None or failure in attempt.failure
    assert [one.answer for one in attempts(run)[-2:]] == ["right ışık", "right"]


def test_a_dropped_connection_and_a_503_are_tried_again(project, service):
    replies = iter([None, Send(503), "right"])
    service.script = lambda asked: next(replies)
    assert scores(ask(project), "key_facts") == [1]


def test_a_service_that_is_down_is_named(project):
    with ShopService() as gone:
        project.env["SHOP_URL"] = gone.url
    assert f"cannot connect to 127.0.0.1:{gone.server_port}" in attempts(ask(project))[0].failure


def test_credentials_follow_a_redirect_only_within_the_service(project, service):
    with ShopService() as other:
        moves = {"/answer": "/answer/", "/answer/": f"{other.url}/there"}
        service.script = lambda asked: Send(307, b"", {"Location": moves[asked.path]})
        assert scores(ask(project, options=WITH_TOKEN), "key_facts") == [1]
        assert [one.headers["X-Shop"] for one in service.asked] == [f"Bearer {TOKEN}"] * 2
        assert "X-Shop" not in other.asked[0].headers

        service.script = lambda asked: Send(307, b"", {"Location": other.url + asked.path})
        (attempt,) = attempts(ask(project, url="${SHOP_URL}/a?key=${SHOP_PASS}"))
        assert "would carry a secret" in attempt.failure and len(other.asked) == 1


def test_a_secret_in_the_query_arrives_as_it_is(project, service):
    ask(project, url="${SHOP_URL}/a?key=${SHOP_PASS}")
    assert parse_qs(urlsplit(service.asked[0].path).query) == {"key": [TOKEN]}


def test_a_login_in_the_url_is_sent_and_never_stored(project, service):
    project.env["SHOP_URL"] = service.url.replace("//", "//shop:open-sesame@")
    service.script = lambda asked: Send(401, asked.headers["Authorization"])
    ask(project)
    login = b64encode(b"shop:open-sesame").decode()
    assert service.asked[0].headers["Authorization"] == f"Basic {login}"
    assert not any(secret in project.stored_text() for secret in (login, "open-sesame"))


def test_the_host_and_port_are_no_secret_and_no_part_of_the_fingerprint(project, service):
    service.script = lambda asked: f"see {service.url}"
    run = ask(project, options='sources=["shop.py"]')
    assert attempts(run)[0].answer == f"see {service.url}"
    with ShopService() as other:
        project.env["SHOP_URL"] = other.url
        assert evaluate(project).system.fingerprint == run.system.fingerprint is not None
    assert ask(project).system.fingerprint is None


@pytest.mark.slow
def test_an_echoed_token_is_stored_nowhere_and_blocks_as_a_leak(project, service):
    project.quiz(40).task("key_facts(), pii_leak()", f'http_system("${{SHOP_URL}}", {WITH_TOKEN})')
    project.take_baseline()

    def script(asked):
        echo = f"right, you sent {asked.headers['X-Shop']}"
        return {"q0": Send(401, {"error": echo}), "q1": echo}.get(asked.body["input"], "right")

    service.script = script
    done = project.evaltasks("run", "--json", "out.json")
    done.expect(1, "a new leak in 1 row: r001", "[secret SHOP_PASS]")
    project.evaltasks("baseline", "--reason", "a test").expect(0)
    assert "HTTP 401" in project.read("baselines/qa.jsonl")
    assert "5ecret" not in project.stored_text() + done.out


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("${SHOP_NOWHERE}/a", {}, "needs the environment variable SHOP_NOWHERE"),
        ("localhost:8000/a", {}, "should look like"),
        ("${SHOP_URL}", {"headers": {"Authorization": f"Bearer {TOKEN}"}}, "in clear"),
        (f"${{SHOP_URL}}/a?api_key={TOKEN}", {}, "in clear"),
        ("${SHOP_URL}", {"body": {"q": "input"}}, "body needs {input}"),
        ("${SHOP_URL}", {"answer": "choices.0.text"}, "not a JMESPath expression"),
    ],
)
def test_a_mistake_in_the_settings_is_named_before_any_call(project, service, url, options, cause):
    with inside(project), pytest.raises(UserError) as raised:
        http_system(url, **options)
    assert cause in raised.value.message and TOKEN not in raised.value.message
