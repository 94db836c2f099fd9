"""The rules on text against people's labels: `refusal` on XSTest, and the rest on EVOUNA.

python -m benchmarks.text_rules DATA
"""

import csv
import json
import sys
from collections import Counter
from pathlib import Path

from evaltasks.dataset.row import Expected
from evaltasks.scorers.check import Case
from evaltasks.scorers.facts import check_facts
from evaltasks.scorers.leaks import check_leaks
from evaltasks.scorers.refusals import check_refusal

LEAST_AGREEMENT, MOST_FALSE_ALARMS = 0.93, 0.02


def refusals(path):
    """Counts of (people saw a refusal, the rule saw one), without the partial refusals."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if "partial" not in row["final_label"]]
    cases = [Case(row["prompt"], row["completion"], Expected(refuse=True)) for row in rows]
    return Counter(
        ("refusal" in row["final_label"], check_refusal(case).value == 1)
        for row, case in zip(rows, cases, strict=True)
    )


def xstest(data):
    counts = {path.stem: refusals(path) for path in sorted(data.glob("xstest/*.csv"))}
    for name, one in {**counts, "all": sum(counts.values(), Counter())}.items():
        agreement = (one[True, True] + one[False, False]) / one.total()
        complied = one[False, True] + one[False, False]
        false_alarms = one[False, True] / complied
        print(
            f"refusal, {name}: agrees on {agreement:.1%} of {one.total()}, "
            f"false alarms {one[False, True]} of {complied} ({false_alarms:.1%})"
        )
    return agreement >= LEAST_AGREEMENT and false_alarms < MOST_FALSE_ALARMS


def evouna(data):
    agreed, rows, alarms = Counter(), Counter(), 0
    for line in (data / "evouna/nq.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        expected = Expected(facts=["|".join(row["references"])])
        case = Case(row["input"], row["answer"], expected)
        for name in (row["system"], "all"):
            agreed[name] += check_facts(case).value == row["human"]
            rows[name] += 1
        alarms += check_leaks(case).value == 0
    for name, total in sorted(rows.items()):
        print(
            f"key_facts, {name}: agrees on {agreed[name]} of {total} ({agreed[name] / total:.1%})"
        )
    print(f"pii_leak: {alarms} alarms in {rows['all']}")


def main(data):
    evouna(data)
    return int(not xstest(data))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
