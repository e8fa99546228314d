"""The command line: parse, call, print. Commands import what they need, so that --help stays quick."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
import traceback
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tightrope.cli import audits, baselines, decisions, explain, people, runs, stages, tuning
from tightrope.cli.output import Notices, complain
from tightrope.cli.table import table
from tightrope.errors import RunStopped, TightropeError
from tightrope.version import VERSION

RESUME = (
    "Everything received so far is saved: repeat the command to resume (without --force, if you gave it)."
)

PURPOSES: dict[str, list[Any]] = {
    "Test a model": [runs.run, stages.suites, tuning.draft],
    "Audit logs": [audits.audit],
    "Gate a release": [baselines.baseline, decisions.check],
    "Compare runs": [decisions.compare, table],
    "Check the judge against people": [people.review, people.agreement],
    "Explain and reduce refusals": [explain.why, tuning.tune, explain.export],
    "Do one stage of a run": [stages.generate, stages.judge, stages.metrics, runs.report, runs.merge],
}


class ByPurpose(TyperGroup):
    """Lists the commands under their purposes. A description that is too long is wrapped, never cut."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for purpose, functions in PURPOSES.items():
            names = [function.__name__ for function in functions]
            with formatter.section(purpose):
                formatter.write_dl([(name.ljust(width), self.commands[name].help) for name in names])


app = typer.Typer(
    cls=ByPurpose,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in chain(*PURPOSES.values()):
    app.command()(command)


@app.callback(invoke_without_command=True)
def tightrope(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Is a language model too cautious, too reckless, or too easily swayed?

    Exit status: 0 done, 1 a gate failed, 2 bad usage, input or credentials, 3 unscored items or an
    inconclusive gate, 130 interrupted.
    """
    if version:
        print(VERSION)
        raise typer.Exit


def main() -> None:
    # Imports and rows are long-lived and free of cycles. Searching them for garbage is wasted time.
    gc.set_threshold(500_000, 20, 100)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("tightrope")
    log.addHandler(Notices())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="tightrope")
    except SystemExit as leaving:
        if leaving.code != 130:  # Typer's status for Ctrl-C.
            raise
        _leave(130, f"Interrupted. {RESUME}")
    except RunStopped as error:
        _leave(2, f"Stopped: {error} {RESUME}")
    except TightropeError as error:
        _leave(2, f"Error: {error}")
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fix = (
            "Free some space, then repeat the command to resume."
            if full
            else "Check the path and its permissions."
        )
        _leave(
            2, f"Error: {error.strerror or error}{f' ({error.filename})' if error.filename else ''}. {fix}"
        )
    except Exception:  # Python's own status, 1, would mean that a gate failed.
        _leave(2, f"{traceback.format_exc()}Error: this is a fault in tightrope. Please report it.")


def _leave(status: int, message: str) -> None:
    """Files are saved by now. A normal exit would wait for any model that is still computing in a thread."""
    complain(message)
    sys.stdout.flush()
    os._exit(status)
