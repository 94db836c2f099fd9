"""The `evaltasks` command. Each module of `commands` is one subcommand.

A command imports the library lazily, so that `--help` needs nothing but click.
"""

import io
import logging
import os
import pkgutil
import sys
from importlib import import_module

import click

from evaltasks.cli import commands
from evaltasks.common import heap
from evaltasks.common.errors import UserError
lazy from evaltasks.privacy.masking import mask_error

COULD_NOT_DO_THE_JOB = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        found: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return found


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="evaltasks", prog_name="evaltasks")
def evaltasks() -> None:
    """Evals on Inspect AI that end in a verdict: block or admit the merge.

    Exit codes: 0 fine, 1 a finding that blocks, 2 could not do the job.
    """


def main() -> None:
    logging.raiseExceptions = False  # a full disk is one message, not a traceback a log record
    _print_any_text()
    with heap.tuned():
        sys.exit(_exit_code())


def _print_any_text() -> None:
    """Write UTF-8 to pipes, which Windows gives a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _exit_code() -> int:
    """Only a command's own word counts: a crash's 1 reads as a regression, a stray 0 as a pass."""
    try:
        return evaltasks(prog_name="evaltasks", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        click.echo("Interrupted.", err=True)
    except (Exception, SystemExit) as error:
        if os.environ.get("EVALTASKS_DEBUG") and isinstance(error, Exception):
            raise
        _explain(error)
    return COULD_NOT_DO_THE_JOB


def _explain(error: Exception | SystemExit) -> None:
    if isinstance(error, OSError) and error.strerror:
        UserError(error.strerror, error.filename and str(error.filename)).show()
    elif not isinstance(error, SystemExit):
        cause = mask_error(error)
        UserError(f"{cause}\nFor the traceback, set EVALTASKS_DEBUG=1.").show()
    elif not isinstance(error.__context__, BrokenPipeError):  # click's way to leave `| head`
        UserError("the project's code called sys.exit before the job was done").show()
