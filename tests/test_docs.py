"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex

import click
import pytest

from evaltasks import __all__ as public_names
from evaltasks.cli import evaltasks
from evaltasks.common.files.settings import parse_settings
from evaltasks.common.policy import Policy
from tests.support.project import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(found[1], id=f"{page.name}-{number}")
        for page in PAGES
        for number, found in enumerate(
            re.finditer(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs(code, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    exec(compile(code, "example", "exec"), {"__name__": "example"})


@pytest.mark.parametrize(
    "text", [b for b in blocks("yaml") if b.values[0].startswith("# evaltasks.yaml")]
)
def test_policies_are_valid(text):
    assert parse_settings(Policy, text, "example").model_fields_set


@pytest.mark.parametrize(
    "script", [b for b in blocks("sh") if re.search("^evaltasks ", b.values[0], re.M)]
)
def test_commands_have_these_options(script):
    check_commands(script)


def check_commands(script):
    for line in re.findall("^evaltasks (.*)", script.replace("\\\n", " "), re.M):
        command, words = evaltasks, shlex.split(re.split(r" [|>&]", line)[0], comments=True)
        while isinstance(command, click.Group) and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        command.make_parser(click.Context(command)).parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_every_public_name_is_in_the_manual():
    page = (REPOSITORY / "docs/python.md").read_text("utf-8").partition("## All names")[2]
    assert set(re.findall(r"`(\w+)`", page)) == set(public_names)
