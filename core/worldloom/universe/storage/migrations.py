"""Migrate a pack that an earlier release stored, so that it keeps its meaning, by `worldloom.migrations`' table.

A pack's migration returns the values to set, by path. It ignores stages, and may raise WorldloomError. It leaves the
state of a world as it was, array for array, because checkpoints and recordings hold such states.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.migrations import FORMAT, Migration, migrations_for
from worldloom.universe import editing
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.editing.operations import apply_changes
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse_pack
from worldloom.universe.source.pack_source import PackSource


def migrate_pack(source: PackSource) -> PackSource:
    """Return the pack in today's format. A broken one stays as it is, so that compiling reports why."""
    if source.run_format == FORMAT:
        return source
    with suppress(WorldloomError):
        for migration in migrations_for(f"pack with {source.kind.required[0]}.yaml", source.run_format):
            source = _apply_migration(source, migration)
    return replace(source, run_format=FORMAT)


def _apply_migration(old: PackSource, migration: Migration) -> PackSource:
    """Apply one migration to a pack, adding overrides to each stage that it treats differently from the pack."""
    values = migration(old)
    new = _with_values(old, values)
    curriculum = parse_pack(Findings(old)).training.curriculum
    for number, stage in enumerate(curriculum.stages if curriculum.kind == "staged" else []):
        stage_source = reduce(apply_override, stage.override_strings(), old)
        stage_values = values if stage_source is old else migration(stage_source)
        if not (paths := [*{**values, **stage_values}]):
            continue
        expected, actual = (
            _with_values(stage_source, stage_values),
            reduce(apply_override, stage.override_strings(), new),
        )
        for path in paths:
            if (value := editing.raw_value(expected, path)) != editing.raw_value(actual, path):
                address = ".".join(map(str, path))
                new = editing.put(new, ("training", "curriculum", "stages", number, "overrides", address), value)
    return new


def _with_values(source: PackSource, values: Mapping[PackPath, Any]) -> PackSource:
    given = {path for path in values if isinstance(editing.raw_value(source, path), str)}
    source = apply_changes(source, [PackChange(path, value) for path, value in values.items() if path in given])
    for path, value in values.items():
        if path not in given:
            source = editing.put(source, path, value)
    return source
