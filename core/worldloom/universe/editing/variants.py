"""Carry edits of a pack over into its stages' overrides, whose addresses and values are plain text to the schema.

The same search is run on the pack as each stage changes it, and what it finds is traced back to the override.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import PackError
from worldloom.universe.editing.packs import written
from worldloom.universe.editing.texts import Change
from worldloom.universe.findings import Path
from worldloom.universe.overrides import NAME_KEYS, apply_override, path_of
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.pack import Pack
from worldloom.universe.source import PackSource

Plan = Callable[[PackSource, Pack], list[Change]]
"""A function that lists the changes to make in a pack, or in the pack as a stage overrides it."""


@dataclass(frozen=True)
class _Override:
    place: Path
    """The path at which the override is written. Its last key is the override's address."""
    target: Path
    """The path of the value that it overrides."""


def with_overrides(source: PackSource, pack: Pack, plan: Plan) -> list[Change]:
    """Return the changes that `find_changes` gives for the pack, and the matching ones in every stage's overrides."""
    own = plan(source, pack)
    changes = list(own)
    for number in range(len(pack.training.curriculum.stages)):
        overrides, variant = _staged(source, pack, number)
        try:
            stems = {str(override.target[0]) for override in overrides}
            files: dict[str, Any] = {stem: parse_file(variant, stem) for stem in stems}
            there = plan(variant, replace(pack, **files)) if files else []
        except PackError:
            there = []  # compiling reports the stage
        replaced = [override.target for override in overrides]
        standing = [change for change in own if not _is_inside(change, replaced)]
        standing += [change for change in there if _is_inside(change, replaced)]
        for override in overrides:
            traced = _traced(variant, override, there, standing)
            changes += (change for change in traced if written(source, change.path) is not None)
    return changes


def after_move(source: PackSource, moved: PackSource, pack: Pack, path: Path, to: int) -> Iterator[Change]:
    """Yield new addresses for the overrides that would lead to another item, now that `path` has moved to `to`."""
    home, depth = path[:-1], len(path) - 1
    order = list(range(len(written(source, home))))
    order.insert(to, order.pop(int(path[-1])))
    for number in range(len(pack.training.curriculum.stages)):
        for override in _staged(source, pack, number)[0]:
            if is_within(home, override.target):
                break  # the stage brings a list of its own
            if is_within(override.target, home):
                keys, index = str(override.place[-1]).strip().split("."), order.index(int(override.target[depth]))
                if path_of(moved, ".".join(keys[: depth + 1]))[-1] != index:
                    yield Change(override.place, ".".join([*keys[:depth], str(index), *keys[depth + 1 :]]), is_key=True)


def is_within(path: Path, outer: Path) -> bool:
    """Whether `path` is `outer`, or lies below it."""
    return path[: len(outer)] == outer


def _is_inside(change: Change, collections: list[Path]) -> bool:
    return any(is_within(change.path[:-1], path) for path in collections)


def _staged(source: PackSource, pack: Pack, number: int) -> tuple[list[_Override], PackSource]:
    """Return a stage's overrides, and the pack with them applied. An override that leads nowhere is skipped."""
    stage, overrides = pack.training.curriculum.stages[number], []
    for address, assignment in zip(stage.overrides, stage.changes(), strict=True):
        try:
            edited = apply_override(source, assignment)
        except WorldloomError:
            continue
        place = ("training", "curriculum", "stages", number, "overrides", address)
        overrides.append(_Override(place, path_of(source, address.strip())))
        source = edited
    return overrides, source


def _traced(
    variant: PackSource, override: _Override, changes: list[Change], standing: list[Change]
) -> Iterator[Change]:
    """Yield the changes to one override: its removal, changes inside its value, or a new address.

    `changes` are those of the variant, and `list_changes` those of the collections that addresses lead through.
    """
    place, target = override.place, override.target
    if any(change.value is None and is_within(target, change.path) for change in changes + standing):
        yield Change(place)
        return
    for change in changes:
        if is_within(change.path, target) and not (change.is_key and change.path == target):
            yield replace(change, path=(*place, *change.path[len(target) :]))
    keys = str(place[-1]).strip().split(".")
    readdressed = [_key_after(variant, key, target[: depth + 1], standing) for depth, key in enumerate(keys)]
    if readdressed != keys:
        yield Change(place, ".".join(readdressed), is_key=True)


def _key_after(variant: PackSource, key: str, path: Path, changes: list[Change]) -> str:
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
    naming = [(*path, name_key) for name_key in NAME_KEYS if written(variant, (*path, name_key)) == key]
    name = next((change.value for change in changes if change.path in naming), key)
    return index if "." in name or "=" in name or name.isdecimal() else name
