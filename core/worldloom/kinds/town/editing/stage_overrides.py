"""Carry edits of a pack over into its stages' overrides, whose addresses and values are plain text to the schema.

The same search is run on the pack as each stage changes it, and what it finds is traced back to the override.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.diagnostics import PackError
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.editing.operations import raw_value
from worldloom.universe.findings import PackPath
from worldloom.universe.overrides import NAME_KEYS, apply_override, resolve_address
from worldloom.universe.parse import parse_file
from worldloom.universe.source.pack_source import PackSource

ChangeFinder = Callable[[PackSource, TownPack], list[PackChange]]
"""A function that lists the changes to make in a pack, or in the pack as a stage overrides it."""


@dataclass(frozen=True)
class _Override:
    path: PackPath
    """The path at which the override is written. Its last key is the override's address."""
    target: PackPath
    """The path of the value that it overrides."""


def changes_with_overrides(source: PackSource, pack: TownPack, find_changes: ChangeFinder) -> list[PackChange]:
    """Return the changes that `find_changes` gives for the pack, and the matching ones in every stage's overrides."""
    pack_changes = find_changes(source, pack)
    changes = list(pack_changes)
    for number in range(len(pack.training.curriculum.stages)):
        overrides, variant = _apply_stage(source, pack, number)
        try:
            stems = {str(override.target[0]) for override in overrides}
            files: dict[str, Any] = {stem: parse_file(variant, stem) for stem in stems}
            stage_changes = find_changes(variant, replace(pack, **files)) if files else []
        except PackError:
            stage_changes = []  # compiling reports the stage
        replaced = [override.target for override in overrides]
        list_changes = [change for change in pack_changes if not _is_inside(change, replaced)]
        list_changes += [change for change in stage_changes if _is_inside(change, replaced)]
        for override in overrides:
            traced = _override_changes(variant, override, stage_changes, list_changes)
            changes += (change for change in traced if raw_value(source, change.path) is not None)
    return changes


def readdress_overrides(
    source: PackSource, moved: PackSource, pack: TownPack, path: PackPath, to: int
) -> Iterator[PackChange]:
    """Yield new addresses for the overrides that would lead to another item, now that `path` has moved to `to`."""
    list_path, depth = path[:-1], len(path) - 1
    order = list(range(len(raw_value(source, list_path))))
    order.insert(to, order.pop(int(path[-1])))
    for number in range(len(pack.training.curriculum.stages)):
        for override in _apply_stage(source, pack, number)[0]:
            if is_within(list_path, override.target):
                break  # the stage brings a list of its own
            if is_within(override.target, list_path):
                keys, index = str(override.path[-1]).strip().split("."), order.index(int(override.target[depth]))
                if resolve_address(moved, ".".join(keys[: depth + 1]))[-1] != index:
                    yield PackChange(
                        override.path, ".".join([*keys[:depth], str(index), *keys[depth + 1 :]]), is_key=True
                    )


def is_within(path: PackPath, outer: PackPath) -> bool:
    """Whether `path` is `outer`, or lies below it."""
    return path[: len(outer)] == outer


def _is_inside(change: PackChange, collections: list[PackPath]) -> bool:
    return any(is_within(change.path[:-1], path) for path in collections)


def _apply_stage(source: PackSource, pack: TownPack, number: int) -> tuple[list[_Override], PackSource]:
    """Return a stage's overrides, and the pack with them applied. An override that leads nowhere is skipped."""
    stage, overrides = pack.training.curriculum.stages[number], []
    for address, assignment in zip(stage.overrides, stage.override_strings(), strict=True):
        try:
            edited = apply_override(source, assignment)
        except WorldloomError:
            continue
        override_path = ("training", "curriculum", "stages", number, "overrides", address)
        overrides.append(_Override(override_path, resolve_address(source, address.strip())))
        source = edited
    return overrides, source


def _override_changes(
    variant: PackSource, override: _Override, changes: list[PackChange], list_changes: list[PackChange]
) -> Iterator[PackChange]:
    """Yield the changes to one override: its removal, changes inside its value, or a new address.

    `changes` are those of the variant, and `list_changes` those of the collections that addresses lead through.
    """
    override_path, target = override.path, override.target
    if any(change.value is None and is_within(target, change.path) for change in changes + list_changes):
        yield PackChange(override_path)
        return
    for change in changes:
        if is_within(change.path, target) and not (change.is_key and change.path == target):
            yield replace(change, path=(*override_path, *change.path[len(target) :]))
    keys = str(override_path[-1]).strip().split(".")
    readdressed = [_updated_key(variant, key, target[: depth + 1], list_changes) for depth, key in enumerate(keys)]
    if readdressed != keys:
        yield PackChange(override_path, ".".join(readdressed), is_key=True)


def _updated_key(variant: PackSource, key: str, path: PackPath, changes: list[PackChange]) -> str:
    """Return one key of an address after the changes. An index replaces a name that an address cannot hold."""
    if isinstance(path[-1], str):
        name = next((change.value for change in changes if change.is_key and change.path == path), key)
        if "." in name or "=" in name:
            raise WorldloomError(f'a stage overrides "{key}", and its address cannot hold a name with "." or "="')
        return name
    removed = {change.path[-1] for change in changes if change.value is None and change.path[:-1] == path[:-1]}
    index = str(path[-1] - sum(int(other) < path[-1] for other in removed))
    if key == str(path[-1]):
        return index
    naming = [(*path, name_key) for name_key in NAME_KEYS if raw_value(variant, (*path, name_key)) == key]
    name = next((change.value for change in changes if change.path in naming), key)
    return index if "." in name or "=" in name or name.isdecimal() else name
