"""Commands that no test can run, on a cluster or with the embedded model, must still parse."""

import re
import runpy
import shlex
from itertools import takewhile

import pytest
from typer.main import get_command

from docs.pages import ROOT, WITH_README, blocks
from tightrope.cli import app

COMMANDS = get_command(app).commands
_CALL = re.compile(r"(?:(?<![^\s/])tightrope|scripts/start\.py(?! test\b)) +([a-z].*)")


def command_lines(code):
    """The arguments of each call, up to a pipe, a redirection or a comment."""
    for found in _CALL.finditer(re.sub(r"(?m)(^|\s)#.*", "", code.replace("\\\n", " "))):
        words = shlex.split(found[1])
        yield list(takewhile(lambda word: not re.match(r"\d?[|&;<>]", word), words))


def problem(name, *arguments):
    if name not in COMMANDS:
        return f"no command {name}"
    try:
        COMMANDS[name].make_context(name, [word for word in arguments if word != "--help"])
    except Exception as error:
        return f"{name}: {error!r}"
    return None


@pytest.mark.parametrize("page", WITH_README, ids=lambda page: page.name)
def test_every_command_line_parses(page):
    found = [
        (line, problem(*arguments))
        for line, _, code in blocks(page, "sh", "bash", "yaml")
        for arguments in command_lines(code)
    ]
    assert [(line, fault) for line, fault in found if fault] == []


@pytest.mark.parametrize("name", ["shard.sh", "job.yaml"])
def test_the_cluster_examples_parse(name):
    (arguments,) = command_lines((ROOT / "examples" / "cluster" / name).read_text("utf-8"))
    assert problem(*arguments) is None


def test_a_stale_flag_is_noticed():
    code = "tightrope run --limit 4 \\\n  --max-items 2 | tee log\npython3 scripts/start.py suites # all"
    stale, sound = command_lines(code)
    assert (stale, sound) == (["run", "--limit", "4", "--max-items", "2"], ["suites"])
    assert "--max-items" in problem(*stale) and problem(*sound) is None


def test_the_reference_is_todays_help():
    reference = runpy.run_path(str(ROOT / "scripts" / "cli_reference.py"))["reference"]()
    assert (ROOT / "docs" / "cli.md").read_text("utf-8") == reference, "Run python scripts/cli_reference.py"


def test_the_reference_names_every_option():
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    flags = {flag for command in COMMANDS.values() for option in command.params for flag in option.opts}
    assert {flag for flag in flags if flag.startswith("--")} == set(re.findall(r"(?m)^- `(--[\w-]+)", page))
