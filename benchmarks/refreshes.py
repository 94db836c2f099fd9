"""python -m benchmarks.refreshes size ROWS MERGES SHARE | drift TEAMS

Refreshes after merges, with a simulated model that words each answer anew. The choice of what to
replay, the baseline file, the gate and the branch are the real ones.

size: the `eval-baselines` branch as a clone fetches it, if each merge changes SHARE of the rows.
drift: the refresh that finds a model which got worse under the same name, on 200 rows.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from evaltasks.baselines import branch
from evaltasks.baselines.accept import accept
from evaltasks.baselines.file import write_baseline
from evaltasks.baselines.project import Project
from evaltasks.calls.recordings import Recordings
from evaltasks.common.hashing import digest
from evaltasks.common.policy import Policy
from evaltasks.gate.replay import may_hide_a_worse_model
from evaltasks.project.git import git
from evaltasks.record.metric import MetricInfo
from evaltasks.record.recorded_call import RecordedCall
from evaltasks.record.run import Attempt, JudgeVerdict, RowRecord, Run, SystemInfo

EPOCHS = Policy().repeats
METRICS = {"judged": MetricInfo(better="higher", range=(0, 1))}
LETTERS = random.Random(0)
WORDS = ["".join(LETTERS.choices("etaoinshrdlu", k=LETTERS.randint(2, 8))) for _ in range(2000)]
CHANCES = [1.0] * 140 + [0.5] * 40 + [0.0] * 20
"""Of each row's passing: a tenth flip between runs."""


def asked(key, chance, merge, draw):
    """An answer of 50 words, and a verdict with a reason of 15."""
    answer, reason = (" ".join(draw.choices(WORDS, k=length)) for length in (50, 15))
    score, seconds = float(draw.random() < chance), round(draw.uniform(0.5, 2), 4)
    return Attempt(
        answer,
        {"judged": score},
        {"judged": JudgeVerdict(digest([key, answer], 24), int(score), reason)},
        digest(answer, 12),
        calls=[RecordedCall(key, "openai/shop", f"merge {merge:04}", answer, seconds, 900, 0.002)],
    )


def refresh(baseline, requests, chances, merge, draw, fresh=False):
    """What `run --for-baseline` measures. `requests` has each row's hash."""
    rows = {row_id: RowRecord(row_id, digest(row_id, 12)) for row_id in requests}
    for epoch in range(1, EPOCHS + 1):
        held = Recordings(baseline, epoch, refresh=True) if baseline and not fresh else None
        for (row_id, key), chance in zip(requests.items(), chances, strict=True):
            known = held and held.replies(row_id, 1, key)
            rows[row_id].attempts.append(
                replace(held.attempt(row_id, 1), replayed=True)
                if known
                else asked(key, chance, merge, draw)
            )
    run = Run("qa", rows, METRICS, system=SystemInfo("shop", "v1"))
    if baseline and may_hide_a_worse_model(run, baseline, Policy().hard_limit):
        return refresh(baseline, requests, chances, merge, draw, fresh=True)
    return run


def requests_of(rows):
    return {f"r{number:05}": digest(number, 24) for number in range(rows)}


def branch_size(rows, merges, changed):
    """The bytes of one baseline, and of the branch."""
    draw, requests, run = random.Random(0), requests_of(rows), None
    with TemporaryDirectory() as name:
        root, remote, file = (Path(name, part) for part in ("work", "remote", "qa.jsonl"))
        git(Path(name), "init", "--bare", str(remote))
        git(Path(name), "clone", str(remote), str(root))
        for merge in range(merges + 1):
            for row_id in draw.sample(list(requests), round(changed * rows)):
                requests[row_id] = digest([row_id, merge], 24)
            run = refresh(run, requests, [0.8] * rows, merge, draw)
            write_baseline(file, run)
            entry = branch.entry_path(digest(merge, 40), file.name)
            assert branch.push(root, branch.tip(root), {entry: file}, "Measure qa")
        git(remote, "gc")  # as a host does
        packs = (remote / "objects" / "pack").glob("*.pack")
        return file.stat().st_size, sum(pack.stat().st_size for pack in packs)


def drift(seed, drop):
    """Whether the nightly run is blocked, and the first of ten refreshes that is."""
    draw, requests = random.Random(seed), requests_of(len(CHANCES))
    worse = [chance * (1 - drop * len(CHANCES) / sum(CHANCES)) for chance in CHANCES]
    with TemporaryDirectory() as name:

        def blocked(chances, merge, fresh=False, folder=name):
            project = Project(Path(folder), Policy(), Path(folder, "baselines"), folder)
            baseline = project.baseline("qa")
            run = refresh(baseline, requests, chances, merge, draw, fresh)
            return not accept(project, run).path

        blocked(CHANCES, 0)
        with TemporaryDirectory() as night:
            blocked(CHANCES, 0, folder=night)
            nightly = blocked(worse, 1, fresh=True, folder=night)
        return nightly, next((merge for merge in range(1, 11) if blocked(worse, merge)), None)


def print_size(rows, merges, share):
    one, whole = branch_size(int(rows), int(merges), float(share))
    print(f"One baseline {one / 1e6:.1f} MB, the branch {whole / 1e6:.1f} MB")


def print_drift(teams):
    for drop in (0.10, 0.05, 0):
        nights, merges = zip(*(drift(seed, drop) for seed in range(int(teams))), strict=True)
        found = list(filter(None, merges))
        print(
            f"{drop * 100:.0f} points worse: the nightly run blocks {sum(nights)} of {teams}, "
            f"ten refreshes {len(found)} (median: refresh {median(found or [0]):g})",
            flush=True,
        )


if __name__ == "__main__":
    {"size": print_size, "drift": print_drift}[sys.argv[1]](*sys.argv[2:])
