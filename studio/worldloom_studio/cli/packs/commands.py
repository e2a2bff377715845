"""The commands that work on a pack's text: new, validate, compile, inspect and schema."""

import json
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from worldloom import WorldloomError
from worldloom.files import atomic_write
from worldloom.ownership import refuse_if_owned
from worldloom.universe import Diagnostic, PackError, Universe, check, read_pack
from worldloom.universe.storage.archive import staged_folder
from worldloom_studio.cli.console import (
    JsonOption,
    PackArgument,
    SetOption,
    err,
    json_only_stdout,
    load_pack,
    out,
    print_diagnostics,
    print_json,
)
from worldloom_studio.models.workspace.templates import empty_universe


class OutputFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


FormatOption = Annotated[OutputFormat, typer.Option("--format", help="How to print it.")]


def new(
    name: Annotated[Path, typer.Argument(help="The folder to create.")],
    original: Annotated[
        str | None, typer.Option("--from", metavar="PACK", help="The pack to copy. By default, village.")
    ] = None,
    empty: Annotated[bool, typer.Option("--empty", help="Begin with a bare grid and one meter.")] = False,
) -> None:
    """Start a pack of your own as a copy of another, or from nothing."""
    if empty and original:
        raise typer.BadParameter("it cannot go with --from", param_hint="--empty")
    source = empty_universe() if empty else read_pack(original or "village")
    try:
        with staged_folder(name) as temporary:
            source.write(temporary)
    except OSError as error:
        if isinstance(error, FileExistsError) and name.exists():
            raise WorldloomError(f"{name} already exists; choose another name") from None
        raise WorldloomError(f"cannot create {name}: {error.strerror}") from None
    origin = "as an empty universe" if empty else f"from {source.name}"
    out.print(f"Created {name} {origin}. Open it in the studio, or edit its files and validate them.")


def validate(pack: PackArgument, overrides: SetOption = None, as_json: JsonOption = False) -> None:
    """Report every problem in a pack."""
    report = check(pack, overrides or ())
    errors = sum(diagnostic.severity == "error" for diagnostic in report.diagnostics)
    warnings = len(report.diagnostics) - errors
    print_diagnostics(report.diagnostics)
    counts = [
        f"{count} {noun}{'s' * (count > 1)}" for count, noun in ((errors, "error"), (warnings, "warning")) if count
    ]
    message = f"{pack} is {'not valid' if errors else 'valid'}" + (f": {' and '.join(counts)}" if counts else "")
    (err if as_json or errors else out).print(message)
    if as_json:
        print_json(_validation_json(report.diagnostics))
    raise typer.Exit(1 if errors else 0)


def compile_pack(
    pack: PackArgument,
    style: FormatOption = OutputFormat.TABLE,
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compile a pack, and print a summary with its content hash."""
    started = time.perf_counter()
    if as_json or style is OutputFormat.JSON:
        _print_pack_json(pack, overrides)
        return
    _print_summary(load_pack(pack, overrides))
    out.print(f"compiled in {1000 * (time.perf_counter() - started):.0f} ms")


def inspect(
    pack: PackArgument,
    style: FormatOption = OutputFormat.TABLE,
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a pack compiles to: its meters, actions, observation and reward terms."""
    if as_json or style is OutputFormat.JSON:
        _print_pack_json(pack, overrides)
        return
    universe = load_pack(pack, overrides)
    description = _pack_json(universe)
    _print_summary(universe)
    lists = Table.grid(padding=(0, 2))
    if description["action_labels"] == description["actions"]:
        del description["action_labels"]
    description["actions"] = universe.action_spec.listing()
    for key, value in description.items():
        if value and isinstance(value, list) and key != "observation":
            lists.add_row(key.replace("_", " "), ", ".join(value))
    fields = Table("observed", "offset", "size", "group", box=None, pad_edge=False)
    for field in description["observation"]:
        fields.add_row(*map(str, field.values()))
    for table in (lists, fields):
        out.print()
        out.print(table, soft_wrap=False)


def schema(
    folder: Annotated[Path, typer.Option("--out", metavar="FOLDER", help="Where to write them.")] = Path("schemas"),
) -> None:
    """Write a JSON Schema for each file of a pack, which lets an editor complete and check it."""
    from worldloom.universe.kinds import all_schemas
    from worldloom.universe.schema.json_schema import json_schemas

    refuse_if_owned(folder)
    schemas = json_schemas(all_schemas())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for stem, content in schemas.items():
            with atomic_write(folder / f"{stem}.schema.json") as temporary:
                temporary.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise WorldloomError(f"cannot write in {folder}: {error.strerror}") from None
    out.print(f"Wrote {len(schemas)} schemas to {folder}. To use one, begin its YAML file with a line such as:")
    out.print(f"# yaml-language-server: $schema={(folder / 'bars.schema.json').resolve().as_uri()}")


def _validation_json(diagnostics: tuple[Diagnostic, ...]) -> dict[str, Any]:
    return {
        "valid": all(diagnostic.severity != "error" for diagnostic in diagnostics),
        "diagnostics": [diagnostic.as_json() for diagnostic in diagnostics],
    }


@json_only_stdout()
def _print_pack_json(pack: str, overrides: list[str] | None) -> None:
    """Print the pack's description as one JSON document, even if the pack does not compile."""
    try:
        universe = load_pack(pack, overrides)
    except PackError as error:
        print_diagnostics(error.diagnostics)
        print_json(_validation_json(error.diagnostics))
        raise typer.Exit(1) from None
    print_json(_pack_json(universe) | _validation_json(universe.warnings))


def _print_summary(universe: Universe) -> None:
    actions = len(universe.action_names)
    out.print(f"{universe.name}: {universe.summary}")
    out.print(
        f"{universe.observation.size} inputs · {actions} action{'s' * (actions > 1)} · "
        + (f"lifespan {universe.lifespan}" if universe.cut_off is None else "no time limit")
    )
    out.print(f"hash {universe.hash}")


def _pack_json(universe: Universe) -> dict[str, Any]:
    spec = universe.action_spec
    return {
        "name": universe.name,
        "kind": universe.kind,
        "hash": universe.hash,
        "summary": universe.summary,
        "lifespan": universe.lifespan,
        **universe.contents(),
        "actions": list(universe.action_names),
        "action_labels": list(universe.action_labels),
        "action_bounds": {spec.names[axis.output]: (axis.low, axis.high) for axis in spec.axes} or None,
        "action_choices": {choice.name: choice.size for choice in spec.choices} or None,
        "reward_terms": list(universe.reward_terms),
        "endings": [ending.label for ending in universe.endings],
        "observation_size": universe.observation.size,
        "observation": [
            {"name": field.name, "offset": field.offset, "size": field.size, "group": field.group}
            for field in universe.observation.fields
        ],
    }
