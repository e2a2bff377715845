"""Write docs/reference/commands.md from the command line: `.venv/bin/python docs/command_reference.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer.main

from worldloom_studio.cli import app

PAGE = Path(__file__).parent / "reference" / "commands.md"
INTRODUCTION = """\
# Command reference

<!-- Generated from the command line by docs/command_reference.py. Change the command, then run that. -->

This page lists every command of `worldloom`, with its options. `PACK` is a folder, the name of a bundled universe, \
`gym:<id>`, or a run, which stands for the pack that it last trained on. With `--json`, a command prints one JSON \
document on standard output, and everything else on standard error. The exit status is 0 on success, 1 for a problem \
in the input or the run, and 2 for bad usage. `worldloom --version` prints the versions and devices.
"""


def page() -> str:
    return "\n".join([INTRODUCTION, *chapters("", typer.main.get_command(app))])


def chapters(title: str, command: Any) -> Iterator[str]:
    if inner := getattr(command, "commands", None):
        for name, each in inner.items():
            yield from chapters(f"{title} {name}", each)
        return
    rows = [f"| `{spelling(parameter)}` | {meaning(parameter)} |" for parameter in command.params]
    table = ["| Argument | Meaning |", "|---|---|", *rows, ""] if rows else []
    yield "\n".join([f"##{title}", "", " ".join(command.help.split()), "", *table])


def spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    annotation = parameter.type_descriptor.annotation
    choices = "/".join(get_args(annotation)) if get_origin(annotation) is Literal else ""
    value = "" if parameter.is_flag else f" {parameter.metavar or choices or parameter.name.upper()}"
    return ", ".join([*parameter.opts, *parameter.secondary_opts]) + value.replace("|", "/")


def meaning(parameter: Any) -> str:
    has_default = parameter.default not in (None, "") and parameter.default is not False
    return (parameter.help or "").replace("|", "\\|") + (f" By default {parameter.default}." if has_default else "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
