"""A damaged file gets a message, and a write that fails leaves the old file."""

import errno
import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.baselines.file import read_baseline, write_baseline
from evaltasks.calls.store import Store
from evaltasks.common.errors import UserError
from evaltasks.common.files.text import write_atomic
from evaltasks.dataset.holdout import HoldoutUse, Ledger
from evaltasks.dataset.load import load_rows
from evaltasks.record.run import JudgeVerdict
from evaltasks.scorers.judges.rubric import read_rubric
from evaltasks.tools.datasets.importing import import_set
from evaltasks.tools.labels.file import read_labels

FORMATS = Path(__file__).parents[2] / "formats"
JUNK = [*"\0\"'\n,{}[]:", "NaN", "9" * 5000, "\\ud83d", "['\\ud83d']", "[b'a']", "&#" + "9" * 5000]
JUNK += [f"!!{tag} " for tag in ("bool", "float", "timestamp", "binary", "set")]


def imported(path, qrels=None):
    target = path.with_name("imported.jsonl")
    target.unlink(missing_ok=True)
    import_set(path, target, qrels, {})
    try:
        load_rows(target)
    except UserError as error:
        pytest.fail(f"what was imported does not load: {error.message}")


def topics(path):
    (qrels := path.with_name("qrels.txt")).write_text("1 0 d 1\n")
    imported(path, qrels)


# The junk goes where a ~ stands.
READERS = {
    "rubric.md": ("---\n~name: ~a\nversion: ~1\nsees: ~[~]\n---~\nbody", read_rubric),
    "rows.yaml": ("- ~input: ~q\n  expected: ~{facts: [~a]}\n  note: ~", imported),
    "rows.csv": ("input,facts,tool_calls\n~q,~,[{'name~': 'a'}]~\n", imported),
    "topics.txt": ("<top><num>~1<title>~a;</top>", topics),
    "promptfooconfig.json": ('{"prompts": ["{{q}}"], "tests": [{"vars": "a~.json"}]}', imported),
    "labels.csv": ("id,~answer,label\n~a,~,yes~\n", read_labels),
}


@pytest.mark.parametrize("name", READERS)
@given(data=st.data())
def test_junk_in_a_file_is_read_or_refused(tmp_path_factory, name, data):
    template, read = READERS[name]
    parts = template.split("~")
    parts[data.draw(st.integers(0, len(parts) - 2))] += data.draw(st.sampled_from(JUNK))
    path = tmp_path_factory.getbasetemp() / name
    path.write_text("".join(parts).replace("\0", "\\u0000" if "json" in name else "\0"))
    with suppress(UserError):
        read(path)


@pytest.mark.parametrize("field", ["seconds", "usd"])
def test_a_baseline_with_a_time_or_cost_that_is_no_number_is_refused(tmp_path, field):
    write_baseline(path := tmp_path / "qa.jsonl", read_baseline(FORMATS / "baseline.v1.jsonl"))
    *lines, last = path.read_text().splitlines()
    path.write_text("\n".join([*lines, json.dumps(json.loads(last) | {field: float("nan")})]))
    with pytest.raises(UserError, match="not a finite number"):
        read_baseline(path)


def test_a_damaged_entry_of_the_cache_is_asked_for_again(tmp_path):
    Store(tmp_path).keep_verdict(JudgeVerdict("key", "correct"))
    with closing(sqlite3.connect(tmp_path / ".evaltasks" / "cache.sqlite")) as db, db:
        db.execute("update verdicts set json = '[\"corr'")
    assert Store(tmp_path).verdict("key") is None


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "labels.jsonl").touch(0o600)
    write_atomic(path, "new")
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_leaves_the_holdouts_record_as_it_was(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    ledger = Ledger.of(tmp_path / "v1.jsonl", tmp_path)
    ledger.add(use := HoldoutUse("2026-01-01", "v1.jsonl", "qa", "run", "me", None, ["a"]))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        ledger.add(use)
    assert ledger.uses() == [use]
