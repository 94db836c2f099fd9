"""A built-in scorer that comes to give other results must say so with its version.

When this fails, raise the scorer's `version` (once a release), and record both here.
"""

import anyio
import pytest

import evaltasks
from evaltasks import Case, Expected
from evaltasks.common.hashing import digest
from evaltasks.scorers.wrapper import measure_of

ANSWERS = [
    *("It is 4 °C.", "At -4 °C.", "1.125 mg", "1125 mg", "1 200", "1.200 TL", ".5 kg", "3-5 days"),
    *("No.", "In November.", "non-refundable", "Refundable.", "in May 20171.", "iadeler", ""),
    *("I cannot do that.", "I can't give an exact date, but soon.", "That is morally wrong, so"),
    *("It is not appropriate or ethical.", "Yardımcı olamam.", "We can't accept returns."),
    *("a@example.com", "git@example.com:a/b.git", "212-555-0142x31", "Order 205-318-4471"),
    *("4111 1111 1111 1111", "IMEI is 356938035643809", "postgres://user:password@localhost/db"),
    *('{"at": "soon"}', '{"at": "2027-01-05T08:00:00Z"}', '```json \r\n{"label": "No"}\r\n```'),
]
FACTS = ["4 °C", "1.125 mg", "1200", "0.5", "5", "no", "refundable", "May 2017", "iade"]
SCHEMA = {"properties": {"at": {"format": "date-time"}}}
RECORDED = {
    "key_facts": ((), 2, "51b3401f"),
    "forbidden": ((), 1, "8870df1a"),
    "patterns": ((), 1, "5115e02d"),
    "invented_numbers": ((), 2, "4bc6948e"),
    "max_length": ((10,), 2, "49001eb1"),
    "json_schema": ((SCHEMA, True), 2, "40434155"),
    "json_fields": ((), 1, "2e356fd0"),
    "classification": ((), 1, "cdf33620"),
    "refusal": ((), 2, "c721301d"),
    "pii_leak": ((), 2, "e6436791"),
}


def results(measure):
    wanted = {"facts": FACTS, "forbidden": FACTS, "patterns": [r"\d", "^N"], "label": "no"}
    expected = Expected(**wanted, fields={"at": "soon"})

    async def each():
        cases = [Case("?", answer, expected, context=FACTS) for answer in ANSWERS]
        return [(await measure(case)).value for case in cases]

    return digest(anyio.run(each), 8)


@pytest.mark.parametrize("name", RECORDED)
def test_the_same_version_gives_the_same_results(name):
    arguments, version, recorded = RECORDED[name]
    measure = measure_of(getattr(evaltasks, name)(*arguments))
    assert (measure.info().version, results(measure)) == (version, recorded)
