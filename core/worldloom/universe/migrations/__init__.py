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
from worldloom.migrations import FORMAT, Migration, migrations_of
from worldloom.universe import editing
from worldloom.universe.editing.packs import apply
from worldloom.universe.editing.texts import Change
from worldloom.universe.findings import Findings, Path
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse
from worldloom.universe.source import PackSource


def migrated(source: PackSource) -> PackSource:
    """Return the pack in today's format. A broken one stays as it is, so that compiling reports why."""
    if source.run_format == FORMAT:
        return source
    with suppress(WorldloomError):
        for migration in migrations_of(f"pack with {source.kind.required[0]}.yaml", source.run_format):
            source = _migrate(source, migration)
    return replace(source, run_format=FORMAT)


def _migrate(old: PackSource, migration: Migration) -> PackSource:
    """Apply one migration to a pack, adding overrides to each stage that it treats differently from the pack."""
    values = migration(old)
    new = _with_values(old, values)
    curriculum = parse(Findings(old)).training.curriculum
    for number, stage in enumerate(curriculum.stages if curriculum.kind == "staged" else []):
        lesson = reduce(apply_override, stage.changes(), old)
        own_values = values if lesson is old else migration(lesson)
        if not (paths := [*{**values, **own_values}]):
            continue
        wanted, found = _with_values(lesson, own_values), reduce(apply_override, stage.changes(), new)
        for path in paths:
            if (value := editing.written(wanted, path)) != editing.written(found, path):
                address = ".".join(map(str, path))
                new = editing.put(new, ("training", "curriculum", "stages", number, "overrides", address), value)
    return new


def _with_values(source: PackSource, values: Mapping[Path, Any]) -> PackSource:
    given = {path for path in values if isinstance(editing.written(source, path), str)}
    source = apply(source, [Change(path, value) for path, value in values.items() if path in given])
    for path, value in values.items():
        if path not in given:
            source = editing.put(source, path, value)
    return source
