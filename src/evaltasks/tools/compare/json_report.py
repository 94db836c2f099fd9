"""The comparison for programs."""

from dataclasses import asdict, replace

from evaltasks.common.files.jsonl import json_text
from evaltasks.tools.compare.result import Decision


def render(decision: Decision) -> str:
    fields = asdict(replace(decision, records=[]))
    del fields["records"]
    return json_text(fields)
