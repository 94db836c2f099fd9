"""Posts alarms in the form that Slack's incoming webhooks take.

The URL is the secret, so no message here holds it, nor anything that the server said.
"""

import os
from html import escape

from evaltasks.common.errors import UserError
from evaltasks.common.http import RequestFailed, request_and_wait
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask
from evaltasks.tools.monitor import phrases
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.result import MonitorResult
from evaltasks.tools.monitor.state import State

TIMEOUT_SECONDS = 10
CANNOT_WATCH = "evaltasks monitor cannot watch production. Its output has the cause."


class Webhook:
    def __init__(self, variable: str) -> None:
        if not variable.isidentifier():
            raise UserError(
                "--webhook takes the name of an environment variable that holds the URL, because "
                "the URL is a secret"
            )
        self._variable, self._url = variable, os.environ.get(variable, "").strip()
        if not self._url.startswith(("https://", "http://")):
            raise UserError(f"--webhook: set {variable} to a URL that starts with https://")

    def deliver(self, state: State, result: MonitorResult) -> str | None:
        """Why something is left for the next run, if it is."""
        memory = state.memory
        for alarm in memory.watches.alarms:
            if not alarm.delivered:
                if failure := self._post(message(alarm, result)):
                    return failure
                alarm.delivered = True
                state.save()
        # A fault's own words may quote a judge, and so a customer.
        if result.faults and not memory.faults_posted and (failure := self._post(CANNOT_WATCH)):
            return failure
        if result.faults or result.reading.traces:
            memory.faults_posted = bool(result.faults)
        return None

    def _post(self, text: str) -> str | None:
        # With these three escaped, no id or model name can become a link or a mention.
        body = {"text": escape(text, quote=False), "mrkdwn": False}
        try:
            status, _ = request_and_wait("POST", self._url, TIMEOUT_SECONDS, body)
            cause = None if 200 <= status < 300 else f"HTTP {status}"
        except RequestFailed as error:
            cause = str(error)
        return (
            cause and f"the webhook in {self._variable} failed ({cause}); the next run tries again"
        )


def message(alarm: Alarm, result: MonitorResult) -> str:
    lines = [f"evaltasks {alarm.kind} alarm: {phrases.finding(alarm)}"]
    lines += [f"{label}: {text}" for label, text in phrases.pointers(alarm, result)]
    return "\n".join(one_line(mask(line), 1200) for line in lines)
