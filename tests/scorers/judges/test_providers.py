"""Providers' own clients, against a loopback server that refuses what their services refuse."""

import json

import anyio
import pytest

from evaltasks import Case, relevance
from evaltasks.calls.session import Judging, new_session, using
from evaltasks.common.policy import Policy
from evaltasks.scorers.wrapper import measure_of
from tests.calls.in_process import inside
from tests.support.model_server import Refuse, _Handler

FIVE = '{"reason": "so", "score": 5}'
CLAUDE = "anthropic.claude-sonnet-4-5-20250929-v1:0"


class _Claude(_Handler):
    """Speaks Bedrock's Converse and Anthropic's Messages, and takes no schema."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(body)
        if "json_schema" in body:
            error = {"type": "invalid_request_error", "message": self.server.wording}
            kind = {"x-amzn-ErrorType": "ValidationException"}
            return self._send(400, {"message": error["message"], "error": error}, kind)
        if self.path.endswith("/converse"):
            reply = {
                "output": {"message": {"role": "assistant", "content": [{"text": FIVE}]}},
                "stopReason": "end_turn",
                "usage": {"inputTokens": 9, "outputTokens": 9, "totalTokens": 18},
                "metrics": {"latencyMs": 1},
            }
        else:
            reply = {
                "id": "m",
                "type": "message",
                "role": "assistant",
                "model": CLAUDE,
                "content": [{"type": "text", "text": FIVE}],
                "stop_reason": "end_turn",
                "usage": {"input_tokens": 9, "output_tokens": 9},
            }
        return self._send(200, reply, {})


def judged(project, server, model, **model_args):
    # With keys and a region given, AWS's clients look for none elsewhere.
    project.env |= {
        "AWS_ACCESS_KEY_ID": "loopback",
        "AWS_SECRET_ACCESS_KEY": "loopback",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AZUREAI_OPENAI_API_KEY": "loopback",
    }
    role = {"model": model, "model_args": {"base_url": server.url, **model_args}}
    session = new_session(project.root, Policy(), Judging(grader=json.dumps(role)))

    async def each():
        return [await measure(Case("q", answer)) for answer in "ab"]

    with inside(project), using(session):
        measure = measure_of(relevance())
        return [(one.value, one.explanation) for one in anyio.run(each)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("provider", "wording"),
    [
        ("bedrock", "output_config.format: Extra inputs are not permitted"),
        ("anthropic/bedrock", "This model does not support output format."),
    ],
)
def test_a_claude_that_takes_no_schema_gives_verdicts(project, model_server, provider, wording):
    model_server.RequestHandlerClass, model_server.wording = _Claude, wording
    assert judged(project, model_server, f"{provider}/{CLAUDE}") == [(1, "5 of 5: so")] * 2
    assert ["json_schema" in body for body in model_server.requests] == [True, False, False]


def test_an_azure_reasoning_deployment_under_its_own_name_gives_verdicts(project, model_server):
    def deployment(request):
        return (
            Refuse(400, "Unsupported") if request.keys() & {"max_tokens", "temperature"} else FIVE
        )

    model_server.script = deployment
    assert judged(project, model_server, "openai/azure/shop-judge") == [(1, "5 of 5: so")] * 2
    assert model_server.requests[-1]["max_completion_tokens"] == 2048
