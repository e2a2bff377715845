"""The table of migrations, and how one is applied to a pack and to the stages of its curriculum."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import editing
from worldloom.universe.editing.packs import apply
from worldloom.universe.editing.texts import Change
from worldloom.universe.findings import Findings, Path
from worldloom.universe.kinds import GYM, TOWN, Kind
from worldloom.universe.migrations.environments import keep_environment_as_trained
from worldloom.universe.migrations.positions import read_encoded_position
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse
from worldloom.universe.source import RUN_FORMAT, PackSource

Migration = Callable[[PackSource], Mapping[Path, Any]]
"""The values to set, by path, so that a pack means what it did. It ignores stages, and may raise WorldloomError."""

MIGRATIONS: dict[int, list[tuple[Kind, Migration]]] = {
    1: [
        (TOWN, read_encoded_position),
        (GYM, keep_environment_as_trained),
    ],
}
"""By run format: what brings a pack of each kind from that format to the next."""


def migrated(source: PackSource) -> PackSource:
    """The same pack in today's format. One that is broken stays as it is, so that compiling reports why."""
    if source.run_format == RUN_FORMAT:
        return source
    for number in range(source.run_format, RUN_FORMAT):
        for kind, migration in MIGRATIONS[number]:
            with suppress(WorldloomError):
                source = _migrate(source, migration) if source.kind is kind else source
    return replace(source, run_format=RUN_FORMAT)


def _migrate(old: PackSource, migration: Migration) -> PackSource:
    """A stage gets further overrides wherever the migration treats it differently from the pack itself."""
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
