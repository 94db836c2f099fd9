"""The gate's verdict for programs."""

from dataclasses import asdict, replace

from evaltasks.common.files.jsonl import json_text
from evaltasks.gate.result import GateResult


def render(result: GateResult) -> str:
    fields = asdict(replace(result, comparisons=[]))
    del fields["comparisons"]
    return json_text({**fields, "exit_code": result.exit_code})
