"""EVOUNA's five systems on people's labels, in the decision table.

python -m benchmarks.compare_evouna DATA
"""

import sys
from pathlib import Path

from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.common.policy import Policy
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.tools.compare.decide import decide
from evaltasks.tools.compare.people import with_people
from evaltasks.tools.compare.report import as_markdown
from evaltasks.tools.labels.file import Label, Labels

REAL = {("gpt4", "newbing"): False, ("gpt4", "chatgpt"): True}


def decision_of(data):
    runs, given, policy = {}, [], Policy()
    for _, line in read_jsonl(Path(data) / "evouna/nq.jsonl"):
        row = RowRecord(line["id"], attempts=[Attempt(line["answer"])], question=line["input"])
        runs.setdefault(line["system"], Run("evouna")).rows[row.id] = row
        given.append(Label(row.id, line["answer"], line["human"]))
    labels = Labels(given)
    runs = {name: with_people(run, labels, policy.max_unscored) for name, run in runs.items()}
    return decide(runs, labels, policy)


def main(data):
    decision, missed = decision_of(data), False
    print(as_markdown(decision))
    found = {frozenset((one.ahead, one.behind)): one for one in decision.differences}
    for pair, target in REAL.items():
        one = found[frozenset(pair)]
        missed |= one.real != target
        print(
            f"{' against '.join(pair)}: p {one.p_corrected:.2g}, real {one.real} (target {target})"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
