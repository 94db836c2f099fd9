"""python -m benchmarks.dataset_scale [sizes | limits]

CPU time and peak memory of load, check and diff at 10,000 and 100,000 rows, and of refusing files
past the limits. Each figure is from a process of its own, and leaves out its imports.
"""

import gc
import json
import os
import random
import resource
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from openpyxl import Workbook

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import write_jsonl
from evaltasks.common.files.table import write_table
from evaltasks.common.heap import WHILE_IMPORTING
from evaltasks.dataset.load import load_rows
from evaltasks.tools.datasets.check import check
from evaltasks.tools.datasets.diff import diff

SIZES = (10_000, 100_000)
MOST_GROWTH = 15
REFUSAL_SECONDS, REFUSAL_MB = 5, 300


def measured(job):
    """Seconds, megabytes, and the refusal if there was one."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        before, refusal = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, None
        started = time.process_time()
        try:
            job()
        except UserError as error:
            refusal = error.cause
        grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        os.write(writing, json.dumps([time.process_time() - started, grown, refusal]).encode())
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as result:
        return json.load(result)


def rows(size, edited=False):
    """A fifth come from one template, which is the hard case for finding near-duplicates."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghiklmnoprstu", k=6)) for _ in range(5000)]
    for n in range(size):
        text = " ".join(draw.choices(words, k=10)) if n % 5 else f"Where is my order number {n}?"
        yield {
            "id": f"r{n}",
            "input": text,
            "reference": f"Within {n % 30} days" + "." * (edited and n % 20 == 0),
            "facts": f"{n % 30} days",
            "tags": f"tag{n % 20}",
            "split": "holdout" if n % 7 == 0 else "dev",
        }


def jobs_at(size, folder):
    old, new, table = (folder / name for name in ("v1.jsonl", "v2.jsonl", "v1.csv"))

    def write():
        write_jsonl(old, rows(size))
        write_jsonl(new, rows(size, edited=True))
        write_table(table, list(next(rows(1))), (list(row.values()) for row in rows(size)))

    measured(write)  # elsewhere, so that its freed memory does not hide what the jobs need
    return {
        "load JSONL": lambda: load_rows(old),
        "load CSV": lambda: load_rows(table),
        "check": lambda: check(old, folder, {}, None, []),
        "diff": lambda: diff(str(old), str(new), {}),
    }


def sizes(folder):
    small, large = ({k: measured(job) for k, job in jobs_at(n, folder).items()} for n in SIZES)
    for name in small:
        (seconds, memory, _), (more_seconds, more_memory, refusal) = small[name], large[name]
        growth = more_seconds / seconds, more_memory / memory
        print(
            f"{name:11} {seconds:.2f} -> {more_seconds:.2f} s ({growth[0]:.1f}x), "
            f"{memory:.0f} -> {more_memory:.0f} MB ({growth[1]:.1f}x)"
        )
        yield max(growth) <= MOST_GROWTH and not refusal


def write_past_the_limits(folder):
    for name, size in (("huge.jsonl", 2**32), ("huge.csv", 2**32), ("huge.yaml", 2**26)):
        with (folder / name).open("wb") as file:
            file.truncate(size)
    for name in ("deep.json", "deep.yaml"):
        (folder / name).write_text("[" * 1_000_000)
    (folder / "many.jsonl").write_text('{"input": "a"}\n' * 3_000_000)
    (folder / "many.csv").write_text("input\n" + "a\n" * 3_000_000)
    levels = (f"- &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]\n" for n in range(12))
    (folder / "aliases.yaml").write_text("".join(levels))
    packed = zipfile.ZipFile(folder / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with packed, packed.open("xl/sharedStrings.xml", "w") as part:
        for _ in range(520):
            part.write(b" " * 2**20)
    book = Workbook()
    for row in range(1, 5000):
        book.active.cell(row, 16_384, "x")
    book.save(folder / "wide.xlsx")


def limits(folder):
    measured(lambda: write_past_the_limits(folder))
    for path in sorted(folder.iterdir()):
        seconds, memory, refusal = measured(lambda path=path: load_rows(path))
        print(f"{path.name:13} {seconds:.2f} s, {memory:3.0f} MB: {refusal}")
        yield "limit" in (refusal or "") and seconds < REFUSAL_SECONDS and memory < REFUSAL_MB


def main(names):
    gc.set_threshold(*WHILE_IMPORTING)  # as the command does
    met = []
    for name in names or ("sizes", "limits"):
        with TemporaryDirectory() as folder:
            met += {"sizes": sizes, "limits": limits}[name](Path(folder))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
