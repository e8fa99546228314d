"""Write docs/cli.md from the commands themselves. A test fails when the two differ."""

from collections import defaultdict
from inspect import cleandoc
from pathlib import Path

from typer.main import get_group

from tightrope.cli import PURPOSES, app

PAGE = Path(__file__).resolve().parents[1] / "docs" / "cli.md"
GROUP = get_group(app)
INTRODUCTION = (
    "`python scripts/cli_reference.py` writes this page from the commands. Options that several commands "
    "take are [listed once](#shared-options). `tightrope COMMAND --help` shows all of one command's options, "
    "and `tightrope --version` prints the version."
)


def line(option) -> str:
    # An option without a metavar is an enumeration of its choices.
    value = "" if option.is_flag else f" {option.metavar or '|'.join(option.type_descriptor.annotation)}"
    default = f" Default: {option.default}." if option.default and option.show_default else ""
    return f"- `{option.opts[0]}{value}`: {option.help}{' Required.' if option.required else default}"


def lines(command) -> list[str]:
    return [line(option) for option in command.params if option.param_type_name == "option"]


def usage(name: str) -> str:
    words = [name]
    for argument in GROUP.commands[name].params:
        if argument.param_type_name == "argument":
            word = argument.metavar + "..." * (argument.nargs != 1)
            words.append(word if argument.required else f"[{word}]")
    return " ".join(words)


def reference() -> str:
    takers = defaultdict(list)
    for name, command in GROUP.commands.items():
        for text in lines(command):
            takers[text].append(name)
    options = defaultdict(list)
    for text, names in takers.items():
        options[tuple(names)].append(text)

    parts = ["# Command reference", INTRODUCTION, " ".join(cleandoc(GROUP.help).split("\n\n")[-1].split())]
    for purpose, functions in PURPOSES.items():
        parts.append(f"## {purpose}")
        for name in (function.__name__ for function in functions):
            parts += [
                f"**`{usage(name)}`**: {GROUP.commands[name].help}",
                "\n".join(options.pop((name,), ())),
            ]
    parts.append("## Shared options")
    for names, texts in options.items():
        parts += [f"For {', '.join(f'`{name}`' for name in names)}:", "\n".join(texts)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
