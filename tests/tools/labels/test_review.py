import os
import pty
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import read_table, write_table
from evaltasks.common.hashing import digest
from evaltasks.tools.labels.file import Label, add_labels, read_labels
from evaltasks.tools.labels.review.queue import queue_of
from evaltasks.tools.labels.review.sheet import export_sheet, import_sheet
from evaltasks.tools.labels.review.terminal import PROMPT, label_in_terminal
from tests.support.model_server import GRADER
from tests.support.runs import make_run

PATIENCE = 300


def run_with(answers=None, **given):
    run = make_run(**given)
    for place, row in enumerate(run.rows.values()):
        attempt = row.attempts[0]
        attempt.answer = answers[place] if answers else attempt.answer
        attempt.answer_hash = digest(attempt.answer, 12)
    return run


def ids(items, picked):
    return [item.answer.row.id for item in items if item.picked == picked]


def test_it_offers_no_verdicts_then_disagreements_and_a_sample_that_ignores_both(tmp_path):
    rule, judge = [1] * 60, [0] * 10 + [None] * 10 + [1] * 40
    items = queue_of(tmp_path, [run_with(rule=rule, judge=judge, mrr=[0] * 60)], None, 15)
    calm = queue_of(tmp_path, [run_with(rule=rule, judge=rule)], None, 15)
    assert ids(items, "random") == ids(calm, "random")
    assert len(calm) == 15
    doubt = [int(row_id[1:]) for row_id in ids(items, "doubt")]
    assert set(doubt) == set(range(20)) - {int(row_id[1:]) for row_id in ids(items, "random")}
    assert doubt == sorted(doubt, key=lambda place: place < 10)


def test_a_later_run_needs_labels_only_for_its_changed_answers(tmp_path):
    items = queue_of(tmp_path, [run_with([f"a{i}" for i in range(40)], rule=[1] * 40)], None, 20)
    add_labels(tmp_path, items[0].path, [item.labelled(True, "me") for item in items])
    later = run_with([f"a{i}" if i % 2 else "new" for i in range(40)], rule=[1] * 40)
    changed = [row_id for row_id in ids(items, "random") if int(row_id[1:]) % 2 == 0]
    assert ids(queue_of(tmp_path, [later], None, 5), "random") == changed


def test_a_doubtful_answer_that_falls_into_the_sample_joins_it_unasked(tmp_path):
    run = run_with(judge=[None] * 9)
    first = queue_of(tmp_path, [run], None, 0)[:2]
    add_labels(tmp_path, first[0].path, [item.labelled(False, "first") for item in first])
    assert label_in_terminal(tmp_path, joining(queue_of(tmp_path, [run], None, 2)), "second") == 0
    labels = read_labels(first[0].path)
    found = [labels.of(item.answer.row.id, item.answer.attempt) for item in first]
    assert [(one.picked, one.by, one.correct) for one in found] == [("random", "first", False)] * 2


def joining(items):
    return [item for item in items if item.answer.label]


def test_a_holdout_is_not_offered(tmp_path):
    with pytest.raises(UserError, match="holdout"):
        queue_of(tmp_path, [run_with(tier="release", rule=[1])], None, 5)


def filled(sheet, edit):
    rows = [edit(cells) for _, cells in read_table(sheet, ["id"])]
    write_table(sheet, list(rows[0]), [list(row.values()) for row in rows])


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_through_a_spreadsheet(tmp_path, name):
    answers, sheet = ["=1+1", "007", "@SUM(A1)", "two\nlines"], tmp_path / name
    run, path = run_with(answers, judge=[1, 0, None, 1]), tmp_path / "labels.jsonl"
    export_sheet(sheet, items := queue_of(tmp_path, [run], None, 4))
    if name.endswith("xlsx"):
        assert all(cell.data_type != "f" for row in load_workbook(sheet).active for cell in row)
    else:
        assert '"\'=1+1"' in sheet.read_text(encoding="utf-8")
    with pytest.raises(UserError, match="no row has a label"):
        import_sheet(tmp_path, sheet, [run], None, "me")

    filled(sheet, lambda cells: cells | {"label": "Correct", "answer": cells["answer"].strip("0")})
    with pytest.raises(UserError, match="exists already"):
        export_sheet(sheet, items)
    assert import_sheet(tmp_path, sheet, [run], None, "me") == {path: 4}
    assert import_sheet(tmp_path, sheet, [run], None, "me") == {path: 0}
    expected = {Label(f"r00{i}", text, True, "me", "random") for i, text in enumerate(answers)}
    assert set(read_labels(path).all) == expected


def test_a_sheet_with_one_bad_row_imports_nothing_and_an_old_sheet_loses_nothing(tmp_path):
    run, sheet = run_with(judge=[1, None]), tmp_path / "sheet.csv"
    export_sheet(sheet, queue_of(tmp_path, [run], None, 2))
    filled(sheet, lambda cells: cells | {"label": "no" if cells["id"] == "r000" else "hm"})
    with pytest.raises(UserError, match=r"line \d: label: should be correct or incorrect"):
        import_sheet(tmp_path, sheet, [run], None, "me")
    assert not (tmp_path / "labels.jsonl").exists()

    filled(sheet, lambda cells: cells | {"label": "no"})
    import_sheet(tmp_path, sheet, [run_with(system="v2", judge=[1, 1])], None, "me")
    assert queue_of(tmp_path, [run], None, 2) == []


class Terminal:
    def __init__(self, device):
        self.device = device

    def until(self, text):
        seen = b""
        while text.encode() not in seen:
            assert select.select([self.device], [], [], PATIENCE)[0], seen
            try:
                seen += os.read(self.device, 65536)
            except OSError:
                pytest.fail(f"it ended after: {seen.decode()}")
        return seen.decode()

    def press(self, key):
        """What was typed before the answer was shown is dropped, so wait until it listens."""
        deadline = time.monotonic() + PATIENCE
        while termios.tcgetattr(self.device)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        os.write(self.device, key.encode())


@contextmanager
def reviewing(project):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = ["evaltasks", "review", "--by", "me"]
    with subprocess.Popen(command, cwd=project.root, env=project.env, **streams) as process:
        os.close(theirs)
        try:
            yield process, Terminal(ours)
        finally:
            process.kill()
            os.close(ours)


def test_in_a_real_terminal_killed_halfway(project, model_server):
    project.quiz(6, 'rubric_judge("rubric.md")')
    project.answer([f"right {i}\x1b[2J" for i in range(6)])
    project.inspect_eval(*GRADER).expect(0)
    path = project.root / "labels.jsonl"

    with reviewing(project) as (process, terminal):
        screen = terminal.until(PROMPT)
        assert "reference  It is so." in screen
        assert not any(text in screen for text in ("judged", "keyword", "\x1b[2J"))
        for key in "yny":
            terminal.press(key)
            assert "judged passed: correct: by its keyword" in terminal.until(PROMPT)
        process.send_signal(signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    saved = read_labels(path).all
    assert [label.correct for label in saved] == [True, False, True]

    with reviewing(project) as (process, terminal):
        assert "1 of 3" in terminal.until(PROMPT)
        for key in "ybns":
            terminal.press(key)
            terminal.until(PROMPT)
        terminal.press("q")
        terminal.until("Saved 1 label in labels.jsonl")
        assert process.wait() == 0
    *before, slip, mended = read_labels(path).all
    assert (before, mended) == (saved, replace(slip, correct=False))

    project.evaltasks("review", "--export", "rest.csv").expect(0, "Wrote 2 answers")
    assert "keyword" not in project.read("rest.csv")
