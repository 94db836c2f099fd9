"""What a fingerprint covers."""

import pytest

from evaltasks.common.errors import UserError
from evaltasks.project.sources import has_changed, snapshot

FILES = {
    "app/__init__.py": "",
    "app/main.py": (
        "import json, shared\nfrom . import search\nfrom .deep.rank import rank\n"
        "PROMPT = 'answer.md'\ndef late():\n    import lazy\n"
        f"NOTE = 'prompt {'退' * 150}'\n"
    ),
    "app/search.py": "from app import main\n",
    "app/deep/rank.py": "from ..weights import *\n",
    "app/weights.py": "",
    "app/answer.md": "Be brief.\n",
    "app/unused.py": "",
    "src/shared/__init__.py": "",
    "lazy.py": "",
    "corpus/a/one.txt": "one\n",
    "corpus/__pycache__/x.pyc": "",
    "notes.md": "",
}
IRRELEVANT = {"app/unused.py", "corpus/__pycache__/x.pyc", "notes.md"}


def lay_out(root, newline="\n"):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8", newline=newline)
    return snapshot(root, ["corpus"], ["app/main.py"])


@pytest.mark.parametrize("name", FILES)
def test_an_edit_counts_where_the_system_reaches_the_file(tmp_path, name):
    sources = lay_out(tmp_path)
    (tmp_path / name).write_text(FILES[name] + "# edited\n", "utf-8")
    assert has_changed(sources, tmp_path) == (name not in IRRELEVANT)


def test_a_new_renamed_or_deleted_file_counts(tmp_path):
    sources = lay_out(tmp_path)
    (tmp_path / "corpus/two.txt").touch()
    assert has_changed(sources, tmp_path)
    (tmp_path / "corpus/a/one.txt").replace(tmp_path / "corpus/two.txt")
    assert has_changed(sources, tmp_path)
    (tmp_path / "corpus/two.txt").replace(tmp_path / "corpus/a/one.txt")
    assert not has_changed(sources, tmp_path)
    (tmp_path / "app/main.py").unlink()
    assert has_changed(sources, tmp_path)


def test_another_checkout_with_windows_line_ends_has_the_same_hash(tmp_path):
    assert lay_out(tmp_path / "here") == lay_out(tmp_path / "there", "\r\n")


def test_what_a_run_writes_is_no_part_of_the_system(project):
    sources = snapshot(project.root, ["**/*"])
    for name in ("logs/a.eval", "baselines/qa.jsonl", ".evaltasks/cache.sqlite"):
        project.write(name, "new")
    assert not has_changed(sources, project.root)


def test_a_glob_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(UserError, match="no file matches corpsu"):
        snapshot(tmp_path, ["corpsu/*"])
