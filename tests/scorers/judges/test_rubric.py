"""Rubric files."""

import pytest

from evaltasks.common.errors import UserError
from evaltasks.scorers.judges.rubric import read_rubric


def rubric(tmp_path, front, body="Judge it.", encoding="utf-8", newline="\n"):
    path = tmp_path / "rubric.md"
    path.write_text(f"---\nname: j\nversion: 1\n{front}\n---\n{body}\n", encoding, newline=newline)
    return read_rubric(path)


@pytest.mark.parametrize("scale", ["5", "1-5", "1 to 5", "[1, 5]", "1..5"])
def test_a_scale_as_people_type_it(tmp_path, scale):
    read = rubric(tmp_path, f"scale: {scale}")
    assert [read.value_of(score) for score in (1, 2, 5)] == [0, 0.25, 1]


def test_a_threshold_is_the_lowest_passing_score(tmp_path):
    read = rubric(tmp_path, "scale: 1-5\nthreshold: 4")
    assert [read.value_of(score) for score in (3, 4, 5)] == [0, 1, 1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_rubric(tmp_path, encoding):
    assert rubric(tmp_path, "", "a \nb", encoding, "\r\n") == rubric(tmp_path, "", "a\nb")


def test_versions_and_digests_that_look_like_numbers_stay_as_typed(tmp_path):
    path = tmp_path / "rubric.md"
    path.write_text("---\nname: j\nversion: 1\nmodel-digest: '012345678901'\n---\nx")
    assert read_rubric(path).settings.model_digest == "012345678901"


@pytest.mark.parametrize(
    ("front", "body", "message"),
    [
        ("treshold: 4", "x", "line 4: treshold: unknown key .did you mean threshold"),
        ("threshold: 4", "x", "threshold: needs a scale"),
        ("scale: 1-5\nthreshold: 1", "x", "above its lowest score"),
        ("scale: 5-1", "x", "should rise"),
        ("model-digest: latest", "x", "hex digits"),
        ("max-tokens: 0", "x", "line 4"),
        ("", "", "no text after the front matter"),
    ],
)
def test_a_bad_rubric_names_its_fault(tmp_path, front, body, message):
    with pytest.raises(UserError, match=message):
        rubric(tmp_path, front, body)
