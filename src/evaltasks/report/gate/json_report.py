"""The gate's verdict for programs."""

from dataclasses import asdict, replace

from evaltasks.common.files.jsonl import json_text
from evaltasks.gate.result import GateResult


def render(result: GateResult) -> str:
    fields = asdict(replace(result, comparisons=[]))
    del fields["comparisons"]
    step = result.next_step and asdict(result.next_step)
    return json_text({**fields, "next_step": step, "exit_code": result.exit_code})
