"""The public API and command line, one fact a line. `python tests/promises/surface.py` adds the new ones to the pin."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import typer.main

from worldloom.agents import Policy
from worldloom.analysis import supposing
from worldloom.runs import Run
from worldloom.training import Trainer
from worldloom_studio import extend as studio
from worldloom_studio.cli import app

PIN = Path(__file__).with_name("surface.txt")
MANUAL = Path(__file__).parents[2] / "docs"


def facts():
    for module in map(import_module, ("worldloom", "worldloom.extend", "worldloom_studio.extend")):
        for name in module.__all__:
            yield from _described(f"{module.__name__}.{name}", getattr(module, name))
    for page in MANUAL.rglob("*.md"):
        for module, names in re.findall(r"^from (worldloom\S*) import (.+)", page.read_text(encoding="utf-8"), re.M):
            for name in names.split(", "):
                yield from _described(f"{module}.{name}", resolve_name(f"{module}.{name}"))
    for owner, names in (
        (supposing, "with_inputs"),
        (Policy, "act reset"),
        (studio.Canvas, "disc icon pill rounded_rect saved_state stroke text"),
        (studio.Document, "insert move put remove"),
        (studio.Editor, "refresh show_pack try_edit"),
        (studio.WorldPainter, "action_at aspect_ratio next_action paint"),
        (studio.WorldView, "set_frame"),
        (Run, "open checkpoint checkpoints read_metrics recordings universe"),
        (Trainer, "start resume apply save close"),
    ):
        for name in names.split():
            yield from _described(f"{owner.__name__}.{name}", getattr(owner, name))
    yield from _command("worldloom", typer.main.get_command(app))


def _described(title, thing):
    yield title
    is_made_by_hand = inspect.isroutine(thing) or "__dataclass_fields__" in getattr(thing, "__dict__", ())
    for place, parameter in enumerate(inspect.signature(thing).parameters.values() if is_made_by_hand else ()):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {place}"
        is_plain = isinstance(parameter.default, int | float | str | tuple | None)
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}" if is_plain else " = …"
        yield f"{title}: {parameter.name}{position}{default}"


def _command(title, command):
    yield title
    for place, parameter in enumerate(command.params):
        if parameter.param_type_name == "argument":
            yield f"{title}: argument {place}" + " is required" * parameter.required
        else:
            value = "" if parameter.is_flag else " VALUE"
            yield from (f"{title}: {flag}{value}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{title} {name}", inner)


if __name__ == "__main__":
    pinned = PIN.read_text().splitlines() if PIN.exists() else []
    PIN.write_text("".join(f"{fact}\n" for fact in sorted({*pinned, *facts()})))
