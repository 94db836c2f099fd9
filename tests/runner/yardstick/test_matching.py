"""Which rows are the same: for sharing a reply, and for being compared."""

from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText

from evaltasks.common.policy import Policy
from evaltasks.gate.result import Comparison
from evaltasks.gate.verdict import gate
from evaltasks.runner.base_yardstick.matching import Requests
from tests.support.runs import make_run

key = Requests(sees_columns=False).key


def test_rows_share_a_reply_only_when_the_system_is_told_the_same():
    def picture(row_id):
        parts = [ContentText(text="What is this?"), ContentImage(image=f"{row_id}.png")]
        return Sample([ChatMessageUser(content=parts)], id=row_id)

    assert key(Sample("Open?", target="yes", id=1)) == key(Sample("Open?", target="no", id=2))
    assert key(Sample("Open?")) != key(Sample("Open?", metadata={"vars": {"plan": "free"}}))
    assert key(picture("cat")) == key(picture("cat")) != key(picture("dog"))


def test_too_few_rows_in_common_are_an_error():
    baseline, run = make_run(tier="smoke", m=[1] * 10), make_run(tier="smoke", m=[1] * 20)
    for number in range(10):
        del run.rows[f"r{number if number < 7 else number + 10:03}"]
    result = gate([Comparison("qa", run, baseline)], Policy()).tasks[0]
    assert result.verdict == "error" and "only 3 of the 10 rows" in result.errors[0]
