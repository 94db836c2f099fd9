"""Metrics that are no plain score, from a real run into every form of the report."""

import json

from evaltasks.report.gate.formats import FORMATS


def test_a_wrong_field_shows_what_was_expected_and_what_came_and_where_the_drop_lies(project):
    def extracted(wrong):
        return [
            json.dumps({"city": "Izmir", "total": 59.9 if i < wrong else 49.9}) for i in range(30)
        ]

    expected = {"fields": {"city": "Izmir", "total": 49.9}}
    rows = [{"id": f"r{i}", "input": f"q{i}", "expected": expected} for i in range(30)]
    project.quiz(30, "json_fields()").write_jsonl("rows.jsonl", rows)
    project.answer(extracted(0))
    project.take_baseline()
    project.answer(extracted(12))
    files = [word for name in FORMATS for word in (f"--{name}", f"report.{name}")]
    done = project.evaltasks("run", *files).expect(1, "json_fields[total]", "all 12 in total")
    for text in (done.out, *(project.read(f"report.{name}") for name in FORMATS)):
        assert "total: expected 49.9, got 59.9" in text
